// Package official runs syncs through CloudQuery's own CLI.
package official

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/lib/process"
)

// DefaultVersion is the release that is used when none is named.
const DefaultVersion = "v6.4.1"

// A CLI is one release of the program.
type CLI struct {
	// Version is as ParseVersion gives it.
	Version string
	// Cache is the folder for the program, and for the plugins that it downloads.
	Cache string
	// DownloadURL, if set, stands in for the project's releases on GitHub.
	DownloadURL string
}

// ParseVersion checks a release's name, and gives it its "v". Empty text means
// DefaultVersion.
func ParseVersion(text string) (string, error) {
	parts := regexp.MustCompile(`^v?(\d+)\.(\d+)\.\d+(-[\w.]+)?$`).FindStringSubmatch(cmp.Or(text, DefaultVersion))
	if parts == nil {
		return "", fmt.Errorf("%q is not a version of CloudQuery; write one such as %s", text, DefaultVersion)
	}
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[2])
	if major < 5 || major == 5 && minor < 13 {
		return "", fmt.Errorf("CloudQuery %s writes no summary, so its errors would go unseen; use v5.13.0 or later", text)
	}
	return "v" + strings.TrimPrefix(parts[0], "v"), nil
}

// Sync runs the spec files at paths, from which specs was read. An error that
// the CLI only counts is an error too, and comes with the counts.
func (c CLI) Sync(ctx context.Context, host cloudquery.Host, paths []string, specs *spec.Specs) ([]Count, error) {
	program, err := c.install(ctx, host.Notify)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(host.Scratch, 0o700); err != nil {
		return nil, err
	}
	// The CLI appends to its summary, so each attempt needs a new one.
	dir, err := os.MkdirTemp(host.Scratch, "cloudquery-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	summary := filepath.Join(dir, "summary.jsonl")

	args := []string{"cloudquery", "sync"}
	for _, path := range paths {
		if strings.HasPrefix(path, "-") {
			path = "./" + path
		}
		args = append(args, path)
	}
	args = append(args, "--summary-location", summary, "--cq-dir", c.Cache, "--telemetry-level", "none",
		"--no-log-file", "--log-console", "--log-format", "text")
	logged := errorLines{byTable: map[string]int64{}}
	output := io.MultiWriter(host.Log, &logged)
	err = host.Processes.Run(ctx, process.Command{
		Path: program, Args: args, Env: []string{"CQ_TELEMETRY_LEVEL=none"}, Stdout: output,
	})
	if exit, exited := errors.AsType[*process.ExitError](err); exited {
		return nil, fmt.Errorf("CloudQuery %s failed, and its output says why: %w", c.Version, exit)
	} else if err != nil {
		return nil, err
	}
	counts, err := readSummary(summary, specs.Sources)
	if err != nil {
		return counts, err
	}
	if !slices.ContainsFunc(counts, func(count Count) bool { return count.Errors > 0 }) {
		if len(logged.byTable) == 0 {
			return counts, nil
		}
		for table, lines := range logged.byTable {
			counts = append(counts, Count{Table: table, Errors: lines})
		}
	}
	return counts, errors.New("CloudQuery met errors, which its output describes; a table that failed may have lost its old rows")
}

package official

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
)

const (
	releasesURL      = "https://github.com/cloudquery/cloudquery/releases/download"
	programName      = "cloudquery_" + runtime.GOOS + "_" + runtime.GOARCH
	checksumsName    = "checksums.txt"
	maxProgramBytes  = 1 << 30
	maxChecksumBytes = 1 << 20
)

// install gives the program's file, and downloads it if the cache lacks it.
func (c CLI) install(ctx context.Context, notify func(string)) (string, error) {
	path := filepath.Join(c.Cache, c.Version, programName)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	base, err := webclient.Parse(cmp.Or(c.DownloadURL, releasesURL))
	if err != nil {
		return "", fmt.Errorf("cloudquery_download_url: %w", err)
	}
	client, err := webclient.New(connection.Connection{})
	if err != nil {
		return "", err
	}
	defer client.Close()
	notify("Downloading CloudQuery " + c.Version)
	r := release{client: client, url: base.JoinPath("cli-" + c.Version), notify: notify}
	if err := r.download(ctx, path); err != nil {
		return "", fmt.Errorf("cannot download CloudQuery %s; check cloudquery_version and cloudquery_download_url: %w", c.Version, err)
	}
	return path, nil
}

// A release is the published files of one version.
type release struct {
	client *webclient.Client
	url    *url.URL
	notify func(string)
}

// download gives the program its name only once it is whole and checked, so
// tasks that race each put the same file there.
func (r release) download(ctx context.Context, path string) error {
	want, err := r.checksum(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return r.fetch(ctx, programName, maxProgramBytes, func(body io.Reader) error {
		draft, err := os.CreateTemp(filepath.Dir(path), ".download-")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(draft.Name()) }()
		hash := sha256.New()
		if _, err = io.Copy(io.MultiWriter(draft, hash), body); err != nil {
			_ = draft.Close()
			return err
		}
		if err := errors.Join(draft.Chmod(0o755), draft.Sync(), closeProgram(draft)); err != nil {
			return err
		}
		if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, want) {
			return fmt.Errorf("%s has the SHA-256 checksum %s, but the published one is %s", programName, got, want)
		}
		return os.Rename(draft.Name(), path)
	})
}

// closeProgram waits for children that are starting, since a file that one of
// them still has open for writing cannot be run.
func closeProgram(file *os.File) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return file.Close()
}

func (r release) checksum(ctx context.Context) (string, error) {
	var text []byte
	err := r.fetch(ctx, checksumsName, maxChecksumBytes, func(body io.Reader) (err error) {
		text, err = io.ReadAll(body)
		return err
	})
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == programName {
			return fields[0], nil
		}
	}
	return "", fmt.Errorf("its %s does not list %s", checksumsName, programName)
}

func (r release) fetch(ctx context.Context, name string, limit int64, read func(io.Reader) error) error {
	return r.client.Fetch(ctx, webclient.Request{URL: r.url.JoinPath(name), Notify: r.notify}, func(response *http.Response) error {
		return read(io.LimitReader(response.Body, limit))
	})
}

package connectors

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"github.com/pintail-data/pintail/e2e/harness"
)

// xkcdExample copies the example, and points its spec at five comics that fail
// to load while broken is set.
func xkcdExample(t *testing.T, broken *atomic.Bool) *harness.Project {
	p, param := apiExample(t, "xkcd", func(w http.ResponseWriter, r *http.Request) {
		number := 5
		_, _ = fmt.Sscanf(r.URL.Path, "/%d/", &number)
		if broken.Load() {
			w.Header().Set("Retry-After", "0")
			http.Error(w, "down", http.StatusInternalServerError)
			return
		}
		_, _ = fmt.Fprintf(w, `{"num": %d, "title": "Comic %[1]d"}`, number)
	})
	const name = "xkcd_to_sqlite.yml"
	p.Write(name, strings.Replace(p.Read(name), "# base_url: https://xkcd.com", "base_url: "+strings.TrimPrefix(param, "--param=api="), 1))
	p.Env = []string{"PINTAIL_CLOUDQUERY_DOWNLOAD_URL=" + serveRelease(t, "", new(atomic.Int32))}
	return p
}

func expectMessages(c *harness.Process, texts ...string) {
	c.T.Helper()
	for _, text := range texts {
		if shown := ansi.Strip(c.Stderr.String() + c.Stdout.String()); !strings.Contains(shown, text) {
			c.T.Errorf("%q is missing from:\n%s", text, shown)
		}
	}
}

func TestSyncOfXkcdKeepsItsRowsWhenTheSourceFails(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	p := xkcdExample(t, &broken)
	p.Start("check").Expect(0)
	run := p.Run(0, "run", "xkcd")
	const want = `{"tables":{"xkcd_comics":{"rows":5,"errors":0}},"rows":5,"errors":0,"engine":"builtin"}[{"comics":5}]`
	if got := harness.Compact(run.Tasks["sync_comics"].Result) + harness.Compact(run.Tasks["count_comics"].Result); got != want {
		t.Errorf("got %s", got)
	}
	expectMessages(p.Start("logs", "xkcd").Expect(0), "Engine: builtin, because", "xkcd_comics from xkcd: done, rows 5")

	broken.Store(true)
	p.Write("dags/xkcd.yaml", strings.Replace(p.Read("dags/xkcd.yaml"), "5s", "0s", 1))
	if task := p.Run(1, "run", "xkcd").Tasks["sync_comics"]; task.TryNumber != 2 || !strings.Contains(task.Error, "500") {
		t.Errorf("the task is %+v", task)
	}
	p.ExpectRows("SELECT count(*) AS n FROM xkcd_comics", `[{"n":5}]`, "--conn-id", "comics")
}

func TestSyncOnATerminalFromAnotherFolder(t *testing.T) {
	t.Parallel()
	p := xkcdExample(t, new(atomic.Bool))
	p.Env = append(p.Env, "TERM=xterm-256color")
	sync := p.Command("pintail", "sync", "-C", "dags", "../xkcd_to_sqlite.yml")
	sync.Cmd.Stdout, sync.Cmd.Stderr = nil, nil
	terminal, err := pty.StartWithSize(sync.Cmd, &pty.Winsize{Rows: 30, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	_, _ = io.Copy(&sync.Stderr, terminal)
	expectMessages(sync.Expect(0), "✓ xkcd_comics", "Synced 5 rows")
	p.ExpectRows("SELECT count(*) AS n FROM xkcd_comics", `[{"n":5}]`, "--conn-id", "comics")
}

// standInCLI notes its arguments, runs $ACT, and writes $SUMMARY where it is told to.
const standInCLI = `#!/bin/sh
echo "called with $* and $API_TOKEN"
while [ "$1" != --summary-location ]; do shift; done
eval "$ACT"
[ -z "$SUMMARY" ] || echo "$SUMMARY" > "$2"
`

const hubSpec = `kind: source
spec: {name: aws, path: cloudquery/aws, version: v1.0.0, tables: ["*"], destinations: [db], spec: {key: "${API_TOKEN}"}}
---
kind: destination
spec: {name: db, path: cloudquery/sqlite, version: v2.9.4, write_mode: overwrite, spec: {connection_string: db.sqlite}}
`

// serveRelease publishes the stand-in's checksum as v6.4.1's, and program as its file.
func serveRelease(t *testing.T, program string, downloads *atomic.Int32) string {
	const name = "cloudquery_" + runtime.GOOS + "_" + runtime.GOARCH
	mux := http.NewServeMux()
	mux.HandleFunc("/cli-v6.4.1/checksums.txt", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "%x  %s.zip\n%x  %[2]s\n", sha256.Sum256(nil), name, sha256.Sum256([]byte(standInCLI)))
	})
	mux.HandleFunc("/cli-v6.4.1/"+name, func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = io.WriteString(w, program)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func hubProject(t *testing.T, program string, downloads *atomic.Int32) *harness.Project {
	return harness.NewProject(t, "s.yml", hubSpec, ".env", "API_TOKEN=hunter2\n"+`SUMMARY='{"source_name": "aws", "resources": 7}'`,
		"pintail.yaml", "cloudquery_download_url: "+serveRelease(t, program, downloads))
}

func TestSyncFallsBackOnTheCLIOnlyWithAWriteMode(t *testing.T) {
	t.Parallel()
	var downloads atomic.Int32
	p := hubProject(t, standInCLI, &downloads)
	p.Write("s.yml", strings.Replace(hubSpec, "write_mode: overwrite, ", "", 1))
	expectMessages(p.Start("sync", "s.yml").Expect(2), "cloudquery/aws", "deletes the old rows of a table that fails", "destination db write_mode: overwrite")
	if downloads.Load() != 0 {
		t.Error("the program was downloaded")
	}
	expectMessages(p.Start("sync", "s.yml", "--engine", "cli").Expect(0), "Synced 7 rows")
}

func TestSyncThroughTheCLI(t *testing.T) {
	t.Parallel()
	var downloads atomic.Int32
	p := hubProject(t, standInCLI, &downloads)
	expectMessages(p.Start("sync", "s.yml").Expect(0), "Engine: cli, because", "cloudquery/aws", "called with sync s.yml", "--telemetry-level none", "--no-log-file", "and ***", "Synced 7 rows")

	const perTable = `{"source_name":"aws","resources":3,"source_errors":2,"resources_per_table":{"a":3},"errors_per_table":{"b":1}}`
	for setting, want := range map[string]string{
		"SUMMARY=" + perTable + perTable:                       `{"a":{"rows":3,"errors":0},"b":{"rows":0,"errors":1}},"rows":3,"errors":2,"engine":"cli"`,
		`SUMMARY={"source_name":"aws","destination_errors":1}`: `"errors":1`,
		"SUMMARY=":   "wrote no summary",
		"SUMMARY={":  "cannot read CloudQuery's summary",
		"ACT=exit 3": "its output says why",
		"ACT=echo 2026-01-02T03:04:05Z ERR table resolver finished with error module=aws-src table=b >&2": `{"b":{"rows":0,"errors":1}},"rows":7`,
	} {
		p.Env = []string{setting}
		expectMessages(p.Start("sync", "s.yml", "--json").Expect(1), want)
	}
	if downloads.Load() != 1 {
		t.Errorf("the program was downloaded %d times", downloads.Load())
	}
	expectMessages(p.Start("sync", "s.yml", "--cloudquery-version", "6.5.0").Expect(1), "cannot download CloudQuery v6.5.0")

	p.Env = []string{"ACT=trap 'echo stopping; exit 1' TERM; echo waiting; sleep 600 & wait"}
	sync := p.Start("sync", "s.yml")
	sync.AwaitMessage("waiting")
	_ = sync.Process.Signal(os.Interrupt)
	expectMessages(sync.Expect(1), "stopping", "interrupted")
}

func TestSyncTasksMayRaceToDownload(t *testing.T) {
	t.Parallel()
	p := hubProject(t, standInCLI, new(atomic.Int32))
	p.Write("d.yaml", "tasks:\n  all: {sync: [s.yml], expand: [1, 2, 3, 4, 5, 6]}")
	p.Run(0, "run", "d.yaml")
	if files, _ := filepath.Glob(p.Path(".pintail/cloudquery/*/*")); len(files) != 1 {
		t.Errorf("the cache holds %s", files)
	}
}

func TestSyncRefusesAProgramWithTheWrongChecksum(t *testing.T) {
	t.Parallel()
	p := hubProject(t, standInCLI+"\n", new(atomic.Int32))
	expectMessages(p.Start("sync", "s.yml").Expect(1), "but the published one is")
	if files, _ := filepath.Glob(p.Path(".pintail/cloudquery/*/*")); len(files) != 0 {
		t.Errorf("the cache holds %s", files)
	}
}

func TestSyncRefusesBadInput(t *testing.T) {
	t.Parallel()
	p := hubProject(t, standInCLI, new(atomic.Int32))
	p.Write("bad.yml", strings.Replace(hubSpec, "tables", "table", 1))
	for args, want := range map[string]string{
		"bad.yml":                            `bad.yml:2:58: error: unknown key "table"`,
		"t.yml":                              `did you mean "s.yml"?`,
		"s.yml --engine builtin":             "cloudquery/aws",
		"s.yml --engine clj":                 `did you mean "cli"?`,
		"s.yml --cloudquery-version ../v6":   "is not a version",
		"s.yml --cloudquery-version v5.12.0": "writes no summary",
	} {
		expectMessages(p.Start(strings.Fields("sync "+args)...).Expect(2), want)
	}
	p.Write(".env", "")
	p.Write("dags/d.yaml", "tasks:\n  now: {sync: s.yml}\n  later: {sync: unwritten.yml}")
	p.Start("check").Expect(0)
	p.Write("dags/d.yaml", "tasks:\n  now: {sync: bad.yml}")
	expectMessages(p.Start("check").Expect(2), "bad.yml:2:58")
}

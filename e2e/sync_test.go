package e2e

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
)

// xkcdExample copies the example, and points its spec at five comics that fail
// to load while broken is set.
func xkcdExample(t *testing.T, broken *atomic.Bool) *project {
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
	p.write(name, strings.Replace(p.read(name), "# base_url: https://xkcd.com", "base_url: "+strings.TrimPrefix(param, "--param=api="), 1))
	p.env = []string{"PINTAIL_CLOUDQUERY_DOWNLOAD_URL=" + serveRelease(t, "", new(atomic.Int32))}
	return p
}

func (c *process) expectMessages(texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		if shown := ansi.Strip(c.stderr.String() + c.stdout.String()); !strings.Contains(shown, text) {
			c.t.Errorf("%q is missing from:\n%s", text, shown)
		}
	}
}

func TestSyncOfXkcdKeepsItsRowsWhenTheSourceFails(t *testing.T) {
	t.Parallel()
	var broken atomic.Bool
	p := xkcdExample(t, &broken)
	p.start("check").expect(0)
	run := p.run(0, "run", "xkcd")
	const want = `{"tables":{"xkcd_comics":{"rows":5,"errors":0}},"rows":5,"errors":0,"engine":"builtin"}[{"comics":5}]`
	if got := compact(run.Tasks["sync_comics"].Result) + compact(run.Tasks["count_comics"].Result); got != want {
		t.Errorf("got %s", got)
	}
	p.start("logs", "xkcd").expect(0).expectMessages("Engine: builtin, because", "xkcd_comics from xkcd: done, rows 5")

	broken.Store(true)
	p.write("dags/xkcd.yaml", strings.Replace(p.read("dags/xkcd.yaml"), "5s", "0s", 1))
	if task := p.run(1, "run", "xkcd").Tasks["sync_comics"]; task.TryNumber != 2 || !strings.Contains(task.Error, "500") {
		t.Errorf("the task is %+v", task)
	}
	p.expectRows("SELECT count(*) AS n FROM xkcd_comics", `[{"n":5}]`, "--conn-id", "comics")
}

func TestSyncOnATerminalFromAnotherFolder(t *testing.T) {
	t.Parallel()
	p := xkcdExample(t, new(atomic.Bool))
	p.env = append(p.env, "TERM=xterm-256color")
	sync := p.command("pintail", "sync", "-C", "dags", "../xkcd_to_sqlite.yml")
	sync.Stdout, sync.Stderr = nil, nil
	terminal, err := pty.StartWithSize(sync.Cmd, &pty.Winsize{Rows: 30, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	_, _ = io.Copy(&sync.stderr, terminal)
	sync.expect(0).expectMessages("✓ xkcd_comics", "Synced 5 rows")
	p.expectRows("SELECT count(*) AS n FROM xkcd_comics", `[{"n":5}]`, "--conn-id", "comics")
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

func hubProject(t *testing.T, program string, downloads *atomic.Int32) *project {
	return newProject(t, "s.yml", hubSpec, ".env", "API_TOKEN=hunter2\n"+`SUMMARY='{"source_name": "aws", "resources": 7}'`,
		"pintail.yaml", "cloudquery_download_url: "+serveRelease(t, program, downloads))
}

func TestSyncFallsBackOnTheCLIOnlyWithAWriteMode(t *testing.T) {
	t.Parallel()
	var downloads atomic.Int32
	p := hubProject(t, standInCLI, &downloads)
	p.write("s.yml", strings.Replace(hubSpec, "write_mode: overwrite, ", "", 1))
	p.start("sync", "s.yml").expect(2).expectMessages("cloudquery/aws", "deletes the old rows of a table that fails", "destination db write_mode: overwrite")
	if downloads.Load() != 0 {
		t.Error("the program was downloaded")
	}
	p.start("sync", "s.yml", "--engine", "cli").expect(0).expectMessages("Synced 7 rows")
}

func TestSyncThroughTheCLI(t *testing.T) {
	t.Parallel()
	var downloads atomic.Int32
	p := hubProject(t, standInCLI, &downloads)
	p.start("sync", "s.yml").expect(0).
		expectMessages("Engine: cli, because", "cloudquery/aws", "called with sync s.yml", "--telemetry-level none", "--no-log-file", "and ***", "Synced 7 rows")

	const perTable = `{"source_name":"aws","resources":3,"source_errors":2,"resources_per_table":{"a":3},"errors_per_table":{"b":1}}`
	for setting, want := range map[string]string{
		"SUMMARY=" + perTable + perTable:                       `{"a":{"rows":3,"errors":0},"b":{"rows":0,"errors":1}},"rows":3,"errors":2,"engine":"cli"`,
		`SUMMARY={"source_name":"aws","destination_errors":1}`: `"errors":1`,
		"SUMMARY=":   "wrote no summary",
		"SUMMARY={":  "cannot read CloudQuery's summary",
		"ACT=exit 3": "its output says why",
		"ACT=echo 2026-01-02T03:04:05Z ERR table resolver finished with error module=aws-src table=b >&2": `{"b":{"rows":0,"errors":1}},"rows":7`,
	} {
		p.env = []string{setting}
		p.start("sync", "s.yml", "--json").expect(1).expectMessages(want)
	}
	if downloads.Load() != 1 {
		t.Errorf("the program was downloaded %d times", downloads.Load())
	}
	p.start("sync", "s.yml", "--cloudquery-version", "6.5.0").expect(1).expectMessages("cannot download CloudQuery v6.5.0")

	p.env = []string{"ACT=trap 'echo stopping; exit 1' TERM; echo waiting; sleep 600 & wait"}
	sync := p.start("sync", "s.yml")
	sync.awaitMessage("waiting")
	_ = sync.Process.Signal(os.Interrupt)
	sync.expect(1).expectMessages("stopping", "interrupted")
}

func TestSyncTasksMayRaceToDownload(t *testing.T) {
	t.Parallel()
	p := hubProject(t, standInCLI, new(atomic.Int32))
	p.write("d.yaml", "tasks:\n  all: {sync: [s.yml], expand: [1, 2, 3, 4, 5, 6]}")
	p.run(0, "run", "d.yaml")
	if files, _ := filepath.Glob(p.path(".pintail/cloudquery/*/*")); len(files) != 1 {
		t.Errorf("the cache holds %s", files)
	}
}

func TestSyncRefusesAProgramWithTheWrongChecksum(t *testing.T) {
	t.Parallel()
	p := hubProject(t, standInCLI+"\n", new(atomic.Int32))
	p.start("sync", "s.yml").expect(1).expectMessages("but the published one is")
	if files, _ := filepath.Glob(p.path(".pintail/cloudquery/*/*")); len(files) != 0 {
		t.Errorf("the cache holds %s", files)
	}
}

func TestSyncRefusesBadInput(t *testing.T) {
	t.Parallel()
	p := hubProject(t, standInCLI, new(atomic.Int32))
	p.write("bad.yml", strings.Replace(hubSpec, "tables", "table", 1))
	for args, want := range map[string]string{
		"bad.yml":                            `bad.yml:2:58: error: unknown key "table"`,
		"t.yml":                              `did you mean "s.yml"?`,
		"s.yml --engine builtin":             "cloudquery/aws",
		"s.yml --engine clj":                 `did you mean "cli"?`,
		"s.yml --cloudquery-version ../v6":   "is not a version",
		"s.yml --cloudquery-version v5.12.0": "writes no summary",
	} {
		p.start(strings.Fields("sync " + args)...).expect(2).expectMessages(want)
	}
	p.write(".env", "")
	p.write("dags/d.yaml", "tasks:\n  now: {sync: s.yml}\n  later: {sync: unwritten.yml}")
	p.start("check").expect(0)
	p.write("dags/d.yaml", "tasks:\n  now: {sync: bad.yml}")
	p.start("check").expect(2).expectMessages("bad.yml:2:58")
}

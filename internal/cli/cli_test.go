package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/api/apitest"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/store"
)

// A terminal runs commands in this process.
type terminal struct{ t *testing.T }

// hereAndRemotely runs a test on a project here, and on a server.
func hereAndRemotely(t *testing.T, dags map[string]string, test func(*testing.T, terminal)) {
	for _, name := range []string{"here", "remotely"} {
		t.Run(name, func(t *testing.T) {
			dir := apitest.Project(t, dags)
			for _, variable := range []string{"PINTAIL_URL", "PINTAIL_HOME", store.URLVariable} {
				t.Setenv(variable, "")
			}
			if t.Chdir(dir); name == "remotely" {
				server := apitest.Serve(t, dir)
				t.Setenv("PINTAIL_URL", server.URL)
				t.Setenv("PINTAIL_TOKEN", server.Token)
				t.Chdir(t.TempDir())
			}
			test(t, terminal{t})
		})
	}
}

// expect runs a command, checks its exit status, and looks for texts in what it printed.
func (term terminal) expect(status int, args []string, texts ...string) string {
	term.t.Helper()
	file, err := os.Create(filepath.Join(term.t.TempDir(), "output"))
	if err != nil {
		term.t.Fatal(err)
	}
	s := &session{gather: func() (workspace.Parts, error) { return apitest.Parts(), nil }, out: view.NewScreen(file), err: view.NewScreen(file)}
	got := s.execute(args)
	printed, err := os.ReadFile(file.Name())
	if err := errors.Join(err, file.Close()); err != nil {
		term.t.Fatal(err)
	}
	if got != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(printed), text) }) {
		term.t.Errorf("%q exited with %d and printed:\n%s\nwant %d and %q", args, got, printed, status, texts)
	}
	return string(printed)
}

func words(line string) []string { return strings.Fields(line) }

func TestARunFailsAndIsRetried(t *testing.T) {
	dags := map[string]string{"d": `params: {n: 1}
tasks:
  table: {transform: "SELECT {{ params.n }} AS n", output_table: numbers}
  gate: {bash: 'echo knock; test {{ var.value.door }} = open'}`}
	hereAndRemotely(t, dags, func(_ *testing.T, term terminal) {
		term.expect(0, words("variables set door shut"), "Stored variable door.")
		term.expect(2, words("run d -p m=1"), `unknown param "m"`)
		term.expect(1, words("run d -p n=7"), "1 row → numbers", "gate failed:", "dags/d.yaml:4", "knock", "retry manual__")
		term.expect(0, words("variables set door open"))
		term.expect(0, words("retry d --json"), `"state":"success","tasks":{"table":{"state":"success","try_number":1`, `"gate":{"state":"success","try_number":2`)
		term.expect(0, words("logs d gate"), "gate, try 1", "gate, try 2")
		term.expect(2, words("logs d gait"), `no task "gait"`)
		term.expect(2, words("cancel d"), "has already ended (success)")
		term.expect(0, []string{"query", "--json", "FROM numbers"}, `[{"n":7}]`)
		term.expect(1, []string{"query", "FROM geese"}, "geese")
	})
}

func TestAPausedDAGsRunIsQueuedAndCancelled(t *testing.T) {
	hereAndRemotely(t, map[string]string{"d": "tasks: {a: {bash: 'true'}}", "broken": "tasks: ["}, func(_ *testing.T, term terminal) {
		term.expect(2, words("pause e"), `"e" not found`)
		term.expect(0, words("pause d"), "d is paused.")
		term.expect(0, words("dags --json"), `"paused":true`, "dags/broken.yaml:")
		term.expect(0, words("trigger d --run-id r"), "Queued run r of d.", "d is paused")
		term.expect(2, words("trigger d --run-id r"))
		term.expect(0, words("cancel r"), "Cancelled run r of d.")
		term.expect(0, words("runs --state failed --json"), `"run_id":"r"`)
		term.expect(2, words("runs --state lost"), `not "lost"`)
	})
}

func TestABackfillIsPlannedAndRun(t *testing.T) {
	const backfill = "backfill d --from 2020-01-01 --to 2020-01-02 "
	dags := map[string]string{"d": "schedule: '@daily'\nend_date: 2020-06-01\ntimezone: Asia/Tokyo\ntasks: {a: {bash: 'true'}}"}
	hereAndRemotely(t, dags, func(_ *testing.T, term terminal) {
		term.expect(0, words(backfill+"--dry-run"), "2020-01-01T00:00:00+09:00", "2020-01-02T00:00:00+09:00")
		term.expect(0, words(backfill), "Backfill 1 of d: 2 succeeded")
		term.expect(0, words(backfill), "There is nothing to run")
		term.expect(2, words("backfill cancel 1"), "already ended")
		term.expect(2, words("backfill resume 1"), "no cancelled runs")
		term.expect(2, words("backfill follow 9"), "not found")
	})
}

func TestSecretsAreShownOnlyOnRequestAndOnlyHere(t *testing.T) {
	const password = "hunter2-long"
	hereAndRemotely(t, nil, func(t *testing.T, term terminal) {
		term.expect(0, words("connections add lake postgres://me:"+password+"@host/db"))
		printed := term.expect(0, words("connections get lake"), "***") + term.expect(0, words("connections list"), "lake", "host") +
			term.expect(0, []string{"query", "SELECT '" + password + "'"}, "*** in 1 cell")
		if strings.Contains(printed, password) {
			t.Errorf("the password is in:\n%s", printed)
		}
		if reveal := words("connections get lake --show-secrets"); isRemote() {
			term.expect(2, reveal, "does not work on a remote server")
		} else {
			term.expect(0, reveal, password)
		}
		term.expect(0, words("connections delete lake"))
		term.expect(1, words("connections delete lake"), `there is no connection "lake"`)
	})
}

package runs

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

const appendThenFail = `schedule: '@daily'
start_date: 2020-01-01
end_date: 2020-01-01
paused: true
params: {region: north}
tasks:
  add: {transform: SELECT 1 AS n, output_table: added, if_exists: append}
  last: {bash: test -e ok, depends_on: add}
  tidy: {bash: echo tidied >> log, depends_on: last, teardown: true}
`

func TestARunThatAnotherHasSupersededIsNotRetried(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", appendThenFail)
	day := []string{"run", "d", "--logical-date", "2020-01-01"}
	first, second := p.Run(1, day...), p.Run(1, day...)
	p.Run(1, append(day, "-p", "region=south")...) // Other params make it other work.
	p.Write("ok", "")
	harness.ExpectAll(t, p.Says(2, "retry", first.RunID), "superseded by "+second.RunID)
	p.Run(0, "retry", second.RunID)
	p.ExpectRows("SELECT count(*) AS n FROM added", `[{"n":3}]`)
	if got := strings.Count(p.Read("log"), "tidied"); got != 4 {
		t.Errorf("the teardown ran %d times, want once for each run and for the retry", got)
	}
}

func TestABackfillsDryRunSaysWhatItWouldRepeat(t *testing.T) {
	t.Parallel()
	harness.InEachSetting(t, []string{"dags/d.yaml", appendThenFail}, func(t *testing.T, p, at *harness.Project) {
		p.Run(1, "run", "d", "--logical-date", "2020-01-01")
		redo := []string{"d", "--from", "2020-01-01", "--to", "2020-01-02", "--redo"}
		dryRun := append([]string{"backfill", "--dry-run"}, redo...)
		harness.ExpectAll(t, at.Says(0, append(dryRun, "completed")...), "appends to added again", "repeats 1 append")
		harness.ExpectAll(t, at.Says(0, append(dryRun, "failed")...), "goes on from its failure")
		p.Write("ok", "")
		at.ExpectBackfill(0, 2, 0, append(redo, "failed")...)
		p.ExpectRows("SELECT count(*) AS n FROM added", `[{"n":2}]`)
	})
}

// The test writes the marker itself, to leave the task as a crash just after its commit would.
func TestAnAppendThatWasCutOffLandsOnceWhenItIsCleared(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks: {add: {load: in.csv, output_table: added, if_exists: append}}")
	run := p.Run(1, "run", "d")
	db := storetest.Connect(t, store.Address{Home: p.Path(".pintail"), URL: p.DatabaseURL})
	var key string
	if err := errors.Join(db.QueryRow("SELECT run_key FROM runs").Scan(&key), db.Close()); err != nil {
		t.Fatal(err)
	}
	p.Write("dags/crash.yaml", `tasks:
  a:
    sql: |
      CREATE TABLE added AS SELECT 1 AS n;
      CREATE SCHEMA IF NOT EXISTS _pintail;
      CREATE TABLE IF NOT EXISTS _pintail.writes (run_key TEXT, task_id TEXT, map_index BIGINT, table_name TEXT);
      INSERT INTO _pintail.writes VALUES ('`+key+`', 'add', -1, '"added"')
`)
	p.Run(0, "run", "crash")
	p.Write("in.csv", "n\n1\n")
	s := p.Serve()
	s.Call(http.StatusOK, "POST", harness.RunPath("d", run.RunID)+"/clear", `{"dry_run": false}`)
	s.AwaitRun("d", run.RunID, "success")
	p.ExpectRows("SELECT count(*) AS n FROM added", `[{"n":1}]`)
}

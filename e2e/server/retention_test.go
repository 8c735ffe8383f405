package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestRetentionRemovesAllOfARunAndNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	const failing = `tasks:
  temporary: {transform: SELECT 1 AS n}
  named: {transform: "FROM {{ ref('temporary') }}", output_table: mine, if_exists: append}
  last: {bash: 'echo %d; exit 1', depends_on: named}`
	p := harness.NewProject(t, ".pintail/scratch/dead/x", "", ".pintail/spill-dead/x", "", ".pintail/spill-live/x", "",
		"dags/mark.yaml", "tasks: {a: {bash: echo 1}, b: {bash: echo 2}}")
	for _, name := range []string{"scratch/dead/x", "scratch/dead", "spill-dead/x", "spill-dead", "spill-live"} {
		_ = os.Chtimes(p.Path(".pintail/"+name), time.Time{}, time.Now().AddDate(0, 0, -2))
	}
	var newest string
	for i := range 3 {
		p.Write("dags/d.yaml", fmt.Sprintf(failing, i))
		newest = p.Run(1, "run", "d").RunID
	}
	p.Run(0, "run", "mark")
	holder := p.Run(0, "run", "mark").RunID
	p.Write("dags/mark.yaml", "tasks: {a: {bash: echo 1}}")
	p.Run(0, "run", "mark")
	latest := p.Run(0, "run", "mark").RunID

	s := p.Serve()
	p.Write("pintail.yaml", "retention: 1s\nretention_runs: 1\n")
	p.AwaitStored("SELECT string_agg(run_id, ',' ORDER BY run_key) FROM runs", newest+","+holder+","+latest)
	p.AwaitStored("SELECT count(*) FROM definitions", "3")
	p.AwaitStored("SELECT count(*) FROM task_instances", "6")
	p.AwaitStored("SELECT count(*) FROM asset_events", "1")
	p.AwaitStored("SELECT count(*) FROM audit", "0")
	harness.Eventually(t, "the sweep", func() bool { _, err := os.Stat(p.Path(".pintail/spill-dead")); return err != nil })
	s.Kill()
	for pattern, want := range map[string]int{"logs/d/*": 1, "logs/mark/*": 2, "scratch/dead": 0, "spill-live/x": 1} {
		if found, _ := filepath.Glob(p.Path(".pintail/" + pattern)); len(found) != want {
			t.Errorf("%s matches %v, want %d", pattern, found, want)
		}
	}
	p.ExpectRows("SELECT count(*) AS n FROM mine", `[{"n":3}]`)
	p.ExpectRows("SELECT count(*) AS n FROM duckdb_columns() WHERE column_name = 'n' AND table_name <> 'mine' AND NOT internal", `[{"n":1}]`)
}

func TestRetentionRunsNoSlotAgainAndSparesWhatIsAwaited(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "pintail.yaml", "retention: 0.1s\nretention_runs: 0\n",
		"dags/waiting.yaml", "paused: true\nschedule: {assets: [orders]}\ntasks: {a: {empty: true}}",
		"dags/d.yaml", `
schedule: "@daily"
start_date: 2025-01-01
end_date: 2025-01-03
catchup: true
on_late: {conn_id: nobody, after: 1h}
tasks: {a: {bash: 'echo {{ ds }} >> days', outlets: [orders, other]}, b: {bash: exit 1, depends_on: a}}`)
	s := p.Serve()
	open := s.Trigger("waiting")
	const days = "2025-01-01\n2025-01-02\n2025-01-03\n"
	harness.Eventually(t, "three slots", func() bool { return len(p.Read("days")) == len(days) })
	p.AwaitStored("SELECT string_agg(run_id, ',') FROM runs", open)
	p.AwaitStored("SELECT count(*) FROM asset_events", "4")
	s.Kill()

	s = p.Serve()
	s.Trigger("d")
	p.AwaitStored("SELECT string_agg(run_id, ',') FROM runs", open)
	if got := p.Read("days"); strings.Count(got, "2025-01") != 3 || strings.Count(got, "\n") != 4 {
		t.Errorf("the DAG ran for:\n%s", got)
	}

	backfill := []string{"backfill", "d", "--from", "2025-01-01", "--to", "2025-01-03", "--dry-run"}
	harness.ExpectNone(t, p.Says(0, backfill...), "2025-01-02")
	harness.ExpectAll(t, p.Says(0, append(backfill, "--redo", "failed")...), "2025-01-02")
}

func TestRetentionOutlastsADatabaseThatIsGone(t *testing.T) {
	t.Parallel()
	const text = "tasks: {a: {transform: SELECT 1, conn_id: %s}, b: {bash: exit 1, depends_on: a}}"
	p := harness.NewProject(t, "pintail.yaml", "retention: 0.1s\nretention_runs: 0\n",
		"dags/unknown.yaml", fmt.Sprintf(text, "unknown"), "dags/deleted.yaml", fmt.Sprintf(text, "deleted"))
	p.Env = []string{`AIRFLOW_CONN_DELETED={"conn_type": "duckdb", "host": "old/a.duckdb"}`, `AIRFLOW_CONN_UNKNOWN={"conn_type": "duckdb", "host": "b.duckdb"}`}
	p.Run(1, "run", "unknown")
	p.Run(1, "run", "deleted")
	p.Env = p.Env[:1]
	_ = os.RemoveAll(p.Path("old"))
	s := p.Serve()
	if p.DatabaseURL == "" { // A cluster cannot tell a deleted file from one on a silent machine.
		p.AwaitStored("SELECT string_agg(dag_id, ',') FROM runs", "unknown")
	}
	p.AwaitStored("SELECT count(*) FROM runs", "0")
	s.Process.AwaitMessage("giving_up=true")
	if _, err := os.Stat(p.Path("old/a.duckdb")); err == nil {
		t.Error("a database that was deleted is back")
	}
}

package runs

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestWaitFindsWhatArrives(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "d.yaml", `
max_active_tasks: 1
default_args: {poke_interval: 20ms, timeout: 60s}
tasks:
  file: {wait: {path: in/a.csv}}
  files: {wait: {path: "in/*.csv"}}
  rows: {wait: {sql: "SELECT count(*) AS n FROM later"}}
  lite: {wait: {sql: "SELECT * FROM never"}, conn_id: lite, timeout: 0, soft_fail: true}
  zero: {wait: {sql: "SELECT 0.00"}, timeout: 50ms, soft_fail: true}
  blank: {wait: {sql: "SELECT ''"}, timeout: 0, soft_fail: true}
  none: {wait: {sql: "SELECT 1 WHERE false"}, timeout: 0, soft_fail: true}
  wrong: {wait: {sql: "SELECT nothing"}, soft_fail: true}
  late: {wait: {path: never.csv}, timeout: 50ms, retries: 2}
  date: {wait: {until: "{{ logical_date }}"}}
  pause: {wait: {until: 200ms}}
  write: {bash: "mkdir in; touch in/a.csv", depends_on: pause}
  fill: {sql: "CREATE TABLE later AS SELECT 7", depends_on: pause}
`)
	p.Env = []string{"AIRFLOW_CONN_LITE=sqlite:///lite.db"}
	got := p.Run(1, "run", "d.yaml", "--logical-date", "2020-01-02")
	for id, want := range map[string]struct{ state, text string }{
		"file": {"success", `in/a.csv"}`}, "files": {"success", `in/a.csv"}]`}, "rows": {"success", `[{"n":1}]`},
		"lite": {"skipped", ""}, "zero": {"skipped", ""}, "blank": {"skipped", ""}, "none": {"skipped", ""},
		"wrong": {"failed", "nothing"}, "late": {"failed", "timed out after 50ms"}, "date": {"success", `"2020-01-02T00:00:00Z"`},
	} {
		task := got.Tasks[id]
		if text := string(task.Result) + task.Error; task.State != want.state || task.TryNumber != 1 || !strings.Contains(text, want.text) {
			t.Errorf("%s is %s on try %d, with %s; want %v", id, task.State, task.TryNumber, text, want)
		}
	}
}

func TestManyTriggeredRunsTakeTurns(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/child.yaml", `tasks: {alone: {bash: "mkdir busy; echo -n . >> ran; rmdir busy"}}`,
		"dags/parent.yaml", `tasks: {many: {trigger: child, expand: "{{ range(40) | list }}"}}`)
	p.Run(0, "run", "parent")
	if ran := p.Read("ran"); len(ran) != 40 {
		t.Errorf("%d of 40 runs ran alone", len(ran))
	}
}

func TestTriggerRunsAnotherDAG(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/child.yaml", `
params: {status: 0}
tasks: {end: {bash: "echo {{ params.status }} >> ran; exit {{ params.status }}"}}
`, "dags/parent.yaml", `
tasks:
  good: {trigger: child, wait_for_completion: true}
  bad: {trigger: child, params: {status: 3}, wait_for_completion: true, depends_on: good}
`)
	got := p.Run(1, "run", "parent")
	if good, bad := got.Tasks["good"], got.Tasks["bad"]; !strings.HasPrefix(string(good.Result), `"triggered__`) || !strings.Contains(bad.Error, "of child failed") {
		t.Errorf("got %s %s and %s", good.Result, good.Error, bad.Error)
	}
	if ran := p.Read("ran"); ran != "0\n3\n" {
		t.Errorf("the child ran with %q", ran)
	}
}

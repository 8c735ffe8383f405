package airflow

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// The states are those that `airflow dags test` gives for the same file.
func TestMappedGroupsAndTeardownsEndAsInAirflow(t *testing.T) {
	_, python := airflowTasks(t)
	t.Parallel()
	text, err := os.ReadFile("testdata/airflowrules/rules.py")
	if err != nil {
		t.Fatal(err)
	}
	p := harness.NewProject(t, "dags/rules.py", string(text))
	p.Env = append(p.Env, python)
	s := p.Serve()
	runID := startPaused(s, "rules", "{}")
	s.Finish("rules", runID, "failed")
	s.Finish("tidy", startPaused(s, "tidy", "{}"), "success")

	field := func(answer map[string]any, name string) (values []string) {
		for _, instance := range answer["task_instances"].([]any) {
			values = append(values, instance.(map[string]any)[name].(string))
		}
		return values
	}
	for task, want := range map[string]string{
		"each.first":  "success failed skipped success",
		"each.second": "success upstream_failed skipped success",
		"each.rescue": "success success success success",
		"each.left":   "success upstream_failed skipped skipped",
		"each.right":  "skipped upstream_failed skipped success",
		"needs_all":   "skipped", "needs_one": "success",
		"a_always": "success", "a_down": "success",
		"b_always": "upstream_failed", "b_down": "upstream_failed",
		"c_always": "skipped", "c_down": "skipped",
	} {
		listed := s.Call(http.StatusOK, "GET", harness.RunPath("rules", runID)+"/taskInstances?task_id="+task, "")
		if got := strings.Join(field(listed, "state"), " "); got != want {
			t.Errorf("%s: got %s, want %s", task, got, want)
		}
	}

	cleared := s.Call(http.StatusOK, "POST", "/api/v2/dags/rules/clearTaskInstances", `{"task_ids": ["a_work"], "only_failed": false}`)
	if got := strings.Join(field(cleared, "task_id"), " "); got != "a_up a_down a_work" {
		t.Errorf("clearing a_work would clear %s", got)
	}
	cleared = s.Call(http.StatusOK, "POST", "/api/v2/dags/rules/clearTaskInstances", `{"task_ids": ["each.right"], "only_failed": false}`)
	if got := strings.Join(field(cleared, "state"), " "); got != "success" {
		t.Errorf("of the items of each.right, only the one that its branch chose can run, but those listed are %s", got)
	}
	tasks := p.Run(1, "retry", runID).Tasks
	if up, down, other := tasks["a_up"].TryNumber, tasks["a_down"].TryNumber, tasks["needs_one"].TryNumber; up != 2 || down != 2 || other != 1 {
		t.Errorf("after a retry the setup, the teardown and another task have had %d, %d and %d tries", up, down, other)
	}
}

package airflow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/model"
)

func rebuild(text, definition string) (*model.DAG, error) {
	return new(Parser).Rebuild(model.Source{File: "dags/d.py", Files: map[string]string{"dags/d.py": text, model.DefinitionFile: definition}})
}

// Runs store their definitions, so these names can never change.
func TestAStoredDefinitionIsRebuiltWithNoPython(t *testing.T) {
	const definition = `{"dag_id": "d", "line": 3, "schedule": {"cron": "@daily", "timezone": "Europe/Paris", "catchup": true},
		"params": {"n": {"default": 1}}, "tasks": [
		{"task_id": "a", "class": "EmptyOperator", "empty": true, "trigger_rule": "all_success", "pool": "default_pool", "pool_slots": 1},
		{"task_id": "b", "line": 7, "upstream": ["a"], "trigger_rule": "all_done", "pool_slots": 1, "retry_delay": 1.5, "incidental": true, "max_active": 2}]}`
	d, err := rebuild("dag_run.conf['x']", definition)
	if err != nil {
		t.Fatal(err)
	}
	a, b := d.Tasks[0], d.Tasks[1]
	got := fmt.Sprintln(d.Schedule.Location, d.Params[0].Name, a.Operator, b.Operator, b.At, b.Upstream, b.RetryDelay, b.IgnoreFailure, d.Pools)
	if want := "Europe/Paris n empty airflow dags/d.py:7:1 [a] 1.5s true map[d/b:2]\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !d.UndeclaredParams || !d.PastSkipsManualRuns || !d.PastesValues || definitionOf(d).Task("b") == nil {
		t.Errorf("got %+v", d.Options)
	}
	if d, err = rebuild("config = 1", strings.Replace(definition, `"catchup": true`, `"catchup": false`, 1)); err != nil || d.UndeclaredParams || d.PastSkipsManualRuns {
		t.Errorf("with no conf and no catchup, got %+v, %v", d, err)
	}
}

func TestAPythonDAGKeepsTheRulesOfEveryDAG(t *testing.T) {
	_, err := rebuild("PASSWORD = 'hunter2hunter2'", `{"dag_id": "a/b", "line": 1, "schedule": {"cron": "61 * * * *"},
		"params": {"password": {"default": "hunter2hunter2"}, "n": {"minimum": "x"}},
		"tasks": [{"task_id": "a..b", "trigger_rule": "sometimes"}]}`)
	got := fmt.Sprint(err)
	for _, want := range []string{"DAG a/b: an id", "schedule: ", `param "n" is not a valid`, "task a..b: an id", "rule sometimes", "pool_slots", "PASSWORD = '***'"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

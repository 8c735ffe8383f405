package server

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestAnAirflowScriptTriggersMendsAndReadsARun(t *testing.T) {
	p := harness.NewProject(t, "dags/sum.yaml", `
params: {n: 1}
tasks:
  gate: {bash: "echo checking; test -e open"}
  double: {bash: "echo $(( {{ params.n }} * 2 ))", depends_on: gate}
`)
	s := p.Serve()
	runID := s.Call(http.StatusOK, "POST", "/api/v2/dags/sum/dagRuns", `{"logical_date": null, "conf": {"n": 21}, "note": "first try"}`)["dag_run_id"].(string)
	run := harness.RunPath("sum", runID)
	s.AwaitRun("sum", runID, "failed")
	harness.ExpectAll(t, fmt.Sprint(s.Call(http.StatusOK, "GET", run+"/taskInstances/gate/logs/1", "")["content"]), "event:checking", "Task failed")

	p.Write("open", "")
	s.Call(http.StatusOK, "POST", "/api/v2/dags/sum/clearTaskInstances", `{"dry_run": false}`)
	s.AwaitRun("sum", runID, "success")
	s.Kill()

	s = p.Serve()
	got := fmt.Sprintln(
		s.Call(http.StatusOK, "GET", run+"/taskInstances/double/xcomEntries/return_value", "")["value"],
		s.Call(http.StatusOK, "GET", run+"/taskInstances/gate", "")["try_number"],
		s.Call(http.StatusOK, "GET", run, "")["note"],
	)
	if want := "42 2 first try\n"; got != want {
		t.Errorf("the result, tries and note are %q, want %q", got, want)
	}
}

func TestTheAPIListsRunsFromTheCommandLine(t *testing.T) {
	p := harness.NewProject(t, "dags/once.yaml", "tasks: {a: {bash: echo}}")
	p.Run(0, "run", "dags/once.yaml")
	listed := p.Serve().Call(http.StatusOK, "GET", "/api/v2/dags/~/dagRuns?state=success&limit=1", "")
	harness.ExpectAll(t, fmt.Sprint(listed), "total_entries:1", "triggered_by:cli", "dag_id:once")
}

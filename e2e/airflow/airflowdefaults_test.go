package airflow

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestAnOperatorCannotPasteCodeIntoAPythonDAG(t *testing.T) {
	p := loadingProject(t)
	p.Write("dags/pastes.py", `
from airflow.sdk import DAG
from airflow.providers.standard.operators.bash import BashOperator
with DAG("pastes", params={"x": "a b"}):
    BashOperator(task_id="say", bash_command="echo {{ params.x }}")
`)
	p.Write("dags/relay.yaml", "params: {x: a}\ntasks: {t: {trigger: pastes, params: {x: '{{ params.x }}'}}}")
	s := p.Serve()
	s.AwaitAnswer("/api/v2/dags", `"pastes"`)
	p.Start("users", "add", "op", "--role", "operator", "--password", harness.AdminPassword).Expect(0)
	operator := *s
	operator.Token = s.Call(http.StatusCreated, "POST", "/auth/token", `{"username": "op", "password": "`+harness.AdminPassword+`"}`)["access_token"].(string)
	for path, body := range map[string]string{
		"/api/v2/dags/pastes/dagRuns": `{"logical_date": null, "conf": {"x": "@"}}`,
		"/api/pintail/assets/events":  `{"uri": "s3://lake/a", "extra": {"x": "@"}}`,
	} {
		code, word := strings.Replace(body, "@", "a; true", 1), strings.Replace(body, "@", "b", 1)
		operator.Call(http.StatusForbidden, "POST", path, code)
		operator.Call(http.StatusOK, "POST", path, word)
		s.Call(http.StatusOK, "POST", path, code)
	}
	operator.Call(http.StatusOK, "POST", "/api/pintail/assets/events", `{"uri": "s3://lake/a"}`)
	operator.Trigger("pastes")
	operator.Call(http.StatusForbidden, "POST", "/api/v2/dags/relay/dagRuns", `{"logical_date": null, "conf": {"x": "a; true"}}`)
}

func TestANewPythonTaskDependsOnThePastAsInAirflow(t *testing.T) {
	p := loadingProject(t)
	const head = `
from datetime import datetime
from airflow.sdk import DAG
from airflow.providers.standard.operators.empty import EmptyOperator
with DAG("grows", schedule="@daily", start_date=datetime(2025, 1, 1)):
    EmptyOperator(task_id="old")
`
	const excused = `    EmptyOperator(task_id="excused", depends_on_past=True, ignore_first_depends_on_past=True)` + "\n"
	const strict = `    EmptyOperator(task_id="strict", depends_on_past=True)` + "\n"
	p.Write("dags/grows.py", head)
	p.Run(0, "run", "grows", "--logical-date", "2025-01-01")
	p.Write("dags/grows.py", head+excused+strict)
	tasks := p.Run(1, "run", "grows", "--logical-date", "2025-01-02").Tasks
	if tasks["excused"].State != "success" || !strings.Contains(tasks["strict"].Error, "depends_on_past") {
		t.Errorf("after a run that lacked them, the tasks are %+v", tasks)
	}
	p.ExpectBackfill(0, 2, 0, "grows", "--from", "2025-01-03", "--to", "2025-01-04") // Its first run has no past.
	p.Write("dags/grows.py", head)
	p.Run(0, "run", "grows", "--logical-date", "2025-01-05")
	p.Write("dags/grows.py", head+excused)
	p.Run(1, "run", "grows", "--logical-date", "2025-01-06") // It is no longer the task's first.
}

func TestAnInletFindsAnotherFilesAssetByName(t *testing.T) {
	p := loadingProject(t)
	p.Write("dags/maker.py", "from airflow.sdk import asset\n@asset(uri='s3://lake/sales', schedule=None)\ndef sales(): pass\n")
	p.Write("dags/reader.py", `
from airflow.sdk import asset
@asset(schedule=None)
def totals(context, sales):
    open("seen", "w").write(f"{sales.uri} {len(context['inlet_events'][sales])}")
`)
	p.Run(0, "run", "sales")
	p.Run(0, "run", "totals")
	harness.ExpectAll(t, p.Read("seen"), "s3://lake/sales 1")
}

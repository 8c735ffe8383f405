package native_test

import (
	"os"
	"testing"

	"github.com/pintail-data/pintail/internal/api/auth"
)

func TestDefinitionsAndBriefRuns(t *testing.T) {
	s := openSite(t)
	const root = "GET /api/pintail/dags/d"
	s.expect(`POST /api/v2/dags/d/dagRuns {"dag_run_id": "r", "logical_date": "2020-01-02T00:00:00Z"}`, 200)
	s.expect(runPath+"?results=brief", 200, `"served":true`, `"tasks":{"kept":{"state":null,"try_number":0`)
	s.expect(`PATCH /api/v2/dags/d {"is_paused": false}`, 200)
	s.await("GET /api/pintail/runs?dag_id=d&run_id=r&state=success", `"run_id":"r"`)
	if err := os.WriteFile("dags/d.yaml", []byte("doc_md: is "+password+"\ntasks:\n  a: {empty: true}\n"), 0o644); err != nil {
		t.Fatal(err)
	}

	s.become(auth.Viewer)
	s.await(root+"/definition", `"doc_md":"is ***","tags":[],"schedule":"","file":"dags/d.yaml","tasks":[{"task_id":"a"`)
	s.expect(root+"/source", 200, "doc_md: is ***")
	s.expect(runPath+"?results=brief", 200, `"run_type":"manual"`, `"name":"kept","rows":3}`, `"result":{"type":"path"`,
		`"result":null,"item_counts":{"success":2}}}`)
	s.expect(runPath+"?results=some", 422)
	s.expect(root+"/definition?run_id=other", 404)

	if err := os.Remove("dags/d.yaml"); err != nil {
		t.Fatal(err)
	}
	s.await("GET /api/v2/dags", `"total_entries":1`)
	s.expect(root+"/definition", 404)
	s.expect(root+"/definition?run_id=r", 200, `"schedule":"@daily"`, `"operator":"sql","upstream":[],"mapped":true`,
		`{"task_id":"file","operator":"export","upstream":["kept"],"mapped":false,"doc_md":"","trigger_rule":"all_success","retries":0,"pool":"","queue":"","line":12}`)
}

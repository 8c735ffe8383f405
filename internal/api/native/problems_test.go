package native_test

import (
	"os"
	"testing"

	"github.com/pintail-data/pintail/internal/api/auth"
)

func TestProblemsAreThoseOfCheck(t *testing.T) {
	const problems = "GET /api/pintail/problems?dag_id="
	s := openSite(t)
	s.define("typos", "tasks:\n  a: {sql: \"SELEC '{{ var.value.password }}'\"}\n  b: {sql: \"SELECT {{ dss }}\"}\n")
	s.become(auth.Viewer)
	s.expect(problems+"typos&dag_id=d", 200, `"file":"dags/typos.yaml","line":2`, "syntax error", `"line":3`, "dss")
	s.expect(problems+"d&dag_id=unknown", 200, "[]")
	s.expect("GET /api/pintail/problems", 422)
}

func TestABrokenDAGStaysListed(t *testing.T) {
	const listed, problems = "GET /api/pintail/dags?tag=sales", "GET /api/pintail/problems?dag_id=report"
	const sound = "tags: [sales]\ntasks:\n  a: {empty: true}\n"
	s := openSite(t)
	s.expect("GET /api/pintail/dags?search=broken", 200, `"dag_id":"broken"`, `"broken":true`)

	s.define("report", sound)
	if err := os.WriteFile("dags/report.yaml", []byte("tasks:\n  a: {emptty: true}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	s.await(problems, "emptty")
	s.expect(listed, 200, `"dag_id":"report"`, `"broken":true`)

	s.define("report", sound)
	s.expect(listed, 200, `"broken":false`)
	s.expect(problems, 200, "[]")
	if err := os.Remove("dags/report.yaml"); err != nil {
		t.Fatal(err)
	}
	s.await(listed, `"total_entries":0`)
}

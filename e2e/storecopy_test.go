package e2e

import (
	"net/http"
	"os"
	"testing"

	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

// copyingAHome is a subtest of TestOnPostgreSQL.
func copyingAHome(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", `
tasks:
  rows: {transform: FROM range(3), conn_id: memory}
  say: {bash: "echo hello {{ var.value.word }}"}
  gate: {bash: test -e open, depends_on: [rows, say]}
  count: {sql: "SELECT count(*) AS n FROM {{ ref('rows') }}", conn_id: memory, depends_on: gate}
`, "dags/slow.yaml", "tasks: {a: {bash: 'touch started; sleep 600'}}")
	postgres := p.databaseURL
	copying := func(status int) string {
		t.Helper()
		defer func(before string) { p.databaseURL = before }(p.databaseURL)
		p.databaseURL = postgres
		return p.says(status, "store", "copy")
	}
	p.databaseURL = ""
	expectAll(t, p.says(2, "store", "copy"), "set PINTAIL_DATABASE_URL")
	expectAll(t, copying(2), "there is no store")

	p.says(0, "connections", "add", "memory", "duckdb://:memory:")
	p.says(0, "connections", "add", "bucket", objecttest.StartS3(t))
	p.says(0, "fs", "mkdir", "s3://bucket@shared")
	p.says(0, "variables", "add", "word", "again")
	failed := p.run(1, "run", "d").RunID
	old := p.serve()
	expectAll(t, copying(1), "a pintail serve is using")
	old.kill()
	slow := p.start("run", "slow")
	p.awaitFile("started")
	expectAll(t, copying(1), "slow/manual__", "is under way")
	_ = slow.Process.Kill()
	slow.expect(-1)

	p.write("pintail.yaml", "shared_path: s3://bucket@missing/state\n")
	expectAll(t, copying(1), "missing")
	p.write("pintail.yaml", "shared_path: s3://bucket@shared/state\n")
	history := p.says(0, "runs", "--json")
	expectAll(t, copying(0), "runs: 2, users: 1, secrets: 3", "PINTAIL_SECRET_KEY", "secret.key")
	expectAll(t, copying(1), "already has records")

	p.databaseURL, p.env = postgres, []string{"PINTAIL_SECRET_KEY=" + p.read(".pintail/secret.key")}
	if err := os.RemoveAll(p.path(".pintail")); err != nil {
		t.Fatal(err)
	}
	if got := p.says(0, "runs", "--json"); got != history {
		t.Errorf("the runs are now\n%swant\n%s", got, history)
	}
	expectAll(t, p.says(0, "logs", failed, "say"), "hello again")
	p.write("open", "")
	if tasks := p.run(0, "retry", failed).Tasks; tasks["rows"].TryNumber != 1 || string(tasks["count"].Result) != `[{"n":3}]` {
		t.Errorf("the retry did not use the copied table: %+v", tasks)
	}
	s := p.serve() // Its login makes a token and an audit entry, whose ids must be new.
	s.token = old.token
	s.awaitRun("d", s.trigger("d"), "success")
	if total := s.call(http.StatusOK, "GET", "/api/v2/dags/~/dagRuns?limit=1", "")["total_entries"]; total != 3.0 {
		t.Errorf("there are %v runs, want 3", total)
	}
}

package server

import (
	"net/http"
	"os"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

func TestCopyingAHome(t *testing.T) {
	t.Parallel()
	harness.PostgreSQLOnly(t)
	p := harness.NewProject(t, "dags/d.yaml", `
tasks:
  rows: {transform: FROM range(3), conn_id: memory}
  say: {bash: "echo hello {{ var.value.word }}"}
  gate: {bash: test -e open, depends_on: [rows, say]}
  count: {sql: "SELECT count(*) AS n FROM {{ ref('rows') }}", conn_id: memory, depends_on: gate}
`, "dags/slow.yaml", "tasks: {a: {bash: 'touch started; sleep 600'}}")
	postgres := p.DatabaseURL
	copying := func(status int) string {
		t.Helper()
		defer func(before string) { p.DatabaseURL = before }(p.DatabaseURL)
		p.DatabaseURL = postgres
		return p.Says(status, "store", "copy")
	}
	p.DatabaseURL = ""
	harness.ExpectAll(t, p.Says(2, "store", "copy"), "set PINTAIL_DATABASE_URL")
	harness.ExpectAll(t, copying(2), "there is no store")

	p.Says(0, "connections", "add", "memory", "duckdb://:memory:")
	p.Says(0, "connections", "add", "bucket", objecttest.StartS3(t))
	p.Says(0, "fs", "mkdir", "s3://bucket@shared")
	p.Says(0, "variables", "add", "word", "again")
	failed := p.Run(1, "run", "d").RunID
	old := p.Serve()
	harness.ExpectAll(t, copying(1), "a pintail serve is using")
	old.Kill()
	slow := p.Start("run", "slow")
	p.AwaitFile("started")
	harness.ExpectAll(t, copying(1), "slow/manual__", "is under way")
	_ = slow.Process.Kill()
	slow.Expect(-1)

	p.Write("pintail.yaml", "shared_path: s3://bucket@missing/state\n")
	harness.ExpectAll(t, copying(1), "missing")
	p.Write("pintail.yaml", "shared_path: s3://bucket@shared/state\n")
	history := p.Says(0, "runs", "--json")
	harness.ExpectAll(t, copying(0), "runs: 2, users: 1, secrets: 3", "PINTAIL_SECRET_KEY", "secret.key")
	harness.ExpectAll(t, copying(1), "already has records")

	p.DatabaseURL, p.Env = postgres, []string{"PINTAIL_SECRET_KEY=" + p.Read(".pintail/secret.key")}
	if err := os.RemoveAll(p.Path(".pintail")); err != nil {
		t.Fatal(err)
	}
	if got := p.Says(0, "runs", "--json"); got != history {
		t.Errorf("the runs are now\n%swant\n%s", got, history)
	}
	harness.ExpectAll(t, p.Says(0, "logs", failed, "say"), "hello again")
	p.Write("open", "")
	if tasks := p.Run(0, "retry", failed).Tasks; tasks["rows"].TryNumber != 1 || string(tasks["count"].Result) != `[{"n":3}]` {
		t.Errorf("the retry did not use the copied table: %+v", tasks)
	}
	s := p.Serve() // Its login makes a token and an audit entry, whose ids must be new.
	s.Token = old.Token
	s.AwaitRun("d", s.Trigger("d"), "success")
	if total := s.Call(http.StatusOK, "GET", "/api/v2/dags/~/dagRuns?limit=1", "")["total_entries"]; total != 3.0 {
		t.Errorf("there are %v runs, want 3", total)
	}
}

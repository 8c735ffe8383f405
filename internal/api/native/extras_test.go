package native_test

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/api"
	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/app/workspace/workspacetest"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/flow"
	"github.com/pintail-data/pintail/operators/tables"
)

const (
	password = "hunter2-long"
	pipeline = `# ` + password + `
schedule: "@daily"
start_date: 2020-01-01
end_date: 2020-01-31
paused: true
tasks:
  kept:
    transform: SELECT range AS n, '{{ var.value.password }}' AS word FROM range(3)
    output_table: kept
  passing:
    transform: SELECT 1 AS n
  file:
    export: "{{ ref('kept') }}"
    to: out/kept.csv
  each:
    sql: SELECT {{ item }} AS n
    expand: [7, 8]
`
	runPath = "GET /api/pintail/dags/d/runs/r"
)

// A site is a project served on loopback, with a token of an admin.
type site struct {
	*httptest.Server
	t         *testing.T
	scheduler *scheduler.Scheduler
	token     string
}

func TestMain(m *testing.M) { storetest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openSite(t *testing.T) *site {
	s, dir, ctx := &site{t: t}, t.TempDir(), t.Context()
	t.Chdir(dir)
	storetest.Setenv(t)
	t.Setenv("AIRFLOW_VAR_PASSWORD", password)
	for name, text := range map[string]string{
		"pintail.yaml": "pools: {api: 2}\n", "dags/d.yaml": pipeline, "dags/broken.yaml": "tasks: 1\n",
		"dags/quick.yaml": "schedule: {assets: [orders]}\ntasks:\n  a: {empty: true}\n",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	w := must(workspace.Open(dir, project.ProcessEnv(), workspace.Parts{
		Operators: []operator.Operator{&tables.SQL{}, &tables.Transform{}, &tables.Export{}, &flow.Empty{}},
		Drivers: func(w *workspace.Workspace) map[string]database.Driver {
			return map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{Home: w.Home, Connections: w.Connections, Files: w.Files})}
		},
	}))
	log := slog.New(slog.DiscardHandler)
	s.scheduler = must(w.Scheduler(ctx, log))
	s.Server = httptest.NewServer(must(api.New(ctx, api.Options{Workspace: w, Scheduler: s.scheduler, Log: log, Version: "1.0"})))
	must(s.scheduler.DAGs(ctx))
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	workspacetest.Serve(t, w, s.scheduler)
	t.Cleanup(s.Close)
	s.become(auth.Admin)
	return s
}

func (s *site) become(role auth.Role) {
	ctx, name := s.t.Context(), string(role)
	err := s.scheduler.Store.AddUser(ctx, store.User{Name: name, Role: name})
	token, _, err := auth.NewAPIToken(ctx, s.scheduler.Store, must(name, err), "test", time.Time{})
	s.token = must(token, err)
}

// open makes a request, given as a method, a path and perhaps a body.
func (s *site) open(request string) *http.Response {
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(rest, " ")
	req := must(http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body)))
	req.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}}
	return must(s.Client().Do(req))
}

func (s *site) send(request string) (int, string) {
	response := s.open(request)
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// expect checks a response's status, and that its body has each part and no secret.
func (s *site) expect(request string, want int, parts ...string) {
	s.t.Helper()
	status, body := s.send(request)
	if status != want || strings.Contains(body, password) {
		s.t.Errorf("%s gave %d %.900s, want %d and no secret", request, status, body, want)
	}
	for _, part := range parts {
		if !strings.Contains(body, part) {
			s.t.Errorf("%s gave %.900s, want it to have %s", request, body, part)
		}
	}
}

func (s *site) await(request, part string) {
	s.t.Helper()
	for start := time.Now(); time.Since(start) < 20*time.Second; time.Sleep(10 * time.Millisecond) {
		if _, body := s.send(request); strings.Contains(body, part) {
			break
		}
	}
	s.expect(request, 200, part)
}

func TestARunWithItsSourceAndPreviews(t *testing.T) {
	s := openSite(t)
	s.expect(`POST /api/v2/dags/d/dagRuns {"dag_run_id": "r", "logical_date": "2020-01-02T00:00:00Z"}`, 200)
	s.expect(runPath, 200, `"state":"queued"`, `"tasks":{"kept":{"state":null,"try_number":0`)
	s.expect(`PATCH /api/v2/dags/d {"is_paused": false}`, 200)
	s.await("GET /api/pintail/runs?dag_id=d&run_id=r&state=success&limit=1",
		`[{"dag_id":"d","run_id":"r","state":"success","logical_date":"2020-01-02T00:00:00Z","start_date":`)
	if err := os.WriteFile("dags/d.yaml", []byte("tasks:\n  a: {empty: true}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	s.await("GET /api/v2/dags/d/tasks", `"task_id":"a"`)

	s.become(auth.Viewer)
	s.expect(runPath, 200, `"result":{"type":"table","conn_id":"duckdb_default","name":"kept","rows":3}`, `"result":[{"n":8}],"map_index":1,"item":8`)
	s.expect(runPath+"/source", 200, `"file":"dags/d.yaml"`, "# ***", "output_table: kept")
	const columns = `{"columns":[{"name":"n","type":"BIGINT"},{"name":"word","type":"VARCHAR"}],`
	s.expect(runPath+"/tasks/kept/preview?limit=2", 200, columns+`"rows":[[0,"***"],[1,"***"]],"truncated":true`)
	s.expect(runPath+"/tasks/file/preview?limit=3", 200, columns+`"rows":[[0,"***"],[1,"***"],[2,"***"]],"truncated":false`)
	s.expect(runPath+"/tasks/each/preview?map_index=0", 200, `"rows":[[7]]`)
	s.expect(runPath+"/tasks/passing/preview", 404, "is gone")
	s.expect(runPath+"/tasks/other/preview", 404)
	s.expect(runPath+"x", 404)
	s.expect("GET /api/pintail/runs?state=done", 422)
	s.expect(`POST /api/pintail/query {"sql": "SELECT 1"}`, 403)
}

func TestQuery(t *testing.T) {
	s := openSite(t)
	for _, c := range []struct {
		body   string
		status int
		want   string
	}{
		{`"SELECT 123456789012345678901234567890::HUGEINT AS a, 0.10 AS b"`, 200, `"rows":[[123456789012345678901234567890,0.10]],"truncated":false}`},
		{`"SELECT '` + password + `'"`, 200, `[["***"]]`},
		{`"SELECT '` + password + `'::INT"`, 400, `***`},
		{`"FROM range(2)", "limit": 2`, 200, `[[0],[1]],"truncated":false}`},
		{`"FROM range(100000)"`, 200, `[999]],"truncated":true}`},
		{`"FROM range(100000)", "limit": 0`, 200, `[99999]],"truncated":false}`},
		{`"CREATE TABLE t AS FROM range(5); FROM t", "limit": 1`, 200, `[[0]],"truncated":true}`},
		{`"SELECT count(*) FROM t"`, 200, `[[5]]`},
		{`"-- nothing"`, 200, `{"columns":[],"rows":[],"truncated":false}`},
		{`"SELECT 1", "conn_id": "other"`, 404, "not defined"},
		{`"SELECT 1", "limit": -1`, 422, "limit"},
	} {
		s.expect(`POST /api/pintail/query {"sql": `+c.body+"}", c.status, c.want)
	}
	s.expect("POST /api/pintail/connections/duckdb_default/test", 200, `"status":true`)
	s.expect("POST /api/pintail/connections/other/test {}", 404)
}

func TestAQueryEndsWhenItsClientLeaves(t *testing.T) {
	s := openSite(t)
	req := must(http.NewRequest(http.MethodPost, s.URL+"/api/pintail/query", strings.NewReader(`{"sql": "SELECT sum(hash(range)) FROM range(10000000000000)"}`)))
	req.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}}
	if response, err := (&http.Client{Timeout: 300 * time.Millisecond}).Do(req); err == nil {
		t.Fatal(response.Status, response.Body.Close())
	}
	s.expect(`POST /api/pintail/query {"sql": "SELECT 1"}`, 200, "[[1]]")
}

func TestBackfills(t *testing.T) {
	s := openSite(t)
	const body = ` {"dag_id": "d", "from_date": "2020-01-01T00:00:00Z", "to_date": "2020-01-02T00:00:00Z"}`
	s.expect("POST /api/pintail/backfills/dry_run"+body, 200,
		`[{"logical_date":"2020-01-01T00:00:00Z","ds":"2020-01-01","resumes":false},{"logical_date":"2020-01-02T00:00:00Z","ds":"2020-01-02","resumes":false}]`)
	s.expect("GET /api/pintail/backfills/1", 404)
	s.expect("POST /api/v2/backfills"+body, 200)
	s.expect(`PATCH /api/v2/dags/d {"is_paused": false}`, 200)
	s.await("GET /api/pintail/backfills/1", `"runs":{"cancelled":0,"failed":0,"queued":0,"running":0,"success":2}`)
}

func TestEventsAndMetrics(t *testing.T) {
	s := openSite(t)
	stream := s.open("GET /api/pintail/events?dag_id=quick")
	defer func() { _ = stream.Body.Close() }()
	s.expect(`POST /api/pintail/assets/events {"uri": "orders"}`, 200, `"asset_id":1`)
	var seen string
	for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
		if seen += lines.Text(); strings.HasSuffix(seen, `"state":"success"}`) {
			break
		}
	}
	if !strings.Contains(seen, `"state":"success","task_id":"a","map_index":-1`) {
		t.Errorf("the stream had %s", seen)
	}
	s.await("GET /metrics", `pintail_runs_ended_total{state="success"} 1`)
	s.expect("GET /metrics", 200, `pintail_tasks_ended_total{state="success"} 1`, "pintail_run_duration_seconds_count 1", "pintail_dags 2",
		"pintail_import_errors 1", `pintail_pool_slots{pool="api"} 2`, `pintail_runs{state="queued"} 0`, "go_goroutines")
	if err := s.Config.Shutdown(t.Context()); err != nil {
		t.Error(err)
	}
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Errorf("the stream did not end cleanly: %v", err)
	}
}

func TestEventsEndWithTheirLogin(t *testing.T) {
	s := openSite(t)
	stream := s.open("GET /api/pintail/events")
	defer func() { _ = stream.Body.Close() }()
	if err := auth.Revoke(t.Context(), s.scheduler.Store, s.token); err != nil {
		t.Fatal(err)
	}
	time.Sleep(1100 * time.Millisecond) // A login is trusted for a second.
	must(s.scheduler.Trigger(t.Context(), dispatch.Trigger{DagID: "quick"}))
	if rest := must(io.ReadAll(stream.Body)); strings.Contains(string(rest), "quick") {
		t.Errorf("the stream went on: %s", rest)
	}
}

package airflow_test

import (
	"encoding/json"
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
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/app/workspace/workspacetest"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/flow"
	"github.com/pintail-data/pintail/operators/shell"
	"github.com/pintail-data/pintail/operators/tables"
)

// A site is a project served on loopback, with a token of an admin.
type site struct {
	*httptest.Server
	t         testing.TB
	spec      spec
	router    *route.Router
	workspace *workspace.Workspace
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

// openSite serves a project, given as file names and their texts in turn.
func openSite(t testing.TB, files ...string) *site {
	s, dir := &site{t: t, spec: readSpec()}, t.TempDir()
	t.Chdir(dir)
	storetest.Setenv(t)
	s.write("pintail.yaml", "")
	for i := 0; i < len(files); i += 2 {
		s.write(files[i], files[i+1])
	}
	s.workspace = must(workspace.Open(dir, project.ProcessEnv(), workspace.Parts{
		Operators: []operator.Operator{&shell.Bash{}, &flow.Empty{}, &flow.Branch{}, &flow.Trigger{}, &tables.SQL{}, &tables.Load{}, &tables.Transform{}},
		Drivers: func(w *workspace.Workspace) map[string]database.Driver {
			return map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{Home: w.Home, Connections: w.Connections, Files: w.Files})}
		},
	}))
	t.Cleanup(func() { _ = s.workspace.Close() })
	log := slog.New(slog.DiscardHandler)
	s.scheduler = must(s.workspace.Scheduler(t.Context(), log))
	s.router = must(api.New(t.Context(), api.Options{Workspace: s.workspace, Scheduler: s.scheduler, Log: log, Version: "1.0"})).(*route.Router)
	s.Server = httptest.NewServer(s.router)
	t.Cleanup(s.Close)
	s.become(auth.Admin)
	return s
}

// schedule runs the scheduler until the test ends.
func (s *site) schedule() *site {
	workspacetest.Serve(s.t, s.workspace, s.scheduler)
	return s
}

func (s *site) become(role auth.Role) {
	ctx, name := s.t.Context(), string(role)
	_ = s.scheduler.Store.AddUser(ctx, store.User{Name: name, Role: name}) // The user may be there already.
	token, _, err := auth.NewAPIToken(ctx, s.scheduler.Store, name, "test", time.Time{})
	s.token = must(token, err)
}

func (s *site) write(name, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) remove(name string) {
	if err := os.Remove(name); err != nil {
		s.t.Fatal(err)
	}
}

// send makes a request, given as a method, a path under /api/v2 and perhaps a body.
func (s *site) send(request, accept string) (*http.Response, string) {
	return s.sendTo("/api/v2", request, accept)
}

func (s *site) sendTo(root, request, accept string) (*http.Response, string) {
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(rest, " ")
	req := must(http.NewRequest(method, s.URL+root+path, strings.NewReader(body)))
	req.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}, "Accept": {accept}}
	response := must(s.Client().Do(req))
	defer func() { _ = response.Body.Close() }()
	return response, string(must(io.ReadAll(response.Body)))
}

// call makes a request whose response must have a status, and fit the spec.
func (s *site) call(status int, request string) string {
	s.t.Helper()
	response, body := s.send(request, "*/*")
	if response.StatusCode != status {
		s.t.Errorf("%s gave %d %.500s, want %d", request, response.StatusCode, body, status)
	} else if err := s.spec.check(response.Request.Method, response.Request.URL.EscapedPath(), status, body); err != nil {
		s.t.Errorf("%s: %v", request, err)
	}
	return body
}

// expect checks what lies at some paths in a successful response.
func (s *site) expect(request, paths, want string) {
	s.t.Helper()
	if got := pluck(s.call(http.StatusOK, request), paths); got != want {
		s.t.Errorf("%s has %s = %s, want %s", request, paths, got, want)
	}
}

// await waits until expect would pass.
func (s *site) await(request, paths, want string) {
	s.t.Helper()
	for start := time.Now(); time.Since(start) < 20*time.Second; time.Sleep(10 * time.Millisecond) {
		if _, body := s.send(request, "*/*"); pluck(body, paths) == want {
			break
		}
	}
	if s.expect(request, paths, want); s.t.Failed() {
		s.t.FailNow()
	}
}

// pluck gives the values at paths such as "dags.dag_id total_entries", with
// spaces between. A path goes through every item of a list.
func pluck(document, paths string) string {
	var found []string
	for path := range strings.FieldsSeq(paths) {
		found = append(found, descend(json.RawMessage(document), strings.Split(path, "."))...)
	}
	return strings.Join(found, " ")
}

func descend(value json.RawMessage, path []string) (found []string) {
	var items []json.RawMessage
	var fields map[string]json.RawMessage
	switch {
	case len(path) == 0:
		return []string{strings.Trim(string(value), `"`)}
	case json.Unmarshal(value, &fields) == nil:
		return descend(fields[path[0]], path[1:])
	case json.Unmarshal(value, &items) == nil:
		for _, item := range items {
			found = append(found, descend(item, path)...)
		}
	}
	return found
}

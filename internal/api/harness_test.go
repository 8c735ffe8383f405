package api

import (
	"encoding/json"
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
	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

const adminLogin = `{"username": "admin", "password": "first password"}`

// A site is a server on loopback, with the user admin.
type site struct {
	*httptest.Server
	t      *testing.T
	store  *store.Store
	router *route.Router
}

func TestMain(m *testing.M) { storetest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSite(t *testing.T, settings string) *site {
	dir := t.TempDir()
	t.Chdir(dir)
	storetest.Setenv(t)
	if err := os.WriteFile(filepath.Join(dir, "pintail.yaml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	w := must(workspace.Open(dir, project.ProcessEnv(), workspace.Parts{Drivers: func(*workspace.Workspace) map[string]database.Driver { return nil }}))
	t.Cleanup(func() { _ = w.Close() })
	log, stored := slog.New(slog.DiscardHandler), must(w.Store(t.Context()))
	must(auth.EnsureAdmin(t.Context(), stored, "first password"))
	handler := must(New(t.Context(), Options{Workspace: w, Scheduler: must(w.Scheduler(t.Context(), log)), Log: log, Version: "1.0"}))
	s := &site{httptest.NewServer(handler), t, stored, handler.(*route.Router)}
	t.Cleanup(s.Close)
	return s
}

// token makes an API token for a user, and the user if there is none.
func (s *site) token(name string, role auth.Role) string {
	_ = s.store.AddUser(s.t.Context(), store.User{Name: name, Role: string(role)})
	token, _, err := auth.NewAPIToken(s.t.Context(), s.store, name, "test", time.Time{})
	return must(token, err)
}

// send makes a request. headers has names and values in turn.
func (s *site) send(token, request, body string, headers ...string) *http.Response {
	method, path, _ := strings.Cut(request, " ")
	req := must(http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body)))
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	response := must(s.Client().Do(req))
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// expect makes a request, checks its status, and gives its body.
func (s *site) expect(status int, token, request, body string, headers ...string) string {
	s.t.Helper()
	response := s.send(token, request, body, headers...)
	text := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		s.t.Fatalf("%s gave %d %s, want %d", request, response.StatusCode, text, status)
	}
	return strings.TrimSpace(text)
}

func field(document, name string) string {
	var fields map[string]any
	err := json.Unmarshal([]byte(document), &fields)
	text, _ := must(fields, err)[name].(string)
	return text
}

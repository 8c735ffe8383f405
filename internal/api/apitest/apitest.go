// Package apitest opens and serves small projects, for tests of the API's callers.
package apitest

import (
	"errors"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/api"
	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/app/workspace/workspacetest"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/shell"
	"github.com/pintail-data/pintail/operators/tables"
)

// Parts has the operators bash, sql and transform, and DuckDB.
func Parts() workspace.Parts {
	return workspace.Parts{
		Operators: []operator.Operator{&shell.Bash{}, &tables.SQL{}, &tables.Transform{}},
		Drivers: func(w *workspace.Workspace) map[string]database.Driver {
			return map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{Home: w.Home, Connections: w.Connections, Files: w.Files})}
		},
	}
}

// Project writes a project with one file in dags for each DAG id, and returns its folder.
func Project(t testing.TB, dags map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, errors.Join(os.Mkdir(filepath.Join(dir, "dags"), 0o700), os.WriteFile(filepath.Join(dir, "pintail.yaml"), nil, 0o600)))
	for id, text := range dags {
		check(t, os.WriteFile(filepath.Join(dir, "dags", id+".yaml"), []byte(text), 0o600))
	}
	return dir
}

// A Server serves and schedules a project on loopback until its test ends.
type Server struct {
	Workspace *workspace.Workspace
	// Token is an admin's.
	URL, Token string
}

// Serve starts a server for the project in dir.
func Serve(t testing.TB, dir string) Server {
	t.Helper()
	ctx, log := t.Context(), slog.New(slog.DiscardHandler)
	w, err := workspace.Open(dir, project.NewEnv(nil), Parts())
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	s, err := w.Scheduler(ctx, log)
	check(t, err)
	handler, err := api.New(ctx, api.Options{Workspace: w, Scheduler: s, Log: log, Version: "1.0"})
	check(t, err)
	check(t, s.Store.AddUser(ctx, store.User{Name: "admin", Role: string(auth.Admin)}))
	token, _, err := auth.NewAPIToken(ctx, s.Store, "admin", "test", time.Time{})
	check(t, err)
	workspacetest.Serve(t, w, s)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Server{w, server.URL, token}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

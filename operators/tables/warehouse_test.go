package tables_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/postgres"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlite"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/tables"
)

// A warehouse is a database of one kind, which tasks write as the connection db.
type warehouse struct {
	*testing.T
	kind string
	hub  *db.Manager
}

func onEachDatabase(t *testing.T, test func(warehouse)) {
	t.Parallel()
	for _, kind := range []string{"duckdb", "sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			conn := fmt.Sprintf(`{"conn_type": %q, "host": %q}`, kind, filepath.Join(t.TempDir(), "warehouse.db"))
			if kind == "postgres" {
				conn = postgrestest.Start(t)
			}
			resolver := connection.NewResolver(new(secret.Masker), connection.Environment([]string{"AIRFLOW_CONN_DB=" + conn, `AIRFLOW_CONN_MEMORY={"conn_type": "duckdb", "host": ":memory:"}`}))
			hub := db.NewManager(resolver, map[string]database.Driver{
				"duckdb": duckdb.NewDriver(duckdb.Options{Home: t.TempDir()}), "sqlite": sqlite.NewDriver(), "postgres": postgres.NewDriver(),
			})
			t.Cleanup(func() { _ = hub.Close() })
			test(warehouse{t, kind, hub})
		})
	}
}

func (w warehouse) run(name string, test func(warehouse)) {
	w.Run(name, func(t *testing.T) { test(warehouse{t, w.kind, w.hub}) })
}

// write stores batches in one task. A batch is a query, JSON records or CSV, and a query comes alone.
func (w warehouse) write(output tables.Output, batches ...string) (dag.Table, error) {
	output.ConnID = "db"
	dir, load := w.TempDir(), &tables.Load{Output: output}
	var op operator.Operator = load
	for i, batch := range batches {
		name := fmt.Sprint(i, ".csv")
		if strings.HasPrefix(batch, "SELECT") {
			op = &tables.Transform{Query: sqlbuild.Text(batch), Output: output}
		} else if strings.HasPrefix(batch, "{") {
			name = fmt.Sprint(i, ".ndjson")
		}
		load.Paths = append(load.Paths, dag.Path{URL: filepath.Join(dir, name)})
		if err := os.WriteFile(filepath.Join(dir, name), []byte(batch+"\n"), 0o600); err != nil {
			return dag.Table{}, err
		}
	}
	result, err := op.Run(w.Context(), w.task())
	table, _ := result.(dag.Table)
	return table, err
}

// task gives a task of a new run.
func (w warehouse) task() *operator.Task {
	dir := w.TempDir()
	return &operator.Task{
		TaskID: "task", RunKey: dir, MapIndex: -1, LogicalDate: time.Now(), Scratch: dir, Log: w.Output(), Env: &taskenv.Env{Databases: w.hub},
	}
}

func (w warehouse) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w warehouse) refused(err error, phrase string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		w.Errorf("got %v, want an error with %q", err, phrase)
	}
}

func (w warehouse) expect(from, want string) {
	w.Helper()
	if got := w.rows(from); got != want {
		w.Fatalf("%s:\n got %s\nwant %s", from, got, want)
	}
}

func (w warehouse) execute(script string) *dag.Rows {
	w.Helper()
	session, err := w.hub.Open(w.Context(), db.Request{ConnID: "db", Scratch: w.TempDir()})
	if err != nil {
		w.Fatal(err)
	}
	rows, err := session.Execute(w.Context(), sqlbuild.Script{SQL: sqlbuild.Text(script)})
	if err := errors.Join(err, session.Close()); err != nil {
		w.Fatal(err)
	}
	return rows
}

// show gives a table's rows as JSON lists, with single quotes.
func (w warehouse) show(table string) string {
	w.Helper()
	return w.rows(table + " ORDER BY 1")
}

func (w warehouse) rows(from string) string {
	w.Helper()
	var text []byte
	for _, row := range w.execute("SELECT * FROM " + from).Values {
		text = dag.AppendJSON(text, row)
	}
	return strings.ReplaceAll(string(text), `"`, "'")
}

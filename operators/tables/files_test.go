package tables_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/tables"
)

// A fileProject runs operators in a folder of its own.
type fileProject struct {
	*testing.T
	hub   *db.Manager
	tasks int
}

func newFileProject(t *testing.T) *fileProject {
	t.Chdir(t.TempDir())
	resolver := connection.NewResolver(new(secret.Masker), connection.Environment([]string{
		"AIRFLOW_CONN_DUCKDB_DEFAULT=duckdb:///default.duckdb", "AIRFLOW_CONN_OTHER=duckdb:///other.duckdb",
	}))
	hub := db.NewManager(resolver, map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{})})
	t.Cleanup(func() { _ = hub.Close() })
	return &fileProject{T: t, hub: hub}
}

func (p *fileProject) run(op operator.Operator) (any, error) {
	p.tasks++
	return op.Run(p.Context(), &operator.Task{
		TaskID: fmt.Sprint("task", p.tasks), RunKey: "run", MapIndex: -1, Scratch: "scratch", Log: io.Discard, Env: &taskenv.Env{Databases: p.hub},
	})
}

func (p *fileProject) load(content string, output tables.Output) (any, error) {
	if err := os.WriteFile("in.csv", []byte(content), 0o600); err != nil {
		p.Fatal(err)
	}
	return p.run(&tables.Load{Paths: []dag.Path{{URL: "*.csv"}}, Output: output})
}

func (p *fileProject) export(rows database.SQL) string {
	p.Helper()
	result, err := p.run(&tables.Export{Rows: rows, To: dag.Path{URL: "out/a.csv"}})
	if err != nil || !filepath.IsAbs(result.(dag.Path).URL) {
		p.Fatalf("got %v, %v", result, err)
	}
	content, _ := os.ReadFile(result.(dag.Path).URL)
	return string(content)
}

func TestLoadKeepsTheOldTable(t *testing.T) {
	p := newFileProject(t)
	for _, step := range []struct{ content, mode, failure, want string }{
		{"a;b\n1,5;x\n", "replace", "", "a,b\n1.5,x\n"},
		{"", "replace", "nothing to load", "a,b\n1.5,x\n"},
		{"", "append", "", "a,b\n1.5,x\n"},
		{"a,b\n", "append", "", "a,b\n1.5,x\n"},
		{"a,b\n1,03/04/2026\n", "replace", "ambiguous", "a,b\n1.5,x\n"},
		{"b,a\ny,2\n", "append", "", "a,b\n1.5,x\n2.0,y\n"},
	} {
		_, err := p.load(step.content, tables.Output{OutputTable: "shop.orders", IfExists: step.mode})
		if (err != nil) != (step.failure != "") || !strings.Contains(fmt.Sprint(err), step.failure) {
			t.Errorf("%s of %q: got error %v", step.mode, step.content, err)
		}
		if got := p.export(sqlbuild.Text("shop.orders")); got != step.want {
			t.Errorf("%s of %q: got %q", step.mode, step.content, got)
		}
	}
}

func TestLoadAppendsOnceAfterALateSurprise(t *testing.T) {
	p := newFileProject(t)
	if _, err := p.load("a\n"+strings.Repeat("1\n", 5000)+"1.5\n", tables.Output{OutputTable: "t", IfExists: "append"}); err != nil {
		t.Fatal(err)
	}
	if got := p.export(sqlbuild.Text("SELECT sum(a) AS total FROM t; -- All of it.")); got != "total\n5001.5\n" {
		t.Errorf("got %q", got)
	}
}

func TestExportUsesTheTablesConnection(t *testing.T) {
	p := newFileProject(t)
	table, err := p.load("a\n1\n", tables.Output{Database: tables.Database{ConnID: "other"}})
	if err != nil {
		t.Fatal(err)
	}
	if got := p.export(sqlbuild.Value(table)); got != "a\n1\n" {
		t.Errorf("got %q", got)
	}
	if _, err := os.Stat("default.duckdb"); err == nil {
		t.Error("the default database was opened")
	}
}

package duckdb_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

func TestScripts(t *testing.T) {
	f := setUp(t)
	f.ok(f.try("a", "CHECKPOINT; CREATE TABLE t (n INT); INSERT INTO t VALUES (1); VACUUM; CHECKPOINT"))
	for script, want := range map[string]string{
		"INSERT INTO t VALUES (2); FROM missing":                "missing does not exist",
		"BEGIN; INSERT INTO t VALUES (2)":                       "never ended",
		"BEGIN; INSERT INTO t VALUES (2); FROM missing; COMMIT": "missing does not exist",
		"INSERT INTO t VALUES (2); FROM range(10000000000)":     "use transform",
	} {
		f.fails(f.try("a", script), want)
	}
	late := f.try("a", "DELETE FROM t; SELECT if(range < 3e5, 1, error('late')) FROM range(1000000); SELECT 1")
	if late == nil || !strings.Contains(late.Error(), "DuckDB lost the cause") {
		f.fails(late, "late")
	}
	_, err := f.execute("a", sqlbuild.Script{SQL: sqlbuild.Text("INSERT INTO t VALUES (3); FROM missing"), Autocommit: true})
	f.fails(err, "missing")
	f.gives(`[{"n":1},{"n":3}]`, "a", "FROM t")
	f.gives(`[{"1":1,"3":1}]`, "a", "PIVOT t ON n")
	if got, err := f.execute("a", sqlbuild.Script{SQL: sqlbuild.Text("PIVOT t ON n"), Autocommit: true}); got != `[{"1":1,"3":1}]` {
		t.Errorf("with autocommit, PIVOT gives %s, %v", got, err)
	}
	f.gives(`[{"a":1,"a_2":2,"a_1":3}]`, "a", "SELECT 1 AS a, 2 AS a, 3 AS a_1")

	var located *sqlbuild.Error
	if err := f.try("a", "SELECT {};\n\nSELECT 1,\n nope,\n 2", "x\ny"); !errors.As(err, &located) || located.Line() != 4 {
		t.Errorf("%v is not on line 4", err)
	}
}

func TestParameters(t *testing.T) {
	f := setUp(t)
	for script, parameters := range map[string]any{
		"CREATE TABLE t AS SELECT ? AS a; SELECT a, ? AS b FROM t":   []any{"it's ?", dag.Decimal("1.50")},
		"CREATE TABLE t AS SELECT $2 AS a; SELECT a, $1 AS b FROM t": []any{dag.Decimal("1.50"), "it's ?"},
		"SELECT $a AS a, $b AS b WHERE 2 IN $c AND $d + 1 > $e AND $f = ''": new(dag.Object).Set("a", "it's ?").Set("b", dag.Decimal("1.50")).
			Set("c", []any{int64(1), int64(2)}).Set("d", dag.Date("2026-01-01")).Set("e", "2026-01-01").Set("f", ""),
	} {
		if got, err := f.execute("memory", sqlbuild.Script{SQL: sqlbuild.Text(script), Parameters: parameters}); got != `[{"a":"it's ?","b":1.50}]` {
			t.Errorf("%s gives %s, %v", script, got, err)
		}
	}
	_, err := f.execute("memory", sqlbuild.Script{SQL: sqlbuild.Text("SELECT ?"), Parameters: []any{true, false}})
	f.fails(err, "uses 1")
}

func TestCheckSyntaxRunsNothing(t *testing.T) {
	f := setUp(t)
	f.ok(f.manager.CheckSyntax(t.Context(), "a", sqlbuild.Text("COPY (SELECT 1) TO 'x.csv'; SELECT ? FROM missing")))
	f.fails(f.manager.CheckSyntax(t.Context(), "a", sqlbuild.Text("SELECT 1;\nSELEC 2 3")), "syntax error")
	if made, _ := os.ReadDir("."); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}

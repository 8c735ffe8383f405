package tables_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operators/tables"
)

func (w warehouse) view(name string, query database.SQL, checks *tables.Checks) error {
	task := w.task()
	task.Description = "It's a view"
	_, err := (&tables.View{Query: query, Database: tables.Database{ConnID: "db"}, OutputTable: name, Checks: checks}).Run(w.Context(), task)
	return err
}

// comments gives those of a table and of its columns.
func (w warehouse) comments(table string) string {
	return w.show("(" + fmt.Sprintf(map[string]string{
		"duckdb": `SELECT comment FROM duckdb_tables() WHERE table_name = '%s' UNION ALL SELECT comment FROM duckdb_views() WHERE view_name = '%[1]s'
			UNION ALL SELECT comment FROM duckdb_columns() WHERE table_name = '%[1]s' AND comment IS NOT NULL`,
		"sqlite":   "SELECT comment FROM _pintail_comments WHERE table_name = '%s'",
		"postgres": "SELECT description FROM pg_description WHERE objoid = '%s'::regclass",
	}[w.kind], table) + ") AS c")
}

func TestAViewFollowsItsTablesAndItsQuery(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		w.execute("CREATE TABLE orders AS SELECT 1 AS id, 5 AS amount")
		orders := dag.Table{ConnID: "db", Name: "orders"}
		checks := &tables.Checks{Columns: map[string]tables.ColumnChecks{"id": {Unique: true, Description: "The order"}}}
		w.must(w.view("v", sqlbuild.Format("SELECT id, amount FROM {};", orders), checks))
		w.must(w.view("over", sqlbuild.Text("SELECT id FROM v"), nil))
		w.must(w.view("mart.orders", sqlbuild.Format("SELECT * FROM {}", orders), nil))
		w.execute("INSERT INTO orders VALUES (2, 6)")
		w.expect("v ORDER BY 1", "[1,5][2,6]")

		w.must(w.view("v", sqlbuild.Text("SELECT 'x' AS tag, id FROM orders"), checks))
		w.refused(w.view("v", sqlbuild.Text("SELECT 1 AS id FROM orders"), checks), "id.unique")
		w.refused(w.view("v", sqlbuild.Text("SELECT nothing FROM orders"), nil), "nothing")
		w.expect("v ORDER BY 2", "['x',1]['x',2]")
		w.expect(`"over" ORDER BY 1`, "[1][2]")
		if got := w.comments("v"); got != "['It's a view']['The order']" {
			w.Errorf("got the comments %s", got)
		}

		w.refused(w.view("orders", sqlbuild.Text("SELECT 1 AS id"), nil), "is a table")
		w.refused(w.view("v", sqlbuild.Value(dag.Table{ConnID: "db", Name: "_tmp_a", Temporary: true}), nil), "give the task that makes it an output_table")
		w.refused(w.view("v", sqlbuild.Value(dag.Table{ConnID: "other", Name: "a"}), nil), "on its own connection")
		if w.kind == "duckdb" {
			w.refused(w.view("v", sqlbuild.Text("FROM 'a.csv'"), nil), "reads the file a.csv")
		}
	})
}

func TestDescriptionsAreStoredInEveryMode(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		for _, mode := range []string{"replace", "append", "merge", "history"} {
			output := tables.Output{OutputTable: "t_" + mode, IfExists: mode}
			if mode == "merge" || mode == "history" {
				output.Key = []string{"id"}
			}
			for n, lines := range [][]string{nil, {"1,1"}, {"1,2", "2,2"}, {"2,3"}} {
				task := w.task()
				task.Description = fmt.Sprint("A's ", n)
				output.Checks = &tables.Checks{Columns: map[string]tables.ColumnChecks{"N": {Description: fmt.Sprint("B ", n)}}}
				w.must(output.Validate())
				_, err := w.csvOf(output, "id,n", lines).Run(w.Context(), task)
				w.must(err)
			}
			if got := w.comments(output.OutputTable); got != "['A's 3']['B 3']" {
				w.Errorf("%s: got the comments %s", mode, got)
			}
			w.expect("(SELECT max(n) FROM "+output.OutputTable+") AS t", "[3]")
		}
	})
}

func TestReferencesAndFreshnessWarnOrFail(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		w.execute("CREATE TABLE customers AS SELECT 1 AS id UNION ALL SELECT NULL")
		var reference tables.Reference
		w.must(reference.Compose([]dag.Piece{{Text: "customers.id"}}))
		recent := time.Now().UTC().Add(-2 * time.Hour).Format(time.RFC3339)
		warn, fail := tables.Scope{Severity: "warn"}, tables.Scope{Severity: "error"}
		for _, c := range []struct {
			rows          string
			age           time.Duration
			whole, column tables.Scope
			warns, fails  string
		}{
			{rows: "1," + recent + "\n,", age: 3 * time.Hour},
			{rows: "2," + recent, age: 3 * time.Hour, fails: "id.references: a value that is not in customers.id in 1 row(s)\n  {\"id\":2"},
			{rows: "1," + recent, age: time.Hour, fails: "at.fresh: found"},
			{rows: "1,", age: time.Hour, fails: "at.fresh: found null"},
			{rows: "2," + recent, age: time.Hour, whole: warn, warns: "at.fresh id.references"},
			{rows: "2," + recent, age: 3 * time.Hour, column: warn, warns: "id.references"},
			{rows: "2," + recent, age: time.Hour, whole: warn, column: fail, fails: "1 of 2 checks failed"},
		} {
			checks := &tables.Checks{Scope: c.whole, Columns: map[string]tables.ColumnChecks{
				"id": {References: &reference, Scope: c.column}, "at": {Fresh: c.age},
			}}
			result, err := w.csvOf(tables.Output{Checks: checks}, "id,at", []string{c.rows}).Run(w.Context(), w.task())
			var warnings []string
			for _, warning := range model.WarningsOf(result) {
				warnings = append(warnings, warning[:strings.IndexByte(warning, ':')])
			}
			if c.fails == "" {
				w.must(err)
			} else {
				w.refused(err, c.fails)
			}
			if got := strings.Join(warnings, " "); got != c.warns {
				w.Errorf("%q: got the warnings %q, want %q", c.rows, got, c.warns)
			}
		}
	})
}

func TestATransformOnAReadOnlyConnectionKeepsItsRowsInScratch(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		w.execute("CREATE TABLE orders AS SELECT 1 AS id, 'a' AS name")
		source := tables.Database{ConnID: "db", HookParams: new(dag.Object).Set("read_only", true)}
		if w.kind == "postgres" {
			source.HookParams = new(dag.Object).Set("options", "-c default_transaction_read_only=on")
		}
		result, err := (&tables.Transform{Query: sqlbuild.Text("orders"), Output: tables.Output{Database: source}}).Run(w.Context(), w.task())
		w.must(err)
		if table := result.(dag.Table); table.File == "" || !table.Temporary || table.Rows != 1 {
			w.Errorf("got %+v", table)
		}
		_, err = (&tables.Transform{Query: sqlbuild.Value(result), Output: tables.Output{Database: tables.Database{ConnID: "db"}, OutputTable: "copy"}}).Run(w.Context(), w.task())
		w.must(err)
		w.expect("copy", "[1,'a']")
	})
}

package tables

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestEachListedTableCanBeQueriedByItsQuotedName(t *testing.T) {
	harness.OnEachDatabase(t, func(t *testing.T, p *harness.Project) {
		s := p.Serve()
		query := func(sql string) string {
			body, _ := json.Marshal(map[string]string{"conn_id": "db", "sql": sql})
			return fmt.Sprint(s.Call(http.StatusOK, "POST", "/api/pintail/query", string(body))["rows"])
		}
		list := func(more string) map[string]any {
			return s.Call(http.StatusOK, "GET", "/api/pintail/query/tables?conn_id=db"+more, "")
		}
		kind := t.Name()[strings.LastIndex(t.Name(), "/")+1:]
		if got := fmt.Sprint(list("")); got != "map[tables:[] truncated:false]" {
			t.Errorf("an empty database lists %s", got)
		}
		if _, err := os.Stat(p.Path("db." + kind)); err == nil {
			t.Error("listing tables made the database")
		}

		query(`CREATE TABLE "a ""b"".C" ("select" INTEGER, "x y" TEXT); INSERT INTO "a ""b"".C" VALUES (7, 'z');
			CREATE VIEW v AS SELECT * FROM "a ""b"".C"`)
		want := `a "b".C|v`
		if kind != "sqlite" {
			// In DuckDB, db is also the database's name.
			query("CREATE SCHEMA db; CREATE SCHEMA s; CREATE TABLE s.t AS SELECT * FROM v")
			query(map[string]string{"duckdb": "CREATE TABLE db.db.t AS FROM v", "postgres": "CREATE MATERIALIZED VIEW db.t AS SELECT * FROM v"}[kind])
			want += map[string]string{"duckdb": "|s.t|db.db.t", "postgres": "|db.t|s.t"}[kind]
		}
		var names []string
		for _, entry := range list("")["tables"].([]any) {
			table := entry.(map[string]any)
			names = append(names, table["name"].(string))
			var columns []string
			for _, column := range table["columns"].([]any) {
				columns = append(columns, column.(map[string]any)["sql"].(string))
			}
			if sql := fmt.Sprintf("SELECT %s FROM %s", strings.Join(columns, ", "), table["sql"]); query(sql) != "[[7 z]]" {
				t.Errorf("%s gave %s", sql, query(sql))
			}
		}
		if got := strings.Join(names, "|"); got != want {
			t.Errorf("the tables are %s, want %s", got, want)
		}
		if cut := list("&limit=1"); cut["truncated"] != true || len(cut["tables"].([]any)) != 1 {
			t.Errorf("a list of one table is %v", cut)
		}
		if kind == "sqlite" {
			query("CREATE TABLE gone (n); CREATE VIEW broken AS SELECT n FROM gone; DROP TABLE gone")
			harness.ExpectAll(t, fmt.Sprint(list("")), "name:broken", "name:x y")
		}
	})
}

package boundplan

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

func open(t *testing.T) *sql.DB {
	t.Helper()
	db, err := sql.Open("duckdb", "")
	if err == nil {
		t.Cleanup(func() { _ = db.Close() })
		_, err = db.ExecContext(t.Context(), `CREATE TABLE t (a INT, b INT, c INT, l INT[]); CREATE TABLE u (d INT, e INT);
			CREATE VIEW v AS SELECT a + b AS s FROM t WHERE c > 0; CREATE MACRO noisy(x) AS x + random()`)
	}
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func planOf(t *testing.T, db *sql.DB, query string) (*Plan, error) {
	t.Helper()
	var text string
	if err := db.QueryRowContext(t.Context(), Statement(query)).Scan(&text); err != nil {
		t.Fatal(err)
	}
	return Parse(text)
}

func names(columns []Column) (text string) {
	var all []string
	for _, column := range columns {
		all = append(all, column.Name)
	}
	return strings.Join(all, "")
}

func TestColumnsAreTraced(t *testing.T) {
	db, correlated := open(t), "b,ade; ad"
	if edition.Is2 { // It makes a LEFT JOIN of the subquery.
		correlated = "b,e; ad"
	}
	for query, want := range map[string]string{
		"FROM v":                                                  "ab; c",
		"SELECT COLUMNS('[ab]'), 1 FROM t":                        "a,b,; ",
		"SELECT e FROM t JOIN u ON a = d":                         "e; ad",
		"SELECT a FROM t ORDER BY b LIMIT 1":                      "a; b",
		"SELECT DISTINCT a FROM t":                                "a; a",
		"SELECT a, sum(b) FILTER (c > 0) FROM t GROUP BY a":       "a,bc; a",
		"SELECT lag(a) OVER (PARTITION BY b ORDER BY c) FROM t":   "abc; ",
		"WITH w AS (SELECT a, b FROM t) SELECT b FROM w":          "b; ",
		"SELECT a FROM t UNION ALL SELECT e FROM u":               "ae; ",
		"SELECT a FROM t EXCEPT SELECT e FROM u":                  "a; ae",
		"SELECT a IN (SELECT d FROM u), b FROM t":                 "ad,b; ",
		"SELECT b, (SELECT max(e) FROM u WHERE d = a) FROM t":     correlated,
		"SELECT a, n FROM t, unnest(l) AS x(n)":                   "a,l; l",
		"SELECT list_transform(l, lambda x: x + c), a FROM t":     "cl,a; ",
		"SELECT e FROM t ASOF JOIN u ON a >= d":                   "e; ad",
		"SELECT b FROM t ANTI JOIN u ON a = d":                    "b; ad",
		"SELECT x FROM t, LATERAL (VALUES (a), (b)) AS listed(x)": "ab; ab",
	} {
		plan, err := planOf(t, db, query)
		if err != nil {
			t.Errorf("%s: %v", query, err)
			continue
		}
		var values []string
		for _, columns := range plan.Values {
			values = append(values, names(columns))
		}
		if got := strings.Join(values, ",") + "; " + names(plan.Rows); got != want {
			t.Errorf("%s gave %q, want %q", query, got, want)
		}
	}
}

func TestScansAndVolatileFunctionsAreFound(t *testing.T) {
	db, file := open(t), filepath.Join(t.TempDir(), "t.parquet")
	if _, err := db.ExecContext(t.Context(), "COPY t TO '"+file+"'"); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{
		"SELECT noisy(s) FROM v, range(2)":                                 "[{memory main t}] [] [] [random]",
		"SELECT list_transform([1], lambda x: now()) FROM duckdb_tables()": "[] [] [duckdb_tables] [now]",
		"FROM '" + file + "' USING SAMPLE 1":                               "[] [" + file + "] [] [sample]",
	} {
		if plan, err := planOf(t, db, query); edition.Is2 && strings.Contains(query, file) {
			if err == nil {
				t.Errorf("%s gave a plan, which DuckDB 2.0 could not write", query)
			}
		} else if err != nil {
			t.Errorf("%s: %v", query, err)
		} else if got := fmt.Sprint(plan.Tables, plan.Files, plan.Opaque, plan.Volatile); got != want {
			t.Errorf("%s gave %s, want %s", query, got, want)
		}
	}
	if _, err := planOf(t, db, "SELECT nope FROM t"); err == nil || !strings.Contains(err.Error(), "nope") {
		t.Errorf("got %v for a missing column", err)
	}
}

func TestEveryInconsistentFunctionIsVolatile(t *testing.T) {
	var all string
	err := open(t).QueryRowContext(t.Context(), "SELECT string_agg(DISTINCT function_name, ' ') FROM duckdb_functions() WHERE stability <> 'CONSISTENT'").Scan(&all)
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(all) {
		if name != "error" && !slices.Contains(volatileFunctions, name) {
			t.Errorf("%s is not listed", name)
		}
	}
}

package sqlparse

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/database/sqltext"
)

// show writes a file in quotes, a temporary table with ~ and an uncertain one with ?.
func show(refs ...Ref) string {
	shown := make([]string, len(refs))
	for i, ref := range refs {
		shown[i] = strings.ReplaceAll(ref.Name, sqltext.Hole, "{}")
		if ref.IsFile() {
			shown[i] = "'" + shown[i] + "'"
		}
		if ref.Temporary {
			shown[i] += "~"
		}
		if ref.Uncertain {
			shown[i] += "?"
		}
	}
	return strings.Join(shown, " ")
}

func showWrites(script Script) string {
	var shown []string
	for _, statement := range script {
		for _, write := range statement.Writes {
			shown = append(shown, []string{"append", "update", "delete", "empty", "create", "drop", "export", "alter"}[write.Kind]+" "+show(write.Ref))
		}
	}
	return strings.Join(shown, ", ")
}

// PostgreSQL has DuckDB's tokens, so it shows what the fallback makes of the same text.
func TestReads(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT a, b FROM Orders o, s."Big" JOIN c USING (id), d ORDER BY a, b`:            "orders s.big c d",
		"SELECT 'FROM a', x.from, extract(year FROM day), trim(FROM b) FROM t -- JOIN c":   "t",
		"SELECT substring((a) FROM b), x IS NOT DISTINCT FROM y FROM range(3), (FROM t) u": "t",
		"WITH a AS (FROM a), b(n) AS MATERIALIZED (FROM a) SELECT * FROM b, c":             "a c",
		"WITH RECURSIVE r AS (SELECT 1 UNION SELECT n FROM r) FROM r SELECT n, m":          "",
		"CREATE TEMP TABLE x AS FROM a; INSERT INTO b (n) FROM x; DELETE FROM c USING d":   "a x~ d",
		"CREATE OR REPLACE VIEW v AS (FROM a); CREATE TABLE IF NOT EXISTS t (n INT)":       "a",
		"MERGE INTO t USING s ON t.a = s.a WHEN MATCHED THEN UPDATE SET a = 1, b = 2":      "s",
		"FROM 'a.csv' JOIN read_parquet('b/*.parquet') ON [x, y] = z, read_csv('c' || d)":  "'a.csv' 'b/*.parquet'",
		"FROM read_csv(['a.csv', 'b.csv'], delim = ';'), x: y, (c JOIN d ON true)":         "'a.csv' 'b.csv' y c d",
		"USE other; FROM a JOIN s.b ON true; FROM information_schema.tables":               "a? s.b",
		"COPY t FROM 'in.csv'; COPY u (a) TO 'out.csv'; COPY (FROM v) TO 'v.csv'":          "'in.csv' u v",
		"INSERT INTO t (FROM a) UNION FROM b; INSERT INTO t FROM c ON CONFLICT DO NOTHING": "a b c",
		"SUMMARIZE a; PIVOT b ON x USING sum(y); EXPLAIN (FORMAT json) FROM c":             "a b c",
		"FROM events_\x00 JOIN \x00 ON true, 'day/\x00.csv'":                               "events_{}? {}? 'day/{}.csv'?",
		"sales.orders\n": "sales.orders",
		"CHECKPOINT":     "",
		")) FROM (":      "",
	} {
		for _, syntax := range []sqltext.Syntax{sqltext.DuckDB, sqltext.PostgreSQL} {
			if got := show(Parse(syntax, sql).Reads()...); got != want {
				t.Errorf("%q in syntax %d reads %q, want %q", sql, syntax, got, want)
			}
		}
	}
}

func TestDuckDBReadsWhatTokensCannot(t *testing.T) {
	for sql, want := range map[string]string{
		"CREATE TABLE t AS FROM a UNION TABLE b":                                      "a b",
		"WITH RECURSIVE r(n) USING KEY (n) AS (FROM a UNION FROM r) SELECT * FROM r":  "a",
		"INSERT INTO t WITH RECURSIVE a AS (FROM a) SELECT * FROM a":                  "a",
		"COPY (SELECT * FROM read_csv($$a.csv$$) JOIN b ON true) TO 'c.csv' (HEADER)": "'a.csv' b",
	} {
		if got := show(Parse(sqltext.DuckDB, sql).Reads()...); got != want {
			t.Errorf("%q reads %q, want %q", sql, got, want)
		}
	}
}

func TestWrites(t *testing.T) {
	for sql, want := range map[string]string{
		"INSERT INTO a VALUES (1); COPY b (n) FROM 'x.csv'":                           "append a, append b",
		"INSERT OR IGNORE INTO a FROM s; INSERT INTO b FROM s ON CONFLICT DO NOTHING": "update a, update b",
		"WITH s AS (FROM x) UPDATE a SET n = 1; CREATE TABLE IF NOT EXISTS b (n INT)": "update a, update b",
		"WITH gone AS (DELETE FROM a WHERE n > 1 RETURNING n) SELECT 1":               "delete a",
		"WITH gone AS (DELETE FROM a RETURNING n) SELECT 1 FROM gone WHERE n > 1":     "empty a",
		"WITH a AS (FROM a) INSERT INTO a FROM a":                                     "append a",
		"DELETE FROM a; TRUNCATE TABLE ONLY s.b, c":                                   "empty a, empty s.b, empty c",
		"DROP TABLE IF EXISTS a, b; ALTER TABLE s.c RENAME TO a":                      "drop a, drop b, alter s.c, create s.a",
		"COPY (FROM a) TO 'out.csv'; COPY a TO 'b.csv'; COPY FROM DATABASE a TO b":    "export 'out.csv', export 'b.csv'",
		"CREATE TEMP TABLE t AS FROM a; DROP TABLE t; INSERT INTO t FROM a":           "create t~, drop t~, append t",
		"SELECT 'DROP TABLE a' FROM b FOR UPDATE; ALTER TABLE b RENAME n TO m":        "alter b",
		"EXPLAIN ANALYZE CREATE TABLE a AS FROM b; PREPARE p AS UPDATE c SET n = $1":  "create a, update c",
		"UPDATE OR REPLACE a SET n = 1; REPLACE INTO b VALUES (1)":                    "update a, update b",
		"SELECT 1 INTO a; SELECT 1 INTO TEMP b; REFRESH MATERIALIZED VIEW c":          "create a, create b~, update c",
		"FROM (UNPIVOT a ON b INTO NAME k VALUE v); GRANT UPDATE ON TABLE a TO b":     "",
		"SELECT * FROM (UNPIVOT a ON b INTO NAME k VALUE v)":                          "",
		"USE other; DELETE FROM a; INSERT INTO s.b_\x00 VALUES (1)":                   "empty a?, append s.b_{}?",
		"TRUNCATE; DROP TABLE ,; COPY; UPDATE EXTENSIONS":                             "",
	} {
		if got := showWrites(Parse(sqltext.DuckDB, sql)); got != want {
			t.Errorf("%q writes %q, want %q", sql, got, want)
		}
	}
}

func TestChangedTablesAreLastingAndKnown(t *testing.T) {
	const sql = "TRUNCATE a; DROP TABLE b; ALTER TABLE c ADD n INT; CREATE TEMP TABLE d (n INT); INSERT INTO \x00 FROM e; COPY f TO 'f.csv'; INSERT INTO A FROM e"
	if got := Parse(sqltext.DuckDB, sql).ChangedTables(); !slices.Equal(got, []string{"a"}) {
		t.Errorf("it changes %q", got)
	}
}

func TestAScriptReadsBackOnlyWhatItHasWritten(t *testing.T) {
	script := Parse(sqltext.DuckDB, `CREATE OR REPLACE TABLE a AS FROM a; CREATE TABLE b AS FROM d; COPY a2 TO 'c.csv';
		CREATE TABLE d AS FROM b, 'c.csv'`)
	var got []Ref
	for i, statement := range script {
		if script.ReadsBack(i, statement.Writes[0].Ref) {
			got = append(got, statement.Writes[0].Ref)
		}
	}
	if show(got...) != "b 'c.csv'" {
		t.Errorf("it reads back %s", show(got...))
	}
}

func TestOpens(t *testing.T) {
	for sql, want := range map[string][]Database{
		"ATTACH IF NOT EXISTS 'a.duckdb' AS a":          {{Path: "a.duckdb", Attached: true}},
		"ATTACH 'a.db' (TYPE SQLite, READ_ONLY)":        {{Path: "a.db", Type: "sqlite", Attached: true, ReadOnly: true}},
		"ATTACH 'a.duckdb' (READ_ONLY false)":           {{Path: "a.duckdb", Attached: true}},
		"FROM read_duckdb('a.duckdb'), 'b.db', 'c.csv'": {{Path: "a.duckdb", ReadOnly: true}, {Path: "b.db", ReadOnly: true}},
		"SELECT 'ATTACH', 'a.duckdb'":                   nil,
	} {
		if got := Parse(sqltext.DuckDB, sql)[0].Opens; !slices.Equal(got, want) {
			t.Errorf("%q opens %v, want %v", sql, got, want)
		}
	}
}

func TestIsLoneQuery(t *testing.T) {
	for sql, want := range map[string]bool{
		"SELECT 'insert into a; delete' AS \"update\"; ":        true,
		"(WITH a AS (SELECT 1) FROM a) UNION (VALUES (2))":      true,
		"SELECT 1; SELECT 2":                                    false,
		"WITH a AS (DELETE FROM t RETURNING *) SELECT * FROM a": false,
		"INSERT INTO t FROM range(9) RETURNING *":               false,
		"CALL f()": false,
		"":         false,
	} {
		if got := IsLoneQuery(sql); got != want {
			t.Errorf("%q gave %v", sql, got)
		}
	}
}

func TestSyntaxError(t *testing.T) {
	if got := fmt.Sprint(SyntaxError("SELECT * FROM missing"), SyntaxError("")); got != "" {
		t.Errorf("valid SQL gave %q", got)
	}
	if got := SyntaxError("SELEC 1"); !strings.HasPrefix(got, "Parser Error") {
		t.Errorf("a typo gave %q", got)
	}
}

package readgate_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/readgate"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// Whatever a reader must not learn has the word "private" in it.
const warehouse = `
	CREATE TABLE orders AS SELECT 1 AS id, 'x' AS file, 'y' AS profile;
	CREATE SCHEMA raw; CREATE TABLE raw.events AS SELECT 2 AS n;
	CREATE TYPE mood AS ENUM ('glad');
	CREATE TABLE _pintail_files AS SELECT 'private' AS name;
	CREATE SCHEMA _pintail; CREATE TABLE _pintail.notes_private AS SELECT 'private' AS name;
	CREATE MACRO peek() AS (SELECT min(word) FROM 'words.csv');
	CREATE MACRO peek_at(path) AS TABLE FROM read_text(path);
	CREATE SEQUENCE counter;
	CREATE VIEW counted AS SELECT count(*) AS n FROM 'words.csv' WHERE word <> 'private';
	CREATE VIEW gone AS FROM 'private_gone.csv';
	CREATE VIEW garbled AS FROM read_csv('private_garbled.csv', columns = {n: 'INT'}, header = true);
	CREATE VIEW garbled_json AS FROM 'private_garbled.json';
	COPY (SELECT 1 AS n) TO 'private_garbled.parquet'; CREATE VIEW garbled_parquet AS FROM 'private_garbled.parquet'`

// attached is a second database, as a connection's own set-up may attach.
const attached = `ATTACH 'other.duckdb' AS other; CREATE TABLE other.wages_private AS SELECT 'private' AS name;
	CREATE TYPE other.grade AS ENUM ('private'); CREATE TYPE other.rank_private AS ENUM ('private')`

func write(t *testing.T, name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// newReader returns a way to run a query as a reader, which gives its rows or its error as text.
func newReader(t *testing.T) func(sql string) string {
	t.Chdir(t.TempDir())
	write(t, "words.csv", "word\nprivate\nplain\n")
	write(t, "private_gone.csv", "n\n1\n")
	write(t, "private_garbled.csv", "n\n1\n")
	write(t, "private_garbled.json", `{"n": 1}`)
	manager := db.NewManager(connection.NewResolver(new(secret.Masker), connection.Environment([]string{
		`AIRFLOW_CONN_SHOP={"conn_type": "duckdb", "host": "shop.duckdb"}`,
	})), map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{Home: "."})})
	t.Cleanup(func() { _ = manager.Close() })
	if err := manager.Query(t.Context(), db.QueryRequest{ConnID: "shop", SQL: warehouse}, new(db.Collector)); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove("private_gone.csv"); err != nil {
		t.Fatal(err)
	}
	for _, kind := range []string{"csv", "json", "parquet"} {
		write(t, "private_garbled."+kind, "n\nprivate and no number\n")
	}
	// The other database stays attached while this connection is open.
	holder, err := manager.OpenReader(t.Context(), db.Request{ConnID: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = holder.Close() })
	for statement := range strings.SplitSeq("ROLLBACK;"+attached, ";") {
		if err := holder.Run(t.Context(), statement, nil, nil); err != nil {
			t.Fatal(err)
		}
	}
	return func(sql string) string {
		var rows db.Collector
		if err := manager.QueryAsReader(t.Context(), db.QueryRequest{ConnID: "shop", SQL: sql}, &rows); err != nil {
			return "error: " + err.Error()
		}
		return fmt.Sprint(rows.Values)
	}
}

func TestAReaderReadsTables(t *testing.T) {
	ask := newReader(t)
	for sql, want := range map[string]string{
		"SELECT id FROM orders": "[[1]]", `SELECT id FROM "ORDERS"`: "[[1]]", "SELECT id FROM shop.main.orders": "[[1]]",
		"SELECT id FROM shop.orders": "[[1]]", "FROM raw.events": "[[2]]", "FROM counted": "[[1]]",
		"SELECT file.upper() FROM orders": "[[X]]", "SELECT 'glad'::mood": "[[glad]]", "SELECT 'glad'::main.mood": "[[glad]]",
		"SELECT 1.5::DECIMAL(4,1), [1]::INT[1], {a: 1}::STRUCT(a INT) IS NULL": "[[1.5 [1] false]]",
		"SELECT column_name FROM (DESCRIBE raw.events)":                        "[[n]]", "SELECT max FROM (SUMMARIZE raw.events)": "[[2]]",
		"WITH orders AS (SELECT 7) FROM orders":                                                  "[[7]]",
		"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2) FROM r":     "[[1] [2]]",
		"SELECT list_transform([1], lambda x: x + 1), sum(n) OVER () FROM raw.events, range(1)":  "[[[2] 2]]",
		"PIVOT raw.events ON n IN (2) USING count(*)":                                            "[[1]]",
		"SELECT CASE WHEN EXISTS (FROM orders) THEN coalesce(NULL, 3) END ORDER BY 1 LIMIT 100%": "[[3]]",
		"SELECT file FROM raw.events":                                                            `Referenced column "file" not found`, "SELECT profile::INT FROM orders": "Could not convert string 'y'",
	} {
		if got := ask(sql); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", sql, got, want)
		}
	}
}

func TestAReaderReadsNothingElse(t *testing.T) {
	ask := newReader(t)
	for want, queries := range map[string][]string{
		"among those that a reader may read": {
			"FROM 'words.csv'", "FROM words.csv", `FROM "words.csv"`, "FROM '*.csv'", `FROM main."words.csv"`, "FROM 'other.duckdb'",
			"DESCRIBE 'words.csv'", "SUMMARIZE 'words.csv'", "TABLE 'words.csv'", "FROM orders JOIN 'words.csv' ON true",
			"SELECT (FROM 'words.csv' LIMIT 1)", "FROM orders LIMIT (SELECT count(*) FROM 'words.csv')", "VALUES ((FROM 'words.csv'))",
			"FROM range((SELECT count(*) FROM 'words.csv'))", "SELECT * REPLACE ((FROM 'words.csv') AS id) FROM orders",
			"SELECT sum(id) FILTER (EXISTS (FROM 'words.csv')) OVER () FROM orders", "UNPIVOT 'words.csv' ON word",
			"WITH 'words.csv' AS (FROM 'words.csv') FROM 'words.csv'", "FROM (WITH 'words.csv' AS (SELECT 1) SELECT 1), 'words.csv'",
			"WITH csv AS (SELECT 1) FROM words.csv", "WITH unused AS (FROM 'words.csv') SELECT 1",
			"WITH RECURSIVE 'words.csv' AS (FROM 'words.csv' UNION FROM 'words.csv') FROM 'words.csv'",
			"WITH RECURSIVE duckdb_views AS (FROM duckdb_views UNION FROM duckdb_views) FROM duckdb_views",
			"WITH SQLITE_MASTER AS (FROM sqlite_master) FROM sqlite_master", "WITH pg_settings AS (FROM pg_settings) FROM pg_settings",
			"WITH _pintail_files AS (FROM _pintail_files) FROM _pintail_files", "FROM _PINTAIL_files", "FROM _pintail.notes_private",
			"FROM other.wages_private", "FROM other.main.wages_private", "FROM events",
			"FROM duckdb_views", "FROM sqlite_master", "FROM information_schema.views", "FROM pg_catalog.pg_settings", "FROM pragma_database_list",
		},
		"permission denied": {
			"FROM read_text('words.csv')", "FROM main.read_csv('words.csv')", "FROM glob('*')", "FROM orders, LATERAL read_blob(file)",
			"FROM query('FROM orders')", "FROM query_table('words.csv')", "FROM histogram('words.csv', word)", "FROM repeat('a', 2)",
			"SELECT json_serialize_plan('FROM orders')", "SELECT peek()", "FROM peek_at('words.csv')", "SELECT nextval('counter')",
			"SELECT current_setting('temp_directory')", "SELECT file.current_setting() FROM orders", "SELECT getvariable('a')",
			"SELECT getenv('HOME')", "SELECT list_transform(['threads'], lambda x: current_setting(x))", "SELECT pg_get_viewdef(1)",
			"FROM duckdb_settings()", "FROM duckdb_secrets()", "FROM duckdb_views()", "FROM checkpoint()", "SELECT stats(id) FROM orders",
			"SHOW ALL TABLES", "SHOW DATABASES", "SHOW TABLES FROM other", "DESCRIBE", "SELECT 1::VARIANT", `SELECT 1::"Variant"`, "SELECT [1]::variant[]",
			"SELECT enum_range(NULL::other.grade)", "SELECT enum_range(NULL::other.main.grade)", "SELECT enum_range(([]::other.grade[])[1])",
		},
		"read-only": {
			"DELETE FROM orders", "CREATE TEMP TABLE t AS SELECT 1", "COPY orders TO 'out.csv'", "EXPORT DATABASE 'out'", "ATTACH ':memory:'",
			"SET threads = 1", "USE other", "PRAGMA database_list", "CALL range(1)", "LOAD json", "EXPLAIN FROM counted", "CHECKPOINT",
			"SELECT 1; SELECT 2", "SELECT 1; COMMIT; DELETE FROM orders", "PREPARE p AS FROM 'words.csv'", "PIVOT 'words.csv' ON word", "",
		},
		"not shown to readers": {"FROM gone", "DESCRIBE gone", "FROM garbled", "FROM garbled_json", "FROM garbled_parquet"},
		// DuckDB would suggest the names that are like these.
		"does not exist": {
			"FROM (WITH wages_privat AS (SELECT 1) SELECT 1), wages_privat", "FROM (WITH notes_privat AS (SELECT 1) SELECT 1), notes_privat",
			"SELECT NULL::rank_privat",
		},
		"error": {"SELECT 1\x00; FROM 'words.csv'", "SELECT " + strings.Repeat("(SELECT ", 5000) + "1" + strings.Repeat(")", 5000)},
	} {
		for _, sql := range queries {
			got := ask(sql)
			if !strings.Contains(got, want) || strings.Contains(got, "private") && !strings.Contains(sql, "private") {
				t.Errorf("%.100q gave %.300s, want %s", sql, got, want)
			}
		}
	}
}

func TestWhatAQueryDependsOn(t *testing.T) {
	for sql, want := range map[string][2]bool{
		"SELECT 1, 'a' AS b": {true, true}, "VALUES (1), (2)": {true, true}, "SELECT random()": {true, false}, "SELECT $1": {true, false},
		"SELECT 1 USING SAMPLE 50%": {true, false}, "SELECT current_timestamp": {false, false}, "SELECT 1 FROM t": {false, false},
		"SELECT 'glad'::mood": {false, false},
	} {
		query, err := readgate.Check(sql, nil)
		if err != nil || [2]bool{query.Constant, query.Literal} != want {
			t.Errorf("%s gave %+v, %v", sql, query, err)
		}
	}
}

func TestErrorsDoNotTellOfAddresses(t *testing.T) {
	for _, text := range []string{
		"HTTP Error: private", "Invalid Input Error: No magic bytes in s3://private/a", "private is locked",
		`Binder Error: Hive partition mismatch between file "private.parquet" and "b.parquet"`,
	} {
		if got := readgate.Hide(errors.New(text)); strings.Contains(got.Error(), "private") {
			t.Errorf("a reader was told: %v", got)
		}
	}
}

package pgcatalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

// Whatever a reader must not learn has the word "private" in it.
const warehouse = `CREATE SCHEMA raw; CREATE TABLE raw.orders (id INT PRIMARY KEY, amount DECIMAL(9,2) NOT NULL, tags VARCHAR[], extra STRUCT(a INT[]));
	COMMENT ON COLUMN raw.orders.amount IS 'In euros'; CREATE VIEW named AS SELECT 'private' AS word;
	CREATE TABLE _pintail_private (private INT PRIMARY KEY); CREATE SCHEMA _pintail; CREATE TABLE _pintail.private (a INT);
	ATTACH ':memory:' AS private; CREATE SCHEMA private.private_schema; CREATE TABLE private.wages (private INT DEFAULT 1 UNIQUE);
	COMMENT ON TABLE private.wages IS 'private'`

func TestTheCatalogShowsOnlyTheDatabasesOwn(t *testing.T) {
	conn, err := duckdb.ConnectEmpty()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	ask := func(sql string) string {
		var rows db.Collector
		if err := conn.Run(t.Context(), sql, nil, &rows); err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		return fmt.Sprint(rows.Values)
	}
	ask(warehouse)
	defer ask("DETACH private; DROP SCHEMA raw CASCADE; DROP SCHEMA _pintail CASCADE; DROP VIEW named; DROP TABLE _pintail_private")
	names := slices.Sorted(maps.Keys(definitions()))
	session := Session{Database: "shop", User: "o'hara {pid}", Settings: map[string]string{"timezone": "UTC"}}
	for _, statement := range session.Statements(names, map[string]bool{}) {
		ask(statement)
	}
	for _, name := range names {
		if Provides(name, false) && strings.Contains(ask("FROM "+name), "private") {
			t.Errorf("%s shows %s", name, ask("FROM "+name))
		}
	}
	for sql, want := range map[string]string{
		"SELECT table_catalog, table_schema, tables.table_name FROM information_schema.tables ORDER BY 2":                              "[[shop main named] [shop raw orders]]",
		"SELECT format_type(atttypid, atttypmod) FROM pg_catalog.pg_attribute WHERE attrelid = 'raw.orders'::regclass ORDER BY attnum": "[[integer] [numeric(9,2)] [text[]] [json]]",
		"SELECT col_description('raw.orders'::pg_catalog.regclass, 2)":                                                                 "[[In euros]]",
		"SELECT conrelid::regclass, pg_get_constraintdef(oid) FROM pg_constraint":                                                      "[[raw.orders PRIMARY KEY (id)]]",
		"SELECT relname FROM pg_class WHERE relname OPERATOR(pg_catalog.~) 'ame' COLLATE pg_catalog.default":                           "[[named]]",
		"SELECT current_user, current_catalog, current_setting('TimeZone'), current_setting('threads', true)":                          "[[o'hara {pid} shop UTC <nil>]]",
		"SELECT count(*), 'pg_catalog.x::name', 'ab' ~ 'a' FROM shop.raw.orders":                                                       "[[0 pg_catalog.x::name " + fmt.Sprint(edition.Is2) + "]]", // DuckDB's own ~ changed in 2.0.
	} {
		if got := ask(Translate(sql, "shop")); got != want {
			t.Errorf("%s gave %s, want %s", sql, got, want)
		}
	}
}

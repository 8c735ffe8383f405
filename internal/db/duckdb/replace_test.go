package duckdb_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
)

func TestAReplaceKeepsWhatStillApplies(t *testing.T) {
	f := setUp(t)
	f.ok(f.try("a", `CREATE SCHEMA shop; CREATE TABLE shop.kinds (kind TEXT PRIMARY KEY); INSERT INTO shop.kinds VALUES ('a');
		CREATE TABLE shop.t (id INT PRIMARY KEY, "my n" INT NOT NULL CHECK ("my n" > 0), kind TEXT DEFAULT 'a' REFERENCES shop.kinds (kind), old TEXT UNIQUE);
		CREATE INDEX by_n ON shop.t ("my n"); CREATE INDEX by_old ON shop.t (lower(old)); COMMENT ON INDEX shop.by_n IS 'quick';
		COMMENT ON TABLE shop.t IS 'it''s ours'; COMMENT ON COLUMN shop.t.id IS 'the key'; COMMENT ON COLUMN shop.t.old IS 'stale'`))
	var notes []string
	write := func(mode database.Mode, query string) error {
		session := f.open(db.Request{ConnID: "a", Notify: func(note string) { notes = append(notes, note) }})
		_, err := tablewrite.Run(t.Context(), session, tablewrite.Write{Table: "shop.t", IfExists: mode, Query: sqlbuild.Text(query)})
		return errors.Join(err, session.Close())
	}
	f.ok(write(database.Replace, `SELECT 'a' AS kind, 1::BIGINT AS id, 2 AS "my n"`))
	f.ok(write(database.Replace, `SELECT * REPLACE (id + 1 AS id) FROM shop.t`))
	f.ok(write(database.Append, `SELECT 3 AS id, 2.5::DOUBLE AS "my n"`))
	for query, fault := range map[string]string{
		`SELECT 1::BIGINT AS id, 1 AS "my n", 'a' AS kind FROM range(2)`: "PRIMARY KEY",
		`SELECT 1::BIGINT AS id, NULL::INT AS "my n", 'a' AS kind`:       "NOT NULL",
		`SELECT 1::BIGINT AS id, 0 AS "my n", 'a' AS kind`:               "CHECK",
		`SELECT 1::BIGINT AS id, 1 AS "my n", 'b' AS kind`:               "foreign key",
	} {
		f.fails(write(database.Replace, query), fault)
	}
	f.gives(`[{"kind":"a","id":2,"my n":2.0},{"kind":"a","id":3,"my n":2.5}]`, "a", "FROM shop.t ORDER BY id")
	f.gives(`[{"index_name":"by_n","comment":"quick"}]`, "a", "SELECT index_name, comment FROM duckdb_indexes()")
	f.gives(`[{"comment":"it's ours"},{"comment":"the key"}]`, "a", `SELECT comment FROM
		(FROM duckdb_tables() UNION ALL BY NAME FROM duckdb_columns()) WHERE comment IS NOT NULL ORDER BY 1`)
	said := strings.Join(notes, "\n")
	if len(notes) != 3 || !strings.Contains(said, "UNIQUE") || !strings.Contains(said, "index by_old") || !strings.Contains(said, `comment on column "old"`) {
		t.Errorf("the log has\n%s", said)
	}
}

package duckdb_test

import (
	"testing"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// What is known of the catalog must follow each way of changing it, whether that comes before or after it was read.
func TestAReplaceKeepsWhatWasAttachedInAnyWay(t *testing.T) {
	const attachments = `SELECT (SELECT count(*) FROM duckdb_tables() WHERE table_name = 't' AND (comment IS NOT NULL OR index_count > 0 OR sql LIKE '%DEFAULT%'))
		+ (SELECT count(*) FROM duckdb_columns() WHERE table_name = 't' AND comment IS NOT NULL) AS n`
	for _, script := range []string{
		"COMMENT ON TABLE T IS 'x'",
		"COMMENT ON COLUMN main.t.n IS 'x'",
		`CREATE UNIQUE INDEX i ON "t" (n)`,
		"ALTER TABLE t ALTER n SET DEFAULT 1",
		"CREATE OR REPLACE TABLE t (n INT PRIMARY KEY)",
		"CREATE TABLE other (n INT DEFAULT 1); DROP TABLE t; ALTER TABLE other RENAME TO t",
		"DROP TABLE t; EXPLAIN ANALYZE CREATE TABLE t (n INT DEFAULT 1)",
	} {
		t.Run(script, func(t *testing.T) {
			f := setUp(t)
			replace := func() {
				_, err := f.write("a", "t", database.Replace, "", "SELECT 1 AS n")
				f.ok(err)
			}
			holder := f.open(db.Request{ConnID: "a"}) // It keeps one instance open throughout.
			_, err := holder.Query(t.Context(), sqlbuild.Text("SELECT 1"))
			f.ok(err)
			replace()
			replace()
			f.ok(f.try("a", script))
			replace()
			f.gives(`[{"n":1}]`, "a", attachments)

			f.ok(holder.Close())
			f.ok(f.manager.Close())
			replace()
			f.gives(`[{"n":1}]`, "a", attachments)
		})
	}
}

// A table that was taken for missing would be replaced.
func TestAnAppendFindsItsTableByAnyName(t *testing.T) {
	f := setUp(t)
	f.ok(f.try("a", "CREATE TABLE t AS SELECT 1 AS n; CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 AS n; CREATE VIEW v AS FROM t"))
	for _, name := range []string{"T", "Main.t", "A.t", "a.main.T", "S.t", "a.s.t", "fresh.t"} {
		_, err := f.write("a", name, database.Append, name, "SELECT 1 AS n")
		f.ok(err)
	}
	f.gives(`[{"t":5,"s":3,"fresh":1}]`, "a", "SELECT (SELECT sum(n)::INT FROM t) t, (SELECT sum(n)::INT FROM s.t) s, (SELECT sum(n)::INT FROM fresh.t) fresh")
	_, err := f.write("a", "v", database.Append, "view", "SELECT 1 AS n")
	f.fails(err, "View")
}

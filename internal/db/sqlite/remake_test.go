package sqlite_test

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
)

// replace replaces the table t in a transaction, as a write does.
func (c client) replace(query string) error {
	c.show("BEGIN")
	_, err := c.Replace(c.t.Context(), sqltext.Name{"t"}, query, nil)
	if err != nil {
		c.show("ROLLBACK")
		return err
	}
	c.show("COMMIT")
	return nil
}

func (c client) mustReplace(query string) {
	c.t.Helper()
	if err := c.replace(query); err != nil {
		c.t.Fatal(err)
	}
}

func TestAReplaceKeepsWhatStillApplies(t *testing.T) {
	var notes []string
	c := connect(t, newFile(t), func(note string) { notes = append(notes, note) })
	c.show(`CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, "my n" INT CONSTRAINT given NOT NULL CHECK ("my n" > 0) CHECK ("my n" <> "old"),
			kind TEXT DEFAULT 'a' REFERENCES kinds (kind) ON DELETE SET NULL NOT DEFERRABLE COLLATE NOCASE,
			old TEXT UNIQUE, twice AS (id * 2), UNIQUE (kind, "my n"), UNIQUE (kind, old))`,
		`CREATE INDEX by_n ON t ("my n")`, `CREATE INDEX by_old ON t (lower("old"))`, "CREATE TABLE ids (id)",
		"CREATE TRIGGER added AFTER INSERT ON t BEGIN INSERT INTO ids VALUES (new.id); END",
		"CREATE TRIGGER removed AFTER DELETE ON t BEGIN DELETE FROM ids WHERE id = old.id; END",
		"CREATE TRIGGER stale AFTER UPDATE ON t BEGIN SELECT new.old; END",
		`INSERT INTO t (id, "my n") VALUES (7, 1)`)
	c.mustReplace(`SELECT 'a' AS kind, 1 AS id, 2 AS "my n", 0 AS twice`)
	c.mustReplace(`SELECT kind, id + 1 AS id, "my n", twice FROM t WHERE false`)
	c.mustReplace(`SELECT 'a' AS kind, 2 AS id, 2 AS "my n", 0 AS twice`)
	for query, fault := range map[string]string{
		`SELECT 1 AS id, 1 AS "my n" UNION ALL SELECT 1, 2`:                   "UNIQUE constraint failed: t.id",
		`SELECT 1 AS id, NULL AS "my n"`:                                      "NOT NULL",
		`SELECT 1 AS id, 0 AS "my n"`:                                         "CHECK",
		`SELECT 1 AS id, 1 AS "my n", 'a' AS kind UNION ALL SELECT 2, 1, 'A'`: "t.kind, t.my n",
	} {
		said := notes
		expectError(t, c.replace(query), fault)
		notes = said
	}
	c.expect(`VARCHAR BIGINT BIGINT BIGINT ["a",2,2,0,"a",3,5,null]`, `INSERT INTO t ("my n") VALUES (5)`, "SELECT * FROM t")
	c.expect("BIGINT [2,3]", "SELECT id FROM ids ORDER BY id")
	c.expect(`VARCHAR ["added","by_n","removed"]`, "SELECT name FROM sqlite_schema WHERE tbl_name = 't' AND type <> 'table' AND sql IS NOT NULL ORDER BY 1")
	c.expect(`VARCHAR VARCHAR ["kinds","SET NULL"]`, `SELECT "table", on_delete FROM pragma_foreign_key_list('t')`)
	said := strings.Join(notes, "\n")
	wanted := []string{`UNIQUE on column "old"`, "AS (id * 2)", `CHECK ("my n" <> "old")`, "UNIQUE (kind, old)", "index by_old", "trigger stale"}
	for _, want := range wanted {
		if len(notes) != len(wanted) || !strings.Contains(said, "dropped "+want) {
			t.Fatalf("want %s, but the log has\n%s", want, said)
		}
	}
}

func TestAResetKeepsATablesOptionsWhileTheyApply(t *testing.T) {
	var notes []string
	c, table := connect(t, newFile(t), func(note string) { notes = append(notes, note) }), sqltext.Name{"t"}
	const options = "SELECT strict, wr FROM pragma_table_list('t')"
	c.show("CREATE TABLE t (name TEXT PRIMARY KEY, n INTEGER) STRICT, WITHOUT ROWID", "BEGIN")
	if err := c.Reset(t.Context(), table, []dag.Column{{Name: "n", Type: "INTEGER"}, {Name: "name", Type: "VARCHAR"}}); err != nil {
		t.Fatal(err)
	}
	if err := c.SetProvisional(t.Context(), table, true); err != nil {
		t.Fatal(err)
	}
	c.expect("BIGINT BIGINT [1,1]", options)
	if err := c.Reset(t.Context(), table, []dag.Column{{Name: "name", Type: "VARCHAR"}, {Name: "day", Type: "DATE"}}); err != nil {
		t.Fatal(err)
	}
	c.expect("BIGINT BIGINT [0,1]", options)
	if len(notes) != 1 || !strings.Contains(notes[0], "dropped STRICT") {
		t.Errorf("the log has %q", notes)
	}
}

package store

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var rewrite = flag.Bool("update", false, "write schema.sqlite.sql")

func TestSchemaIsFresh(t *testing.T) {
	db, err := sql.Open("sqlite3", t.TempDir()+"/store.db")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	scripts := sqliteSchema.scripts()
	if _, err := db.ExecContext(t.Context(), "BEGIN;"+strings.Join(scripts, "\n")+"COMMIT;"); err != nil {
		t.Fatal(err)
	}
	ask := func(query string) (answer string) {
		if err := db.QueryRowContext(t.Context(), query).Scan(&answer); err != nil {
			t.Fatal(err)
		}
		return answer
	}
	const ours = " FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'"
	for table := range strings.SplitSeq(ask("SELECT group_concat(name)"+ours+" AND type = 'table' AND name <> 'pintail_version'"), ",") {
		if ask("SELECT count(*) FROM "+table) != "0" {
			t.Errorf("a migration puts rows in %s, which a new store would lack", table)
		}
	}
	want := fmt.Sprintf("-- Code generated from the migrations by go generate. DO NOT EDIT.\n\n%sINSERT INTO pintail_version VALUES (%d);\n",
		ask("SELECT group_concat(sql || ';' || char(10, 10), '' ORDER BY rowid)"+ours), len(scripts))
	if *rewrite {
		if err := os.WriteFile("schema.sqlite.sql", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if latestSQLite != want {
		t.Error("schema.sqlite.sql is out of date; run go generate ./internal/store")
	}
}

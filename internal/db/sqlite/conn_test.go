package sqlite_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlite"
)

func resolve(t *testing.T, text string) (database.Source, error) {
	t.Helper()
	conn, err := connection.Parse("shop", text)
	if err != nil {
		t.Fatal(err)
	}
	return sqlite.NewDriver().Resolve(conn, nil)
}

func TestLocations(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(dir)
	for text, want := range map[string]string{
		"sqlite://":                  database.InMemory,
		"sqlite:///a.db":             dir + "/a.db",
		"sqlite://data/a.db":         dir + "/data/a.db",
		"sqlite:///" + dir + "/a.db": dir + "/a.db",
		"sqlite://a.db?mode=memory":  database.InMemory,
		`{"conn_type": "sqlite", "host": "file:a%20b.db?mode=ro"}`: dir + "/a b.db",
	} {
		if source, err := resolve(t, text); err != nil || source.Location() != want {
			t.Errorf("%s: got %v, %v, want %s", text, source, err, want)
		}
	}
	for text, want := range map[string]string{
		"sqlite://a.db?mdoe=ro":                          `"mdoe"`,
		"sqlite://a.db?mode=read":                        "one of ro",
		"sqlite://?mode=ro":                              "read-only",
		`{"conn_type": "sqlite", "host": "s3://b/a.db"}`: "local file",
	} {
		_, err := resolve(t, text)
		expectError(t, err, want)
	}
}

func TestFileIsMadeAndLeftAsItIs(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "50%?#.db")
	connect(t, file, quiet).show("PRAGMA journal_mode = wal", "CREATE TABLE t (a)")
	if _, err := os.Stat(file); err != nil {
		t.Fatal(err)
	}
	connect(t, file, quiet).expect(`VARCHAR BIGINT ["wal",2]`, "SELECT * FROM pragma_journal_mode, pragma_synchronous")
}

func TestReadOnly(t *testing.T) {
	file := newFile(t)
	connect(t, file, quiet).show("CREATE TABLE t (a)")
	reader := connect(t, "file:"+file+"?mode=ro", quiet)
	reader.expect("BIGINT [0]", "BEGIN", "SELECT count(*) FROM t")
	_, err := reader.try(t.Context(), "DELETE FROM t")
	expectError(t, err, "readonly")
}

func TestWritersTakeTurns(t *testing.T) {
	for _, mode := range []string{"delete", "wal"} {
		file := newFile(t)
		first := connect(t, file, quiet)
		first.show("PRAGMA journal_mode = "+mode, "CREATE TABLE t AS SELECT 0 AS n")
		var writers sync.WaitGroup
		for range 16 {
			writer := connect(t, file, quiet)
			writers.Go(func() {
				if _, err := writer.try(t.Context(), "BEGIN", "SELECT * FROM t", "UPDATE t SET n = n + 1", "COMMIT", "UPDATE t SET n = n + 1 RETURNING n"); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		first.expect("BIGINT [32]", "SELECT n FROM t")
	}
}

func TestWaitIsAnnouncedOnceAndCancelled(t *testing.T) {
	file, notices := newFile(t), 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waiter := connect(t, file, func(string) {
		notices++
		time.AfterFunc(300*time.Millisecond, cancel)
	})
	connect(t, file, quiet).show("BEGIN")
	if err := waiter.Begin(ctx, sqltext.Name{"t"}); !errors.Is(err, context.Canceled) || notices != 1 {
		t.Errorf("got %v after %d notices", err, notices)
	}
}

func TestTransactionBeginsWithItsFirstWrite(t *testing.T) {
	file := newFile(t)
	c := connect(t, file, quiet)
	if err := c.Begin(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	c.expect("BIGINT [1]", "PRAGMA foreign_keys = on", "SELECT * FROM pragma_foreign_keys")
	connect(t, file, quiet).show("CREATE TABLE t (a)")
	_, err := c.try(t.Context(), "INSERT INTO t VALUES (1)", "PRAGMA foreign_keys = off")
	expectError(t, err, "within a transaction")
	c.expect("BIGINT [0]", "ROLLBACK", "SELECT count(*) FROM t")
}

func TestCancellationInterrupts(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := inMemory(t).try(ctx, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestErrors(t *testing.T) {
	for _, test := range []struct {
		statement, want string
		line            int
		isSyntax        bool
	}{
		{"SELECT 1,\n2,\n, 3\n, 4", "syntax error", 3, true},
		{"SELECT 1\nWHERE", "incomplete", 2, true},
		{"SELECT 1,\n\"typo\"", "no such column: typo", 2, false},
		{"SELECT *\nFROM shop.orders", `write "shop.orders"`, 2, false},
		{"INSERT INTO missing\nVALUES (1)", "no such table", 1, false},
	} {
		_, err := inMemory(t).try(t.Context(), test.statement)
		expectError(t, err, test.want)
		var located interface{ Line() int }
		if !errors.As(err, &located) || located.Line() != test.line {
			t.Errorf("%q: want line %d, got %#v", test.statement, test.line, err)
		}
		if err := sqlite.NewDriver().CheckSyntax(t.Context(), test.statement); (err != nil) != test.isSyntax {
			t.Errorf("checking %q: got %v", test.statement, err)
		}
	}
	_, err := inMemory(t).try(t.Context(), "SELECT :name")
	expectError(t, err, "placeholder with no value")
}

func TestCheckSyntaxRunsNothing(t *testing.T) {
	file := newFile(t)
	if err := sqlite.NewDriver().CheckSyntax(t.Context(), "ATTACH "+sqltext.Quote(file)+" AS other"); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("the file was made")
	}
}

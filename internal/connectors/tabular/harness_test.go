package tabular

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/storage"
)

// A bench is an in-memory database and a folder of files.
type bench struct {
	testing.TB
	session *db.Session
	files   *storage.Client
	dir     string
	log     strings.Builder
	queries int
}

func newBench(tb testing.TB, environ ...string) *bench {
	environ = append(environ, `AIRFLOW_CONN_MEMORY={"conn_type": "duckdb"}`)
	connections := connection.NewResolver(new(secret.Masker), connection.Environment(environ))
	hub := db.NewManager(connections, map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{Home: tb.TempDir(), Files: storage.NewClient(connections)})})
	session, err := hub.Open(tb.Context(), db.Request{ConnID: "memory", Scratch: tb.TempDir()})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _, _ = session.Close(), hub.Close() })
	b := &bench{TB: tb, session: session, dir: tb.TempDir()}
	if b.files, err = session.Files(tb.Context()); err != nil {
		tb.Fatal(err)
	}
	b.must("SET TimeZone = 'UTC'")
	return b
}

func (b *bench) query(ctx context.Context, text string) (*dag.Rows, error) {
	b.queries++
	return b.session.Query(ctx, sqlbuild.Text(text))
}

func (b *bench) must(text string) [][]any {
	b.Helper()
	rows, err := b.query(b.Context(), text)
	if err != nil {
		b.Fatal(err)
	}
	return rows.Values
}

func (b *bench) file(name, content string) string {
	path := filepath.Join(b.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// load reads a source into the table t.
func (b *bench) load(source Source) error {
	source.Files, source.Scratch, source.Log = b.files, filepath.Join(b.dir, ".scratch"), &b.log
	return Read(b.Context(), source, b.query, func(ctx context.Context, query string) error {
		_, err := b.query(ctx, "CREATE OR REPLACE TABLE t AS "+query)
		return err
	})
}

// show prints a table as "name TYPE, … / cell|cell / …".
func (b *bench) show(table string) string {
	b.Helper()
	lines := []string{joinEach(b.must("DESCRIBE "+table), func(row []any) string { return fmt.Sprint(row[0], " ", row[1]) })}
	for _, row := range b.must("SELECT coalesce(COLUMNS(*)::VARCHAR, '∅') FROM " + table) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = fmt.Sprint(cell)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, " / ")
}

// expect loads a source. A want that starts with "!" is part of an error.
func (b *bench) expect(source Source, want string) {
	b.Helper()
	err := b.load(source)
	if phrase, fails := strings.CutPrefix(want, "!"); fails || err != nil {
		if err == nil {
			b.Errorf("got %s, want an error with %q", b.show("t"), phrase)
		} else if !fails || !strings.Contains(err.Error(), phrase) {
			b.Errorf("got error %v, want %s", err, want)
		}
	} else if got := b.show("t"); got != want {
		b.Errorf("\n got %q\nwant %q", got, want)
	}
}

func jsonObject(text string) *dag.Object {
	value, _ := dag.ParseJSON([]byte(text))
	parsed, _ := value.(*dag.Object)
	return parsed
}

package sqlite_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/sqlite"
)

// A client is a connection that fails its test on an error.
type client struct {
	database.Conn
	t *testing.T
}

func newFile(t *testing.T) string { return filepath.Join(t.TempDir(), "shop.db") }

func connect(t *testing.T, host string, notify func(string)) client {
	t.Helper()
	source, err := sqlite.NewDriver().Resolve(connection.Connection{Host: host}, nil)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := source.Connect(t.Context(), database.Access{Notify: notify})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return client{conn, t}
}

func inMemory(t *testing.T) client { return connect(t, "", quiet) }

func quiet(string) {}

type result struct{ dag.Rows }

func (r *result) Columns(columns []dag.Column) error { r.Rows.Columns = columns; return nil }

func (r *result) Row(values []any) error { r.Values = append(r.Values, values); return nil }

func (c client) try(ctx context.Context, statements ...string) (*result, error) {
	var last *result
	for _, statement := range statements {
		last = &result{}
		if err := c.Run(ctx, statement, nil, last); err != nil {
			return nil, err
		}
	}
	return last, nil
}

// show runs statements, and gives the last one's types and values.
func (c client) show(statements ...string) string {
	c.t.Helper()
	last, err := c.try(c.t.Context(), statements...)
	if err != nil {
		c.t.Fatal(err)
	}
	var types []string
	for _, column := range last.Rows.Columns {
		types = append(types, column.Type)
	}
	var values []any
	for _, row := range last.Values {
		values = append(values, row...)
	}
	return strings.Join(types, " ") + " " + string(dag.AppendJSON(nil, values))
}

func (c client) expect(want string, statements ...string) {
	c.t.Helper()
	if got := c.show(statements...); got != want {
		c.t.Errorf("%s\ngot  %s\nwant %s", statements, got, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

package postgres_test

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/postgres"
)

// A client is one connection, with helpers that fail the test.
type client struct {
	database.Conn
	t     *testing.T
	notes chan string
}

func resolve(t *testing.T, connText string, hookParams *dag.Object) (database.Source, error) {
	t.Helper()
	conn, err := connection.Parse("pg", connText)
	if err != nil {
		t.Fatal(err)
	}
	return postgres.NewDriver().Resolve(conn, hookParams)
}

func connect(t *testing.T, connText string) *client {
	t.Helper()
	c := &client{t: t, notes: make(chan string, 100)}
	source, err := resolve(t, connText, nil)
	c.must(err)
	c.Conn, err = source.Connect(t.Context(), database.Access{Notify: func(note string) { c.notes <- note }})
	c.must(err)
	t.Cleanup(func() { c.must(c.Close()) })
	return c
}

func (c *client) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

type collected struct{ dag.Rows }

func (r *collected) Columns(columns []dag.Column) error {
	r.Rows.Columns = columns
	return nil
}

func (r *collected) Row(values []any) error {
	r.Values = append(r.Values, values)
	return nil
}

func (c *client) rows(query string, args ...any) dag.Rows {
	c.t.Helper()
	var result collected
	c.must(c.Run(c.t.Context(), query, args, &result))
	return result.Rows
}

func (c *client) run(script string) {
	c.t.Helper()
	for _, statement := range sqltext.PostgreSQL.Split(script) {
		c.must(c.Run(c.t.Context(), statement.Text, nil, nil))
	}
}

// expect compares a query's rows, as JSON.
func (c *client) expect(query, want string, args ...any) {
	c.t.Helper()
	rows := c.rows(query, args...)
	if got := string(dag.AppendJSON(nil, &rows)); got != want {
		c.t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

// write does work in a transaction for a table.
func (c *client) write(table string, work func(sqltext.Name) error) error {
	c.t.Helper()
	c.must(c.Begin(c.t.Context(), sqltext.Name{table}))
	if err := work(sqltext.Name{table}); err != nil {
		c.run("ROLLBACK")
		return err
	}
	c.run("COMMIT")
	return nil
}

func (c *client) replace(table, query string) error {
	return c.write(table, func(name sqltext.Name) error {
		_, err := c.Replace(c.t.Context(), name, query, nil)
		return err
	})
}

// load replaces a table with one column of text values.
func (c *client) load(table string, column dag.Column, values ...string) error {
	columns := []dag.Column{column}
	batch := database.NewBatch(columns)
	for _, value := range values {
		batch.Vectors[0].AddString(value)
	}
	return c.write(table, func(name sqltext.Name) error {
		err := c.Reset(c.t.Context(), name, columns)
		if err == nil {
			_, err = c.Load(c.t.Context(), name, columns, func(yield func(*database.Batch, error) bool) { yield(batch, nil) })
		}
		return err
	})
}

// unload returns a query's first column, which must travel as text.
func (c *client) unload(query string) (kind string, values []string, err error) {
	columns, err := c.Describe(c.t.Context(), query, nil)
	c.must(err)
	err = c.Unload(c.t.Context(), query, nil, columns, func(batch *database.Batch) error {
		for row := range batch.Len() {
			values = append(values, string(batch.Vectors[0].Bytes(row)))
		}
		return nil
	})
	return columns[0].Type, values, err
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

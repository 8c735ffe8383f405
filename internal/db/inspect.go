package db

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// An Inspector looks at a table, and changes nothing.
type Inspector interface {
	// Name is the table, as SQL that can stand after FROM and before an alias.
	Name() sqlbuild.SQL
	Columns(ctx context.Context) ([]dag.Column, error)
	// Query runs one query, and returns up to model.MaxResultBytes of rows.
	Query(ctx context.Context, sql sqlbuild.SQL) (*dag.Rows, error)
}

// Inspect lets look examine a table or a query's rows. A query runs once.
func (s *Session) Inspect(ctx context.Context, query sqlbuild.SQL, look func(context.Context, Inspector) error) error {
	compiled, err := s.compileQuery(ctx, query, nil)
	if err != nil {
		return err
	}
	return s.retrying(ctx, []sqlbuild.Statement{compiled}, func() error {
		if table, isTable := sqlbuild.AsTable(query, s.Syntax()); isTable {
			name, err := s.resolveTable(ctx, table)
			if err != nil {
				return err
			}
			return s.conn.Inspect(ctx, name, look)
		}
		name := s.dialect.Temporary("_pintail_inspected")
		if _, err := s.conn.Replace(ctx, name, compiled.Text, compiled.Args); err != nil {
			return compiled.Locate(err)
		}
		return s.conn.Inspect(ctx, name, look)
	})
}

// Inspect lets look examine a table, on this connection.
func (c *Conn) Inspect(ctx context.Context, table sqltext.Name, look func(context.Context, Inspector) error) error {
	c.session.pinned = true
	defer func() { c.session.pinned = false }()
	return look(ctx, inspector{c, table})
}

type inspector struct {
	conn  *Conn
	table sqltext.Name
}

func (i inspector) Name() sqlbuild.SQL { return sqlbuild.Text(i.table.String()) }

func (i inspector) Columns(ctx context.Context) ([]dag.Column, error) {
	return i.conn.Describe(ctx, selectAll(i.table), nil)
}

func (i inspector) Query(ctx context.Context, sql sqlbuild.SQL) (*dag.Rows, error) {
	query, err := i.conn.session.compileQuery(ctx, sql, nil)
	if err != nil {
		return nil, err
	}
	return collectResult(func(sink database.RowSink) error { return i.conn.RunCompiled(ctx, query, sink) })
}

func selectAll(table sqltext.Name) string { return "SELECT * FROM " + table.String() }

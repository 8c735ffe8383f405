package db

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
)

// An Inspector looks at a table, and changes nothing.
type Inspector interface {
	// Name is the table, fit to stand after FROM and before an alias.
	Name() sqlbuild.SQL
	Columns(ctx context.Context) ([]dag.Column, error)
	// Query runs one query, and returns up to dag.MaxResultBytes of rows.
	Query(ctx context.Context, sql sqlbuild.SQL) (*dag.Rows, error)
}

// Inspect lets look examine a table or a query's rows. A query runs once.
func (s *Session) Inspect(ctx context.Context, query sqlbuild.SQL, look func(context.Context, Inspector) error) error {
	compiled, err := s.compileQuery(ctx, query, nil)
	if err != nil {
		return err
	}
	return s.retrying(ctx, []sqlbuild.Statement{compiled}, func() error {
		if table, isTable := query.TableIn(s.dialect.Syntax()); isTable {
			name, err := s.reach(ctx, table)
			if err != nil {
				return err
			}
			return s.show(ctx, name, look)
		}
		name := s.dialect.Temporary("_pintail_inspected")
		if _, err := s.conn.Replace(ctx, name, compiled.Text, compiled.Args); err != nil {
			return compiled.Locate(err)
		}
		return s.show(ctx, name, look)
	})
}

// show lets look examine a table, on the connection that is open.
func (s *Session) show(ctx context.Context, table sqltext.Name, look func(context.Context, Inspector) error) error {
	s.pinned = true
	defer func() { s.pinned = false }()
	return look(ctx, inspector{s, table})
}

type inspector struct {
	session *Session
	table   sqltext.Name
}

func (i inspector) Name() sqlbuild.SQL { return sqlbuild.Text(i.table.String()) }

func (i inspector) Columns(ctx context.Context) ([]dag.Column, error) {
	return i.session.conn.Describe(ctx, selectAll(i.table), nil)
}

func (i inspector) Query(ctx context.Context, sql sqlbuild.SQL) (*dag.Rows, error) {
	query, err := i.session.compileQuery(ctx, sql, nil)
	if err != nil {
		return nil, err
	}
	result := &collector{limit: model.MaxResultBytes}
	return &result.Rows, i.session.run(ctx, query, result)
}

func selectAll(table sqltext.Name) string { return "SELECT * FROM " + table.String() }

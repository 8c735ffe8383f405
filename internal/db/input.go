package db

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// An Input is rows to store: a query that runs on the same connection, or else batches.
type Input struct {
	Query   sqlbuild.Statement
	Columns []dag.Column
	Rows    database.Batches
}

// Fill makes a table that holds an input, in place of any other, and counts its rows.
func (c *Conn) Fill(ctx context.Context, table sqltext.Name, from Input) (int64, error) {
	if from.Rows == nil {
		rows, err := c.Replace(ctx, table, from.Query.Text, from.Query.Args)
		return rows, from.Query.Locate(err)
	}
	if err := c.Reset(ctx, table, from.Columns); err != nil {
		return 0, err
	}
	return c.Load(ctx, table, from.Columns, from.Rows)
}

// A RowSource gives an input to each attempt at a write.
type RowSource func(attempt func(Input) error) error

// QuerySource returns the rows of a query that runs on a session, which may be this one.
func (s *Session) QuerySource(ctx context.Context, on *Session, sql sqlbuild.SQL, parameters any) (RowSource, error) {
	query, err := on.compileQuery(ctx, sql, parameters)
	if err != nil {
		return nil, err
	}
	if on != s && s.sharesFilesWith(on) {
		name, err := s.bringByFile(ctx, "rows", on, query)
		if err != nil {
			return nil, err
		}
		on, query = s, sqlbuild.Statement{Text: selectAll(name)}
	}
	return func(attempt func(Input) error) error {
		if on == s {
			return attempt(Input{Query: query})
		}
		return on.connected(ctx, []sqlbuild.Statement{query}, func() error {
			rows, err := on.unload(ctx, query)
			if err != nil {
				return err
			}
			return attempt(rows)
		})
	}, nil
}

// BatchSource returns rows that are read while earlier ones are being stored.
// They are read at most once, so an attempt that has begun on them is the last.
func BatchSource(ctx context.Context, columns []dag.Column, rows database.Batches) RowSource {
	started := false
	ahead := pipe(ctx, func(_ context.Context, send func(*database.Batch) error) error {
		started = true
		for batch, err := range rows {
			if err == nil {
				err = send(batch)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return func(attempt func(Input) error) error {
		err := attempt(Input{Columns: columns, Rows: ahead})
		if err != nil && started {
			return finalError{err}
		}
		return err
	}
}

// WithTable does work with a connection, a lock on a table and the rows of a
// source. The work is repeated if it meets a conflict or a locked file.
func (s *Session) WithTable(ctx context.Context, table sqltext.Name, source RowSource, work func(*Conn, Input) error) error {
	return retryConflicts(ctx, func(alone bool) error {
		return source(func(from Input) error {
			wanted := claim{tables: []sqltext.Name{table}, alone: alone}
			return s.locked(ctx, []sqlbuild.Statement{from.Query}, wanted, func() error { return work(s.conn, from) })
		})
	})
}

package db

import (
	"context"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// A Conn is a session's open connection, for code that writes its own SQL.
type Conn struct {
	database.Conn
	database.Dialect
	session *Session
	// markers, if set, takes the place of the dialect's table of markers.
	markers sqltext.Name
}

// Exec runs a statement.
func (c *Conn) Exec(ctx context.Context, statement string, args ...any) (err error) {
	if c.session.request.base != "" && strings.HasPrefix(statement, "DROP ") {
		if statement, err = c.confineDrop(ctx, statement, sqlparse.ParseTokens(c.Syntax(), c.Syntax().Significant(statement))); err != nil {
			return err
		}
	}
	return c.Run(ctx, statement, args, nil)
}

// Query runs a statement, and returns its result, however large.
func (c *Conn) Query(ctx context.Context, statement string, args ...any) (*dag.Rows, error) {
	var result Collector
	return &result.Rows, c.Run(ctx, statement, args, &result)
}

// Fetch is Query without the columns.
func (c *Conn) Fetch(ctx context.Context, statement string, args ...any) ([][]any, error) {
	rows, err := c.Query(ctx, statement, args...)
	return rows.Values, err
}

// Count counts the rows of what may follow FROM.
func (c *Conn) Count(ctx context.Context, from string, args ...any) (int64, error) {
	rows, err := c.Fetch(ctx, "SELECT count(*) FROM "+from, args...)
	if err != nil {
		return 0, err
	}
	count, _ := rows[0][0].(int64)
	return count, nil
}

// RunCompiled runs a statement, and gives an error its line in the script.
func (c *Conn) RunCompiled(ctx context.Context, statement sqlbuild.Statement, sink database.RowSink) (err error) {
	if c.session.manager.environment != nil {
		if statement.Text, err = c.confine(ctx, statement); err != nil {
			return statement.Locate(err)
		}
	}
	return statement.Locate(c.Run(ctx, statement.Text, statement.Args, sink))
}

// Transact does work in one transaction. Given a table, it waits for other processes that write it.
func (c *Conn) Transact(ctx context.Context, table sqltext.Name, work func() error) error {
	if err := c.session.CheckWritable(); err != nil && table != nil {
		return err
	}
	err := c.Begin(ctx, table)
	if err == nil {
		err = work()
	}
	if err == nil && table != nil {
		err = c.showObserver(ctx, table)
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		// A commit is never cancelled, so that its outcome is known.
		err = c.Exec(context.WithoutCancel(ctx), "COMMIT")
	}
	if err != nil {
		c.rollBack(ctx) // SQLite keeps a transaction open even when it fails to commit.
	}
	return err
}

func (c *Conn) rollBack(ctx context.Context) {
	_ = c.Exec(context.WithoutCancel(ctx), "ROLLBACK") // It fails if the transaction has already ended.
}

// Use does work with the session's connection, and no lock or transaction. The
// work is repeated if it meets a locked file.
func (s *Session) Use(ctx context.Context, work func(*Conn) error) error {
	return s.retrying(ctx, nil, func() error { return work(s.conn) })
}

// Transact does work in one transaction, with locks on some tables, of which
// there is at least one. The work is repeated if it meets a conflict.
func (s *Session) Transact(ctx context.Context, tables []sqltext.Name, work func(*Conn) error) error {
	return retryConflicts(ctx, func(alone bool) error {
		return s.locked(ctx, nil, claim{tables: tables, alone: alone}, func() error {
			return s.conn.Transact(ctx, tables[0], func() error { return work(s.conn) })
		})
	})
}

// Pause lets go of the database until the session next needs it. One in memory
// stays open, as it would be lost.
func (s *Session) Pause() error {
	if s.InMemory() {
		return nil
	}
	return s.disconnect()
}

// PlainColumns returns columns without their native types.
func PlainColumns(stored []database.StoredColumn) []dag.Column {
	columns := make([]dag.Column, len(stored))
	for i, column := range stored {
		columns[i] = column.Column
	}
	return columns
}

package db

import (
	"context"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// A Direct is a connection in a transaction, for code that writes its own SQL.
type Direct struct {
	database.Conn
	database.Dialect
}

// Exec runs a statement.
func (d Direct) Exec(ctx context.Context, statement string, args ...any) error {
	return d.Run(ctx, statement, args, nil)
}

// Fetch runs a statement, and returns its rows.
func (d Direct) Fetch(ctx context.Context, statement string, args ...any) ([][]any, error) {
	var result collector
	err := d.Run(ctx, statement, args, &result)
	return result.Values, err
}

// Transact does work in one transaction, in its turn to write some tables, of
// which there is at least one. The work is repeated if it meets a conflict.
func (s *Session) Transact(ctx context.Context, tables []sqltext.Name, work func(Direct) error) error {
	return retryConflicts(ctx, func(alone bool) error {
		return s.locked(ctx, nil, claim{tables: tables, alone: alone}, func() error {
			return s.transact(ctx, tables[0], func() error { return work(Direct{s.conn, s.dialect}) })
		})
	})
}

// Pause lets go of the database until the session next needs it. One in memory
// is kept, as it would be lost.
func (s *Session) Pause() error {
	if s.source.Location() == database.InMemory {
		return nil
	}
	return s.disconnect()
}

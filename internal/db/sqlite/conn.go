package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// beginWriting takes every lock at the start, where the wait can be cancelled.
// A transaction that took them later could deadlock, or stall in its commit.
const beginWriting = "BEGIN EXCLUSIVE"

// A conn is a session's connection.
type conn struct {
	*link
	// owed says that a transaction is to begin with the first statement that
	// writes. Until then a script keeps nobody waiting.
	owed bool
	// notify may be nil.
	notify func(message string)
}

func (c *conn) Begin(ctx context.Context, table sqltext.Name) error {
	if c.owed = table == nil; c.owed {
		return nil
	}
	return c.exec(ctx, beginWriting)
}

// settle begins the transaction that is owed, if one is.
func (c *conn) settle(ctx context.Context) error {
	if !c.owed {
		return nil
	}
	c.owed = false
	return c.exec(ctx, beginWriting)
}

func (c *conn) Run(ctx context.Context, statement string, args []any, sink database.RowSink) error {
	tokens := sqltext.SQLite.Significant(statement)
	switch {
	case c.owed && tokens.At(0).Is("COMMIT", "ROLLBACK") && len(tokens) == 1:
		c.owed = false
		return nil
	case tokens.At(0).Is("BEGIN") && c.parse(statement) == nil:
		statement = beginWriting
	case needsNoTransaction(tokens):
		if !c.raw.AutoCommit() {
			return errors.New("SQLite cannot do this within a transaction; put it before the first statement that writes, or set autocommit: true")
		}
	case writes(tokens):
		if err := c.settle(ctx); err != nil {
			return err
		}
		if tokens.Has("RETURNING") && c.raw.AutoCommit() {
			// It would commit after its rows had gone, too late to wait its turn.
			return c.transact(ctx, func() error { return c.run(ctx, statement, args, sink) })
		}
	}
	return c.run(ctx, statement, args, sink)
}

func (c *conn) run(ctx context.Context, statement string, args []any, sink database.RowSink) error {
	if sink == nil {
		return c.exec(ctx, statement, args...)
	}
	result, err := c.start(ctx, statement, args)
	if err != nil {
		return err
	}
	return c.deliver(ctx, result, sink)
}

func (c *conn) transact(ctx context.Context, work func() error) error {
	if err := c.exec(ctx, beginWriting); err != nil {
		return err
	}
	if err := work(); err != nil {
		_ = c.exec(context.WithoutCancel(ctx), "ROLLBACK") // It fails if the transaction has already ended.
		return err
	}
	return c.exec(context.WithoutCancel(ctx), "COMMIT")
}

// writes reports whether a statement may change a database.
func writes(tokens sqltext.Tokens) bool {
	return !tokens.At(0).Is("EXPLAIN", "ATTACH", "DETACH") && !sqlparse.ParseTokens(sqltext.SQLite, tokens).IsQuery()
}

// needsNoTransaction reports whether a statement fails, or does nothing, in one.
func needsNoTransaction(tokens sqltext.Tokens) bool {
	name, next := tokens.NameAt(1)
	if !tokens.At(0).Is("PRAGMA") || name == nil {
		return tokens.At(0).Is("VACUUM")
	}
	switch strings.ToLower(name.Last()) {
	case "foreign_keys", "journal_mode", "synchronous", "temp_store", "page_size", "auto_vacuum", "encoding":
		return next < len(tokens)
	case "wal_checkpoint":
		return true
	}
	return false
}

func (c *conn) Close() error {
	if err := c.raw.Close(); err != nil {
		return fmt.Errorf("closing the database: %w", err)
	}
	return nil
}

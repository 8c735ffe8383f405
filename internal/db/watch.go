package db

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A HighWater is how far a table has got in one column.
type HighWater struct {
	// Exists says that the table does.
	Exists bool
	// Value is the column's greatest, or nil if it has none.
	Value any
	// InSQL is Value as the database compares it. SQLite compares times as the text that it stores.
	InSQL any
}

// A Watch reads a table for a task that is going to write it. The write then
// commits only if what was read still holds, whoever else writes the table.
type Watch struct {
	// Table is the table, without its rows.
	Table dag.Table
	// Afresh, for a full refresh, has the table read as missing, and replaced by the write.
	Afresh bool

	manager  *Manager
	request  Request
	location string
	name     sqltext.Name
	seen     map[string]HighWater
	stale    bool
}

// Watch starts a watch on a table. It opens nothing.
func (m *Manager) Watch(ctx context.Context, request Request, table string) (*Watch, error) {
	session, err := m.Open(ctx, request) // It never connects, so has nothing to close.
	if err != nil {
		return nil, err
	}
	w := &Watch{
		Table:   session.Table(table),
		manager: m, request: request, location: session.source.Location(), seen: map[string]HighWater{},
	}
	w.name, err = session.StoredName(w.Table)
	return w, err
}

// Location names the database that a request is for. It opens nothing.
func (m *Manager) Location(ctx context.Context, request Request) (string, error) {
	session, err := m.Open(ctx, request) // It never connects, so has nothing to close.
	if err != nil {
		return "", err
	}
	return session.source.Location(), nil
}

// Key is the same for all watches on a table, however its schema is spelt.
func (w *Watch) Key() string { return w.location + "\n" + w.name.Last() }

// IsStale reports whether a write was refused because the table had changed.
func (w *Watch) IsStale() bool { return w.stale }

// HighWater reads a column, once. With no column it says only whether the table exists.
func (w *Watch) HighWater(ctx context.Context, column string) (HighWater, error) {
	found, known := w.seen[column]
	if known || w.Afresh {
		return found, nil
	}
	session, err := w.manager.Open(ctx, w.request)
	if err != nil {
		return found, err
	}
	session.readOnly = true
	err = session.retrying(ctx, nil, func() (err error) {
		found, err = session.conn.highWater(ctx, w.name, column)
		return err
	})
	if errors.Is(err, database.ErrNoDatabase) {
		err = nil
	}
	if err = errors.Join(err, session.Close()); err == nil {
		w.seen[column] = found
	}
	return found, err
}

func (c *Conn) highWater(ctx context.Context, table sqltext.Name, column string) (found HighWater, err error) {
	if found.Exists, err = c.CanRead(ctx, table); err != nil || !found.Exists || column == "" {
		return found, err
	}
	columns, err := c.Columns(ctx, table)
	if err != nil {
		return found, err
	}
	at := sqlbuild.FindColumn(PlainColumns(columns), column)
	if at < 0 {
		return found, c.refuseUnlessEmpty(ctx, table, column, columns)
	}
	// PostgreSQL can sort more types than it has max for.
	name := sqltext.QuoteName(columns[at].Name)
	rows, err := c.Query(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s IS NOT NULL ORDER BY 1 DESC LIMIT 1", name, table))
	if err != nil || len(rows.Values) == 0 {
		return found, err
	}
	found.Value, found.InSQL = rows.Values[0][0], rows.Values[0][0]
	if _, isText := found.Value.(string); isText && c.Syntax() == sqltext.SQLite {
		if rows, err = c.Query(ctx, fmt.Sprintf("SELECT max(%s) FROM %s", name, table)); err == nil {
			found.InSQL = rows.Values[0][0]
		}
	}
	return found, err
}

// refuseUnlessEmpty keeps a misspelt column from starting each run at the beginning.
func (c *Conn) refuseUnlessEmpty(ctx context.Context, table sqltext.Name, column string, columns []database.StoredColumn) error {
	if rows, err := c.Count(ctx, table.String()); err != nil || rows == 0 {
		return err
	}
	names := make([]string, len(columns))
	for i, stored := range columns {
		names[i] = stored.Name
	}
	return fmt.Errorf("table %s has no column %q%s", table, column, suggest.Hint(column, names))
}

type watchKey struct{}

// WithWatch has the writes under ctx keep to the watch that current gives, if it gives one.
func WithWatch(ctx context.Context, current func() *Watch) context.Context {
	return context.WithValue(ctx, watchKey{}, current)
}

// watchOn returns the watch that a write to a table must keep to, or nil.
func (s *Session) watchOn(ctx context.Context, table sqltext.Name) *Watch {
	current, isWatched := ctx.Value(watchKey{}).(func() *Watch)
	if !isWatched {
		return nil
	}
	if w := current(); w != nil && w.location == s.source.Location() && slices.Equal(w.name, table) {
		return w
	}
	return nil
}

// IsWatched reports whether the task under ctx has asked about a table that it writes.
func (s *Session) IsWatched(ctx context.Context, table sqltext.Name) bool {
	return s.watchOn(ctx, table) != nil
}

// StartsAfresh reports whether the task under ctx was shown a table as missing, for a full refresh.
func (s *Session) StartsAfresh(ctx context.Context, table sqltext.Name) bool {
	w := s.watchOn(ctx, table)
	return w != nil && w.Afresh
}

// CheckWatch fails a write to a table that is not as its task saw it. It runs
// in the write's transaction, before any change.
func (c *Conn) CheckWatch(ctx context.Context, table sqltext.Name) error {
	w := c.session.watchOn(ctx, table)
	if w == nil {
		return nil
	}
	for column, before := range w.seen {
		now, err := c.highWater(ctx, table, column)
		if err != nil {
			return err
		}
		if column == "" && now.Exists != before.Exists || !bytes.Equal(dag.AppendJSON(nil, now.Value), dag.AppendJSON(nil, before.Value)) {
			w.stale = true
			return fmt.Errorf("another task wrote table %s after this one had read it", w.Table.Name)
		}
	}
	return nil
}

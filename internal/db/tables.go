package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// A databaseRef names the database that a table is in.
type databaseRef struct{ connID, database string }

func databaseOf(table dag.Table) databaseRef { return databaseRef{table.ConnID, table.Database} }

func (d databaseRef) request() Request {
	request := Request{ConnID: d.connID}
	if d.database != "" {
		request.HookParams = new(dag.Object).Set("database", d.database)
	}
	return request
}

// withSessionOf does work in a session on a table's database. That of a table which is
// a file is in memory.
func (m *Manager) withSessionOf(ctx context.Context, table dag.Table, work func(*Session) error) (err error) {
	var session *Session
	if table.File != "" {
		session, err = m.openMemory(Request{})
	} else {
		session, err = m.Open(ctx, databaseOf(table).request())
	}
	if err != nil {
		return err
	}
	return errors.Join(work(session), session.Close())
}

// Preview returns a table's first rows, and fewer if they are large. It does not wait long for a lock.
func (m *Manager) Preview(ctx context.Context, table dag.Table, limit int) (rows *dag.Rows, err error) {
	if remote, err := m.remoteOf(ctx, table); err != nil {
		return nil, err
	} else if remote != nil {
		return remote.Preview(ctx, table, limit)
	}
	err = m.peek(ctx, table, func(conn *Conn, name sqltext.Name) (err error) {
		rows, err = collectPreview(func(sink database.RowSink) error {
			return conn.Run(ctx, fmt.Sprintf("%s LIMIT %d", selectAll(name), limit), nil, sink)
		})
		return err
	})
	return rows, err
}

// Count returns how many rows a table has at present. It does not wait long for a lock.
func (m *Manager) Count(ctx context.Context, table dag.Table) (rows int64, err error) {
	if remote, err := m.remoteOf(ctx, table); err != nil {
		return 0, err
	} else if remote != nil {
		return remote.Count(ctx, table)
	}
	err = m.peek(ctx, table, func(conn *Conn, name sqltext.Name) (err error) {
		rows, err = conn.Count(ctx, name.String())
		return err
	})
	return rows, err
}

// peek does a short read of a table where it is, with no copy and no long wait for a lock.
func (m *Manager) peek(ctx context.Context, table dag.Table, read func(*Conn, sqltext.Name) error) error {
	return m.withSessionOf(ctx, table, func(session *Session) error {
		session.previewOnly = true
		name, err := session.resolveTable(ctx, table)
		if err != nil {
			return err
		}
		if err := session.connectOrGiveUp(ctx, database.Access{Inspect: true}); err != nil {
			return err
		}
		return read(session.conn, name)
	})
}

// connectOrGiveUp connects, but gives up if it is kept waiting for a lock.
func (s *Session) connectOrGiveUp(ctx context.Context, access database.Access) error {
	const timeout = time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.request.Notify = func(message string) {
		time.AfterFunc(timeout, func() { cancel(fmt.Errorf("gave up %s", message)) })
	}
	err := s.connect(ctx, access)
	if errors.Is(err, context.Canceled) {
		return context.Cause(ctx)
	}
	return err
}

// Exists reports whether a table is still there.
func (m *Manager) Exists(ctx context.Context, table dag.Table) (found bool, err error) {
	if remote, err := m.remoteOf(ctx, table); err != nil {
		return false, err
	} else if remote != nil {
		return remote.Exists(ctx, table)
	}
	if table.File != "" {
		return m.fileExists(ctx, table.File)
	}
	err = m.withSessionOf(ctx, table, func(session *Session) error {
		name, err := session.StoredName(table)
		if err != nil {
			return err
		}
		if err := session.connect(ctx, database.Access{Inspect: true}); err != nil {
			return err
		}
		found, err = session.conn.CanRead(ctx, name)
		return err
	})
	if errors.Is(err, database.ErrNoDatabase) {
		return false, nil
	}
	return found, err
}

// Locate names, for people, the file or database that a table is in.
func (m *Manager) Locate(ctx context.Context, table dag.Table) string {
	if known := cmp.Or(table.File, table.Database); known != "" {
		return known
	}
	session, err := m.Open(ctx, Request{ConnID: table.ConnID})
	if err != nil {
		return table.ConnID
	}
	return session.source.Location() // It never connected, so has nothing to close.
}

// Release cleans up after a run that has succeeded, given its table results.
// It drops the temporary ones, and the markers that the run's writes left.
// Tables that are files go when the run's scratch folder does.
func (m *Manager) Release(ctx context.Context, runKey string, tables []dag.Table) error {
	byDatabase := map[databaseRef][]dag.Table{}
	for _, table := range tables {
		if needsCleanup(table) {
			byDatabase[databaseOf(table)] = append(byDatabase[databaseOf(table)], table)
		}
	}
	var err error
	for _, tables := range byDatabase {
		err = errors.Join(err, m.releaseTogether(ctx, runKey, tables))
	}
	return err
}

// releaseTogether is Release for tables of one database.
func (m *Manager) releaseTogether(ctx context.Context, runKey string, tables []dag.Table) error {
	if remote, err := m.remoteOf(ctx, tables[0]); err != nil {
		return err
	} else if remote != nil {
		return remote.Discard(ctx, runKey, tables)
	}
	return m.withSessionOf(ctx, tables[0], func(session *Session) error {
		return retryConflicts(ctx, func(alone bool) error {
			return session.locked(ctx, nil, claim{alone: alone}, func() error { return session.release(ctx, runKey, tables) })
		})
	})
}

// Discard is Release for a run of long ago, whose databases may have been
// removed since. It does not bring them back.
func (m *Manager) Discard(ctx context.Context, runKey string, tables []dag.Table) error {
	removed := map[databaseRef]bool{}
	return m.Release(ctx, runKey, slices.DeleteFunc(slices.Clone(tables), func(table dag.Table) bool {
		if _, known := removed[databaseOf(table)]; !known && needsCleanup(table) {
			err := m.withSessionOf(ctx, table, func(session *Session) error { return session.connect(ctx, database.Access{Inspect: true}) })
			removed[databaseOf(table)] = errors.Is(err, database.ErrNoDatabase)
		}
		return removed[databaseOf(table)]
	}))
}

func needsCleanup(table dag.Table) bool { return (table.Temporary || table.Marked) && table.File == "" }

func (s *Session) release(ctx context.Context, runKey string, tables []dag.Table) error {
	// PostgreSQL has room for only so many locks in a transaction.
	const atOnce = 500
	for some := range slices.Chunk(tables, atOnce) {
		err := s.conn.Transact(ctx, nil, func() error {
			for _, table := range some {
				if !table.Temporary {
					continue
				}
				if err := s.conn.Exec(ctx, "DROP TABLE IF EXISTS "+s.dialect.Stored(sqltext.Name{table.Name}).String()); err != nil {
					return err
				}
			}
			return s.conn.dropMarkers(ctx, runKey)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

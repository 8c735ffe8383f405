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

// A home is the database that a table was put in.
type home struct{ connID, database string }

func homeOf(table dag.Table) home { return home{table.ConnID, table.Database} }

func (h home) request() Request {
	request := Request{ConnID: h.connID}
	if h.database != "" {
		request.HookParams = new(dag.Object).Set("database", h.database)
	}
	return request
}

// visit does work in a session on a table's database. That of a table which is
// a file is in memory.
func (h *Manager) visit(ctx context.Context, table dag.Table, work func(*Session) error) (err error) {
	var session *Session
	if table.File != "" {
		session, err = h.openMemory(Request{})
	} else {
		session, err = h.Open(ctx, homeOf(table).request())
	}
	if err != nil {
		return err
	}
	return errors.Join(work(session), session.Close())
}

// Preview returns a table's first rows, and fewer if they are large. It does not wait long for a lock.
func (h *Manager) Preview(ctx context.Context, table dag.Table, limit int) (rows *dag.Rows, err error) {
	if holder, err := h.remoteOf(ctx, table); err != nil {
		return nil, err
	} else if holder != nil {
		return holder.Preview(ctx, table, limit)
	}
	err = h.visit(ctx, table, func(session *Session) error {
		session.previewOnly = true
		name, err := session.reach(ctx, table)
		if err != nil {
			return err
		}
		if err := session.connectSoon(ctx, database.Access{Inspect: true}); err != nil {
			return err
		}
		var g limitedRows
		rows, err = g.result(session.conn.Run(ctx, fmt.Sprintf("SELECT * FROM %s LIMIT %d", name, limit), nil, &g))
		return err
	})
	return rows, err
}

// connectSoon connects, but gives up if it is kept waiting for a lock.
func (s *Session) connectSoon(ctx context.Context, access database.Access) error {
	const patience = time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.request.Notify = func(message string) {
		time.AfterFunc(patience, func() { cancel(fmt.Errorf("gave up %s", message)) })
	}
	err := s.connect(ctx, access)
	if errors.Is(err, context.Canceled) {
		return context.Cause(ctx)
	}
	return err
}

// Exists reports whether a table is still there.
func (h *Manager) Exists(ctx context.Context, table dag.Table) (found bool, err error) {
	if holder, err := h.remoteOf(ctx, table); err != nil {
		return false, err
	} else if holder != nil {
		return holder.Exists(ctx, table)
	}
	if table.File != "" {
		return h.fileExists(ctx, table.File)
	}
	err = h.visit(ctx, table, func(session *Session) error {
		name, err := session.storedName(table)
		if err != nil {
			return err
		}
		if err := session.connect(ctx, database.Access{Inspect: true}); err != nil {
			return err
		}
		found, err = session.conn.HasTable(ctx, name)
		return err
	})
	if errors.Is(err, database.ErrNoDatabase) {
		return false, nil
	}
	return found, err
}

// Locate names, for people, the file or database that a table is in.
func (h *Manager) Locate(ctx context.Context, table dag.Table) string {
	if known := cmp.Or(table.File, table.Database); known != "" {
		return known
	}
	session, err := h.Open(ctx, Request{ConnID: table.ConnID})
	if err != nil {
		return table.ConnID
	}
	return session.source.Location() // It never connected, so has nothing to close.
}

// Release tidies up after a run that has succeeded, given its table results.
// It drops the temporary ones, and the markers that the run's writes left.
// Tables that are files go when the run's scratch folder does.
func (h *Manager) Release(ctx context.Context, runKey string, tables []dag.Table) error {
	untidy := map[home][]dag.Table{}
	for _, table := range tables {
		if isUntidy(table) {
			untidy[homeOf(table)] = append(untidy[homeOf(table)], table)
		}
	}
	var err error
	for _, tables := range untidy {
		err = errors.Join(err, h.releaseTogether(ctx, runKey, tables))
	}
	return err
}

// releaseTogether is Release for tables of one database.
func (h *Manager) releaseTogether(ctx context.Context, runKey string, tables []dag.Table) error {
	if holder, err := h.remoteOf(ctx, tables[0]); err != nil {
		return err
	} else if holder != nil {
		return holder.Discard(ctx, runKey, tables)
	}
	return h.visit(ctx, tables[0], func(session *Session) error {
		return retryConflicts(ctx, func(alone bool) error {
			return session.locked(ctx, nil, claim{alone: alone}, func() error { return session.release(ctx, runKey, tables) })
		})
	})
}

// Discard is Release for a run of long ago, whose databases may have been
// removed since. It does not bring them back.
func (h *Manager) Discard(ctx context.Context, runKey string, tables []dag.Table) error {
	removed := map[home]bool{}
	return h.Release(ctx, runKey, slices.DeleteFunc(slices.Clone(tables), func(table dag.Table) bool {
		if _, known := removed[homeOf(table)]; !known && isUntidy(table) {
			err := h.visit(ctx, table, func(session *Session) error { return session.connect(ctx, database.Access{Inspect: true}) })
			removed[homeOf(table)] = errors.Is(err, database.ErrNoDatabase)
		}
		return removed[homeOf(table)]
	}))
}

func isUntidy(table dag.Table) bool { return (table.Temporary || table.Marked) && table.File == "" }

func (s *Session) release(ctx context.Context, runKey string, tables []dag.Table) error {
	// PostgreSQL has room for only so many locks in a transaction.
	const atOnce = 500
	for some := range slices.Chunk(tables, atOnce) {
		err := s.transact(ctx, nil, func() error {
			for _, table := range some {
				if !table.Temporary {
					continue
				}
				if err := s.exec(ctx, "DROP TABLE IF EXISTS "+s.dialect.Stored(sqltext.Name{table.Name}).String()); err != nil {
					return err
				}
			}
			return s.dropMarkers(ctx, runKey)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

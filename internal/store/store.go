// Package store keeps Pintail's state: runs, their tasks, secrets and pools.
// Nothing else writes it.
//
// Migrations use no library such as goose, because each script is written once
// and translated for SQLite or PostgreSQL, and all pending scripts are applied
// in one transaction, which costs a new home one synced commit.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

var (
	// ErrNotFound says that the store has no such record.
	ErrNotFound = model.ErrNotFound
	// ErrConflict says that a record exists already, or is in use elsewhere.
	ErrConflict = model.ErrConflict
)

// conflictf describes an error that matches ErrConflict.
func conflictf(format string, args ...any) error { return conflict{fmt.Errorf(format, args...)} }

type conflict struct{ error }

func (conflict) Is(target error) bool { return target == ErrConflict }

// A Store is the state of one home, or of a cluster. Any number of processes may have it open.
type Store struct {
	// Lease, if set before any run is owned, is told until when no other process
	// will take this one's runs, and then the zero time once it has given them up.
	Lease func(until time.Time)

	home   string
	cipher *secret.Cipher
	masker *secret.Masker
	db     *sql.DB
	// server is nil on SQLite.
	server *server

	// lastRefusal is when the database last had no room for a change, or could not be written.
	lastRefusal atomic.Pointer[time.Time]
	reserve     reserve

	queuing sync.Mutex
	queued  []*update

	// writing guards the fields below it.
	writing sync.Mutex
	// This process owns its runs as owner on SQLite, and as member on PostgreSQL.
	owner  *owner
	member *Membership
}

// An Address says where a store is: in the PostgreSQL at URL if there is one, or else in Home.
type Address struct{ Home, URL string }

// Open opens a store, and makes it if need be. Whatever masker knows to be
// secret is encrypted with cipher before it is written.
func Open(ctx context.Context, address Address, cipher *secret.Cipher, masker *secret.Masker) (s *Store, err error) {
	s = &Store{home: address.Home, cipher: cipher, masker: masker}
	if address.URL != "" {
		err = s.openPostgres(ctx, address.URL)
	} else if s.db, err = openSQLite(ctx, s.home); err != nil {
		err = s.explain(err)
	}
	if err != nil {
		// The drivers have many words for a cancellation, and some read like damage.
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return s, nil
}

// Close gives up the store, and any runs that this process still owns.
func (s *Store) Close() (err error) {
	s.writing.Lock()
	member, owner := s.member, s.owner
	s.writing.Unlock()
	if member != nil {
		err = member.Leave(context.Background())
	}
	if restart.IsService() {
		_ = os.Remove(s.lockOf(restart.SupervisorID()).Path()) // There may be none.
	}
	return s.explain(errors.Join(err, s.db.Close(), owner.leave()))
}

// A Tx is a set of changes that reach the disk together or not at all.
type Tx struct {
	store *Store
	sql   *sql.Tx
	ctx   context.Context
	// wakesServer says that the server may have something to do.
	wakesServer bool
}

// exec runs a statement, and returns how many rows it changed.
func (tx *Tx) exec(query string, args ...any) (int64, error) {
	result, err := tx.sql.ExecContext(tx.ctx, tx.store.dialect(query), tx.store.validText(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// change runs one statement as a transaction of its own.
func (s *Store) change(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = s.Update(ctx, func(tx *Tx) error {
		changed, err = tx.exec(query, args...)
		return err
	})
	return changed, err
}

// remove runs a DELETE that ought to find a row.
func (s *Store) remove(ctx context.Context, query string, args ...any) error {
	removed, err := s.change(ctx, query, args...)
	if err == nil && removed == 0 {
		return ErrNotFound
	}
	return err
}

// row runs a query for one row.
func (tx *Tx) row(query string, args ...any) *sql.Row {
	return tx.sql.QueryRowContext(tx.ctx, tx.store.dialect(query), tx.store.validText(args)...)
}

// A pendingRow is a query for one row, which runs when it is scanned.
type pendingRow func(into ...any) error

func (r pendingRow) Scan(into ...any) error { return r(into...) }

func (s *Store) row(ctx context.Context, query string, args ...any) pendingRow {
	return func(into ...any) error {
		return s.throughOutage(ctx, func() error { return s.db.QueryRowContext(ctx, s.dialect(query), s.validText(args)...).Scan(into...) })
	}
}

// list runs a query, and makes an element of each row with scan. After an outage it starts again.
func list[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) (all []T, err error) {
	err = s.throughOutage(ctx, func() error {
		rows, err := s.db.QueryContext(ctx, s.dialect(query), s.validText(args)...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for all = nil; rows.Next(); {
			element, err := scan(rows)
			if err != nil {
				return fmt.Errorf("reading the store: %w", err)
			}
			all = append(all, element)
		}
		return rows.Err()
	})
	if err != nil {
		return nil, s.explain(err)
	}
	return all, nil
}

// column lists the values of a query that has one column.
func column[T any](ctx context.Context, s *Store, query string, args ...any) ([]T, error) {
	return list(ctx, s, func(rows *sql.Rows) (value T, err error) {
		err = rows.Scan(&value)
		return value, err
	}, query, args...)
}

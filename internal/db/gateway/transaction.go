package gateway

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/gateway/pgcatalog"
	"github.com/pintail-data/pintail/internal/db/readgate"
)

// A transaction has the file open from its first read to its end. Whatever cancels
// one of its statements fails the whole, so they share a context.
type transaction struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	// timer limits the statement that is running, or else the pause after it.
	timer    *time.Timer
	unwatch  func() bool
	released atomic.Bool

	conn    duckdb.Scanner
	catalog readgate.Catalog
	// made has the parts of pg_catalog that conn has, and applied its settings.
	made    map[string]bool
	applied string
	// streaming is the portal whose rows DuckDB is still giving. There can be only one.
	streaming *portal
}

// work readies the transaction for a statement, and starts that statement's clock.
func (s *session) work() (*transaction, error) {
	if s.state == failed {
		return nil, errFailed
	}
	if s.tx == nil {
		s.tx = s.newTransaction()
	}
	tx, limit := s.tx, s.settings.timeout()
	s.running.Store(tx)
	after(&tx.timer, limit, func() { tx.cancel(Errorf(cancelled, "canceling statement due to statement timeout of %s", limit)) })
	return tx, tx.explain(tx.ctx.Err())
}

var errFailed = Errorf(failedTransaction, "current transaction is aborted, commands ignored until end of transaction block")

func (s *session) newTransaction() *transaction {
	tx := &transaction{made: map[string]bool{}}
	tx.ctx, tx.cancel = context.WithCancelCause(s.ctx)
	tx.unwatch = context.AfterFunc(tx.ctx, func() {
		// A client that does not take its rows must not keep the file.
		const patience = 5 * time.Second
		defer time.AfterFunc(patience, func() {
			if !tx.released.Load() {
				s.end(context.Cause(tx.ctx))
			}
		}).Stop()
		s.mu.Lock()
		defer s.mu.Unlock()
		tx.release()
	})
	return tx
}

// rest stops a statement's clock.
func (tx *transaction) rest() {
	if tx.timer.Stop(); tx.conn != nil {
		after(&tx.timer, snapshotTimeout, func() {
			tx.cancel(Errorf("25P03", "the transaction was idle for %s, and has lost its snapshot; roll it back", snapshotTimeout))
		})
	}
}

// release lets go of the file.
func (tx *transaction) release() {
	if tx.timer.Stop(); tx.streaming != nil {
		tx.streaming.stop()
	}
	if tx.conn != nil {
		_ = tx.conn.Close() // It has written nothing.
	}
	tx.conn, tx.streaming = nil, nil
	tx.released.Store(true)
}

func (s *session) endTransaction() {
	s.closePortals()
	if s.tx != nil {
		s.tx.unwatch()
		s.tx.release()
		s.tx.cancel(nil)
	}
	s.tx, s.state = nil, idle
	s.settings.endTransaction()
}

// explain gives the reason for which the transaction was cancelled, if it was.
func (tx *transaction) explain(err error) error {
	if err == nil || tx.ctx.Err() == nil {
		return err
	}
	cause := context.Cause(tx.ctx)
	if _, hasCode := errors.AsType[*Error](cause); hasCode {
		return cause
	}
	return Errorf(cancelled, "%v", cause)
}

// admit puts a query through the gate, and returns a connection that is ready to run it.
func (s *session) admit(tx *transaction, text string) (_ duckdb.Scanner, err error) {
	defer func() { err = tx.explain(err) }()
	query, err := s.check(text)
	if err != nil {
		return nil, err
	}
	if tx.streaming != nil {
		s.spool(tx.streaming)
		tx.streaming = nil
	}
	if query.Constant && s.state == idle && (query.Literal || s.settings.zone == time.UTC) {
		if s.empty == nil {
			s.empty, err = duckdb.ConnectEmpty()
		}
		return s.empty, err
	}
	if err := s.connect(tx); err != nil {
		return nil, err
	}
	if err := tx.catalog.Verify(tx.ctx, tx.conn, query.Query); err != nil || len(query.Provided) == 0 {
		return tx.conn, err
	}
	about := pgcatalog.Session{Database: s.Database, User: s.User, Version: versionText, PID: s.PID, Settings: s.settings.values}
	for _, statement := range about.Statements(query.Provided, tx.made) {
		if err := tx.conn.Run(tx.ctx, statement, nil, nil); err != nil {
			clear(tx.made) // A name that is not made would reach DuckDB's own catalog.
			return nil, readgate.Hide(err)
		}
	}
	return tx.conn, nil
}

// connect opens the file unless the transaction has it, and gives the connection the session's settings.
func (s *session) connect(tx *transaction) error {
	if tx.conn == nil {
		conn, err := s.databases.OpenReader(tx.ctx, db.Request{ConnID: s.Database, Reader: s.User + " on the SQL port", Cancel: tx.cancel})
		if err != nil {
			if moved, _ := s.databases.Remote(tx.ctx, s.Database); moved != nil {
				s.end(Errorf(shutDown, "the file of %s is now on another machine; connect again", s.Database))
			}
			return err
		}
		tx.conn = conn.(duckdb.Scanner)
	}
	if wanted := s.settings.forDuckDB(); wanted != tx.applied {
		if err := s.settings.apply(tx.ctx, tx.conn); err != nil {
			return readgate.Hide(err)
		}
		tx.applied, tx.catalog = wanted, readgate.Catalog{}
	}
	return nil
}

package gateway

import (
	"bufio"
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/duckdb"
)

// A Start describes a session whose user has logged in.
type Start struct {
	User, Database string
	Parameters     map[string]string
	PID            uint32
	Key            []byte
}

// The states that ReadyForQuery reports.
const (
	idle          = 'I'
	inTransaction = 'T'
	failed        = 'E'
)

// A session answers one client's messages.
type session struct {
	Start
	ctx       context.Context
	end       context.CancelCauseFunc
	databases Databases
	out       *bufio.Writer
	// running is the transaction while a message is being answered.
	running atomic.Pointer[transaction]

	// mu is held while a message is answered, and to let go of the file in between.
	mu    sync.Mutex
	state byte
	// skipping says that an error has been sent, and all is passed over until Sync.
	skipping   bool
	tx         *transaction
	settings   settings
	statements map[string]*statement
	portals    map[string]*portal
	// kept counts the bytes of statements, parameters and rows that the session holds.
	kept    int
	checked map[string]*checked
	types   *pgtype.Map
	// empty runs the queries that read nothing, so that a ping does not open the file.
	empty duckdb.Scanner
}

func newSession(ctx context.Context, end context.CancelCauseFunc, databases Databases, start Start, out io.Writer) (*session, error) {
	s := &session{
		Start: start, ctx: ctx, end: end, databases: databases, out: bufio.NewWriterSize(out, batchBytes), state: idle,
		statements: map[string]*statement{}, portals: map[string]*portal{}, checked: map[string]*checked{}, types: pgtype.NewMap(),
	}
	return s, s.settings.start(start)
}

func (s *session) greet() error {
	s.send(&pgproto3.AuthenticationOk{})
	s.send(&pgproto3.BackendKeyData{ProcessID: s.PID, SecretKey: s.Key})
	return s.ready()
}

// send buffers a message. The writer keeps any error for the next flush.
func (s *session) send(message pgproto3.BackendMessage) {
	if encoded, err := message.Encode(s.out.AvailableBuffer()); err != nil {
		s.end(err)
	} else {
		_, _ = s.out.Write(encoded)
	}
}

func (s *session) handle(message pgproto3.FrontendMessage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.running.Store(nil)
	switch message := message.(type) {
	case *pgproto3.Sync:
		return s.ready()
	case *pgproto3.Flush:
		return s.out.Flush()
	case *pgproto3.Query:
		if s.skipping {
			return nil
		}
		s.report(s.query(message.String))
		return s.ready()
	default:
		if !s.skipping {
			s.report(s.extended(message))
		}
		return context.Cause(s.ctx)
	}
}

// report sends an error, which fails the transaction.
func (s *session) report(err error) {
	if s.tx != nil {
		s.tx.rest()
	}
	if err == nil || s.ctx.Err() != nil {
		return
	}
	s.send(responseTo(err, "ERROR", s.databases.Mask))
	if s.skipping = true; s.state == inTransaction {
		s.state = failed
	}
}

// ready ends any transaction that the client did not begin, and asks for more.
func (s *session) ready() error {
	if s.skipping = false; s.state == idle {
		s.endTransaction()
	}
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	for name, value := range s.settings.changes() {
		s.send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	s.send(&pgproto3.ReadyForQuery{TxStatus: s.state})
	return s.out.Flush()
}

// query answers a simple query, which may have several statements.
func (s *session) query(script string) error {
	statements := sqltext.DuckDB.Split(script)
	if len(statements) == 0 {
		s.send(&pgproto3.EmptyQueryResponse{})
	}
	for _, next := range statements {
		s.closePortal("")
		st, err := s.newStatement(next.Text)
		if err != nil {
			return err
		}
		p := &portal{statement: st}
		s.portals[""], p.text = p, s.sql(p.statement, nil)
		if err := s.describePortal(p, false); err != nil {
			return err
		}
		if err := s.execute(p, allRows); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) interrupt() {
	if tx := s.running.Load(); tx != nil {
		tx.cancel(Errorf(cancelled, "canceling statement due to user request"))
	}
}

func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.endTransaction(); s.empty != nil {
		_ = s.empty.Close() // It holds nothing.
		s.empty = nil
	}
}

var errFull = Errorf(overLimit, "a session may keep %d statements and portals, and %d MiB of their text and unread rows", maxNamed, maxKept>>20)

// keep counts a statement or a portal that the session is to hold.
func (s *session) keep(bytes int) error {
	if len(s.statements)+len(s.portals) >= maxNamed {
		return errFull
	}
	return s.keepBytes(bytes)
}

func (s *session) keepBytes(bytes int) error {
	if s.kept+bytes > maxKept {
		return errFull
	}
	s.kept += bytes
	return nil
}

// after runs a function later, unless the timer is set again first.
func after(timer **time.Timer, wait time.Duration, do func()) {
	if *timer != nil {
		(*timer).Stop()
	}
	*timer = time.AfterFunc(wait, do)
}

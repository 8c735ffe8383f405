package db

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/storage"
)

// A Session is one task's use of a database, from one goroutine at a time. It
// connects when it first has to. Temporary tables last from one call to the
// next, unless a call brings a new table over, changes settings or is Execute.
type Session struct {
	manager *Manager
	request Request
	source  database.Source
	dialect database.Dialect
	// conn is nil while the session is not connected.
	conn *Conn
	// readOnly says that the session only reads tables.
	readOnly bool
	// previewOnly says that it reads so little of a spilled table that a copy is not worth making.
	previewOnly bool
	// pinned says that the connection must stay open, as an Inspector is using it.
	pinned bool
	// duckDB is nil until DuckDBSession has made it.
	duckDB *Session

	// names remembers how to read each table that a query has referred to.
	names map[dag.Table]sqltext.Name
	// imports make tables from elsewhere readable on each new connection.
	imports []func(context.Context) error
	// transferDir is the folder for tables on their way here, once there is one.
	transferDir string
}

// Query runs helper statements that change no table, such as DESCRIBE or
// COPY … TO, with no lock and no transaction. It returns the last one's rows,
// up to model.MaxResultBytes of them.
func (s *Session) Query(ctx context.Context, sql sqlbuild.SQL) (*dag.Rows, error) {
	return collectResult(func(sink database.RowSink) error { return s.queryInto(ctx, sql, sink) })
}

func (s *Session) queryInto(ctx context.Context, sql sqlbuild.SQL, result database.RowSink) error {
	statements, err := s.Compile(ctx, sqlbuild.Script{SQL: sql})
	if err != nil {
		return err
	}
	return s.retrying(ctx, statements, func() error {
		for i, statement := range statements {
			if err := s.conn.RunCompiled(ctx, statement, sinkOfLast(result, i, len(statements))); err != nil {
				return err
			}
		}
		return nil
	})
}

// Syntax says which kind of database the session is on.
func (s *Session) Syntax() sqltext.Syntax { return s.dialect.Syntax() }

// InMemory reports whether the database ends with the session.
func (s *Session) InMemory() bool { return s.source.Location() == database.InMemory }

// Table returns a reference to a table of this session's database.
func (s *Session) Table(name string) dag.Table {
	return dag.Table{ConnID: s.request.ConnID, Name: name, Database: s.database().database}
}

// DuckDBSession returns a DuckDB session for reading and writing files: this one if
// it is on DuckDB, and else one in memory that is closed with it.
func (s *Session) DuckDBSession(context.Context) (duckDB *Session, err error) {
	if s.Syntax() == sqltext.DuckDB {
		return s, nil
	}
	if s.duckDB == nil {
		s.duckDB, err = s.manager.openMemory(s.request)
	}
	return s.duckDB, err
}

// Files returns the client that serves the paths in this session's SQL.
func (s *Session) Files(ctx context.Context) (*storage.Client, error) {
	files, err := s.source.Files(ctx, s.request.Notify)
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", s.request.ConnID, err)
	}
	return files, nil
}

// Close ends the session.
func (s *Session) Close() error {
	err := errors.Join(s.disconnect(), s.removeTransferDir())
	if s.duckDB != nil {
		err = errors.Join(err, s.duckDB.Close())
	}
	return err
}

// Compile readies a script for this database, and brings over the tables that it refers to.
func (s *Session) Compile(ctx context.Context, script sqlbuild.Script) ([]sqlbuild.Statement, error) {
	return s.renderer(ctx, s.resolveTable).Compile(script)
}

func (s *Session) renderer(ctx context.Context, nameOf func(context.Context, dag.Table) (sqltext.Name, error)) sqlbuild.Renderer {
	return sqlbuild.Renderer{
		ValueDialect: s.dialect,
		Name:         func(table dag.Table) (sqltext.Name, error) { return nameOf(ctx, table) },
		Describe: func(query string) ([]dag.Column, error) {
			if err := s.connect(ctx, database.Access{}); err != nil {
				return nil, err
			}
			return s.conn.Describe(ctx, query, nil)
		},
	}
}

// compileQuery compiles SQL that must be one query or table.
func (s *Session) compileQuery(ctx context.Context, sql sqlbuild.SQL, parameters any) (sqlbuild.Statement, error) {
	query, err := sqlbuild.AsQuery(sql, s.Syntax())
	if err != nil {
		return sqlbuild.Statement{}, err
	}
	statements, err := s.Compile(ctx, sqlbuild.Script{SQL: query, Parameters: parameters})
	if err != nil {
		return sqlbuild.Statement{}, err
	}
	return statements[0], nil
}

// StoredName returns the name by which this session's database knows one of its tables.
func (s *Session) StoredName(table dag.Table) (sqltext.Name, error) {
	name, err := sqltext.ParseName(table.Name)
	if err != nil {
		return nil, err
	}
	return s.dialect.Stored(name), nil
}

// retrying is connected, but starts again if the work meets a locked file.
func (s *Session) retrying(ctx context.Context, statements []sqlbuild.Statement, work func() error) error {
	for {
		if err := s.connected(ctx, statements, work); !errors.Is(err, database.ErrBusy) {
			return err
		}
	}
}

// connected does work with a connection that suits the statements.
func (s *Session) connected(ctx context.Context, statements []sqlbuild.Statement, work func() error) error {
	tokens := make([]sqltext.Tokens, len(statements))
	for i, statement := range statements {
		tokens[i] = statement.Parsed.Tokens
	}
	if err := s.admitAttached(ctx, tokens); err != nil {
		return err
	}
	var access database.Access
	if s.source.Isolates(tokens) {
		access.Isolated = tokens
		if err := s.disconnect(); err != nil {
			return err
		}
	}
	err := s.connect(ctx, access)
	if err == nil {
		err = work()
	}
	if access.Isolated != nil || errors.Is(err, database.ErrBusy) {
		if closeErr := s.disconnect(); err == nil {
			return closeErr
		}
	}
	return err
}

func (s *Session) connect(ctx context.Context, access database.Access) error {
	if s.conn != nil {
		return nil
	}
	access.Inspect = access.Inspect || s.readOnly
	if err := s.admit(ctx, access); err != nil {
		return fmt.Errorf("connection %s: %w", s.request.ConnID, err)
	}
	access.Notify, access.Reader, access.Cancel = s.request.Notify, s.request.Reader, s.request.Cancel
	conn, err := s.source.Connect(ctx, access)
	if err != nil {
		return fmt.Errorf("connection %s: %w", s.request.ConnID, err)
	}
	s.conn = &Conn{Conn: conn, Dialect: s.dialect, session: s}
	for _, load := range s.imports {
		if err := load(ctx); err != nil {
			return errors.Join(err, s.disconnect())
		}
	}
	return nil
}

func (s *Session) disconnect() error {
	conn := s.conn
	if conn == nil {
		return nil
	}
	s.conn = nil
	return conn.Close()
}

// locked does work with a connection and then a claim. Nothing that holds a
// claim ever waits for a connection, so the two cannot deadlock.
func (s *Session) locked(ctx context.Context, statements []sqlbuild.Statement, wanted claim, work func() error) error {
	return s.connected(ctx, statements, func() error {
		return s.manager.locks.with(ctx, s.source.Location(), wanted, work)
	})
}

// retryConflicts repeats an attempt that meets a conflict or a locked file. After a
// few conflicts it runs alone, where nothing can conflict with it.
func retryConflicts(ctx context.Context, attempt func(alone bool) error) error {
	const sharedAttempts = 3
	conflicts := 0
	mayPass := func(err error) bool {
		if _, final := errors.AsType[finalError](err); final {
			return false
		}
		if errors.Is(err, database.ErrConflict) {
			conflicts++
			return conflicts <= sharedAttempts
		}
		return errors.Is(err, database.ErrBusy)
	}
	policy := retry.Policy{If: mayPass, Pause: 8 * time.Millisecond, MaxPause: 32 * time.Millisecond, Jitter: true}
	err := policy.Do(ctx, func() error { return attempt(conflicts == sharedAttempts) })
	if final, ok := errors.AsType[finalError](err); ok {
		return final.error
	}
	return err
}

// A finalError is the failure of an attempt that must not be repeated.
type finalError struct{ error }

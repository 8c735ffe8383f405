package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// A QueryRequest is a script that a person has typed.
type QueryRequest struct {
	ConnID, SQL string
	// Reader names the person, as in Request. If it is empty, WithReader may have.
	Reader string
	// Rows, unless zero, is the most that the sink has a use for.
	Rows int
	// MustFinish says to let the script end even so, as stopping rolls it back.
	MustFinish bool
	// Notify, if set, tells the user what the script is waiting for.
	Notify func(message string) `json:"-"`
	// Connected, if set, is called when the wait for the database is over.
	Connected func() `json:"-"`
}

type readerKey struct{}

// WithReader returns a context whose queries are a named person's.
func WithReader(ctx context.Context, reader string) context.Context {
	return context.WithValue(ctx, readerKey{}, reader)
}

func (q QueryRequest) reader(ctx context.Context) string {
	named, _ := ctx.Value(readerKey{}).(string)
	return cmp.Or(q.Reader, named, "a person's query")
}

// Query runs a script where its database is, and gives its last statement's rows
// to sink. An error ends with its line and column, where those are known.
func (m *Manager) Query(ctx context.Context, query QueryRequest, sink database.RowSink) error {
	query.Reader = query.reader(ctx)
	request := Request{ConnID: query.ConnID, Notify: query.Notify}
	if remote, err := m.remote(ctx, request); err != nil {
		return err
	} else if remote != nil {
		return remote.Query(ctx, query, sink)
	}
	session, err := m.Open(ctx, request)
	if err != nil {
		return err
	}
	if session.Syntax() != sqltext.DuckDB || !sqlparse.Parse(sqltext.DuckDB, query.SQL).StoresNothing() {
		return session.answer(ctx, query, sink)
	}
	// Nothing is lost if it is cancelled, so it gives way to tasks.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	session.request.Reader, session.request.Cancel = query.Reader, cancel
	err = relayRows(ctx, sink, func(ctx context.Context, sink database.RowSink) error { return session.answer(ctx, query, sink) })
	if errors.Is(err, context.Canceled) {
		return cmp.Or(context.Cause(ctx), err)
	}
	return err
}

// answer runs a query, and closes the session.
func (s *Session) answer(ctx context.Context, query QueryRequest, sink database.RowSink) error {
	if query.Connected != nil {
		if err := s.connect(ctx, database.Access{}); err != nil {
			return errors.Join(err, s.Close())
		}
		query.Connected()
	}
	err := s.Stream(ctx, sqlbuild.Script{SQL: sqlbuild.Text(query.SQL)}, sink)
	if errors.Is(err, ErrEnoughRows) {
		err = nil
	}
	return cmp.Or(withPosition(err, query.SQL, s), s.Close())
}

// withPosition adds where in the script an error is. If the database does not
// say, that is the start of the statement, which is worth saying of one among several.
func withPosition(err error, script string, session *Session) error {
	failed, hasLine := errors.AsType[*sqlbuild.Error](err)
	if !hasLine {
		return err
	}
	statements := session.Syntax().Split(script)
	for _, statement := range statements {
		if !failed.IsIn(statement) {
			continue
		}
		offset := -1
		var inner interface{ Offset(statement string) int }
		if errors.As(err, &inner) {
			offset = inner.Offset(statement.Text)
		}
		if offset < 0 && len(statements) == 1 {
			break
		}
		before := script[:statement.Offset+max(offset, 0)]
		column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		return fmt.Errorf("%w\nAt line %d, column %d", err, 1+strings.Count(before, "\n"), column)
	}
	return err
}

package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// A QueryRequest is a script that a person has typed.
type QueryRequest struct {
	ConnID, SQL string
	// Rows, unless zero, is the most that the sink has a use for.
	Rows int
	// MustFinish says to let the script end even so, as stopping rolls it back.
	MustFinish bool
	// Notify, if set, tells the user what the script is waiting for.
	Notify func(message string) `json:"-"`
	// Connected, if set, is called when the wait for the database is over.
	Connected func() `json:"-"`
}

// ErrEnoughRows is what the sink of Ask returns to stop it with no error.
var ErrEnoughRows = errors.New("enough rows")

// Query runs a script where its database is, and gives its last statement's rows
// to sink. An error ends with its line and column, where those are known.
func (h *Manager) Query(ctx context.Context, question QueryRequest, sink database.RowSink) error {
	request := Request{ConnID: question.ConnID, Notify: question.Notify}
	if holder, err := h.remote(ctx, request); err != nil {
		return err
	} else if holder != nil {
		return holder.Query(ctx, question, sink)
	}
	session, err := h.Open(ctx, request)
	if err != nil {
		return err
	}
	if question.Connected != nil {
		if err := session.connect(ctx, database.Access{}); err != nil {
			return errors.Join(err, session.Close())
		}
		question.Connected()
	}
	err = session.Stream(ctx, sqlbuild.Script{SQL: sqlbuild.Text(question.SQL)}, sink)
	if errors.Is(err, ErrEnoughRows) {
		err = nil
	}
	return cmp.Or(withPosition(err, question.SQL, session), session.Close())
}

// withPosition adds where in the script an error is. If the database does not
// say, that is the start of the statement, which is worth saying of one among several.
func withPosition(err error, script string, session *Session) error {
	failed, isPlaced := errors.AsType[*sqlbuild.Error](err)
	if !isPlaced {
		return err
	}
	statements := session.Syntax().Split(script)
	for _, statement := range statements {
		if statement.Line != failed.Statement.FirstLine || statement.Text != failed.Statement.Text {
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

package sqlbuild

import (
	"context"
	"errors"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// A Script is one or more statements.
type Script struct {
	SQL SQL
	// Parameters is nil, a list for ?, $1 or %s, or a *dag.Object for $name,
	// %(name)s or :name.
	Parameters any
	// Autocommit commits each statement by itself.
	Autocommit bool
}

// An Error is a failure at a known place in a script.
type Error struct {
	line  int
	cause error
	// statement is the one that failed, if the error is from running it.
	statement Statement
}

func (e *Error) Error() string { return e.cause.Error() }

// Unwrap returns what went wrong.
func (e *Error) Unwrap() error { return e.cause }

// Line returns the line of the script, from 1. Line breaks in values do not count.
func (e *Error) Line() int { return e.line }

// IsIn reports whether the error is from running one statement of a script that has no values.
func (e *Error) IsIn(statement sqltext.Statement) bool {
	return statement.Line == e.statement.firstLine && statement.Text == e.statement.Text
}

// A Statement is ready to run.
type Statement struct {
	Text string
	Args []any
	// Parsed is what its author's statement does. It is empty if the statement is ours.
	Parsed sqlparse.Statement
	// firstLine and lastLine are where its author wrote it, or 0 if it is ours.
	firstLine, lastLine int
}

// Compile cuts a script into statements, writes their values and binds their
// parameters.
func (r Renderer) Compile(script Script) ([]Statement, error) {
	parameters, err := newBinder(r, script)
	if err := errors.Join(script.SQL.err, err); err != nil {
		return nil, err
	}
	var statements []Statement
	for _, part := range script.SQL.split(r.Syntax()) {
		next := Statement{firstLine: part.line, lastLine: part.line + strings.Count(part.text, "\n")}
		text, err := r.render(part.SQL)
		if err != nil {
			return nil, next.Locate(err)
		}
		next.Parsed = sqlparse.ParseTokens(r.Syntax(), r.Syntax().Significant(text))
		if next.Text, next.Args, err = parameters.bind(text, next.Parsed.Tokens); err != nil {
			return nil, next.Locate(err)
		}
		statements = append(statements, next)
	}
	return statements, parameters.checkAllUsed()
}

// Within puts the statement inside another. As long as before is one line,
// errors still point to the right one.
func (s Statement) Within(before, after string) Statement {
	s.Text = before + s.Text + after
	return s
}

// Generated marks the statement as ours, so that its errors have no line.
func (s Statement) Generated() Statement {
	s.firstLine = 0
	return s
}

// Locate gives an error its line in the script.
func (s Statement) Locate(err error) error {
	if err == nil || s.firstLine == 0 || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	line := s.firstLine
	var inner interface{ Line() int }
	if errors.As(err, &inner) {
		line = min(line+max(inner.Line(), 1)-1, s.lastLine)
	}
	return &Error{line: line, cause: err, statement: s}
}

package sqlbuild

import (
	"context"
	"errors"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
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
	line      int
	cause     error
	Statement Statement
}

func (e *Error) Error() string { return e.cause.Error() }

// Unwrap returns what went wrong.
func (e *Error) Unwrap() error { return e.cause }

// Line returns the line of the script, from 1. Line breaks in values do not count.
func (e *Error) Line() int { return e.line }

// A Statement is ready to run.
type Statement struct {
	Text   string
	Tokens sqltext.Tokens
	Args   []any
	syntax sqltext.Syntax
	// FirstLine and lastLine are where its author wrote it, or 0 if it is ours.
	FirstLine, lastLine int
}

// Compile cuts a script into statements, writes their values and binds their
// parameters.
func (r Renderer) Compile(script Script) ([]Statement, error) {
	parameters, err := newBinder(r, script)
	if err := errors.Join(script.SQL.Err, err); err != nil {
		return nil, err
	}
	var statements []Statement
	for _, part := range script.SQL.Split(r.Syntax()) {
		next := Statement{syntax: r.Syntax(), FirstLine: part.line, lastLine: part.line + strings.Count(part.text, "\n")}
		text, err := r.render(part.SQL)
		if err != nil {
			return nil, next.Locate(err)
		}
		next.Tokens = r.Syntax().Significant(text)
		if next.Text, next.Args, err = parameters.bind(text, next.Tokens); err != nil {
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

// Locate gives an error its line in the script.
func (s Statement) Locate(err error) error {
	if err == nil || s.FirstLine == 0 || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	line := s.FirstLine
	var inner interface{ Line() int }
	if errors.As(err, &inner) {
		line = min(line+max(inner.Line(), 1)-1, s.lastLine)
	}
	return &Error{line: line, cause: err, Statement: s}
}

func (s Statement) Begins() bool { return s.Tokens.At(0).Is("BEGIN", "START") }

func (s Statement) Ends() bool {
	return s.Tokens.At(0).Is("COMMIT", "END", "ROLLBACK", "ABORT") && !s.Tokens.Has("TO") // TO names a savepoint.
}

// StandsOutside reports whether the statement has to run between transactions.
func (s Statement) StandsOutside() bool {
	first, second := s.Tokens.At(0), s.Tokens.At(1)
	switch {
	case s.syntax == sqltext.SQLite && first.Is("ATTACH"),
		s.syntax == sqltext.SQLite && first.Is("PRAGMA") && s.Tokens.Has("foreign_keys", "journal_mode", "synchronous", "wal_checkpoint"),
		s.syntax == sqltext.PostgreSQL && first.Is("CREATE", "DROP", "REINDEX") && (second.Is("DATABASE", "TABLESPACE") || s.Tokens.Has("CONCURRENTLY")),
		s.syntax == sqltext.PostgreSQL && first.Is("ALTER") && second.Is("SYSTEM"):
		return true
	}
	return first.Is("CHECKPOINT", "VACUUM", "DETACH") ||
		first.Is("FORCE", "CALL", "PRAGMA") && second.Is("CHECKPOINT", "FORCE_CHECKPOINT")
}

// Prepares reports whether the statement only sets the scene, and stores nothing.
func (s Statement) Prepares() bool {
	return s.Tokens.At(0).Is("ATTACH", "BEGIN", "INSTALL", "LOAD", "RESET", "SET", "START", "USE")
}

// OnlyReads reports whether the statement is a query that names no table to change.
func (s Statement) OnlyReads() bool {
	return s.Tokens.At(0).Is("SELECT", "WITH", "FROM", "SUMMARIZE") && len(s.Targets()) == 0
}

// Targets returns the tables that the statement may change.
func (s Statement) Targets() []sqltext.Name {
	var names []sqltext.Name
	for i, token := range s.Tokens {
		previous := s.Tokens.At(i - 1)
		if !token.Is("INTO", "UPDATE", "TRUNCATE", "TABLE", "VIEW", "COPY") && (!token.Is("FROM") || !previous.Is("DELETE")) {
			continue
		}
		next := i + 1
		for s.Tokens.At(next).Is("IF", "NOT", "EXISTS", "ONLY") {
			next++
		}
		isTemporary := previous.Is("TEMP", "TEMPORARY")
		if name, _ := s.Tokens.NameAt(next); name != nil && !isTemporary && !s.Tokens[next].Is("SET", "TABLE") {
			names = append(names, name)
		}
	}
	return names
}

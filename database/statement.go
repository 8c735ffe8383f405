package database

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
	statement statement
}

func (e *Error) Error() string { return e.cause.Error() }

// Unwrap returns what went wrong.
func (e *Error) Unwrap() error { return e.cause }

// Line returns the line of the script, from 1. Line breaks in values do not count.
func (e *Error) Line() int { return e.line }

// A statement is ready to run.
type statement struct {
	text   string
	tokens sqltext.Tokens
	args   []any
	syntax sqltext.Syntax
	// firstLine and lastLine are where its author wrote it, or 0 if it is ours.
	firstLine, lastLine int
}

// compile cuts a script into statements, writes their values and binds their
// parameters.
func (r renderer) compile(script Script) ([]statement, error) {
	parameters, err := newBinder(r, script)
	if err := errors.Join(script.SQL.err, err); err != nil {
		return nil, err
	}
	var statements []statement
	for _, part := range script.SQL.split(r.Syntax()) {
		next := statement{syntax: r.Syntax(), firstLine: part.line, lastLine: part.line + strings.Count(part.text, "\n")}
		text, err := r.render(part.SQL)
		if err != nil {
			return nil, next.locate(err)
		}
		next.tokens = r.Syntax().Significant(text)
		if next.text, next.args, err = parameters.bind(text, next.tokens); err != nil {
			return nil, next.locate(err)
		}
		statements = append(statements, next)
	}
	return statements, parameters.checkAllUsed()
}

func (s statement) run(ctx context.Context, conn Conn, sink RowSink) error {
	return s.locate(conn.Run(ctx, s.text, s.args, sink))
}

// within puts the statement inside another. As long as before is one line,
// errors still point to the right one.
func (s statement) within(before, after string) statement {
	s.text = before + s.text + after
	return s
}

// locate gives an error its line in the script.
func (s statement) locate(err error) error {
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

func (s statement) begins() bool { return s.tokens.At(0).Is("BEGIN", "START") }

func (s statement) ends() bool {
	return s.tokens.At(0).Is("COMMIT", "END", "ROLLBACK", "ABORT") && !s.tokens.Has("TO") // TO names a savepoint.
}

// standsOutside reports whether the statement has to run between transactions.
func (s statement) standsOutside() bool {
	first, second := s.tokens.At(0), s.tokens.At(1)
	switch {
	case s.syntax == sqltext.SQLite && first.Is("ATTACH"),
		s.syntax == sqltext.SQLite && first.Is("PRAGMA") && s.tokens.Has("foreign_keys", "journal_mode", "synchronous", "wal_checkpoint"),
		s.syntax == sqltext.PostgreSQL && first.Is("CREATE", "DROP", "REINDEX") && (second.Is("DATABASE", "TABLESPACE") || s.tokens.Has("CONCURRENTLY")),
		s.syntax == sqltext.PostgreSQL && first.Is("ALTER") && second.Is("SYSTEM"):
		return true
	}
	return first.Is("CHECKPOINT", "VACUUM", "DETACH") ||
		first.Is("FORCE", "CALL", "PRAGMA") && second.Is("CHECKPOINT", "FORCE_CHECKPOINT")
}

// prepares reports whether the statement only sets the scene, and stores nothing.
func (s statement) prepares() bool {
	return s.tokens.At(0).Is("ATTACH", "BEGIN", "INSTALL", "LOAD", "RESET", "SET", "START", "USE")
}

// onlyReads reports whether the statement is a query that names no table to change.
func (s statement) onlyReads() bool {
	return s.tokens.At(0).Is("SELECT", "WITH", "FROM", "SUMMARIZE") && len(s.targets()) == 0
}

// targets returns the tables that the statement may change.
func (s statement) targets() []sqltext.Name {
	var names []sqltext.Name
	for i, token := range s.tokens {
		previous := s.tokens.At(i - 1)
		if !token.Is("INTO", "UPDATE", "TRUNCATE", "TABLE", "VIEW", "COPY") && (!token.Is("FROM") || !previous.Is("DELETE")) {
			continue
		}
		next := i + 1
		for s.tokens.At(next).Is("IF", "NOT", "EXISTS", "ONLY") {
			next++
		}
		isTemporary := previous.Is("TEMP", "TEMPORARY")
		if name, _ := s.tokens.NameAt(next); name != nil && !isTemporary && !s.tokens[next].Is("SET", "TABLE") {
			names = append(names, name)
		}
	}
	return names
}

package sqlite

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/pintail-data/pintail/database/sqltext"
)

// A statementError is an error at a known line of a statement.
type statementError struct {
	error
	line, offset int
}

func (e *statementError) Unwrap() error { return e.error }

// Line returns the line within the statement.
func (e *statementError) Line() int { return e.line }

// Offset returns the bytes of the statement that come before the error.
func (e *statementError) Offset(string) int { return e.offset }

func hasCode(err error, code sqlite3.ErrNo) bool {
	var failed sqlite3.Error
	return errors.As(err, &failed) && failed.Code == code
}

func isSyntaxError(err error) bool {
	message := err.Error()
	return strings.HasPrefix(message, `near "`) && strings.HasSuffix(message, `": syntax error`) ||
		strings.HasPrefix(message, "unrecognized token: ") || message == "incomplete input"
}

func ignorePragmas(action int, _, _, _ string) int {
	if action == sqlite3.SQLITE_PRAGMA {
		return sqlite3.SQLITE_IGNORE
	}
	return sqlite3.SQLITE_OK
}

// locate gives a line to an error from preparing a statement. go-sqlite3 does
// not pass on SQLite's offset, so this finds the place that the message names.
func (l *link) locate(statement string, err error) error {
	tokens := sqltext.SQLite.Significant(statement)
	var index int
	switch kind, name, _ := strings.Cut(err.Error(), ": "); {
	case tokens.Has("PRAGMA"): // Parsing a part of it would run that part.
	case isSyntaxError(err):
		index = l.firstUnparsable(statement, tokens, err)
	case strings.HasPrefix(kind, "no such "), kind == "ambiguous column name":
		index = indexOfName(tokens, name)
		if dotted, _ := tokens.NameAt(index); kind == "no such table" && len(dotted) == 2 && !tokens.At(index).Is("main", "temp") {
			err = fmt.Errorf("%w; SQLite has no schemas, so write %s, or use ref", err, sqltext.QuoteName(name))
		}
	}
	offset := tokens.At(index).Offset
	return &statementError{err, 1 + strings.Count(statement[:offset], "\n"), offset}
}

// firstUnparsable returns the token that ends the shortest start of the
// statement with the same syntax error.
func (l *link) firstUnparsable(statement string, tokens sqltext.Tokens, want error) int {
	if want.Error() == "incomplete input" {
		return len(tokens) - 1
	}
	low, high := 0, len(tokens)-1
	for low < high {
		middle := (low + high) / 2
		if err := l.parse(statement[:tokens[middle+1].Offset]); err != nil && err.Error() == want.Error() {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// indexOfName returns where a name first stands, or 0.
func indexOfName(tokens sqltext.Tokens, wanted string) int {
	for i := range tokens {
		if name, _ := tokens.NameAt(i); name != nil && !tokens.At(i-1).Is(".") && strings.EqualFold(strings.Join(name, "."), wanted) {
			return i
		}
	}
	return 0
}

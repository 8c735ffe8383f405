package duckdb

import (
	"errors"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

// A statementError is an error from DuckDB.
type statementError struct {
	message string
	line    int
	// excerpt is what followed "LINE": a part of that line, and a caret under the fault.
	excerpt string
	// statement is the text that was run, if DuckDB got as far as binding it.
	statement string
	// busy says that the session can wait for the file that was locked.
	busy bool
}

// newStatementError keeps DuckDB's excerpt out of the message. It would show SQL
// that the user did not write, and may cut a secret so that it escapes masking.
func newStatementError(message string) *statementError {
	message, excerpt, _ := strings.Cut(message, "\nLINE ")
	failed := &statementError{message: strings.TrimSpace(message) + edition.Advice(message), excerpt: excerpt}
	_, _ = fmt.Sscanf(excerpt, "%d:", &failed.line) // Not every error has one.
	if strings.Contains(message, "can only write to a single attached database") {
		failed.message += "\nSet autocommit: true to write to several."
	}
	return failed
}

func (e *statementError) Error() string { return e.message }

// Line returns the line within the statement, or 0.
func (e *statementError) Line() int { return e.line }

// Offset returns the bytes of the statement that come before the error, or -1.
// DuckDB gives only its excerpt, which is cut with "..." where the line is long.
func (e *statementError) Offset(statement string) int {
	if strings.HasSuffix(e.message, "syntax error at end of input") {
		return len(statement)
	}
	shown, caret, _ := strings.Cut("LINE "+e.excerpt, "\n")
	lines, column := strings.SplitAfter(statement, "\n"), strings.IndexByte(caret, '^')
	if column < 0 || e.line < 1 || e.line > len(lines) {
		return -1
	}
	before := ansi.Truncate(shown, column, "")
	after := strings.TrimSuffix(shown[min(len(before), len(shown)):], "...")
	_, before, _ = strings.Cut(before, ": ")
	before = strings.TrimPrefix(before, "...")
	at := strings.Index(lines[e.line-1], before+after)
	if at < 0 {
		return -1
	}
	return len(strings.Join(lines[:e.line-1], "")) + at + len(before)
}

// Fault gives the statement and the offset of an error in a name or a type, or else -1.
func (e *statementError) Fault() (statement string, offset int) {
	if !strings.HasPrefix(e.message, "Binder Error") && !strings.HasPrefix(e.message, "Catalog Error") {
		return "", -1
	}
	if offset = e.Offset(e.statement); offset >= 0 {
		return e.statement, offset
	}
	// Some errors have no place, but quote the name that is wrong.
	if parts := strings.SplitN(e.message, `"`, 3); len(parts) == 3 {
		for _, token := range sqltext.Significant(e.statement) {
			if token.IsName() && strings.EqualFold(token.Unquoted(), parts[1]) {
				return e.statement, token.Offset
			}
		}
	}
	return "", -1
}

// Is matches the errors after which a session tries again.
func (e *statementError) Is(target error) bool {
	isConflict := strings.HasPrefix(e.message, "TransactionContext Error") &&
		(strings.Contains(strings.ToLower(e.message), "conflict") || strings.Contains(e.message, "nother transaction") ||
			strings.Contains(e.message, "different transaction") || strings.Contains(e.message, "constraint violation"))
	return target == database.ErrConflict && isConflict || target == database.ErrBusy && e.busy
}

// lockedFile returns the file that an error says is locked, if it does.
func lockedFile(err error) string {
	var failed *statementError
	if !errors.As(err, &failed) {
		return ""
	}
	rest, isLock := strings.CutPrefix(failed.message, `IO Error: Could not set lock on file "`)
	path, reason, _ := strings.Cut(rest, `": `)
	if !isLock || strings.Contains(reason, "not supported") || strings.Contains(reason, "No locks available") {
		return ""
	}
	return path
}

// spoils reports whether an error leaves its instance unusable.
func spoils(err error) bool {
	return err != nil && (strings.HasPrefix(err.Error(), "FATAL Error") || strings.HasPrefix(err.Error(), "INTERNAL Error"))
}

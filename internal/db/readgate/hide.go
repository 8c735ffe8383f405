package readgate

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

var (
	// ownFault matches the kinds of error that a reader's own query can cause.
	ownFault = regexp.MustCompile(`^(Parser|Binder|Catalog|Conversion|Out of Range|Invalid Input|Invalid type|Mismatch Type|` +
		`Divide by Zero|Decimal|Not implemented|Out of Memory|Syntax|Parameter Not Resolved) Error: `)
	speaksOfFile = regexp.MustCompile(`(?i)\bfiles?\b|csv error|://`)
	// aboutColumn errors hold only names, one of which may be "file".
	aboutColumn = regexp.MustCompile(`^Binder Error: (Referenced column|column) "[^/]*$`)
)

// Hide replaces an error that may tell of the files or addresses behind a view.
func Hide(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	switch text := err.Error(); {
	case !ownFault.MatchString(text), speaksOfFile.MatchString(text) && !aboutColumn.MatchString(text):
		return hiddenError{err, "the data could not be read, and the cause is not shown to readers; " +
			"an admin can see it by running the query on the Query page"}
	case strings.HasPrefix(text, "Catalog Error"): // DuckDB goes on to suggest names from every database.
		first, _, _ := strings.Cut(text, "\n")
		return hiddenError{err, first}
	}
	return err
}

type hiddenError struct {
	error
	shown string
}

func (e hiddenError) Error() string { return e.shown }

func (e hiddenError) Unwrap() error { return e.error }

package web

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
)

// Text is a query value or a header. It keeps the author's spelling, such as
// 1.10, and writes times in ISO 8601.
type Text string

// Compose joins the pieces of a template.
func (t *Text) Compose(pieces []dag.Piece) error {
	var text strings.Builder
	for _, piece := range pieces {
		switch {
		case !piece.IsValue:
			text.WriteString(piece.Text)
		case piece.Value == nil:
			return errors.New("a value in the text is null")
		default:
			text.WriteString(webclient.Text(piece.Value))
		}
	}
	*t = Text(text.String())
	return nil
}

// String returns the text.
func (t Text) String() string { return string(t) }

// texts leaves out the nulls.
func texts(values ...*Text) []string {
	var kept []string
	for _, value := range values {
		if value != nil {
			kept = append(kept, string(*value))
		}
	}
	return kept
}

// A URL is a whole URL, or a path under a connection's.
type URL string

// Compose joins the pieces of a template. A value at the start is taken as a
// URL. After the host, a value is percent-encoded.
func (u *URL) Compose(pieces []dag.Piece) error {
	var url string
	var fromValue []bool // For each byte of url.
	for _, piece := range pieces {
		text := piece.Text
		if piece.IsValue {
			var err error
			if text, err = place(url, piece.Value); err != nil {
				return fmt.Errorf("a value in the URL %w", err)
			}
		}
		url += text
		fromValue = append(fromValue, slices.Repeat([]bool{piece.IsValue}, len(text))...)
	}
	path, _, _ := strings.Cut(url, "?")
	at := 0
	for step := range strings.SplitSeq(path, "/") {
		dots := strings.ReplaceAll(strings.ToLower(step), "%2e", ".")
		if (dots == "." || dots == "..") && slices.Contains(fromValue[at:at+len(step)], true) {
			return fmt.Errorf("a value in the URL forms a %q step, which would lead elsewhere", dots)
		}
		at += len(step) + 1
	}
	*u = URL(strings.TrimSpace(url))
	return nil
}

// String returns the URL.
func (u URL) String() string { return string(u) }

// place writes a value for the part of a URL that follows before.
func place(before string, value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", errors.New("is null")
	case dag.Path:
		if value.Flaw != "" {
			return "", errors.New(value.Flaw)
		}
	case []any, *dag.Object, *dag.Rows, dag.Table:
		return "", errors.New("is a list, an object or a table; pick one item, or put a list in query")
	}
	text := webclient.Text(value)
	_, afterScheme, _ := strings.Cut(before, "://")
	switch {
	case strings.Contains(before, "?"):
		return webclient.Escape(text), nil
	case text == "":
		return "", errors.New("is empty")
	case before == "":
		return text, nil
	case !webclient.IsAbsolute(before) || strings.ContainsAny(afterScheme, "/#"):
		return webclient.Escape(text), nil
	case !strings.ContainsAny(before[len(before)-1:], "/.-:"):
		return "", errors.New("would run on from the host and change it; put a / before it")
	case strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789.-_:[]") != "":
		return "", errors.New("stands in the host, but is not a host's name or a port; a login belongs in a connection")
	}
	return text, nil
}

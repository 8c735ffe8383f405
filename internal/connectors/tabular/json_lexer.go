package tabular

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/pintail-data/pintail/internal/lib/excerpt"
)

// maxDepth stays within what DuckDB can bind, which ends at about 165 objects.
const maxDepth = 150

// A lexer splits JSON into tokens several times faster than DuckDB finds its
// types, and sees numbers before they are rounded. It follows the nesting, and
// leaves the rest of the grammar for DuckDB to check.
type lexer struct {
	in io.Reader
	// The window holds the input from some token on, with lines above it.
	window    []byte
	at, lines int
	ended     bool
	token     []byte
	depth     int
	sawLong   bool
	// err is the first fault. After it, every value is null and holds nothing.
	err error
}

func newLexer(in io.Reader) *lexer { return &lexer{in: in, window: make([]byte, 0, 64<<10)} }

func isGap(char byte) bool { return char <= ' ' || char == ',' || char == ':' }

// next moves to the next token, past any comma or colon, and reports whether there is one.
func (l *lexer) next() bool {
	for l.err == nil {
		window, start := l.window, l.at
		for start < len(window) && isGap(window[start]) {
			start++
		}
		end := tokenEnd(window, start)
		if end < len(window) || l.ended && end == len(window) {
			l.token, l.at = window[start:end], end
			return end > start
		}
		if l.at = start; l.ended {
			return false
		}
		l.fill()
	}
	return false
}

// tokenEnd is past the window's end if the token is cut off there.
func tokenEnd(window []byte, start int) int {
	if start == len(window) {
		return start
	}
	end := start + 1
	switch window[start] {
	case '{', '}', '[', ']':
	case '"':
		for ; end < len(window) && window[end] != '"'; end++ {
			if window[end] == '\\' {
				end++
			}
		}
		end++
	default:
		for end < len(window) && !isGap(window[end]) && window[end] != '}' && window[end] != ']' {
			end++
		}
	}
	return end
}

func (l *lexer) fill() {
	l.lines += bytes.Count(l.window[:l.at], []byte("\n"))
	kept := copy(l.window, l.window[l.at:])
	l.window, l.at = slices.Grow(l.window[:kept], kept), 0
	if kept > maxRecordBytes {
		l.fail(fmt.Sprintf("a value is longer than the limit of %d MiB", maxRecordBytes>>20))
		return
	}
	n, err := io.ReadFull(l.in, l.window[kept:cap(l.window)])
	l.window = l.window[:kept+n]
	if l.ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); !l.ended {
		l.err = err
	}
}

func (l *lexer) fail(fault string) {
	if l.err == nil {
		l.err = fmt.Errorf("line %d: %s", l.lines+bytes.Count(l.window[:l.at], []byte("\n"))+1, fault)
	}
}

// value returns the next token, which must be there.
func (l *lexer) value() []byte {
	if !l.next() {
		l.fail("the JSON is cut short")
		l.token = []byte("null")
	}
	return l.token
}

// enter moves to the key or item at place, and reports whether there is one before closer.
func (l *lexer) enter(place int, closer byte) bool {
	if place == 0 {
		if l.depth++; l.depth > maxDepth {
			l.fail(fmt.Sprintf("values are nested deeper than the limit of %d", maxDepth))
		}
	}
	switch first := l.value()[0]; {
	case first == closer:
		l.depth--
		return false
	case closer == '}' && first != '"':
		l.fail(fmt.Sprintf("malformed JSON: found %q where a key in double quotes belongs", excerpt.Of(string(l.token), 40)))
	}
	return l.err == nil
}

// text returns the meaning of a token that is a string.
func (l *lexer) text() string {
	if bytes.IndexByte(l.token, '\\') < 0 {
		return string(l.token[1 : len(l.token)-1])
	}
	var text string
	if err := json.Unmarshal(l.token, &text); err != nil {
		l.fail("malformed JSON: " + err.Error())
	}
	return text
}

// eachRecord calls use at the start of each object under a path of keys, in
// lists or not. It reports whether the path led anywhere.
func (l *lexer) eachRecord(path []string, use func()) (found bool) {
	switch first := l.token[0]; {
	case first == '[':
		for i := 0; l.enter(i, ']'); i++ {
			found = l.eachRecord(path, use) || found
		}
	case first == '{' && len(path) == 0:
		use()
	case first == '{':
		for i := 0; l.enter(i, '}'); i++ {
			wanted := l.text() == path[0]
			if token := l.value(); wanted {
				found = l.eachRecord(path[1:], use) || found
			} else {
				new(shape).observe(l, token)
			}
		}
	case !json.Valid(l.token):
		l.fail(fmt.Sprintf("malformed JSON: found %q where an object belongs", excerpt.Of(string(l.token), 40)))
	case first != 'n' && len(path) == 0:
		l.fail("there are values that are not objects, so they name no columns")
	}
	return found || len(path) == 0
}

// eachValue calls use at the start of each value in the file.
func (l *lexer) eachValue(use func()) error {
	for l.next() {
		use()
	}
	if l.err == nil && l.at < len(l.window) {
		l.fail("the JSON is cut short")
	}
	return l.err
}

// copyValue writes the value that starts at the token on one line, with quotes
// around long fractions. The writer keeps its error for Flush.
func (l *lexer) copyValue(out *bufio.Writer) {
	opener := l.token[0]
	if (opener == '-' || opener-'0' <= 9) && numberKind(l.token) == longFractions {
		l.token = strconv.AppendQuote(nil, string(l.token))
	}
	if _, _ = out.Write(l.token); opener != '{' && opener != '[' {
		return
	}
	closer := opener + ('}' - '{')
	for i := 0; l.enter(i, closer); i++ {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		if opener == '{' {
			_, _ = out.Write(l.token)
			_ = out.WriteByte(':')
			l.value()
		}
		l.copyValue(out)
	}
	_ = out.WriteByte(closer)
}

// Package jinja is the Jinja template language, with Python's values and
// strict undefined names, and without inheritance. It renders to pieces, which
// keep the author's text apart from the values that {{ … }} gave.
//
// Of 50 hard templates, gonja v2.9.1 rendered 28 as Jinja2 does, and
// ardanlabs/jinja v1.8.0 rendered 31; they got 13 and 16 wrong with no error.
// Neither has a hook for output, which pieces need, and in both a macro that
// calls itself ends the process.
//
// As in text/template, a failure unwinds the stack to the package's entry
// points, which return it as an *Error. A host's functions and objects fail
// the same way, through Fail and Failf.
package jinja

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
)

// A Template is parsed source. It is safe for concurrent use.
type Template struct {
	source string
	body   []statement
	// at is where the source starts, for a template from ParseFile.
	at dag.Position
}

// A Host supplies what the language does not have by itself.
type Host struct {
	// Lookup gives the value of a top-level name.
	Lookup func(name string) (any, bool)
	// Names are suggested when a name is undefined.
	Names []string
	// Filters add to the standard ones.
	Filters map[string]Func
	// Export, if set, turns a printed value into its Piece's Value. It is
	// called at once, since the template may change a list later.
	Export func(value any) any
}

// An Error is a failure at a byte offset of the source.
type Error struct {
	Offset int
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

type failure struct{ err error }

// Fail stops the template that is being rendered.
func Fail(err error) { panic(failure{err}) }

// Failf stops the template with a formatted message.
func Failf(format string, args ...any) { panic(problem(format, args...)) }

func problem(format string, args ...any) failure { return failure{fmt.Errorf(format, args...)} }

// Must returns value, or stops the template if there is an error.
func Must[T any](value T, err error) T {
	if err != nil {
		Fail(err)
	}
	return value
}

// catch turns a failure into an *Error at the offset that work had reached.
func catch(err *error, offset *int) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = &Error{Offset: *offset, Err: caught.err}
	default:
		panic(caught)
	}
}

// PlainText returns what source renders to, if it has no template syntax.
func PlainText(source string) (text string, ok bool) {
	if nextTag(source, 0) < len(source) {
		return "", false
	}
	return trimFinalNewline(source), true
}

func trimFinalNewline(source string) string {
	return strings.TrimSuffix(strings.TrimSuffix(source, "\n"), "\r")
}

// Parse reads a template.
func Parse(source string) (_ *Template, err error) {
	p := &parser{lexer: lexer{source: trimFinalNewline(source)}}
	defer catch(&err, &p.start)
	body, _ := p.body("", 0)
	return &Template{source: source, body: body}, nil
}

// Render runs the template. It returns no empty pieces of author's text.
func (t *Template) Render(host Host) (_ Markup, err error) {
	s := newState(host)
	defer catch(&err, &s.offset)
	s.run(t.body, &scope{})
	return s.output, nil
}

// A Locator turns byte offsets of Source into lines and columns, from 1. It
// takes linear time over offsets that rise.
type Locator struct {
	Source                 string
	offset, lines, columns int
}

// Locate returns the line and column of offset.
func (l *Locator) Locate(offset int) (line, column int) {
	if offset < l.offset {
		*l = Locator{Source: l.Source}
	}
	passed := l.Source[l.offset:offset]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		l.lines += strings.Count(passed, "\n")
		l.columns, passed = 0, passed[last+1:]
	}
	l.offset = offset
	l.columns += utf8.RuneCountInString(passed)
	return l.lines + 1, l.columns + 1
}

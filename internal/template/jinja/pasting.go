package jinja

import (
	"slices"
	"sort"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// pasting is the state of Jinja as it is by default, which dbt uses: values are
// pasted into plain text, and an undefined name is empty and false.
type pasting struct {
	tolerant bool
	template *Template
	// callers are the places that wait for the current template, outermost first.
	callers []place
	out     *strings.Builder
	// marks, if set, notes where each stretch of out came from.
	marks *[]mark
}

type place struct {
	template *Template
	offset   int
}

// A mark says that the output from an offset on was written at an offset of the source.
type mark struct {
	output, source int
	authored       bool
}

// A TracedError is a failure, and the places that led to it, innermost first.
type TracedError struct {
	Err   error
	Trace []dag.Position
}

func (e *TracedError) Error() string { return e.Err.Error() }
func (e *TracedError) Unwrap() error { return e.Err }

// Do gives work a Call, through which it can run Files and their macros. If
// tolerant, whatever is done with an undefined value is undefined too. The error
// is a *TracedError.
func Do(host Host, tolerant bool, work func(*Call)) error {
	const extraSteps = 50 * maxSteps // A project's macros may walk all of its graph.
	s := newState(host)
	s.pasting, s.steps = &pasting{tolerant: tolerant}, -extraSteps
	err := s.try(work)
	if err == nil {
		return nil
	}
	traced := &TracedError{Err: err}
	for _, at := range slices.Backward(append(s.pasting.callers, place{s.pasting.template, s.offset})) {
		if at.template != nil {
			traced.Trace = append(traced.Trace, at.template.position(at.offset))
		}
	}
	return traced
}

func (s *state) try(work func(*Call)) (err error) {
	defer catch(&err, &s.offset)
	work(&Call{state: s})
	return nil
}

func (s *state) onUndefined(value any) any {
	if s.pasting != nil && s.pasting.tolerant {
		return value
	}
	return s.required(value)
}

func (s *state) paste(p part) {
	text, out := s.str(p.value), s.pasting.out
	if marks := s.pasting.marks; marks != nil {
		*marks = append(*marks, mark{out.Len(), s.offset, p.authored})
	}
	out.WriteString(text)
	checkTextSize(out.Len())
}

func (s *state) captureText(body []statement, in *scope, marks *[]mark) string {
	p := s.pasting
	outer, outerMarks := p.out, p.marks
	defer func() { p.out, p.marks = outer, outerMarks }()
	p.out, p.marks = &strings.Builder{}, marks
	s.run(body, in)
	return p.out.String()
}

// enter goes into a template, and returns the way back. A failure does not take
// it, and so leaves its trace.
func (s *state) enter(t *Template) (leave func()) {
	p := s.pasting
	from, depth := place{p.template, s.offset}, len(p.callers)
	checkNesting(depth)
	p.callers, p.template, s.offset = append(p.callers, from), t, 0
	return func() { p.callers, p.template, s.offset = p.callers[:depth], from.template, from.offset }
}

type returned struct{ value any }

func (returned) Error() string { return "return is for macros, and this is in none" }

// Return ends the macro that is running, and makes value its result.
func Return(value any) { Fail(returned{value}) }

func (s *state) runMacro(m *macro, args []any, in *scope) (result any) {
	leave := s.enter(m.template)
	defer func() {
		if caught := recover(); caught != nil {
			failed, _ := caught.(failure)
			early, ok := failed.err.(returned) //nolint:errorlint // Return does not wrap it.
			if !ok {
				panic(caught)
			}
			result = early.value
		}
		leave()
	}()
	s.setParameters(m, args, in)
	return s.capture(m.body, in)
}

// Output is what a template wrote.
type Output struct {
	Text     string
	template *Template
	marks    []mark
}

// Position gives the place in the template that wrote an offset of Text.
func (o Output) Position(offset int) dag.Position {
	i := sort.Search(len(o.marks), func(i int) bool { return o.marks[i].output > offset }) - 1
	if i < 0 {
		return o.template.at
	}
	if m := o.marks[i]; m.authored {
		return o.template.position(m.source + offset - m.output)
	}
	return o.template.position(o.marks[i].source)
}

// Render runs a template, under Do.
func (c *Call) Render(t *Template) Output {
	leave, output := c.enter(t), Output{template: t}
	output.Text = c.captureText(t.body, &scope{}, &output.marks)
	leave()
	return output
}

// Evaluate is Render, but gives the value itself of a template that is one {{ … }}.
func (c *Call) Evaluate(t *Template) any {
	if len(t.body) != 1 || !is[printStatement](t.body[0]) {
		return c.Render(t).Text
	}
	leave := c.enter(t)
	value := c.eval(t.body[0].(printStatement).value, &scope{})
	leave()
	return value
}

// Invoke calls a macro or a Func. The keywords may be nil.
func (c *Call) Invoke(callee any, args []any, keywords *Dict) any {
	given := arguments{positional: args}
	if keywords != nil {
		given.spread(c.state, keywords)
	}
	return c.call("", callee, given)
}

// Position gives the place that the template has reached, under Do.
func (c *Call) Position() dag.Position {
	if c.pasting.template == nil {
		return dag.Position{}
	}
	return c.pasting.template.position(c.offset)
}

// Loose lets a function see Opaque values, where it would be passed over.
func Loose(f Func) Func {
	f.loose = true
	return f
}

// IsUndefined reports whether a value stands for a missing name or item.
func IsUndefined(value any) bool { return is[*undefined](value) }

// Truth is Python's bool.
func Truth(value any) bool { return truth(value) }

// Str is Python's str, outside a template. It is empty for what cannot be printed.
func Str(value any) (text string) {
	if text, ok := value.(string); ok {
		return text
	}
	_ = Do(Host{}, false, func(c *Call) { text = c.str(value) })
	return text
}

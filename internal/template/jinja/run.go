package jinja

import (
	"maps"
	"slices"
	"sync"
)

// state is one rendering of a template.
type state struct {
	*library
	host      Host
	offset    int
	steps     int
	callDepth int
	output    Markup
	written   int
	// hostReads counts the look-ups of the host's names.
	hostReads int
	// pasting is nil unless the template runs under Do.
	pasting *pasting
	// jump is the break or continue that is leaving a loop's body.
	jump jumpStatement
}

type library struct {
	filters, tests, globals                 map[string]Func
	stringMethods, listMethods, dictMethods map[string]Func
}

var standardLibrary = sync.OnceValue(func() *library {
	filters := textFilters()
	maps.Copy(filters, numberFilters())
	maps.Copy(filters, listFilters())
	return &library{filters, tests(), globals(), stringMethods(), listMethods(), dictMethods()}
})

func newState(host Host) *state { return &state{library: standardLibrary(), host: host} }

type scope struct {
	parent *scope
	names  map[string]any
}

func (in *scope) set(name string, value any) {
	if in.names == nil {
		in.names = map[string]any{}
	}
	in.names[name] = value
}

func (s *state) lookup(name string, in *scope) any {
	for at := in; at != nil; at = at.parent {
		if value, found := at.names[name]; found {
			return value
		}
	}
	if s.host.Lookup != nil {
		if value, found := s.host.Lookup(name); found {
			s.hostReads++
			return value
		}
	}
	if global, found := s.globals[name]; found {
		return global
	}
	return s.missing(func() string {
		if slices.Contains(s.host.Names, name) {
			return quote(name) + " is undefined here"
		}
		names := slices.Clone(s.host.Names)
		for at := in; at != nil; at = at.parent {
			names = slices.AppendSeq(names, maps.Keys(at.names))
		}
		return quote(name) + " is undefined" + hint(name, slices.Values(names))
	})
}

func (s *state) missing(explain func() string) *undefined {
	return &undefined{offset: s.offset, explain: explain}
}

func (s *state) run(body []statement, in *scope) {
	for _, statement := range body {
		s.spend(1)
		if statement.run(s, in); s.jump != "" {
			return
		}
	}
}

func (s *state) write(p part) {
	var size int
	if s.pasting != nil {
		s.paste(p)
		return
	}
	s.output, size = s.appendPart(s.output, p)
	s.written += size
	checkTextSize(s.written)
}

func (s *state) capture(body []statement, in *scope) any {
	if s.pasting != nil {
		return s.captureText(body, in, nil)
	}
	output, written := s.output, s.written
	s.output, s.written = Markup{}, 0
	s.run(body, in)
	captured := s.output
	s.output, s.written = output, written
	return captured
}

func (t textStatement) run(s *state, _ *scope) {
	s.offset = t.offset
	s.write(part{t.text, true})
}

func (p printStatement) run(s *state, in *scope) {
	value := s.evalLoose(p.value, in)
	if missing, ok := value.(*undefined); ok && missing.blank {
		return
	}
	if s.pasting != nil {
		s.offset = p.value.offset
	}
	s.write(part{value: s.defined(value)})
	if s.pasting == nil && !is[Markup](value) && s.output[len(s.output)-1].Literal != nil {
		literal := s.output[len(s.output)-1].Literal
		literal.Offset, literal.Optional = p.value.offset, p.value.optionalText(s.output[len(s.output)-1].Text)
		if p.value.kind == nameExpr {
			literal.Variable = p.value.name
		}
	}
}

func (d doStatement) run(s *state, in *scope) { s.eval(d.value, in) }

func (a setStatement) run(s *state, in *scope) { s.assign(a.target, s.evalLoose(a.value, in), in) }

func (s *state) assign(target *expr, value any, in *scope) {
	s.offset = target.offset
	switch target.kind {
	case tupleExpr:
		for i, item := range s.unpack(s.defined(value), len(target.args)) {
			s.assign(target.args[i], item, in)
		}
	case attrExpr:
		owner, ok := s.eval(target.args[0], in).(*namespace)
		if !ok {
			Failf("only the attributes of a namespace() can be set")
		}
		owner.Members[target.name] = value
	default:
		in.set(target.name, value)
	}
}

func (s *state) unpack(value any, count int) []any {
	if isOpaque(value) {
		return slices.Repeat([]any{value}, count)
	}
	items := s.items(value)
	if len(items) != count {
		Failf("expected %d values to unpack, found %d", count, len(items))
	}
	return items
}

func (i ifStatement) run(s *state, in *scope) {
	for _, b := range i.branches {
		if b.condition == nil || truth(s.eval(b.condition, in)) {
			s.run(b.body, in)
			return
		}
	}
}

func (w withStatement) run(s *state, in *scope) {
	inner := &scope{parent: in}
	for _, set := range w.sets {
		s.assign(set.target, s.evalLoose(set.value, in), inner)
	}
	s.run(w.body, inner)
}

func (f *forStatement) run(s *state, in *scope) {
	items, inner := s.items(s.eval(f.items, in)), &scope{parent: in}
	if f.filter != nil {
		items = slices.DeleteFunc(slices.Clone(items), func(item any) bool {
			s.assign(f.target, item, inner)
			return !truth(s.eval(f.filter, inner))
		})
	}
	if len(items) == 0 {
		s.run(f.otherwise, &scope{parent: in})
	}
	current := &loop{items: items}
	for i, item := range items {
		current.index = i
		clear(inner.names)
		inner.set("loop", current)
		s.assign(f.target, item, inner)
		s.run(f.body, inner)
		jump := s.jump
		if s.jump = ""; jump == "break" {
			return
		}
	}
}

// A loop is the value of the name loop.
type loop struct {
	items    []any
	index    int
	lastSeen any
}

func (*loop) TypeName() string { return "loop" }

func (l *loop) Attr(name string) (any, bool) {
	index, length := int64(l.index), int64(len(l.items))
	switch name {
	case "index":
		return index + 1, true
	case "index0":
		return index, true
	case "revindex":
		return length - index, true
	case "revindex0":
		return length - index - 1, true
	case "first":
		return index == 0, true
	case "last":
		return index == length-1, true
	case "length":
		return length, true
	case "depth":
		return int64(1), true
	case "depth0":
		return int64(0), true
	case "previtem":
		return l.items[max(index-1, 0)], index > 0
	case "nextitem":
		return l.items[min(index+1, length-1)], index < length-1
	case "cycle":
		return Func{Params: "first *", Run: func(c *Call) any {
			return append([]any{c.Arg(0)}, c.Rest...)[l.index%(len(c.Rest)+1)]
		}}, true
	case "changed":
		return Func{Params: "*", Run: func(c *Call) any {
			before := l.lastSeen
			l.lastSeen = Tuple(c.Rest)
			return !c.equal(before, l.lastSeen)
		}}, true
	}
	return nil, false
}

type macro struct {
	*macroStatement
	home *scope
	// template is the one that defines it, under Do.
	template *Template
}

func (m *macroStatement) run(s *state, in *scope) { in.set(m.name, s.define(m, in)) }

func (s *state) define(m *macroStatement, in *scope) *macro {
	defined := &macro{macroStatement: m, home: in}
	if s.pasting != nil {
		defined.template = s.pasting.template
	}
	return defined
}

func (s *state) callMacro(m *macro, given arguments) any {
	if s.callDepth++; s.callDepth > maxCallDepth {
		Failf("macros call each other more than %d deep", maxCallDepth)
	}
	defer func() { s.callDepth-- }()
	s.spend(len(m.params))
	in := &scope{parent: m.home}
	if caller, found := given.keywords.Get("caller"); found && m.takesCaller {
		given.keywords.remove("caller")
		in.set("caller", caller)
	}
	call := s.bind(m.name, append(slices.Clip(m.params), m.extras...), given)
	if m.extras != nil {
		in.set("varargs", Tuple(call.Rest))
		in.set("kwargs", &call.Keywords)
	}
	if s.pasting != nil {
		return s.runMacro(m, call.args, in)
	}
	s.setParameters(m, call.args, in)
	return s.capture(m.body, in)
}

func (s *state) setParameters(m *macro, args []any, in *scope) {
	for i, value := range args {
		switch name := m.params[i]; {
		case !is[absent](value):
			in.set(name, value)
		case m.defaults[i] != nil:
			in.set(name, s.evalLoose(m.defaults[i], in))
		default:
			in.set(name, s.missing(func() string { return m.name + " needs the argument " + quote(name) }))
		}
	}
}

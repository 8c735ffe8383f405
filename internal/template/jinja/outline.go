package jinja

import "slices"

// A Read is a name and the constant steps taken from it. In a.b['c'].get('d')
// and a.b.c('d') alike, the steps are b, c and d.
type Read struct {
	Name  string
	Steps []string
}

// A Segment is a stretch of a template's output, as far as can be told without
// running it: the author's text, a value, or either end of a fork.
type Segment struct {
	Text string
	// Fork says that what follows may be left out or repeated.
	Fork bool
	// Join ends what the latest Fork began.
	Join bool

	IsValue bool
	// Reads has all that may supply the value. What only chooses between the
	// author's alternatives, as a condition does, is left out.
	Reads []Read
	// Exact says that the value is its one Read, unchanged.
	Exact bool
	// Parts, if any, are what the value is joined from by ~, + or /.
	Parts []Segment
}

// An Outline is what a template may write, with every branch in turn.
type Outline struct {
	Segments []Segment
	// Unplaced may be written where Segments cannot show it: through the safe
	// filter, a macro or a set block.
	Unplaced []Read
}

// Outline describes the template's output. It errs towards too many Reads, as
// each of the template's own variables may hold what any of them is given.
func (t *Template) Outline() Outline {
	o := &outliner{locals: map[string]bool{}}
	// The first pass finds the variables, and the second what they are given.
	for range 2 {
		o.given = nil
		o.body(t.body)
	}
	o.held, o.unplaced = o.given, nil
	return Outline{Segments: o.body(t.body), Unplaced: o.unplaced}
}

type outliner struct {
	locals map[string]bool
	// given collects what variables are given, and held is all of that.
	given, held, unplaced []Read
}

func (o *outliner) body(body []statement) (segments []Segment) {
	optional := func(body []statement) {
		segments = append(append(segments, Segment{Fork: true}), o.body(body)...)
		segments = append(segments, Segment{Join: true})
	}
	for _, statement := range body {
		switch s := statement.(type) {
		case textStatement:
			segments = append(segments, Segment{Text: s.text})
		case printStatement:
			segments = append(segments, o.value(s.value))
		case doStatement:
			o.give(s.value)
		case setStatement:
			o.assign(s.target, s.value)
		case ifStatement:
			for _, b := range s.branches {
				o.reads(b.condition) // For the calls in it.
				optional(b.body)
			}
		case *forStatement:
			o.assign(s.target, s.items)
			o.reads(s.filter)
			optional(s.body)
			optional(s.otherwise)
		case withStatement:
			for _, set := range s.sets {
				o.assign(set.target, set.value)
			}
			segments = append(segments, o.body(s.body)...)
		case *macroStatement:
			o.locals[s.name] = true
			for i, param := range s.params {
				o.locals[param] = true
				o.give(s.defaults[i])
			}
			o.give(&expr{kind: captureExpr, body: s.body})
		}
	}
	return segments
}

func (o *outliner) assign(target, value *expr) {
	o.locals["loop"] = true
	target.visit(func(e *expr) { o.locals[e.name] = o.locals[e.name] || e.kind == nameExpr })
	o.give(value)
}

func (o *outliner) give(e *expr) {
	reads := o.reads(e)
	o.given = append(o.given, reads...)
	if e.makesMarkup() {
		o.unplaced = append(o.unplaced, o.held...) // Any variable may be joined to it.
	}
}

func (o *outliner) value(e *expr) Segment {
	_, exact := o.chain(e)
	segment := Segment{IsValue: true, Reads: o.reads(e), Exact: exact}
	if e.makesMarkup() {
		o.unplaced = append(o.unplaced, segment.Reads...)
	}
	switch {
	case e.isStringLiteral():
		segment.Parts = []Segment{{Text: e.value.(string)}}
	case e.kind == binaryExpr && e.name == "/":
		segment.Parts = []Segment{o.value(e.args[0]), {Text: "/"}, o.value(e.args[1])}
	case e.kind == concatExpr, e.kind == binaryExpr && e.name == "+":
		for _, arg := range e.args {
			segment.Parts = append(segment.Parts, o.value(arg))
		}
	}
	return segment
}

func (o *outliner) reads(e *expr) (reads []Read) {
	if e == nil {
		return nil
	}
	if read, ok := o.chain(e); ok {
		return []Read{read}
	}
	args := e.args
	switch e.kind {
	case nameExpr:
		return append(slices.Clip(o.held), Read{Name: e.name})
	case captureExpr:
		for _, segment := range o.body(e.body) {
			reads = append(reads, segment.Reads...)
		}
		o.unplaced = append(o.unplaced, reads...)
	case conditionalExpr:
		o.reads(args[0])
		args = args[1:]
	case callExpr:
		return o.readsOfCall(e)
	}
	for _, arg := range args {
		reads = append(reads, o.reads(arg)...)
	}
	if e.kind == compareExpr || e.kind == testExpr || e.kind == notExpr {
		return nil
	}
	return reads
}

func (o *outliner) readsOfCall(call *expr) (reads []Read) {
	callee, keeps := call.args[0], false
	for _, arg := range call.args[1:] {
		reads = append(reads, o.reads(arg)...)
	}
	callee.visit(func(e *expr) { keeps = keeps || e.kind == nameExpr && o.locals[e.name] })
	if keeps { // A macro, or a method such as append.
		o.given = append(o.given, reads...)
	}
	if read, ok := o.calleeChain(call); ok {
		return append(reads, read)
	}
	if callee.kind == attrExpr {
		callee = callee.args[0]
	}
	return append(reads, o.reads(callee)...)
}

// chain gives the Read that e is, if it is one of a host's name.
func (o *outliner) chain(e *expr) (read Read, ok bool) {
	switch {
	case e.kind == nameExpr:
		return Read{Name: e.name}, !o.locals[e.name]
	case e.kind == attrExpr:
		return o.step(e.args[0], e.name)
	case e.kind == itemExpr && e.args[1].isStringLiteral():
		return o.step(e.args[0], e.args[1].value.(string))
	case e.kind == callExpr && len(e.args) == 2:
		return o.calleeChain(e)
	}
	return read, false
}

// calleeChain gives the Read that a call is, but for its later arguments.
func (o *outliner) calleeChain(call *expr) (read Read, ok bool) {
	if len(call.args) < 2 || !call.args[1].isStringLiteral() || !slices.Contains([]string{"", "task_id", "task_ids"}, call.labels[1]) {
		return read, false
	}
	callee := call.args[0]
	if _, isMethod := standardLibrary().dictMethods[callee.name]; isMethod && callee.kind == attrExpr {
		callee = callee.args[0]
	}
	return o.step(callee, call.args[1].value.(string))
}

func (o *outliner) step(from *expr, step string) (Read, bool) {
	read, ok := o.chain(from)
	read.Steps = append(read.Steps, step)
	return read, ok
}

func (e *expr) makesMarkup() (found bool) {
	e.visit(func(e *expr) { found = found || e.kind == filterExpr && e.name == "safe" || e.kind == captureExpr })
	return found
}

func (e *expr) visit(see func(*expr)) {
	if e != nil {
		see(e)
		for _, arg := range e.args {
			arg.visit(see)
		}
	}
}

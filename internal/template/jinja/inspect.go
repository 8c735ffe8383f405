package jinja

import "slices"

// A Use is a place where a template reads one of the host's names.
type Use struct {
	Offset int
	Name   string
	// Member, if not empty, is what Name.Member or Name['Member'] reads. The
	// name itself has a Use of its own.
	Member string
	// Guarded says that the template copes if this is undefined.
	Guarded bool
}

// A CallSite is a call of one of the host's names.
type CallSite struct {
	Offset int
	Name   string
	// First has each string that the first argument can be, if Known.
	First []string
	Known bool
}

// An Inspection is what can be told about a template without running it.
type Inspection struct {
	Uses  []Use
	Calls []CallSite
	// Methods are the calls of Name.Member. Each has a Use of the name alone.
	Methods []Use
}

type inspector struct {
	Inspection
	*state
	// tested has the names and members that the template asks about anywhere.
	tested map[[2]string]bool
	// macroHomes has, for each use in a macro, the scope that the macro sees.
	// That may gain the name after the macro and before its call.
	macroHomes map[int]*bindings
}

// Inspect lists what the template asks of its host, and checks that its
// filters and tests exist. It uses only the host's Filters.
func (t *Template) Inspect(host Host) (_ Inspection, err error) {
	i := &inspector{state: newState(Host{Filters: host.Filters}), tested: map[[2]string]bool{}, macroHomes: map[int]*bindings{}}
	defer catch(&err, &i.offset)
	i.body(t.body, &bindings{})
	for n, use := range i.Uses {
		i.Uses[n].Guarded = use.Guarded || i.tested[[2]string{use.Name, use.Member}] || i.macroHomes[n].owner(use.Name) != nil
	}
	return i.Inspection, nil
}

func (i *inspector) body(body []statement, in *bindings) {
	for _, statement := range body {
		statement.inspect(i, in)
	}
}

func (textStatement) inspect(*inspector, *bindings)         {}
func (p printStatement) inspect(i *inspector, in *bindings) { i.expr(p.value, in, false) }
func (d doStatement) inspect(i *inspector, in *bindings)    { i.expr(d.value, in, false) }

func (a setStatement) inspect(i *inspector, in *bindings) {
	i.expr(a.value, in, false)
	i.bindTarget(a.target, i.possible(a.value, in), in)
}

func (f ifStatement) inspect(i *inspector, in *bindings) {
	var outcomes []*bindings
	for _, b := range f.branches {
		if b.condition != nil {
			i.expr(b.condition, in, false)
		}
		outcome := &bindings{parent: in}
		i.body(b.body, outcome)
		outcomes = append(outcomes, outcome)
	}
	in.merge(outcomes, f.branches[len(f.branches)-1].condition == nil)
}

func (f *forStatement) inspect(i *inspector, in *bindings) {
	i.expr(f.items, in, false)
	inner := &bindings{parent: in}
	inner.set("loop", choices{})
	i.bindTarget(f.target, i.possible(f.items, in).flatMap(i.items), inner)
	if f.filter != nil {
		i.expr(f.filter, inner, false)
	}
	i.body(f.body, inner)
	i.body(f.otherwise, &bindings{parent: in})
}

func (w withStatement) inspect(i *inspector, in *bindings) {
	inner := &bindings{parent: in}
	for _, set := range w.sets {
		i.expr(set.value, in, false)
		i.bindTarget(set.target, i.possible(set.value, in), inner)
	}
	i.body(w.body, inner)
}

func (m *macroStatement) inspect(i *inspector, in *bindings) {
	in.set(m.name, choices{})
	inner, firstUse := &bindings{parent: in}, len(i.Uses)
	for n, param := range m.params {
		if m.defaults[n] != nil {
			i.expr(m.defaults[n], inner, false)
		}
		inner.set(param, choices{})
	}
	i.body(m.body, inner)
	for n := firstUse; n < len(i.Uses); n++ {
		i.macroHomes[n] = in
	}
}

func (i *inspector) bindTarget(target *expr, values choices, in *bindings) {
	switch target.kind {
	case nameExpr:
		in.set(target.name, values)
	case tupleExpr:
		for n, each := range target.args {
			i.bindTarget(each, values.flatMap(func(value any) []any { return i.unpack(value, len(target.args))[n : n+1] }), in)
		}
	}
}

// hostName returns the host's name that e is, and the member of it that e reads.
func (i *inspector) hostName(e *expr, in *bindings) (name, member string) {
	switch e.kind {
	case attrExpr:
		e, member = e.args[0], e.name
	case itemExpr:
		if member, _ = e.args[1].value.(string); member != "" {
			e = e.args[0]
		}
	}
	if _, global := i.globals[e.name]; e.kind != nameExpr || global || in.owner(e.name) != nil {
		return "", ""
	}
	return e.name, member
}

func (i *inspector) expr(e *expr, in *bindings, guarded bool) {
	if name, member := i.hostName(e, in); name != "" {
		i.Uses = append(i.Uses, Use{e.offset, name, member, guarded})
	}
	args := e.args
	switch e.kind {
	case captureExpr:
		i.body(e.body, &bindings{parent: in})
	case filterExpr, testExpr:
		i.offset = e.offset
		if i.filterOrTest(e.kind, e.name).loose {
			i.expr(args[0], in, true)
			if name, member := i.hostName(args[0], in); e.kind == testExpr {
				i.tested[[2]string{name, member}] = true
			}
			args = args[1:]
		}
	case compareExpr:
		if e.labels[1] == "in" || e.labels[1] == "not in" {
			i.noteKeyTest(args[1], args[0], in)
		}
	case callExpr:
		i.expr(i.callee(e, in), in, false)
		args = args[1:]
	}
	for _, arg := range args {
		i.expr(arg, in, false)
	}
}

func (i *inspector) noteKeyTest(owner, key *expr, in *bindings) {
	name, member := i.hostName(owner, in)
	if text, _ := key.value.(string); text != "" && member == "" {
		i.tested[[2]string{name, text}] = true
	}
}

// callee notes a call, and returns the part of it that names what is called.
// For a method that is its owner.
func (i *inspector) callee(call *expr, in *bindings) *expr {
	callee := call.args[0]
	if callee.kind == attrExpr {
		owner := callee.args[0]
		if callee.name == "get" && len(call.args) > 1 {
			i.noteKeyTest(owner, call.args[1], in)
		}
		if name, member := i.hostName(callee, in); name != "" {
			i.Methods = append(i.Methods, Use{Offset: callee.offset, Name: name, Member: member})
		}
		if changesOwner(callee.name) {
			in.forget(owner)
		}
		return owner
	}
	if name, member := i.hostName(callee, in); name != "" && member == "" && len(call.args) > 1 {
		values := i.possible(call.args[1], in)
		site := CallSite{Offset: callee.offset, Name: name, Known: values.known && call.labels[1] != "*"}
		for _, value := range values.values {
			text, ok := plain(value).(string)
			site.First, site.Known = append(site.First, text), site.Known && ok
		}
		i.Calls = append(i.Calls, site)
	}
	return callee
}

func changesOwner(method string) bool {
	return slices.Contains([]string{"append", "extend", "insert", "remove", "pop", "clear", "update", "setdefault", "sort", "reverse"}, method)
}

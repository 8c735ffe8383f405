package jinja

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/internal/lib/excerpt"
)

// eval gives the value of an expression, which must be defined.
func (s *state) eval(e *expr, in *scope) any { return s.defined(s.evalLoose(e, in)) }

func (s *state) defined(value any) any {
	missing, ok := value.(*undefined)
	if !ok || s.pasting != nil {
		return value
	}
	return s.required(missing)
}

// required is defined, for where even Jinja's lenient undefined is an error.
func (s *state) required(value any) any {
	missing, ok := value.(*undefined)
	if !ok {
		return value
	}
	if !missing.blank {
		s.offset = missing.offset
		Failf("%s", missing.explain())
	}
	return ""
}

// operands evaluates the arguments of e, and returns to its place.
func (s *state) operands(e *expr, in *scope) []any {
	values := make([]any, len(e.args))
	for i, arg := range e.args {
		values[i] = s.eval(arg, in)
	}
	s.offset = e.offset
	return values
}

// evalLoose is eval, but may give *undefined.
func (s *state) evalLoose(e *expr, in *scope) any {
	s.offset = e.offset
	s.spend(1)
	reads := s.hostReads
	switch e.kind {
	case literalExpr:
		if text, ok := e.value.(string); ok && s.pasting == nil {
			return literalText(text)
		}
		return e.value
	case nameExpr:
		return s.weigh(s.lookup(e.name, in))
	case callExpr:
		return s.evalCall(e, in)
	case filterExpr, testExpr:
		subject, given := s.evalLoose(e.args[0], in), s.arguments(e, in)
		given.hostReads = reads
		return s.invoke(e.name, s.filterOrTest(e.kind, e.name), subject, given)
	case logicExpr:
		if left := s.eval(e.args[0], in); truth(left) == (e.name == "or") {
			return left
		}
		if e.name == "or" && s.hostReads != reads { // It is the default of a value.
			return asValue(s.evalLoose(e.args[1], in))
		}
		return s.evalLoose(e.args[1], in)
	case conditionalExpr:
		if truth(s.eval(e.args[0], in)) {
			return s.evalLoose(e.args[1], in)
		}
		return s.evalLoose(e.args[2], in)
	case compareExpr:
		return s.evalComparison(e, in)
	case captureExpr:
		return s.capture(e.body, &scope{parent: in})
	}
	operands := s.operands(e, in)
	result := s.weigh(s.combine(e, operands))
	if e.kind == listExpr || e.kind == attrExpr || e.kind == itemExpr {
		return result // Items are what they were.
	}
	return s.derived(result, reads, operands)
}

// weigh charges for text as it passes by, since its user may read all of it.
func (s *state) weigh(value any) any {
	switch text := value.(type) {
	case string:
		s.reserveText(len(text))
	case literalText:
		s.reserveText(len(text))
	case Markup:
		s.spend(len(text) / itemsPerStep)
		s.reserveText(text.size())
	}
	return value
}

// combine computes an expression that needs all of its operands.
func (s *state) combine(e *expr, values []any) any {
	switch e.kind {
	case listExpr:
		return &List{Items: values}
	case tupleExpr:
		return Tuple(values)
	case dictExpr:
		dict := &Dict{}
		for pair := range slices.Chunk(values, 2) {
			dict.Set(pair[0], pair[1])
		}
		return dict
	case notExpr:
		return !truth(values[0])
	}
	if slices.ContainsFunc(values, isOpaque) {
		return Opaque{}
	}
	switch e.kind {
	case attrExpr:
		return s.member(values[0], e.name, e.args[0])
	case itemExpr:
		return s.member(values[0], values[1], e.args[0])
	case sliceExpr:
		return s.slice(values[0], values[1], values[2], values[3])
	case signExpr:
		return s.sign(e.name, values[0])
	}
	if e.kind == binaryExpr && (e.name != "+" || !isText(values[0]) || !isText(values[1])) {
		return s.binary(e.name, values[0], values[1])
	}
	parts := make([]part, len(values))
	for i, value := range values {
		parts[i] = part{value, e.args[i].isStringLiteral()}
	}
	return s.concat(parts...)
}

func (s *state) evalComparison(e *expr, in *scope) any {
	left := s.eval(e.args[0], in)
	for i := 1; i < len(e.args); i++ {
		right := s.eval(e.args[i], in)
		if isOpaque(left) || isOpaque(right) {
			return Opaque{}
		}
		if !s.holds(e.labels[i], left, right) {
			return false
		}
		left = right
	}
	return true
}

func (s *state) evalCall(e *expr, in *scope) any {
	callee := e.args[0]
	if callee.kind != attrExpr {
		return s.call(callee.name, s.eval(callee, in), s.arguments(e, in))
	}
	reads := s.hostReads
	owner := s.eval(callee.args[0], in)
	s.offset = callee.offset
	method, found := s.methods(owner)[callee.name]
	if !found {
		return s.call(callee.name, s.defined(s.member(owner, callee.name, callee.args[0])), s.arguments(e, in))
	}
	given := s.arguments(e, in)
	given.selfAuthored, given.hostReads = callee.args[0].isStringLiteral(), reads
	return s.invoke(callee.name, method, owner, given)
}

func (s *state) methods(owner any) map[string]Func {
	switch owner.(type) {
	case string, literalText, Markup:
		return s.stringMethods
	case *List, Tuple:
		return s.listMethods
	case *Dict:
		return s.dictMethods
	}
	return nil
}

func (s *state) filterOrTest(kind exprKind, name string) Func {
	what, standard, extra := "filter", s.filters, s.host.Filters
	if kind == testExpr {
		what, standard, extra = "test", s.tests, nil
	}
	if found, ok := standard[name]; ok {
		return found
	}
	if found, ok := extra[name]; ok {
		return found
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(standard)), maps.Keys(extra))
	panic(problem("there is no %s %s%s", what, quote(name), hint(name, slices.Values(names))))
}

// member gives owner.key or owner[key]. written, if set, names the owner.
func (s *state) member(owner, key any, written *expr) any {
	if is[*undefined](owner) && s.pasting != nil {
		return s.onUndefined(owner)
	}
	key = plain(key)
	if value, found := s.findMember(plain(owner), key); found {
		return value
	}
	name, isName := key.(string)
	if method, found := s.methods(owner)[name]; found {
		return Func{Params: method.Params, Run: func(c *Call) any { c.Self = owner; return method.Run(c) }}
	}
	return s.missing(func() string {
		subject := "this " + TypeName(owner)
		if written != nil && (written.kind == nameExpr || written.kind == attrExpr) {
			subject = written.name
		}
		if !isName {
			return fmt.Sprintf("%s has no item %s", subject, excerpt.Of(s.repr(key), 60))
		}
		return fmt.Sprintf("%s has no %s%s", subject, quote(excerpt.Of(name, 80)), hint(name, slices.Values(s.memberNames(owner))))
	})
}

func (s *state) findMember(owner, key any) (any, bool) {
	switch owner := owner.(type) {
	case Opaque:
		return owner, true
	case *Dict:
		return owner.Get(key)
	case Object:
		if name, ok := key.(string); ok {
			return owner.Attr(name)
		}
	case string:
		if r, found := itemAt([]rune(owner), key); found {
			return string(r), true
		}
	case Tuple: // The pairs that groupby gives have these two names.
		if index := slices.Index([]any{"grouper", "list"}, hashKey(key)); index >= 0 && len(owner) == 2 && is[*List](owner[1]) {
			return owner[index], true
		}
	}
	items, _ := sequence(owner)
	return itemAt(items, key)
}

func itemAt[T any](items []T, key any) (item T, found bool) {
	index, ok := numeric(key).(int64)
	if index < 0 {
		index += int64(len(items))
	}
	if !ok || index < 0 || index >= int64(len(items)) {
		return item, false
	}
	return items[index], true
}

func (s *state) memberNames(owner any) (names []string) {
	switch owner := owner.(type) {
	case *Dict:
		for _, key := range owner.keys {
			names = append(names, s.str(key))
		}
		return names
	case interface{ AttrNames() []string }:
		return owner.AttrNames()
	}
	return slices.Collect(maps.Keys(s.methods(owner)))
}

func (s *state) slice(value, from, to, step any) any {
	switch value := plain(value).(type) {
	case string:
		return string(sliceOf([]rune(value), from, to, step))
	case Tuple:
		s.reserveItems(len(value))
		return Tuple(sliceOf(value, from, to, step))
	case *List:
		items := sliceOf(value.Items, from, to, step)
		s.reserveItems(len(items))
		return &List{Items: items}
	case Sequence:
		return Tuple(sliceOf(value.Items(), from, to, step))
	case *undefined:
		return s.onUndefined(value)
	}
	panic(problem("cannot slice %s", TypeName(value)))
}

func sliceOf[T any](items []T, from, to, by any) (picked []T) {
	step := 1
	if by != nil {
		step = max(min(toInt(by, "a slice's step"), len(items)+1), -len(items)-1)
	}
	if step == 0 {
		Failf("a slice's step cannot be zero")
	}
	low, high := 0, len(items)
	first, end := low, high
	if step < 0 {
		low, high = -1, len(items)-1
		first, end = high, low
	}
	bound := func(value any, fallback int) int {
		if value == nil {
			return fallback
		}
		index := toInt(value, "a slice's bound")
		if index < 0 {
			index += len(items)
		}
		return max(min(index, high), low)
	}
	for i, end := bound(from, first), bound(to, end); (end-i)*step > 0; i += step {
		picked = append(picked, items[i])
	}
	return picked
}

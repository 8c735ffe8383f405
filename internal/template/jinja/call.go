package jinja

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A Func is a function, method, filter or test.
type Func struct {
	// Params names the parameters, with spaces between. An optional one ends
	// in ?. Last may come * for more arguments, and ** for more keywords.
	Params string
	Run    func(c *Call) any
	// loose lets Run see undefined and Opaque values.
	loose bool
}

// A Call holds a Func's arguments, numbered as in its Params.
type Call struct {
	*state
	// Self is the subject of a filter, test or method.
	Self any
	// Rest and Keywords are what * and ** took.
	Rest     []any
	Keywords Dict

	name   string
	params []string
	args   []any
	given  arguments
}

// arguments are a call's, as written.
type arguments struct {
	positional []any
	keywords   Dict
	// Whether the subject, and the only argument, are string literals.
	selfAuthored, argAuthored bool
	// hostReads is the state's count from before the subject was evaluated.
	hostReads int
}

// absent fills the place of an optional argument that was not given.
type absent struct{}

func methodOf[T any](params string, run func(self T, c *Call) any) Func {
	return Func{Params: params, Run: func(c *Call) any {
		self, ok := c.Self.(T)
		if !ok {
			Failf("%s does not work on %s", c.name, TypeName(c.Self))
		}
		return run(self, c)
	}}
}

func (s *state) arguments(e *expr, in *scope) (given arguments) {
	for i := 1; i < len(e.args); i++ {
		switch value := s.evalLoose(e.args[i], in); e.labels[i] {
		case "":
			given.positional = append(given.positional, value)
		case "*":
			given.positional = append(given.positional, s.items(s.defined(value))...)
		case "**":
			given.spread(s, s.defined(value))
		default:
			given.keywords.Set(e.labels[i], value)
		}
	}
	given.argAuthored = len(e.args) > 1 && e.args[1].isStringLiteral() && (e.labels[1] == "" || e.labels[1] == "d")
	s.offset = e.offset
	return given
}

func (a *arguments) spread(s *state, keywords any) {
	switch keywords := keywords.(type) {
	case Opaque:
		a.positional = append(a.positional, keywords)
	case *Dict:
		s.spend(keywords.Len())
		for key, value := range keywords.All() {
			a.keywords.Set(s.str(key), value)
		}
	default:
		Failf("** needs a dict, not %s", TypeName(keywords))
	}
}

func (s *state) call(name string, callee any, given arguments) any {
	switch callee := callee.(type) {
	case Opaque:
		return callee
	case Func:
		return s.invoke(cmp.Or(name, "the function"), callee, nil, given)
	case *undefined:
		return s.onUndefined(callee)
	case *macro:
		return s.callMacro(callee, given)
	case *Module:
		if callee.New != nil {
			return s.invoke(callee.Name, *callee.New, nil, given)
		}
	}
	panic(problem("%s is not a function: its type is %s", cmp.Or(name, "this"), TypeName(callee)))
}

func (s *state) invoke(name string, f Func, self any, given arguments) any {
	s.spend(2 + len(given.positional))
	if !f.loose {
		self = s.defined(self)
		opaque := isOpaque(self)
		for _, values := range [][]any{given.positional, given.keywords.values} {
			for i := range values {
				values[i] = s.defined(values[i])
				opaque = opaque || isOpaque(values[i])
			}
		}
		if opaque {
			return Opaque{}
		}
	}
	params, written := strings.Fields(f.Params), given
	if !changesOwner(name) && name != "dict" && name != "namespace" { // These only store their arguments.
		given.positional, given.keywords.values = asValues(given.positional), asValues(given.keywords.values)
	}
	c := s.bind(name, params, given)
	for i, arg := range c.args {
		if is[absent](arg) && !strings.HasSuffix(params[i], "?") {
			Failf("%s needs the argument %s", name, quote(params[i]))
		}
	}
	c.Self = asValue(self)
	if self == nil || s.pasting != nil || changesOwner(name) {
		return s.weigh(f.Run(c))
	}
	return s.derived(s.weigh(f.Run(c)), given.hostReads, []any{self}, written.positional, written.keywords.values)
}

// bind matches arguments to parameters.
func (s *state) bind(name string, params []string, given arguments) *Call {
	c := &Call{state: s, name: name, given: given}
	for _, param := range params {
		if param[0] != '*' {
			c.params, c.args = append(c.params, strings.TrimSuffix(param, "?")), append(c.args, absent{})
		}
	}
	c.Rest = given.positional[copy(c.args, given.positional):]
	if len(c.Rest) > 0 && !slices.Contains(params, "*") {
		Failf("%s takes at most %d arguments, not %d", name, len(c.args), len(given.positional))
	}
	for key, value := range given.keywords.All() {
		keyword := s.str(key)
		switch i := slices.Index(c.params, keyword); {
		case i >= 0 && c.Has(i):
			Failf("%s got the argument %s twice", name, quote(keyword))
		case i >= 0:
			c.args[i] = value
		case slices.Contains(params, "**"):
			c.Keywords.Set(key, value)
		default:
			Failf("%s has no argument %s%s", name, quote(keyword), suggest.Hint(keyword, c.params))
		}
	}
	return c
}

// Has reports whether argument i was given.
func (c *Call) Has(i int) bool { return i < len(c.args) && !is[absent](c.args[i]) }

// Or returns argument i, or fallback if it was not given.
func (c *Call) Or(i int, fallback any) any {
	if c.Has(i) {
		return c.args[i]
	}
	return fallback
}

// Arg returns argument i, or nil if it was not given.
func (c *Call) Arg(i int) any { return c.Or(i, nil) }

// Bool reports whether argument i is true.
func (c *Call) Bool(i int) bool { return truth(c.Arg(i)) }

// Text returns argument i, which must be a string.
func (c *Call) Text(i int) string {
	text, ok := plain(c.required(c.Arg(i))).(string)
	if !ok {
		Failf("%s must be a string, not %s", c.describe(i), TypeName(c.Arg(i)))
	}
	return text
}

// TextOr is Text, with a fallback for an argument that is absent or None.
func (c *Call) TextOr(i int, fallback string) string {
	if c.Arg(i) == nil {
		return fallback
	}
	return c.Text(i)
}

// Int returns argument i, which must be an integer.
func (c *Call) Int(i int) int {
	if whole, ok := c.Arg(i).(int64); ok {
		return int(whole)
	}
	return toInt(c.Arg(i), c.describe(i))
}

// IntOr is Int, with a fallback for an argument that is absent or None.
func (c *Call) IntOr(i, fallback int) int {
	if c.Arg(i) == nil {
		return fallback
	}
	return c.Int(i)
}

// Str returns any value as Python's str does.
func (c *Call) Str(value any) string { return c.str(value) }

func (c *Call) describe(i int) string { return fmt.Sprintf("%s: %s", c.name, c.params[i]) }

func (c *Call) selfText() string {
	if !isText(c.Self) && !is[*undefined](c.Self) {
		Failf("%s needs a string, not %s", c.name, TypeName(c.Self))
	}
	return c.str(c.Self)
}

func isText(value any) bool { return is[string](value) || is[literalText](value) || is[Markup](value) }

// Items returns what a loop over value would see. It must not be changed.
func (c *Call) Items(value any) []any { return c.items(value) }

// Spend charges for costly work, in steps of about one expression each.
func (c *Call) Spend(steps int) { c.spend(steps) }

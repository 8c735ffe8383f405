package jinja

import (
	"iter"
	"maps"
	"math/big"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A value in a template is one of
//
//	nil, bool, string, literalText, Markup
//	int64, *big.Int (only past int64's range), float64, *apd.Decimal
//	*List, Tuple, *Dict
//	Func, Object, Opaque

// A List is Python's list.
type List struct {
	Items []any
	// Origin is what the host made the list from. Changing the list clears it.
	Origin any
}

// A Tuple is Python's tuple.
type Tuple []any

// Opaque stands for a value that is not known yet. Whatever is computed from
// it is Opaque too. It is true, and a loop over it runs once.
type Opaque struct{}

// An Object is a host's value. It prints only if it is a fmt.Stringer. It may
// also be an Operand or Ordered, and have these methods:
//
//	AttrNames() []string        // to suggest
//	Repr() string               // how it prints inside a list
//	Truth() bool                // true by default
//	FormatSpec(string) string   // for str.format
//	IsMapping()                 // to pass the test of that name
type Object interface {
	TypeName() string
	Attr(name string) (any, bool)
}

// A Sequence is an Object that can be looped over, measured and indexed.
type Sequence interface {
	Object
	Items() []any
}

// An Operand is an Object that takes part in arithmetic.
type Operand interface {
	// Binary computes self op other, or other op self if reversed.
	Binary(op string, other any, reversed bool) (result any, ok bool)
}

// Ordered is an Object that can be compared.
type Ordered interface {
	Compare(other any) (order int, ok bool)
}

// A Module is an Object made of named members.
type Module struct {
	Name    string
	Members map[string]any
	// Lookup, if set, gives the members that Members lacks.
	Lookup func(name string) (any, bool)
	// New, if set, makes the module callable, as a class is.
	New *Func
}

// TypeName returns the module's name.
func (m *Module) TypeName() string { return m.Name }

// AttrNames lists the members.
func (m *Module) AttrNames() []string { return slices.Sorted(maps.Keys(m.Members)) }

// Attr returns a member.
func (m *Module) Attr(name string) (any, bool) {
	if member, found := m.Members[name]; found || m.Lookup == nil {
		return member, found
	}
	return m.Lookup(name)
}

// A namespace is the one object whose attributes a template may set.
type namespace struct{ Module }

// undefined is a missing name, attribute or item. Only a few places take one.
type undefined struct {
	offset  int
	explain func() string
	// blank marks the value of an inline if with no else, which is empty text.
	blank bool
}

func hint(name string, valid iter.Seq[string]) string {
	return suggest.Hint(name, slices.Compact(slices.Sorted(valid)))
}

func isOpaque(value any) bool {
	_, opaque := value.(Opaque)
	return opaque
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

// TypeName returns Python's name for the type of value.
func TypeName(value any) string {
	switch value := value.(type) {
	case nil:
		return "None"
	case bool:
		return "bool"
	case string, literalText, Markup:
		return "str"
	case int64, *big.Int:
		return "int"
	case float64:
		return "float"
	case *apd.Decimal:
		return "Decimal"
	case *List:
		return "list"
	case Tuple:
		return "tuple"
	case *Dict:
		return "dict"
	case Func, *macro:
		return "function"
	case Object:
		return value.TypeName()
	}
	return "undefined"
}

func truth(value any) bool {
	switch value := plain(value).(type) {
	case nil, *undefined:
		return false
	case Sequence:
		return len(value.Items()) > 0
	case bool:
		return value
	case string:
		return value != ""
	case int64:
		return value != 0
	case float64:
		return value != 0
	case *apd.Decimal:
		return !value.IsZero()
	case *List:
		return len(value.Items) > 0
	case Tuple:
		return len(value) > 0
	case *Dict:
		return value.Len() > 0
	case interface{ Truth() bool }:
		return value.Truth()
	}
	return true
}

// sequence returns the items of a list or tuple, not copied.
func sequence(value any) ([]any, bool) {
	switch value := value.(type) {
	case *List:
		return value.Items, true
	case Tuple:
		return value, true
	case Sequence:
		return value.Items(), true
	}
	return nil, false
}

// items returns what a loop over value would see. Callers must not change it.
func (s *state) items(value any) []any {
	var items []any
	switch value := plain(value).(type) {
	case *List:
		items = value.Items
	case Tuple:
		items = value
	case Sequence:
		items = value.Items()
	case *undefined:
	case *Dict:
		items = value.keys
	case Opaque:
		items = []any{value}
	case string:
		for _, r := range value {
			items = s.push(items, string(r))
		}
	default:
		Failf("cannot loop over %s", TypeName(value))
	}
	s.spend(len(items))
	return items
}

func (s *state) push(items []any, item any) []any {
	if len(items) >= maxItems {
		s.reserveItems(len(items) + 1)
	}
	s.spend(1)
	return append(items, item)
}

func listOf[T any](s *state, values iter.Seq[T]) *List {
	list := &List{}
	for value := range values {
		list.Items = s.push(list.Items, value)
	}
	return list
}

package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

func (s *state) binary(op string, a, b any) any {
	switch {
	case isOpaque(a) || isOpaque(b):
		return Opaque{}
	case is[*undefined](a):
		return s.onUndefined(a)
	case is[*undefined](b) && op != "%":
		return s.onUndefined(b)
	case isNumber(a) && isNumber(b):
		return s.arithmetic(op, numeric(a), numeric(b))
	case op == "%" && isText(a):
		return s.percentFormat(s.str(a), b)
	}
	if result, ok := s.sequenceBinary(op, plain(a), plain(b)); ok {
		return result
	}
	for i, pair := range [][2]any{{a, b}, {b, a}} {
		if operand, ok := pair[0].(Operand); ok {
			if result, ok := operand.Binary(op, plain(pair[1]), i == 1); ok {
				return result
			}
		}
	}
	advice := ""
	if op == "+" && (isText(a) || isText(b)) {
		advice = "; join text with ~, or make a number with the int filter"
	}
	panic(problem("cannot compute %s %s %s%s", TypeName(a), op, TypeName(b), advice))
}

func (s *state) sequenceBinary(op string, a, b any) (any, bool) {
	if op == "*" && isInteger(a) {
		a, b = b, a
	}
	left, isSequence := sequence(a)
	right, _ := sequence(b)
	var items []any
	switch repeats := op == "*" && isInteger(b); {
	case repeats && isText(a):
		return s.repeat(s.str(a), toInt(b, "the count")), true
	case repeats && isSequence:
		count := product(toInt(b, "the count"), 1)
		s.reserveItems(product(len(left), count))
		items = slices.Repeat(left, count)
	case op == "+" && isSequence && TypeName(a) == TypeName(b):
		s.reserveItems(len(left) + len(right))
		items = slices.Concat(left, right)
	default:
		return nil, false
	}
	if is[Tuple](a) {
		return Tuple(items), true
	}
	return &List{Items: items}, true
}

func (s *state) repeat(text string, count int) string {
	s.reserveText(product(len(text), count))
	return strings.Repeat(text, max(count, 0))
}

func (s *state) sign(op string, value any) any {
	if !isNumber(value) && !is[Operand](value) {
		Failf("cannot compute %s%s", op, TypeName(value))
	}
	if op == "+" {
		return numeric(value)
	}
	if decimal, ok := value.(*apd.Decimal); ok {
		return new(apd.Decimal).Neg(decimal)
	}
	return s.binary("*", value, int64(-1))
}

// holds reports whether a comparison is true.
func (s *state) holds(op string, a, b any) bool {
	switch op {
	case "==", "!=":
		return s.equal(a, b) == (op == "==")
	case "in", "not in":
		return s.contains(b, a) == (op == "in")
	}
	order := s.compare(a, b)
	if isNaN(a) || isNaN(b) {
		return false
	}
	return order == 0 && len(op) == 2 || order < 0 && op[0] == '<' || order > 0 && op[0] == '>'
}

func isNaN(value any) bool {
	number, ok := value.(float64)
	return ok && math.IsNaN(number)
}

func (s *state) contains(container, item any) bool {
	switch container := plain(container).(type) {
	case string:
		if !isText(item) {
			Failf("only a string can be in a string, not %s", TypeName(item))
		}
		return strings.Contains(container, s.str(item))
	case *Dict:
		_, found := container.Get(item)
		return found
	}
	return slices.ContainsFunc(s.items(container), func(other any) bool { return s.equal(item, other) })
}

func (s *state) equal(a, b any) bool { return s.equalAt(0, a, b) }

func (s *state) equalAt(depth int, a, b any) bool {
	checkNesting(depth)
	s.spend(min(depth, 1))
	if order, ok := s.compareScalars(a, b); ok {
		return order == 0 && !isNaN(a)
	}
	same := func(a, b any) bool { return s.equalAt(depth+1, a, b) }
	switch a := a.(type) {
	case *List, Tuple:
		left, _ := sequence(a)
		right, _ := sequence(b)
		return TypeName(a) == TypeName(b) && slices.EqualFunc(left, right, same)
	case *Dict:
		other, ok := b.(*Dict)
		if !ok || a.Len() != other.Len() {
			return false
		}
		for key, value := range a.All() {
			if match, found := other.Get(key); !found || !same(value, match) {
				return false
			}
		}
		return true
	case *undefined:
		return is[*undefined](b)
	case Sequence:
		right, ok := sequence(b)
		return ok && slices.EqualFunc(a.Items(), right, same)
	case Func, Markup:
		return false
	}
	return a == b
}

func (s *state) compare(a, b any) int { return s.compareAt(0, a, b) }

func (s *state) compareAt(depth int, a, b any) int {
	checkNesting(depth)
	s.spend(min(depth, 1))
	if order, ok := s.compareScalars(a, b); ok || isOpaque(a) || isOpaque(b) {
		return order
	}
	left, ok := sequence(a)
	right, _ := sequence(b)
	if !ok || TypeName(a) != TypeName(b) {
		s.required(a)
		s.required(b)
		Failf("cannot compare %s with %s", TypeName(a), TypeName(b))
	}
	return slices.CompareFunc(left, right, func(a, b any) int {
		if s.equalAt(depth+1, a, b) {
			return 0
		}
		return s.compareAt(depth+1, a, b)
	})
}

func (s *state) compareScalars(a, b any) (order int, ok bool) {
	x, xSmall := a.(int64)
	y, ySmall := b.(int64)
	switch {
	case xSmall && ySmall:
		return cmp.Compare(x, y), true
	case isText(a) && isText(b):
		return strings.Compare(s.str(a), s.str(b)), true
	case isNumber(a) && isNumber(b):
		s.spend(2)
		return compareNumbers(a, b), true
	}
	if ordered, ok := a.(Ordered); ok {
		return ordered.Compare(b)
	}
	return 0, false
}

func compareNumbers(a, b any) int {
	switch {
	case is[float64](a) && is[float64](b) || isNaN(a) || isNaN(b):
		return cmp.Compare(toFloat(a), toFloat(b))
	case is[*apd.Decimal](a) || is[*apd.Decimal](b): // A price of 0.10 equals the 0.1 that an author writes.
		return toDecimal(a).Cmp(toDecimal(b))
	}
	return exactFloat(a).Cmp(exactFloat(b))
}

// exactFloat holds an integer or a float with no rounding.
func exactFloat(number any) *big.Float {
	if float, ok := number.(float64); ok {
		return big.NewFloat(float)
	}
	return new(big.Float).SetInt(toBig(number))
}

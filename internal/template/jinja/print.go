package jinja

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"github.com/cockroachdb/apd/v3"
)

// str is Python's str.
func (s *state) str(value any) string {
	var text string
	switch value := value.(type) {
	case string:
		text = value
	case literalText:
		text = string(value)
	case *undefined:
		s.defined(value)
	case *apd.Decimal:
		text = value.Text('f')
	case *big.Int:
		s.spend(value.BitLen() / 16)
		text = value.String()
	case fmt.Stringer:
		text = value.String()
	default:
		text = s.repr(value)
	}
	s.reserveText(len(text))
	return text
}

// repr is Python's repr.
func (s *state) repr(value any) string { return string(s.appendRepr(nil, value, 0)) }

func (s *state) appendRepr(out []byte, value any, depth int) []byte {
	checkNesting(depth)
	checkTextSize(len(out))
	s.spend(1)
	switch value := plain(value).(type) {
	case *List:
		return append(s.appendItems(append(out, '['), value.Items, depth), ']')
	case Sequence:
		return s.appendRepr(out, Tuple(value.Items()), depth+1)
	case Tuple:
		if out = s.appendItems(append(out, '('), value, depth); len(value) == 1 {
			out = append(out, ',')
		}
		return append(out, ')')
	case *Dict:
		out = append(out, '{')
		for i, key := range value.keys {
			out = append(s.appendRepr(appendComma(out, i), key, depth+1), ": "...)
			out = s.appendRepr(out, value.values[i], depth+1)
		}
		return append(out, '}')
	default:
		text := s.scalarRepr(value)
		s.spend(len(text) / 8)
		return append(out, text...)
	}
}

func (s *state) appendItems(out []byte, items []any, depth int) []byte {
	for i, item := range items {
		out = s.appendRepr(appendComma(out, i), item, depth+1)
	}
	return out
}

func appendComma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ", "...)
	}
	return out
}

func (s *state) scalarRepr(value any) string {
	switch value := s.defined(value).(type) {
	case nil:
		return "None"
	case bool:
		if value {
			return "True"
		}
		return "False"
	case int64:
		return strconv.FormatInt(value, 10)
	case *big.Int:
		return value.String()
	case float64:
		return floatText(value)
	case *apd.Decimal:
		return "Decimal('" + value.Text('f') + "')"
	case string:
		return quote(value)
	case Opaque:
		return "unknown"
	case *undefined:
		return "Undefined"
	case interface{ Repr() string }:
		return value.Repr()
	case fmt.Stringer:
		return quote(value.String())
	case Func, *macro:
		panic(problem("cannot print a function; add () to call it"))
	}
	panic(problem("cannot print %s itself; pick one of its attributes", TypeName(value)))
}

func floatText(number float64) string {
	switch size := math.Abs(number); {
	case math.IsNaN(number):
		return "nan"
	case math.IsInf(number, 0):
		return strings.TrimPrefix(strings.ToLower(fmt.Sprint(number)), "+")
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(number, 'e', -1, 64)
	case number == math.Trunc(number):
		return strconv.FormatFloat(number, 'f', 1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// quote writes a string as Python's repr does.
func quote(text string) string {
	mark := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		mark = '"'
	}
	var out strings.Builder
	out.WriteRune(mark)
	for _, r := range text {
		switch short := strings.IndexRune("\n\r\t", r); {
		case r == mark || r == '\\':
			out.WriteString(`\` + string(r))
		case short >= 0:
			out.WriteString(`\` + "nrt"[short:short+1])
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	out.WriteRune(mark)
	return out.String()
}

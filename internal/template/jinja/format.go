package jinja

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"

	"github.com/pintail-data/pintail/internal/lib/excerpt"
)

var (
	percentPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)%(\([^)]*\))?([-+ #0]*)(\d*)(\.\d*)?[hlL]?(.?)`)
	})
	fieldPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\{\{|\}\}|\{([^{}!:.\[]*)([^{}!:]*)(![rs])?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]`)
	})
	specPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^(?:(.)?([<>^=]))?([-+ ])?(#)?(0)?(\d*)([,_])?(\.\d+)?([bcdeEfFgGosxX%])?$`)
	})
)

// A spec says how to format a value, as in Python's format mini-language.
type spec struct {
	fill, align, sign, grouping, verb string
	alternate                         bool
	width, precision                  int // The precision is -1 if there is none.
}

// substitute replaces each match of pattern, paying as it goes.
func (s *state) substitute(pattern *regexp.Regexp, text string, replace func(match []string) string) string {
	size := 0
	s.spend(len(text) / 4)
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		s.spend(10)
		replacement := replace(pattern.FindStringSubmatch(match))
		size += len(replacement)
		checkTextSize(size)
		return replacement
	})
}

func parseSizes(width, precision string) spec {
	size := func(digits string) int {
		n, _ := strconv.Atoi(digits) // No digits give 0, and too many give the largest int.
		checkTextSize(n)
		return n
	}
	f := spec{width: size(width), precision: -1}
	if precision != "" {
		f.precision = size(precision[1:])
	}
	return f
}

// percentFormat is Python's % on strings.
func (s *state) percentFormat(format string, operand any) string {
	args, isTuple := operand.(Tuple)
	if !isTuple {
		args = Tuple{operand}
	}
	text := s.substitute(percentPattern(), format, func(match []string) string {
		var value any
		switch key := match[1]; {
		case match[0] == "%%":
			return "%"
		case key != "":
			value = s.defined(s.member(operand, key[1:len(key)-1], nil))
		case len(args) == 0:
			Failf("the format needs more values than it was given")
		default:
			value, args = args[0], args[1:]
		}
		return s.percentField(value, match[2], match[5], parseSizes(match[3], match[4]))
	})
	if len(args) > 0 && !is[*Dict](operand) {
		Failf("the format was given more values than it has places")
	}
	return text
}

func (s *state) percentField(value any, flags, verb string, f spec) string {
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	f.verb, f.align, f.alternate = verb, ">", has("#")
	switch {
	case verb == "r":
		value, f.verb = s.repr(value), "s"
	case verb == "s" || isOpaque(value) || verb == "c" && isText(value):
		value, f.verb = s.str(value), "s"
	case !strings.ContainsAny(verb, "diucoxXeEfFgG"):
		Failf("%%%s is not a supported format; write %%%% for a percent sign", verb)
	case !isNumber(value):
		Failf("%%%s needs a number, not %s", verb, TypeName(value))
	case strings.ContainsAny(verb, "diu"):
		value, f.verb = integer(toBig(value)), "d"
	}
	if has("+") {
		f.sign = "+"
	} else if has(" ") {
		f.sign = " "
	}
	if has("-") {
		f.align = "<"
	} else if has("0") && f.verb != "s" {
		f.fill, f.align = "0", "="
	}
	return s.applySpec(value, f)
}

// braceFormat is Python's str.format.
func braceFormat(c *Call) any {
	next := 0
	var field func(match []string) string
	field = func(match []string) string {
		switch match[0] {
		case "{{", "}}":
			return match[0][1:]
		case "{", "}":
			Failf("the format has a stray %s; write it twice to keep it", match[0])
		}
		name := match[1]
		if name == "" {
			name = strconv.Itoa(next)
			next++
		}
		value := c.fieldValue(name, match[2])
		switch match[3] {
		case "!r":
			value = c.repr(value)
		case "!s":
			value = c.str(value)
		}
		return c.formatValue(value, c.substitute(fieldPattern(), match[4], field))
	}
	return c.substitute(fieldPattern(), c.selfText(), field)
}

func (c *Call) fieldValue(name, path string) any {
	value, found := c.Keywords.Get(name)
	if !found {
		value, found = itemAt(c.Rest, pathKey(name))
	}
	if !found {
		Failf("format was given no value for {%s}", name)
	}
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		value = c.defined(c.member(value, pathKey(step), nil))
	}
	return value
}

// pathKey reads a step of a path such as rows.0.id.
func pathKey(step string) any {
	if index, err := strconv.ParseUint(step, 10, 31); err == nil {
		return int64(index)
	}
	return step
}

func (s *state) formatValue(value any, text string) string {
	if text == "" || isOpaque(value) {
		return s.str(value)
	}
	if custom, ok := value.(interface{ FormatSpec(string) string }); ok {
		return custom.FormatSpec(text)
	}
	match := specPattern().FindStringSubmatch(text)
	if match == nil {
		Failf("%q is not a supported format", excerpt.Of(text, 60))
	}
	f := parseSizes(match[6], match[8])
	f.fill, f.align, f.sign, f.alternate, f.grouping, f.verb = match[1], match[2], match[3], match[4] != "", match[7], match[9]
	if match[5] != "" {
		f.fill = cmp.Or(f.fill, "0")
		if isNumber(value) {
			f.align = cmp.Or(f.align, "=")
		}
	}
	return s.applySpec(value, f)
}

func (s *state) applySpec(value any, f spec) string {
	f.fill = cmp.Or(f.fill, " ")
	switch {
	case isText(value) && (f.verb == "" || f.verb == "s") && f.grouping == "":
		text := s.str(value)
		if f.precision >= 0 {
			text = string(sliceOf([]rune(text), nil, int64(f.precision), nil))
		}
		return s.pad(text, f.width, f.fill, cmp.Or(f.align, "<"))
	case isInteger(value) && f.verb == "c":
		return s.pad(string(rune(toInt(value, "the character"))), f.width, f.fill, cmp.Or(f.align, ">"))
	case !isNumber(value) || f.verb == "s":
		Failf("this format does not work on %s", TypeName(value))
	}
	checkBits(3 * max(f.precision, f.width))
	s.spend(max(f.precision, f.width))
	prefix, digits := s.numberDigits(numeric(value), f)
	if unsigned, negative := strings.CutPrefix(digits, "-"); negative {
		prefix, digits = "-"+prefix, unsigned
	} else if f.sign != "-" {
		prefix = f.sign + prefix
	}
	if f.grouping != "" {
		digits = group(digits, f, f.width-len(prefix))
	}
	if f.align == "=" {
		return prefix + s.pad(digits, f.width-len(prefix), f.fill, ">")
	}
	return s.pad(prefix+digits, f.width, f.fill, cmp.Or(f.align, ">"))
}

func (s *state) numberDigits(number any, f spec) (prefix, digits string) {
	verb := strings.ToLower(f.verb)
	base := map[string]int{"b": 2, "o": 8, "d": 10, "x": 16}[verb]
	switch {
	case base != 0 && isInteger(number):
		if digits = zeroFill(toBig(number).Text(base), f.precision-min(toBig(number).Sign(), 0)); f.alternate && base != 10 {
			prefix = "0" + f.verb
		}
	case base != 0 || verb == "c" || f.alternate:
		Failf("this format does not work on %s", TypeName(number))
	case verb == "" && f.precision < 0:
		digits = s.str(number)
	case verb == "%":
		digits = fractionDigits(s.arithmetic("*", number, int64(100)), "f", f.precision) + "%"
	default:
		digits = fractionDigits(number, verb, f.precision)
	}
	if verb != f.verb {
		digits = strings.ToUpper(digits)
	}
	return prefix, digits
}

func fractionDigits(number any, verb string, precision int) string {
	if precision < 0 {
		precision = 6
	}
	if decimal, ok := number.(*apd.Decimal); ok && verb == "f" {
		return quantize(decimal, precision, apd.RoundHalfEven).Text('f')
	}
	float := toFloat(number)
	switch {
	case math.IsNaN(float) || math.IsInf(float, 0):
		return floatText(float)
	case verb == "e" || verb == "f":
		return strconv.FormatFloat(float, verb[0], precision, 64)
	}
	precision = max(precision, 1)
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(float, 'e', precision-1, 64), "e")
	exponent := Must(strconv.Atoi(power))
	if exponent < -4 || exponent >= precision || verb == "" && exponent == precision-1 {
		return trimZeros(mantissa) + "e" + power
	}
	digits := trimZeros(strconv.FormatFloat(float, 'f', precision-1-exponent, 64))
	if verb == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits
}

func trimZeros(digits string) string {
	if !strings.Contains(digits, ".") {
		return digits
	}
	return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
}

// group puts separators into the whole part. Zeros that pad it get them too.
func group(digits string, f spec, width int) string {
	size, rest := 3, strings.TrimLeftFunc(digits, isDigit)
	if strings.ContainsAny(f.verb, "boxX") {
		size, rest = 4, ""
	}
	whole := digits[:len(digits)-len(rest)]
	for f.fill == "0" && f.align == "=" && len(whole)+(len(whole)-1)/size+len(rest) < width {
		whole = "0" + whole
	}
	var out strings.Builder
	for i := range len(whole) {
		if i > 0 && (len(whole)-i)%size == 0 {
			out.WriteString(f.grouping)
		}
		out.WriteByte(whole[i])
	}
	return out.String() + rest
}

func (s *state) pad(text string, width int, fill, align string) string {
	gap := max(width, 0) - utf8.RuneCountInString(text)
	left := 0
	switch align {
	case ">":
		left = gap
	case "^":
		left = gap / 2
	case "center": // str.center leans the other way when the width is odd.
		left = gap/2 + gap&width&1
	}
	return s.repeat(fill, left) + text + s.repeat(fill, gap-left)
}

func zeroFill(text string, width int) string {
	checkTextSize(width)
	zeros := strings.Repeat("0", max(max(width, 0)-utf8.RuneCountInString(text), 0))
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		return text[:1] + zeros + text[1:]
	}
	return zeros + text
}

package jinja

import (
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

func numberFilters() map[string]Func {
	return map[string]Func{
		"int":            {Params: "default? base?", Run: intFilter},
		"float":          {Params: "default?", Run: floatFilter},
		"round":          {Params: "precision? method?", Run: round},
		"filesizeformat": {Params: "binary?", Run: fileSize},
		"abs": {Run: func(c *Call) any {
			if c.compare(c.Self, c.binary("*", c.Self, int64(0))) < 0 {
				return c.sign("-", c.Self)
			}
			return c.sign("+", c.Self)
		}},
	}
}

// asNumber returns a number as it is, and reads a string as a float.
func asNumber(value any) (any, bool) {
	if text, ok := plain(value).(string); ok {
		return parseFloat(text)
	}
	return value, isNumber(value)
}

func intFilter(c *Call) any {
	if text, ok := plain(c.Self).(string); ok {
		if whole, ok := parseInteger(text, c.IntOr(1, 10)); ok {
			return integer(whole)
		}
	}
	if number, ok := asNumber(c.Self); ok && !isNaN(number) {
		return integer(toBig(number))
	}
	return c.Or(0, int64(0))
}

func parseInteger(text string, base int) (*big.Int, bool) {
	if base != 0 && (base < 2 || base > 36) {
		Failf("int: base must be from 2 to 36")
	}
	if len(text) > maxIntBits {
		return nil, false
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if prefix := map[int]string{2: "0b", 8: "0o", 16: "0x"}[base]; prefix != "" && strings.HasPrefix(strings.TrimLeft(text, "+-"), prefix) {
		base = 0
	}
	return new(big.Int).SetString(text, base)
}

func floatFilter(c *Call) any {
	if number, ok := asNumber(c.Self); ok {
		return toFloat(number)
	}
	return c.Or(0, 0.0)
}

func round(c *Call) any {
	places, method := c.IntOr(0, 0), c.TextOr(1, "common")
	rounding, known := map[string]apd.Rounder{"common": apd.RoundHalfEven, "ceil": apd.RoundCeiling, "floor": apd.RoundFloor}[method]
	c.spend(20)
	switch {
	case !known:
		Failf("round: method must be common, ceil or floor")
	case !isNumber(c.Self):
		Failf("round needs a number, not %s", TypeName(c.Self))
	case is[*apd.Decimal](c.Self):
		return quantize(toDecimal(c.Self), places, rounding)
	case method != "common": // Jinja scales in floating point.
		scale := c.arithmetic("**", int64(10), int64(places))
		scaled := quantize(exactDecimal(c.arithmetic("*", numeric(c.Self), scale)), 0, rounding)
		return c.arithmetic("/", integer(toBig(scaled)), scale)
	case isInteger(c.Self):
		return integer(toBig(quantize(toDecimal(c.Self), min(places, 0), rounding)))
	}
	number := toFloat(c.Self)
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return number
	}
	return math.Copysign(toFloat(quantize(exactDecimal(number), places, rounding)), number)
}

func fileSize(c *Call) any {
	number, ok := asNumber(c.Self)
	if !ok {
		Failf("filesizeformat needs a number")
	}
	size, base, units := toFloat(number), 1000.0, "kB MB GB TB PB EB ZB YB"
	if c.Bool(0) {
		base, units = 1024, "KiB MiB GiB TiB PiB EiB ZiB YiB"
	}
	if size == 1 {
		return "1 Byte"
	}
	text := fmt.Sprint(toBig(size), " Bytes")
	for unit := range strings.FieldsSeq(units) {
		if size >= base {
			size /= base
			text = fmt.Sprintf("%.1f %s", size, unit)
		}
	}
	return text
}

package jinja

import "strings"

// tests returns what may follow "is".
func tests() map[string]Func {
	on := func(match func(any) bool) Func { return Func{Run: func(c *Call) any { return match(c.Self) }} }
	loosely := func(match func(any) bool) Func {
		test := on(match)
		test.loose = true
		return test
	}
	collection := func(value any) bool {
		_, isSequence := sequence(value)
		return isSequence || isText(value) || is[*Dict](value) || is[*undefined](value)
	}
	all := map[string]Func{
		"defined":     loosely(func(value any) bool { return !is[*undefined](value) }),
		"undefined":   loosely(is[*undefined]),
		"none":        on(func(value any) bool { return value == nil }),
		"true":        on(func(value any) bool { return value == true }),
		"false":       on(func(value any) bool { return value == false }),
		"boolean":     on(is[bool]),
		"integer":     on(func(value any) bool { return isInteger(value) && !is[bool](value) }),
		"float":       on(is[float64]),
		"number":      on(isNumber),
		"string":      on(isText),
		"mapping":     on(func(value any) bool { return is[*Dict](value) || is[interface{ IsMapping() }](value) }),
		"sequence":    on(collection),
		"iterable":    on(collection),
		"callable":    on(func(value any) bool { return is[Func](value) || is[*macro](value) }),
		"lower":       textFunc(isLower),
		"upper":       textFunc(isUpper),
		"even":        {Run: func(c *Call) any { return c.leaves(int64(2), 0) }},
		"odd":         {Run: func(c *Call) any { return c.leaves(int64(2), 1) }},
		"divisibleby": {Params: "num", Run: func(c *Call) any { return c.leaves(c.Arg(0), 0) }},
		"sameas":      {Params: "other", Run: sameAs},
	}
	for _, row := range []string{"== eq equalto", "!= ne", "< lt lessthan", "<= le", "> gt greaterthan", ">= ge", "in"} {
		names := strings.Fields(row)
		for _, name := range names {
			all[name] = Func{Params: "other", Run: func(c *Call) any { return c.holds(names[0], c.Self, c.Arg(0)) }}
		}
	}
	return all
}

func (c *Call) leaves(divisor any, remainder int64) bool {
	return c.equal(c.binary("%", c.Self, divisor), remainder)
}

func sameAs(c *Call) any {
	if is[*List](c.Self) || is[*Dict](c.Self) {
		return c.Self == c.Arg(0)
	}
	return TypeName(c.Self) == TypeName(c.Arg(0)) && c.equal(c.Self, c.Arg(0))
}

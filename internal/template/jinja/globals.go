package jinja

import "math/big"

func globals() map[string]Func {
	return map[string]Func{
		"range":     {Params: "start stop? step?", Run: rangeList},
		"dict":      {Params: "items? **", Run: func(c *Call) any { return c.update(&Dict{}) }},
		"namespace": {Params: "items? **", Run: newNamespace, loose: true},
		"joiner":    {Params: "sep?", Run: joiner},
	}
}

func rangeList(c *Call) any {
	start, stop, step := 0, c.Int(0), c.IntOr(2, 1)
	if c.Has(1) {
		start, stop = stop, c.Int(1)
	}
	if step == 0 {
		Failf("range: step cannot be zero")
	}
	// The count is ceil((stop-start)/step), which could overflow an int.
	floor := bigArithmetic("//", bigArithmetic("-", toBig(int64(start)), toBig(int64(stop))), toBig(int64(step)))
	count := 0
	if floor.Cmp(big.NewInt(-maxItems)) < 0 {
		count = maxItems + 1
	} else if floor.Sign() < 0 {
		count = int(-floor.Int64())
	}
	c.reserveItems(count)
	list := &List{Items: make([]any, count)}
	for i := range list.Items {
		list.Items[i] = int64(start + i*step)
	}
	return list
}

func newNamespace(c *Call) any {
	members := map[string]any{}
	for key, value := range c.update(&Dict{}).All() {
		members[c.str(key)] = value
	}
	return &namespace{Module{Name: "namespace", Members: members}}
}

func joiner(c *Call) any {
	separator, _ := c.appendPart(Markup{}, part{c.Or(0, ", "), c.given.argAuthored || !c.Has(0)})
	next := Markup{}
	return Func{Run: func(*Call) any {
		current := next
		next = separator
		return current
	}}
}

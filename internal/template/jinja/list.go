package jinja

import "slices"

func listMethods() map[string]Func {
	changing := func(params string, change func(items []any, c *Call) []any) Func {
		return methodOf(params, func(list *List, c *Call) any {
			*list = List{Items: change(list.Items, c)}
			if len(list.Items) > maxItems {
				c.reserveItems(len(list.Items))
			}
			return nil
		})
	}
	return map[string]Func{
		"append":  changing("item", func(items []any, c *Call) []any { return append(items, c.Arg(0)) }),
		"extend":  changing("items", func(items []any, c *Call) []any { return append(items, c.items(c.Arg(0))...) }),
		"clear":   changing("", func([]any, *Call) []any { return nil }),
		"reverse": changing("", func(_ []any, c *Call) []any { return c.items(reverse(c)) }),
		"remove":  changing("item", func(items []any, c *Call) []any { return c.without(items, c.indexOf(c.Arg(0))) }),
		"sort": changing("reverse?", func(items []any, c *Call) []any {
			return c.sorted(c.withKeys(items, nil, nil, true), c.Bool(0)).Items
		}),
		"insert": changing("index item", func(items []any, c *Call) []any {
			c.reserveItems(len(items))
			before := sliceOf(items, nil, int64(c.Int(0)), nil)
			return slices.Concat(before, []any{c.Arg(1)}, items[len(before):])
		}),
		"pop":   methodOf("index?", pop),
		"copy":  {Run: func(c *Call) any { return &List{Items: slices.Clone(c.items(c.Self))} }},
		"index": {Params: "item", Run: func(c *Call) any { return int64(c.indexOf(c.Arg(0))) }},
		"count": {Params: "item", Run: func(c *Call) any {
			var count int64
			for _, item := range c.items(c.Self) {
				if c.equal(item, c.Arg(0)) {
					count++
				}
			}
			return count
		}},
	}
}

func pop(list *List, c *Call) any {
	index := c.IntOr(0, -1)
	item, found := itemAt(list.Items, int64(index))
	if !found {
		Failf("pop: the list has no item %d", index)
	}
	*list = List{Items: c.without(list.Items, (index+len(list.Items))%len(list.Items))}
	return item
}

// without leaves items as they are, since a loop may be reading them.
func (s *state) without(items []any, index int) []any {
	s.reserveItems(len(items))
	return slices.Concat(items[:index], items[index+1:])
}

func (c *Call) indexOf(item any) int {
	index := slices.IndexFunc(c.items(c.Self), func(other any) bool { return isOpaque(other) || c.equal(item, other) })
	if index < 0 {
		Failf("%s: the list has no such item", c.name)
	}
	return index
}

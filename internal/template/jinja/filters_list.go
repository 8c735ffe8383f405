package jinja

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"
)

func listFilters() map[string]Func {
	return map[string]Func{
		"length":     {Run: length},
		"count":      {Run: length},
		"list":       {Run: func(c *Call) any { return &List{Items: slices.Clone(c.items(c.Self))} }},
		"items":      methodOf("", func(d *Dict, c *Call) any { return c.pairs(d) }),
		"first":      pick(func(int) int { return 0 }),
		"last":       pick(func(count int) int { return count - 1 }),
		"random":     pick(rand.IntN),
		"min":        extreme(slices.MinFunc[[]keyed]),
		"max":        extreme(slices.MaxFunc[[]keyed]),
		"select":     selector(false, true),
		"reject":     selector(false, false),
		"selectattr": selector(true, true),
		"rejectattr": selector(true, false),
		"reverse":    {Run: reverse},
		"map":        {Params: "* **", Run: mapFilter},
		"join":       {Params: "d? attribute?", Run: joinFilter},
		"sum":        {Params: "attribute? start?", Run: sum},
		"unique":     {Params: "case_sensitive? attribute?", Run: unique},
		"sort":       {Params: "reverse? case_sensitive? attribute?", Run: sortFilter},
		"dictsort":   methodOf("case_sensitive? by? reverse?", dictSort),
		"groupby":    {Params: "attribute default? case_sensitive?", Run: groupBy},
		"batch":      {Params: "linecount fill_with?", Run: batch},
		"slice":      {Params: "slices fill_with?", Run: sliceFilter},
	}
}

func length(c *Call) any {
	switch value := plain(c.Self).(type) {
	case string:
		return int64(utf8.RuneCountInString(value))
	case *Dict:
		return int64(value.Len())
	case *undefined:
		return int64(0)
	}
	items, ok := sequence(c.Self)
	if !ok {
		Failf("%s has no length", TypeName(c.Self))
	}
	return int64(len(items))
}

func mapItems(items []any, change func(any) any) *List {
	list := &List{Items: make([]any, len(items))}
	for i, item := range items {
		list.Items[i] = change(item)
	}
	return list
}

// attribute follows a path such as owner.name, or an index. A nil path gives
// item itself. The fallback, unless nil, stands in for what is missing.
func (s *state) attribute(item, path, fallback any) any {
	if text, ok := plain(path).(string); ok {
		for step := range strings.SplitSeq(text, ".") {
			item = s.attributeStep(item, pathKey(step), fallback)
		}
	} else if path != nil {
		item = s.attributeStep(item, path, fallback)
	}
	return item
}

func (s *state) attributeStep(item, key, fallback any) any {
	s.spend(1)
	if item = s.member(s.defined(item), key, nil); is[*undefined](item) && fallback != nil {
		return fallback
	}
	return item
}

func (c *Call) attributes(path any) []any {
	return mapItems(c.items(c.Self), func(item any) any { return c.defined(c.attribute(item, path, nil)) }).Items
}

func (c *Call) empty() *undefined {
	return c.missing(func() string { return c.name + " needs a list that is not empty" })
}

func pick(index func(count int) int) Func {
	return Func{Run: func(c *Call) any {
		items, ok := sequence(c.Self)
		if !ok {
			items = c.items(c.Self)
		}
		if len(items) == 0 {
			return c.empty()
		}
		return items[index(len(items))]
	}}
}

func reverse(c *Call) any {
	if isText(c.Self) {
		return reverseText(c.selfText())
	}
	items := slices.Clone(c.items(c.Self))
	slices.Reverse(items)
	return &List{Items: items}
}

// forward calls the filter or test that args name, with the rest of args.
func (c *Call) forward(kind exprKind, args []any, item any) any {
	name := c.str(args[0])
	return c.invoke(name, c.filterOrTest(kind, name), item, arguments{positional: args[1:], keywords: c.Keywords, hostReads: c.given.hostReads})
}

// itemsOrNone gives the subject's items. By Jinja's default, map and select take None as empty.
func (c *Call) itemsOrNone() []any {
	if c.Self == nil && c.pasting != nil {
		return nil
	}
	return c.items(c.Self)
}

func mapFilter(c *Call) any {
	path, byAttribute := c.Keywords.Get("attribute")
	fallback, _ := c.Keywords.Get("default")
	if len(c.Rest) == 0 && !byAttribute {
		Failf("map needs the name of a filter, or attribute=")
	}
	return mapItems(c.itemsOrNone(), func(item any) any {
		if len(c.Rest) == 0 {
			return c.defined(c.attribute(item, path, fallback))
		}
		return c.defined(c.forward(filterExpr, c.Rest, item))
	})
}

func selector(byAttribute, keep bool) Func {
	params := "* **"
	if byAttribute {
		params = "attribute " + params
	}
	return Func{Params: params, Run: func(c *Call) any {
		return &List{Items: slices.DeleteFunc(slices.Clone(c.itemsOrNone()), func(item any) bool {
			if item = c.attribute(item, c.Arg(0), nil); len(c.Rest) > 0 {
				item = c.forward(testExpr, c.Rest, item)
			}
			return truth(c.defined(item)) != keep
		})}
	}}
}

func joinFilter(c *Call) any {
	return c.join(c.attributes(c.Arg(1)), part{c.Or(0, ""), c.given.argAuthored || !c.Has(0)})
}

func sum(c *Call) any {
	total := c.Or(1, int64(0))
	for _, item := range c.attributes(c.Arg(0)) {
		total = c.binary("+", total, item)
	}
	return total
}

// A keyed item has the key that it is sorted or grouped by.
type keyed struct{ key, item any }

func (s *state) withKeys(items []any, path, fallback any, caseSensitive bool) []keyed {
	keyOf := func(item, path any) any {
		key := s.defined(s.attribute(item, path, fallback))
		if isText(key) && !caseSensitive {
			return strings.ToLower(s.str(key))
		}
		return key
	}
	paths, _ := plain(path).(string)
	result := make([]keyed, len(items))
	for i, item := range items {
		if !strings.Contains(paths, ",") {
			result[i] = keyed{keyOf(item, path), item}
			continue
		}
		var keys Tuple
		for each := range strings.SplitSeq(paths, ",") {
			keys = append(keys, keyOf(item, each))
		}
		result[i] = keyed{keys, item}
	}
	return result
}

func (s *state) byKey(a, b keyed) int {
	s.spend(1)
	return s.compare(a.key, b.key)
}

// sorted sorts in place, and returns the items without their keys.
func (s *state) sorted(items []keyed, descending bool) *List {
	slices.SortStableFunc(items, func(a, b keyed) int {
		if descending {
			a, b = b, a
		}
		return s.byKey(a, b)
	})
	list := &List{Items: make([]any, len(items))}
	for i, each := range items {
		list.Items[i] = each.item
	}
	return list
}

func sortFilter(c *Call) any {
	return c.sorted(c.withKeys(c.items(c.Self), c.Arg(2), nil, c.Bool(1)), c.Bool(0))
}

func dictSort(d *Dict, c *Call) any {
	by := slices.Index([]string{"key", "value"}, c.TextOr(1, "key"))
	if by < 0 {
		Failf("dictsort: by must be key or value")
	}
	return c.sorted(c.withKeys(c.pairs(d).Items, int64(by), nil, c.Bool(0)), c.Bool(2))
}

func extreme(find func([]keyed, func(a, b keyed) int) keyed) Func {
	return Func{Params: "case_sensitive? attribute?", Run: func(c *Call) any {
		items := c.withKeys(c.items(c.Self), c.Arg(1), nil, c.Bool(0))
		if len(items) == 0 {
			return c.empty()
		}
		return find(items, c.byKey).item
	}}
}

func unique(c *Call) any {
	var seen Dict
	for _, each := range c.withKeys(c.items(c.Self), c.Arg(1), nil, c.Bool(0)) {
		if _, found := seen.Get(c.weigh(each.key)); !found {
			seen.Set(each.key, each.item)
		}
	}
	return &List{Items: seen.values}
}

func groupBy(c *Call) any {
	items := c.withKeys(c.items(c.Self), c.Arg(0), c.Arg(1), c.Bool(2))
	c.sorted(items, false)
	groups := &List{}
	var members *List
	for i, each := range items {
		if i == 0 || !c.equal(each.key, items[i-1].key) {
			members = &List{}
			groups.Items = append(groups.Items, Tuple{c.attribute(each.item, c.Arg(0), c.Arg(1)), members})
		}
		members.Items = append(members.Items, each.item)
	}
	return groups
}

func (c *Call) positive(i int) int {
	count := c.Int(i)
	if count < 1 {
		Failf("%s must be 1 or more", c.describe(i))
	}
	return count
}

func batch(c *Call) any {
	batches, size := &List{}, c.positive(0)
	for chunk := range slices.Chunk(slices.Clone(c.items(c.Self)), size) {
		for len(chunk) < size && c.Arg(1) != nil {
			chunk = c.push(chunk, c.Arg(1))
		}
		batches.Items = append(batches.Items, &List{Items: chunk})
	}
	return batches
}

func sliceFilter(c *Call) any {
	items, count, columns := c.items(c.Self), c.positive(0), &List{}
	size, longer := len(items)/count, len(items)%count
	for i := range count {
		column := slices.Clone(items[i*size+min(i, longer) : (i+1)*size+min(i+1, longer)])
		if c.Arg(1) != nil && i >= longer {
			column = append(column, c.Arg(1))
		}
		columns.Items = c.push(columns.Items, &List{Items: column})
	}
	return columns
}

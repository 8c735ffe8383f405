package compile

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/jinja/datetime"
)

// MD5 gives the digest that dbt puts in names.
func MD5(text string) string { return fmt.Sprintf("%x", md5.Sum([]byte(text))) }

// functions are the names that are the same in every context.
var functions = sync.OnceValue(func() map[string]any {
	reader := func(read func(string) (any, error)) jinja.Func {
		return jinja.Func{Params: "string default?", Run: func(c *jinja.Call) any {
			if value, err := read(c.Text(0)); err == nil {
				return value
			}
			return c.Arg(1)
		}}
	}
	toSet := jinja.Func{Params: "value default?", Run: func(c *jinja.Call) any {
		if c.Arg(0) == nil {
			return c.Arg(1)
		}
		return newSet(c.Items(c.Arg(0)))
	}}
	zipped := jinja.Func{Params: "* **", Run: zip}
	return map[string]any{
		"return": jinja.Loose(jinja.Func{Params: "data", Run: func(c *jinja.Call) any { jinja.Return(c.Arg(0)); return nil }}),
		"tojson": jinja.Func{Params: "value default? sort_keys?", Run: func(c *jinja.Call) any {
			return c.Invoke(jinja.JSONDumps(), []any{c.Arg(0), nil, c.Bool(2)}, nil)
		}},
		"fromjson": reader(func(text string) (any, error) {
			value, err := dag.ParseJSON([]byte(text))
			return manifest.FromDAG(value), err
		}),
		"fromyaml":  reader(manifest.FromYAML),
		"toyaml":    jinja.Func{Params: "value default? sort_keys?", Run: toYAML},
		"local_md5": jinja.Func{Params: "value", Run: func(c *jinja.Call) any { return MD5(c.Text(0)) }},
		"set":       toSet, "set_strict": toSet,
		"zip": zipped, "zip_strict": zipped,
	}
})

var filters = sync.OnceValue(func() map[string]jinja.Func {
	native := func(wanted ...string) jinja.Func {
		return jinja.Func{Run: func(c *jinja.Call) any {
			value, err := manifest.FromYAML(c.Str(c.Self))
			if err != nil || wanted != nil && !slices.Contains(wanted, jinja.TypeName(value)) {
				return c.Self
			}
			return value
		}}
	}
	return map[string]jinja.Func{
		"as_bool": native("bool"), "as_number": native("int", "float"), "as_native": native(),
		"as_text": {Run: func(c *jinja.Call) any { return c.Str(c.Self) }},
		"is_list": {Run: func(c *jinja.Call) any { return jinja.TypeName(c.Self) == "list" }},
	}
})

var modules = sync.OnceValue(func() *jinja.Module {
	itertools := &jinja.Module{Name: "itertools", Members: map[string]any{
		"product": jinja.Func{Params: "*", Run: product},
		"chain": jinja.Func{Params: "*", Run: func(c *jinja.Call) any {
			all := &jinja.List{}
			for _, each := range c.Rest {
				all.Items = append(all.Items, c.Items(each)...)
			}
			return all
		}},
	}}
	return &jinja.Module{Name: "modules", Members: map[string]any{
		"datetime": datetime.Module(), "pytz": datetime.Pytz(), "re": regexpModule(), "itertools": itertools,
	}}
})

func toYAML(c *jinja.Call) any {
	var node yaml.Node
	if err := yaml.Unmarshal(dag.AppendJSON(nil, manifest.ToDAG(c.Arg(0))), &node); err != nil {
		return c.Arg(1)
	}
	for next := []*yaml.Node{&node}; len(next) > 0; next = append(next[1:], next[0].Content...) {
		next[0].Style = 0
	}
	return strings.ReplaceAll(string(jinja.Must(yaml.Marshal(&node))), "    ", "  ")
}

func zip(c *jinja.Call) any {
	var lists [][]any
	for _, each := range c.Rest {
		lists = append(lists, c.Items(each))
	}
	zipped := &jinja.List{}
	for i := 0; lists != nil; i++ {
		var row jinja.Tuple
		for _, list := range lists {
			if i == len(list) {
				return zipped
			}
			row = append(row, list[i])
		}
		zipped.Items = append(zipped.Items, row)
	}
	return zipped
}

func product(c *jinja.Call) any {
	rows := []jinja.Tuple{{}}
	for _, each := range c.Rest {
		var longer []jinja.Tuple
		for _, row := range rows {
			for _, item := range c.Items(each) {
				c.Spend(len(c.Rest) * 100)
				longer = append(longer, append(slices.Clip(row), item))
			}
		}
		rows = longer
	}
	return manifest.List(rows)
}

// A set is Python's, but keeps the order in which it got its items.
type set struct{ members jinja.Dict }

func newSet(items []any) *set {
	s := &set{}
	for _, item := range items {
		s.members.Set(item, nil)
	}
	return s
}

func (*set) TypeName() string { return "set" }

func (s *set) Items() (items []any) {
	for item := range s.members.All() {
		items = append(items, item)
	}
	return items
}

func (s *set) filtered(other *set, keepShared bool) *set {
	return newSet(slices.DeleteFunc(s.Items(), func(item any) bool {
		_, shared := other.members.Get(item)
		return shared != keepShared
	}))
}

func (s *set) Binary(op string, other any, reversed bool) (any, bool) {
	if that, ok := other.(*set); ok && op == "-" && !reversed {
		return s.filtered(that, false), true
	}
	return nil, false
}

func (s *set) Compare(other any) (int, bool) {
	that, ok := other.(*set)
	return 0, ok && that.members.Len() == s.members.Len() && s.filtered(that, false).members.Len() == 0
}

func (s *set) Attr(name string) (any, bool) {
	if name == "add" {
		return jinja.Func{Params: "item", Run: func(c *jinja.Call) any { s.members.Set(c.Arg(0), nil); return nil }}, true
	}
	method, found := map[string]func(other *set) any{
		"union":        func(other *set) any { return newSet(append(s.Items(), other.Items()...)) },
		"intersection": func(other *set) any { return s.filtered(other, true) },
		"difference":   func(other *set) any { return s.filtered(other, false) },
		"issubset":     func(other *set) any { return s.filtered(other, false).members.Len() == 0 },
		"issuperset":   func(other *set) any { return other.filtered(s, false).members.Len() == 0 },
	}[name]
	return jinja.Func{Params: "other", Run: func(c *jinja.Call) any { return method(newSet(c.Items(c.Arg(0)))) }}, found
}

package render

import (
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/jinja/datetime"
)

// stamps are Airflow's ways to write a time. Each is a filter, and also a name
// for the logical date written that way.
var stamps = sync.OnceValue(func() map[string]func(datetime.Moment) string {
	layout := func(layout string) func(datetime.Moment) string {
		return func(m datetime.Moment) string { return m.Time().Format(layout) }
	}
	day := func(layout string) func(datetime.Moment) string {
		return func(m datetime.Moment) string { return m.Local().Time().Format(layout) }
	}
	return map[string]func(datetime.Moment) string{
		"ds":        day("2006-01-02"),
		"ds_nodash": day("20060102"),
		"ts":        datetime.Moment.ISO,
		"ts_nodash": layout("20060102T150405"),
		"ts_nodash_with_tz": func(m datetime.Moment) string {
			return strings.ReplaceAll(strings.Replace(m.ISO(), "-", "", 2), ":", "")
		},
	}
})

var filters = sync.OnceValue(func() map[string]jinja.Func {
	all := map[string]jinja.Func{"ident": {Run: ident}}
	for name, stamp := range stamps() {
		all[name] = jinja.Func{Run: func(c *jinja.Call) any {
			if c.Self == nil {
				return nil
			}
			return stamp(datetime.Of(c.Self))
		}}
	}
	return all
})

// ident marks a name, or each of a list of names, as an SQL identifier.
func ident(c *jinja.Call) any {
	one := func(value any) any {
		switch value.(type) {
		case table, this, jinja.Opaque:
			return jinja.Markup{{Text: c.Str(value), IsValue: true, Value: toDAG(value)}}
		case nil, *jinja.List, jinja.Tuple, *jinja.Dict:
			jinja.Failf("ident needs a name or a list of names, not %s", jinja.TypeName(value))
		}
		name := c.Str(value)
		return jinja.Markup{{Text: name, IsValue: true, Value: dag.Ident(name)}}
	}
	if kind := jinja.TypeName(c.Self); kind != "list" && kind != "tuple" {
		return one(c.Self)
	}
	names := &jinja.List{}
	for _, item := range c.Items(c.Self) {
		names.Items = append(names.Items, one(item))
	}
	return names
}

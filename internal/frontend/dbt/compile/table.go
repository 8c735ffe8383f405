package compile

import (
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/jinja/datetime"
)

// A table is a query's result, as the agate library shows one to dbt's macros.
type table struct {
	context       *Context
	rows, columns *series
}

// A series is a row, a column, or all of either. Its items may have names.
type series struct {
	name  string
	names []any
	items []any
}

func newTable(x *Context, rows *dag.Rows) *table {
	t := &table{x, &series{}, &series{}}
	for _, column := range rows.Columns {
		t.columns.names = append(t.columns.names, column.Name)
		t.columns.items = append(t.columns.items, &series{name: column.Name})
	}
	for _, values := range rows.Values {
		row := &series{names: t.columns.names}
		for i, value := range values {
			value = cell(value, rows.Columns[i].Type)
			column := t.columns.items[i].(*series)
			row.items, column.items = append(row.items, value), append(column.items, value)
		}
		t.rows.items = append(t.rows.items, row)
	}
	return t
}

func cell(value any, kind string) any {
	if number, ok := value.(float64); ok && kind == "FLOAT" {
		return float64(float32(number)) // Python shows all the digits of its wider float.
	}
	text, isText := value.(string)
	if !isText || kind != "DATE" && !strings.HasPrefix(kind, "TIMESTAMP") {
		return manifest.FromDAG(value)
	}
	moment, ok := ParseTime(text)
	switch {
	case !ok:
		return text
	case kind == "DATE":
		return datetime.Date(moment)
	case strings.Contains(kind, "TZ") || strings.Contains(kind, "ZONE"):
		return datetime.Standard(moment)
	}
	return datetime.Naive(moment)
}

// ParseTime reads a date or a time in ISO form. One with no offset is in UTC.
func ParseTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05"} {
		if moment, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}

func (*table) TypeName() string { return "Table" }
func (t *table) Items() []any   { return t.rows.items }

func (t *table) Attr(name string) (any, bool) {
	switch name {
	case "rows":
		return t.rows, true
	case "columns":
		return t.columns, true
	case "column_names":
		return jinja.Tuple(t.columns.names), true
	case "print_table":
		return jinja.Func{Params: "* **", Run: func(*jinja.Call) any {
			t.context.logf("%s", strings.Join(manifest.Texts(jinja.Tuple(t.columns.names)), " | "))
			for _, row := range t.rows.items {
				t.context.logf("%s", strings.Join(manifest.Texts(jinja.Tuple(row.(*series).items)), " | "))
			}
			return nil
		}}, true
	}
	return nil, false
}

func (*series) TypeName() string { return "row" }
func (s *series) Items() []any   { return s.items }

func (s *series) Attr(name string) (any, bool) {
	if i := slices.Index(s.names, any(name)); i >= 0 {
		return s.items[i], true
	}
	switch name {
	case "name":
		return s.name, s.name != ""
	case "values":
		return constant(jinja.Tuple(s.items)), true
	case "keys":
		return constant(jinja.Tuple(s.names)), true
	case "values_distinct":
		return jinja.Func{Run: func(*jinja.Call) any { return jinja.Tuple(newSet(s.items).Items()) }}, true
	case "values_without_nulls":
		return constant(jinja.Tuple(slices.DeleteFunc(slices.Clone(s.items), func(item any) bool { return item == nil }))), true
	case "dict":
		return constant(s.dict()), true
	case "items":
		var pairs jinja.Tuple
		for key, value := range s.dict().All() {
			pairs = append(pairs, jinja.Tuple{key, value})
		}
		return constant(pairs), true
	case "get":
		return jinja.Func{Params: "key default?", Run: func(c *jinja.Call) any {
			if value, found := s.dict().Get(c.Arg(0)); found {
				return value
			}
			return c.Arg(1)
		}}, true
	}
	return nil, false
}

func (s *series) dict() *jinja.Dict {
	dict := &jinja.Dict{}
	for i, name := range s.names {
		dict.Set(name, s.items[i])
	}
	return dict
}

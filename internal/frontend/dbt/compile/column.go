package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// A column is dbt's Column.
type column dag.Column

func (column) TypeName() string { return "Column" }
func (c column) Repr() string   { return fmt.Sprintf("<Column %s (%s)>", c.Name, c.Type) }

func constant(value any) jinja.Func { return jinja.Func{Run: func(*jinja.Call) any { return value }} }

func (c column) is(types string) bool {
	return slices.Contains(strings.Split(types, ","), strings.ToLower(c.Type))
}

func (c column) Attr(name string) (any, bool) {
	const defaultSize = 256
	isString := c.is("text,character varying,character,varchar")
	isInteger := c.is("tinyint,smallint,integer,bigint,hugeint,utinyint,usmallint,uinteger,ubigint,int")
	isFloat, isNumeric := c.is("real,float,double"), c.is("numeric,decimal")
	switch name {
	case "name", "column":
		return c.Name, true
	case "quoted":
		return sqltext.QuoteName(c.Name), true
	case "dtype":
		return c.Type, true
	case "data_type":
		if isString {
			return fmt.Sprintf("character varying(%d)", defaultSize), true
		}
		return c.Type, true
	case "char_size":
		return nil, true
	case "numeric_precision", "numeric_scale":
		var precision, scale int64
		if _, err := fmt.Sscanf(c.Type, "DECIMAL(%d,%d)", &precision, &scale); err != nil {
			return nil, true
		}
		return map[string]any{"numeric_precision": precision, "numeric_scale": scale}[name], true
	case "string_size":
		return constant(int64(defaultSize)), true
	case "literal":
		return jinja.Func{Params: "value", Run: func(call *jinja.Call) any { return call.Str(call.Arg(0)) + "::" + c.Type }}, true
	}
	answer, found := map[string]bool{
		"is_string": isString, "is_integer": isInteger, "is_float": isFloat, "is_numeric": isNumeric,
		"is_number": isInteger || isFloat || isNumeric, "is_struct": strings.HasPrefix(c.Type, "STRUCT"),
	}[name]
	if found {
		return constant(answer), true
	}
	return columnClass().Attr(name)
}

// NativeType gives DuckDB's name for a type as a project may write it.
func NativeType(kind string) string {
	if strings.EqualFold(kind, "string") {
		return "TEXT"
	}
	return kind
}

func columnClass() *jinja.Module {
	create := jinja.Func{Params: "column dtype * **", Run: func(c *jinja.Call) any { return column{c.Text(0), NativeType(c.Text(1))} }}
	return &jinja.Module{Name: "Column", New: &create, Members: map[string]any{
		"create": create, "from_description": create,
		"translate_type": jinja.Func{Params: "dtype", Run: func(c *jinja.Call) any { return NativeType(c.Text(0)) }},
		"string_type":    jinja.Func{Params: "size", Run: func(c *jinja.Call) any { return "character varying(" + c.Str(c.Arg(0)) + ")" }},
		"numeric_type": jinja.Func{Params: "dtype precision scale", Run: func(c *jinja.Call) any {
			if c.Arg(1) == nil || c.Arg(2) == nil {
				return c.Text(0)
			}
			return fmt.Sprintf("%s(%s,%s)", c.Text(0), c.Str(c.Arg(1)), c.Str(c.Arg(2)))
		}},
	}}
}

func columnList(columns []dag.Column) *jinja.List {
	converted := make([]column, len(columns))
	for i, each := range columns {
		converted[i] = column(each)
	}
	return manifest.List(converted)
}

package sqlbuild

import (
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// DuckDBValues writes values as DuckDB reads them.
type DuckDBValues struct{}

// Syntax is DuckDB's.
func (DuckDBValues) Syntax() sqltext.Syntax { return sqltext.DuckDB }

// Placeholder returns $1, $2 and so on.
func (DuckDBValues) Placeholder(position int, _ any) string { return "$" + strconv.Itoa(position) }

// Cast reads text as a type.
func (DuckDBValues) Cast(operand, kind string) string {
	switch parsed := sqltext.ParseType(kind); {
	case kind == "BLOB":
		return "unhex(" + operand + ")"
	case len(parsed.Members) > 0:
		// Straight from JSON, a blob's escapes would be taken for its bytes.
		operand = Cast(Cast(operand, "JSON"), parsed.WithText(func(name string) bool { return name == "BLOB" }).String())
	}
	return Cast(operand, kind)
}

// List returns [a, b].
func (DuckDBValues) List(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// Object returns a struct, or an empty map, as no struct is empty.
func (DuckDBValues) Object(keys, values []string) string {
	if len(keys) == 0 {
		return "MAP {}"
	}
	fields := make([]string, len(keys))
	for i, key := range keys {
		fields[i] = key + ": " + values[i]
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// Stored returns the name itself.
func (DuckDBValues) Stored(table sqltext.Name) sqltext.Name { return table }

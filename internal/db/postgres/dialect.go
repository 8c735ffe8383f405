package postgres

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pintail-data/pintail/database/sqltext"
)

const temporarySchema = "pg_temp"

type dialect struct{}

func (dialect) Syntax() sqltext.Syntax { return sqltext.PostgreSQL }

func (dialect) Placeholder(position int, _ any) string { return "$" + strconv.Itoa(position) }

func (d dialect) Cast(operand, kind string) string {
	if kind == "BLOB" {
		return "decode(" + operand + ", 'hex')"
	}
	return cast(operand, d.NativeType(kind))
}

func cast(operand, native string) string { return "CAST(" + operand + " AS " + native + ")" }

// List leaves an empty list untyped, for the server to fit to its place.
func (dialect) List(items []string) string {
	if len(items) == 0 {
		return "'{}'"
	}
	return "ARRAY[" + strings.Join(items, ", ") + "]"
}

// Object gives text its type, which json_build_object cannot infer for a parameter.
func (dialect) Object(keys, values []string) string {
	pairs := make([]string, len(keys))
	for i, key := range keys {
		pairs[i] = key + ", coalesce(" + values[i] + ")"
	}
	return "json_build_object(" + strings.Join(pairs, ", ") + ")"
}

// NativeType spells types as format_type does, so that they can be compared.
func (d dialect) NativeType(kind string) string {
	if item, isArray := arrayItem(kind); isArray {
		return d.NativeType(item) + "[]"
	}
	switch kind {
	case "BOOLEAN", "SMALLINT", "INTEGER", "BIGINT", "DATE", "INTERVAL", "UUID", "JSON", timestampTZ, "TIME WITH TIME ZONE":
		return strings.ToLower(kind)
	case "TINYINT", "UTINYINT":
		return "smallint"
	case "USMALLINT":
		return "integer"
	case "UINTEGER":
		return "bigint"
	case "UBIGINT":
		return "numeric(20,0)"
	case "HUGEINT", "UHUGEINT", "BIGNUM":
		return "numeric"
	case "FLOAT":
		return "real"
	case "DOUBLE":
		return "double precision"
	case "BLOB":
		return "bytea"
	case "TIME", "TIME_NS":
		return "time without time zone"
	case "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS":
		return "timestamp without time zone"
	case "TIMESTAMPTZ":
		return d.NativeType(timestampTZ)
	}
	switch {
	case len(sqltext.ParseType(kind).Members) > 0:
		return "json" // Unlike jsonb, it keeps the order of keys.
	case isDecimal(kind):
		return "numeric" + strings.TrimPrefix(kind, anyDecimal)
	}
	return "text"
}

// arrayItem returns the item type of a list that an array can stand for.
func arrayItem(kind string) (string, bool) {
	list := sqltext.ParseType(kind)
	if list.Name != sqltext.List {
		return "", false
	}
	item := list.Members[0].Type
	return item.Name, len(item.Members) == 0 && item.Name != "JSON"
}

func (dialect) Stored(table sqltext.Name) sqltext.Name {
	stored := make(sqltext.Name, len(table))
	for i, part := range table {
		stored[i] = fold(part)
	}
	return stored
}

// fold returns the name that the server would read if this one were written
// without quotes. One that cannot be written so is left alone.
func fold(name string) string {
	folded := []byte(name)
	for i, b := range folded {
		switch {
		case 'A' <= b && b <= 'Z':
			folded[i] += 'a' - 'A'
		case 'a' <= b && b <= 'z', b == '_', b >= utf8.RuneSelf, i > 0 && ('0' <= b && b <= '9' || b == '$'):
		default:
			return name
		}
	}
	return string(folded)
}

func (dialect) Temporary(name string) sqltext.Name { return sqltext.Name{temporarySchema, name} }

// Markers has no schema of its own, which few logins would be allowed to make.
func (dialect) Markers() sqltext.Name { return sqltext.Name{"_pintail_writes"} }

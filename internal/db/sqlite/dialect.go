package sqlite

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

type dialect struct{}

func (dialect) Syntax() sqltext.Syntax { return sqltext.SQLite }

func (dialect) Placeholder(position int, _ any) string { return "?" + strconv.Itoa(position) }

// Cast writes a plain literal where it can, which a view can keep for any program.
func (dialect) Cast(operand, name string) string {
	k, tokens := parseKind(name), sqltext.SQLite.Significant(operand)
	switch {
	case operand == "NULL" || k.family == texts:
		return operand
	case k.family == blobs:
		return "unhex(" + operand + ")"
	case len(tokens) == 1 && tokens[0].IsString():
		if value, err := k.store(tokens[0].Unquoted()); err == nil {
			return literal(value)
		}
	}
	return fmt.Sprintf("%s(%s, %s)", castFunction, operand, sqltext.Quote(name))
}

func literal(value any) string {
	switch value := value.(type) {
	case string:
		return sqltext.Quote(value)
	case float64:
		if math.IsInf(value, 0) {
			return fmt.Sprintf("(%ve999)", math.Copysign(9, value))
		}
		return "(" + strconv.FormatFloat(value, 'e', -1, 64) + ")"
	case int64:
		return "(" + strconv.FormatInt(value, 10) + ")"
	}
	return fmt.Sprint(value)
}

func (dialect) List(items []string) string {
	members := make([]string, len(items))
	for i, item := range items {
		members[i] = jsonMember(item)
	}
	return "json_array(" + strings.Join(members, ", ") + ")"
}

func (dialect) Object(keys, values []string) string {
	members := make([]string, len(keys))
	for i, key := range keys {
		members[i] = key + ", " + jsonMember(values[i])
	}
	return "json_object(" + strings.Join(members, ", ") + ")"
}

// jsonMember keeps a boolean from becoming a number.
func jsonMember(value string) string {
	if value == "true" || value == "false" {
		return "json('" + value + "')"
	}
	return value
}

func (dialect) NativeType(name string) string { return typeSQL(parseKind(name).declaration()) }

func (dialect) Convert(column, name string, to database.StoredColumn) (converted, intact string) {
	declared := to.Native
	if strings.HasPrefix(declared, `"`) {
		declared = sqltext.SQLite.Lex(declared)[0].Unquoted()
	}
	from, target := parseKind(name), declaredKind(declared)
	switch {
	case declared == "", from.name == target.name && affinityOf(declared) == affinityOf(from.declaration()):
		return column, ""
	case from.family == target.family && (from.family == integers || from.family == decimals && (from.scale > 0 || target.scale == 0)):
		return column, "" // Other databases widen the column; here it has no width.
	case target.family == blobs && from.family == texts:
		return "CAST(" + column + " AS BLOB)", ""
	case target.family == blobs || from.family == blobs:
		return column, strconv.FormatBool(target.family == untyped || from.family == target.family)
	}
	converted = fmt.Sprintf("%s(%s, %s, %s)", convertFunction, column, sqltext.Quote(name), sqltext.Quote(declared))
	return converted, converted + " IS NOT NULL"
}

// Stored makes a schema part of its table's name: shop.orders is "shop.orders".
func (dialect) Stored(table sqltext.Name) sqltext.Name {
	if len(table) > 1 && strings.EqualFold(table[0], "main") {
		table = table[1:]
	}
	return sqltext.Name{strings.Join(table, ".")}
}

func (dialect) Temporary(name string) sqltext.Name { return sqltext.Name{"temp", name} }

func (dialect) Markers() sqltext.Name { return sqltext.Name{"_pintail_writes"} }

package sqldest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

// A definition is a column as a table declares it.
type definition struct {
	name, native               string
	isKey, isUnique, isNotNull bool
}

// A column is a field of a plugin's table, as one engine stores it.
type column struct {
	definition
	// kind is the DuckDB type as which the values travel in a batch.
	kind        string
	formatValue formatter
	// holdsNaN is false where NaN is stored as NULL.
	holdsNaN bool
}

type columns []column

// Columns returns the columns that a table has in DuckDB.
func Columns(schema *arrow.Schema) []dag.Column { return duckDB.columns(schema).plain() }

func (e engine) columns(schema *arrow.Schema) columns {
	all := make(columns, schema.NumFields())
	for i := range all {
		all[i] = e.column(schema.Field(i))
	}
	return all
}

func (e engine) column(field arrow.Field) column {
	c := column{holdsNaN: e != sqlite, definition: definition{
		name: field.Name, isKey: isSet(field, plugin.PrimaryKeyKey), isUnique: e != sqlite && isSet(field, plugin.UniqueKey),
	}}
	c.isNotNull = !field.Nullable || c.isKey && e != sqlite
	switch e {
	case sqlite:
		c.native, c.kind = sqliteType(field)
		c.formatValue = asText(field)
	case duckDB:
		c.native, c.formatValue = duckDBType(field)
		if strings.HasSuffix(c.native, "[]") && (c.isKey || c.isUnique) { // A list cannot be indexed.
			c.native, c.formatValue = "VARCHAR", asText(field)
		}
		c.kind = c.native
	case postgres:
		const longestName = 63
		c.name = strings.ToValidUTF8(c.name[:min(len(c.name), longestName)], "")
		c.native, c.formatValue = postgresType(field)
		c.kind = cmp.Or(postgresKind(c.native), "VARCHAR")
	}
	return c
}

func isSet(field arrow.Field, key string) bool {
	value, _ := field.Metadata.GetValue(key)
	return value == "true"
}

// extension names a field's extension type, such as uuid, json, inet or mac.
func extension(field arrow.Field) string {
	if known, isKnown := field.Type.(arrow.ExtensionType); isKnown {
		return known.ExtensionName()
	}
	name, _ := field.Metadata.GetValue(ipc.ExtensionTypeKeyName)
	if !slices.Contains([]string{"uuid", "json", "inet", "mac"}, name) {
		return ""
	}
	return name
}

// listItem returns the field of a list's items. A map is no list.
func listItem(field arrow.Field) (arrow.Field, bool) {
	if list, isList := field.Type.(arrow.ListLikeType); isList && list.ID() != arrow.MAP {
		return list.ElemField(), true
	}
	return arrow.Field{}, false
}

func isBinary(field arrow.Field) bool {
	return extension(field) == "" && (field.Type.ID() == arrow.BINARY || field.Type.ID() == arrow.LARGE_BINARY)
}

func sqliteType(field arrow.Field) (native, kind string) {
	switch id := field.Type.ID(); {
	case isBinary(field), id == arrow.FIXED_SIZE_BINARY && extension(field) == "":
		return "text", "BLOB" // CloudQuery declares text, stores blobs, and refuses a blob column.
	case arrow.IsInteger(id):
		return "integer", "BIGINT"
	case id == arrow.FLOAT16, id == arrow.FLOAT32, id == arrow.FLOAT64:
		return "real", "DOUBLE"
	case id == arrow.BOOL:
		return "boolean", "BOOLEAN"
	case id == arrow.TIMESTAMP:
		return "timestamp", "VARCHAR"
	}
	return "text", "VARCHAR"
}

// numberType returns DuckDB's and PostgreSQL's types for a number or a boolean.
func numberType(id arrow.Type) (inDuckDB, inPostgres string) {
	switch id {
	case arrow.BOOL:
		return "BOOLEAN", "boolean"
	case arrow.INT8:
		return "TINYINT", "smallint"
	case arrow.INT16:
		return "SMALLINT", "smallint"
	case arrow.INT32:
		return "INTEGER", "integer"
	case arrow.INT64:
		return "BIGINT", "bigint"
	case arrow.UINT8:
		return "UINTEGER", "smallint"
	case arrow.UINT16:
		return "UINTEGER", "integer"
	case arrow.UINT32:
		return "UINTEGER", "bigint"
	case arrow.UINT64:
		return "UBIGINT", "numeric(20,0)"
	case arrow.FLOAT32:
		return "FLOAT", "real"
	case arrow.FLOAT64:
		return "DOUBLE", "double precision"
	default:
		return "", ""
	}
}

func duckDBType(field arrow.Field) (string, formatter) {
	if item, isList := listItem(field); isList {
		native, formatValue := duckDBType(item)
		if native == "FLOAT" || native == "DOUBLE" { // DuckDB cannot read +Inf.
			formatValue = rewritten(formatValue, func(out []byte, text string) []byte { return append(out, strings.TrimPrefix(text, "+")...) })
		}
		if native != "JSON" && !strings.HasSuffix(native, "[]") {
			formatValue = quoted(formatValue)
		}
		return native + "[]", asList("[", "]", "null", formatValue)
	}
	switch id := field.Type.ID(); {
	case extension(field) == "uuid":
		return "UUID", asText(field)
	case extension(field) == "json", id == arrow.STRUCT, id == arrow.MAP:
		return "JSON", asText(field)
	case isBinary(field):
		return "BLOB", formatEscapedBytes
	case id == arrow.TIMESTAMP, id == arrow.DATE32, id == arrow.DATE64:
		return "TIMESTAMP", asTimestamp(microsecondLayout)
	}
	number, _ := numberType(field.Type.ID())
	return cmp.Or(number, "VARCHAR"), asText(field)
}

func postgresType(field arrow.Field) (string, formatter) {
	if item, isList := listItem(field); isList {
		native, formatValue := postgresType(item)
		if !strings.HasSuffix(native, "[]") { // One type serves any number of dimensions.
			native, formatValue = native+"[]", asArrayItem(formatValue)
		}
		return native, asList("{", "}", "NULL", formatValue)
	}
	if decimal, isDecimal := field.Type.(arrow.DecimalType); isDecimal {
		return fmt.Sprintf("numeric(%d,%d)", decimal.GetPrecision(), decimal.GetScale()), asText(field)
	}
	switch id, name := field.Type.ID(), extension(field); {
	case name == "uuid", name == "inet":
		return name, asText(field)
	case name == "mac":
		return "macaddr", asText(field)
	case name == "json":
		return "jsonb", withoutEscapedNUL(asText(field))
	case isBinary(field):
		return "bytea", formatHexBytes
	case id == arrow.TIMESTAMP:
		return "timestamp without time zone", asTimestamp(microsecondLayout)
	case id == arrow.DATE32, id == arrow.DATE64:
		return "date", asText(field)
	case id == arrow.TIME32, id == arrow.TIME64:
		return "time without time zone", asTimestamp("15:04:05.999999")
	}
	_, number := numberType(field.Type.ID())
	return cmp.Or(number, "text"), withoutNUL(asText(field))
}

// postgresKind returns the type as which values travel, unless that is text.
func postgresKind(native string) string {
	switch native {
	case "boolean", "smallint", "integer", "bigint":
		return strings.ToUpper(native)
	case "real", "double precision":
		return "DOUBLE"
	case "bytea":
		return "BLOB"
	}
	return ""
}

func (all columns) plain() []dag.Column {
	plain := make([]dag.Column, len(all))
	for i, c := range all {
		plain[i] = dag.Column{Name: c.name, Type: c.kind}
	}
	return plain
}

func (all columns) only(matches func(column) bool) columns {
	return slices.DeleteFunc(slices.Clone(all), func(c column) bool { return !matches(c) })
}

func (all columns) key() columns { return all.only(func(c column) bool { return c.isKey }) }

// each fills a format with each name in quotes, and joins the results.
func (all columns) each(format, separator string) string {
	texts := make([]string, len(all))
	for i, c := range all {
		texts[i] = fmt.Sprintf(format, sqltext.QuoteName(c.name))
	}
	return strings.Join(texts, separator)
}

func (all columns) names() string { return all.each("%s", ", ") }

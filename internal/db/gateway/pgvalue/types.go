// Package pgvalue maps DuckDB's types to PostgreSQL's, writes DuckDB's values in
// PostgreSQL's text and binary formats, and reads parameters from them.
//
// Values are written straight from DuckDB's vectors, as pgtype would need a Go value for each cell.
package pgvalue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pintail-data/pintail/database/sqltext"
)

// A Scalar is a type of PostgreSQL's that is no array.
type Scalar struct {
	OID, ArrayOID uint32
	// Name is as pg_type has it, and SQLName as format_type does.
	Name, SQLName, Category string
	Size                    int16
	// From are the DuckDB types that it stands for, without their arguments. A parameter is cast to the first.
	From []string
}

// Scalars are the types that results and parameters may have.
var Scalars = []Scalar{
	{pgtype.BoolOID, pgtype.BoolArrayOID, "bool", "boolean", "B", 1, []string{"BOOLEAN"}},
	{pgtype.Int2OID, pgtype.Int2ArrayOID, "int2", "smallint", "N", 2, []string{"SMALLINT", "TINYINT", "UTINYINT"}},
	{pgtype.Int4OID, pgtype.Int4ArrayOID, "int4", "integer", "N", 4, []string{"INTEGER", "USMALLINT"}},
	{pgtype.Int8OID, pgtype.Int8ArrayOID, "int8", "bigint", "N", 8, []string{"BIGINT", "UINTEGER"}},
	{pgtype.NumericOID, pgtype.NumericArrayOID, "numeric", "numeric", "N", -1, []string{"DECIMAL", "UBIGINT", "HUGEINT", "UHUGEINT", "BIGNUM"}},
	{pgtype.Float4OID, pgtype.Float4ArrayOID, "float4", "real", "N", 4, []string{"FLOAT"}},
	{pgtype.Float8OID, pgtype.Float8ArrayOID, "float8", "double precision", "N", 8, []string{"DOUBLE"}},
	{pgtype.TextOID, pgtype.TextArrayOID, "text", "text", "S", -1, []string{"VARCHAR", "ENUM", "GEOMETRY"}},
	{pgtype.VarcharOID, pgtype.VarcharArrayOID, "varchar", "character varying", "S", -1, []string{"VARCHAR"}},
	{pgtype.ByteaOID, pgtype.ByteaArrayOID, "bytea", "bytea", "U", -1, []string{"BLOB"}},
	{pgtype.VarbitOID, pgtype.VarbitArrayOID, "varbit", "bit varying", "V", -1, []string{"BIT"}},
	{pgtype.UUIDOID, pgtype.UUIDArrayOID, "uuid", "uuid", "U", 16, []string{"UUID"}},
	{pgtype.DateOID, pgtype.DateArrayOID, "date", "date", "D", 4, []string{"DATE"}},
	{pgtype.TimeOID, pgtype.TimeArrayOID, "time", "time without time zone", "D", 8, []string{"TIME", "TIME_NS"}},
	{pgtype.TimetzOID, pgtype.TimetzArrayOID, "timetz", "time with time zone", "D", 12, []string{"TIME WITH TIME ZONE"}},
	{
		pgtype.TimestampOID, pgtype.TimestampArrayOID, "timestamp", "timestamp without time zone", "D", 8,
		[]string{"TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"},
	},
	{pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, "timestamptz", "timestamp with time zone", "D", 8, []string{"TIMESTAMP WITH TIME ZONE"}},
	{pgtype.IntervalOID, pgtype.IntervalArrayOID, "interval", "interval", "T", 16, []string{"INTERVAL"}},
	{pgtype.JSONOID, pgtype.JSONArrayOID, "json", "json", "U", -1, []string{"JSON", "VARIANT"}},
	{pgtype.JSONBOID, pgtype.JSONBArrayOID, "jsonb", "jsonb", "U", -1, []string{"JSON"}},
	{pgtype.OIDOID, pgtype.OIDArrayOID, "oid", "oid", "N", 4, []string{"BIGINT"}},
}

// A Type is how a column is described to a client.
type Type struct {
	OID      uint32
	Size     int16
	Modifier int32
}

// TypeOf maps a type. A list of scalars is an array, and any other nested type is json.
func TypeOf(kind sqltext.Type) Type {
	item, isList := itemOf(kind)
	scalar, found := scalarFor(item)
	if !found {
		return Type{pgtype.JSONOID, -1, -1}
	}
	mapped := Type{scalar.OID, scalar.Size, -1}
	if width, scale, isDecimal := decimalOf(item); isDecimal {
		mapped.Modifier = int32(width<<16 + scale + 4)
	}
	if isList {
		mapped.OID, mapped.Size = scalar.ArrayOID, -1
	}
	return mapped
}

func itemOf(kind sqltext.Type) (item sqltext.Type, isList bool) {
	if kind.Name == sqltext.List {
		return kind.Members[0].Type, true
	}
	return kind, false
}

func baseName(kind sqltext.Type) string {
	name, _, _ := strings.Cut(kind.Name, "(")
	return name
}

func scalarFor(kind sqltext.Type) (Scalar, bool) {
	name := baseName(kind)
	return find(func(s Scalar) bool { return slices.Contains(s.From, name) })
}

func find(matches func(Scalar) bool) (Scalar, bool) {
	if index := slices.IndexFunc(Scalars, matches); index >= 0 {
		return Scalars[index], true
	}
	return Scalar{}, false
}

// ArrayOf returns the array of a scalar type, or 0.
func ArrayOf(oid uint32) uint32 {
	scalar, _ := find(func(s Scalar) bool { return s.OID == oid })
	return scalar.ArrayOID
}

func decimalOf(kind sqltext.Type) (width, scale int, isDecimal bool) {
	if baseName(kind) != "DECIMAL" {
		return 0, 0, false
	}
	_, err := fmt.Sscanf(kind.Name, "DECIMAL(%d,%d)", &width, &scale)
	return width, scale, err == nil
}

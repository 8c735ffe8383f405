package duckdb

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqltype"
)

// dialect is DuckDB's database.Dialect.
type dialect struct{ sqlbuild.DuckDBValues }

// NativeType returns the type itself.
func (dialect) NativeType(kind string) string { return kind }

// Convert takes a value to be intact if it can be cast back.
func (d dialect) Convert(column, kind string, to database.StoredColumn) (converted, intact string) {
	if kind == to.Type {
		return column, ""
	}
	from, target := sqltext.ParseType(kind), sqltext.ParseType(to.Type)
	switch {
	case sqltype.SameShape(from, target) && from.Name == sqltext.Struct:
		return d.convertStruct(column, from, target)
	case sqltype.SameShape(target, from):
		return d.convertList(column, from, target)
	case len(from.Members) > 0 && (to.Type == "VARCHAR" || to.Type == "JSON"):
		return sqlbuild.Cast(sqlbuild.Cast(column, "JSON"), to.Type), ""
	}
	tryCast := func(value, kind string) string { return fmt.Sprintf("TRY_CAST(%s AS %s)", value, kind) }
	if needsDigits(kind, to.Type) || needsDigits(to.Type, kind) {
		tryCast = func(value, kind string) string {
			return fmt.Sprintf("TRY_CAST(CAST(%s AS VARCHAR) AS %s)", value, kind)
		}
	}
	converted = tryCast(column, to.Type)
	switch {
	case sqltype.IsWiderInteger(to.Type, kind):
		return converted, ""
	case kind == "VARCHAR" && (to.Type == "DATE" || strings.HasPrefix(to.Type, "TIMESTAMP") && to.Type != "TIMESTAMP_NS"):
		// One moment has many spellings, and both casts would cut it at microseconds.
		return converted, fmt.Sprintf(`CAST(%s AS TIMESTAMPTZ) = TRY_CAST(%s AS TIMESTAMPTZ) AND NOT regexp_matches(%[2]s, '\.\d{6}0*[1-9]')`, converted, column)
	}
	return converted, tryCast(converted, kind) + " IS NOT DISTINCT FROM " + column
}

// needsDigits reports whether a plain cast between a float and another number
// would add digits, as 0.1 gains them in 0.100000001. One through text does not.
func needsDigits(float, other string) bool {
	const safeDigits = 15
	whole, scale, _ := sqltype.Digits(other)
	return sqltype.IsFloat(float) && sqltype.IsNumber(other) && !sqltype.IsInteger(other) && (float == "FLOAT" || whole+scale > safeDigits)
}

// convertStruct matches fields by name. DuckDB's own cast would drop one that has no match.
func (d dialect) convertStruct(value string, from, to sqltext.Type) (converted, intact string) {
	var fields, conditions []string
	for _, member := range to.Members {
		field := sqlbuild.Cast("NULL", member.Type.String())
		if other, found := sqltype.FindMember(from, member.Name); found {
			own := sqltype.FieldOf(value, other.Name)
			if field, intact = d.convertMember(own, other, member); intact != "" {
				conditions = append(conditions, intact)
			}
		}
		fields = append(fields, sqltext.QuoteName(member.Name)+" := "+field)
	}
	for _, member := range from.Members {
		if _, found := sqltype.FindMember(to, member.Name); !found {
			conditions = append(conditions, sqltype.FieldOf(value, member.Name)+" IS NULL")
		}
	}
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value, strings.Join(fields, ", ")), strings.Join(conditions, " AND ")
}

func (d dialect) convertList(value string, from, to sqltext.Type) (converted, intact string) {
	const item = "_pintail_item"
	converted, intact = d.convertMember(item, from.Members[0], to.Members[0])
	if intact != "" {
		intact = fmt.Sprintf("len(list_filter(%s, lambda %s: %s IS NOT TRUE)) = 0", value, item, intact)
	}
	return fmt.Sprintf("list_transform(%s, lambda %s: %s)", value, item, converted), intact
}

// convertMember is Convert for a value that may be NULL.
func (d dialect) convertMember(value string, from, to sqltext.Member) (converted, intact string) {
	var target database.StoredColumn
	target.Type = to.Type.String()
	if converted, intact = d.Convert(value, from.Type.String(), target); intact != "" {
		intact = fmt.Sprintf("(%s IS NULL OR %s)", value, intact)
	}
	return converted, intact
}

// Temporary returns a name in the temp database.
func (dialect) Temporary(name string) sqltext.Name { return sqltext.Name{"temp", "main", name} }

// Markers names a table in a schema of its own.
func (dialect) Markers() sqltext.Name { return sqltext.Name{"_pintail", "writes"} }

package db

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// DuckDB is DuckDB's dialect, which also serves where the database is not known.
type DuckDB struct{ sqlbuild.DuckDBValues }

// NativeType returns the type itself.
func (DuckDB) NativeType(kind string) string { return kind }

// Convert takes a value to be intact if it can be cast back.
func (d DuckDB) Convert(column, kind string, to database.StoredColumn) (converted, intact string) {
	if kind == to.Type {
		return column, ""
	}
	from, target := sqltext.ParseType(kind), sqltext.ParseType(to.Type)
	switch {
	case sameShape(from, target) && from.Name == sqltext.Struct:
		return d.convertStruct(column, from, target)
	case sameShape(target, from):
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
	case isWiderInteger(to.Type, kind):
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
	whole, scale, _ := digitsOf(other)
	return isFloat(float) && isNumber(other) && !isInteger(other) && (float == "FLOAT" || whole+scale > safeDigits)
}

// convertStruct matches fields by name. DuckDB's own cast would drop one that has no match.
func (d DuckDB) convertStruct(value string, from, to sqltext.Type) (converted, intact string) {
	var fields, conditions []string
	for _, member := range to.Members {
		field := sqlbuild.Cast("NULL", member.Type.String())
		if other, found := findMember(from, member.Name); found {
			own := fieldOf(value, other.Name)
			if field, intact = d.convertMember(own, other, member); intact != "" {
				conditions = append(conditions, intact)
			}
		}
		fields = append(fields, sqltext.QuoteName(member.Name)+" := "+field)
	}
	for _, member := range from.Members {
		if _, found := findMember(to, member.Name); !found {
			conditions = append(conditions, fieldOf(value, member.Name)+" IS NULL")
		}
	}
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN struct_pack(%s) END", value, strings.Join(fields, ", ")), strings.Join(conditions, " AND ")
}

func (d DuckDB) convertList(value string, from, to sqltext.Type) (converted, intact string) {
	const item = "_pintail_item"
	converted, intact = d.convertMember(item, from.Members[0], to.Members[0])
	if intact != "" {
		intact = fmt.Sprintf("len(list_filter(%s, lambda %s: %s IS NOT TRUE)) = 0", value, item, intact)
	}
	return fmt.Sprintf("list_transform(%s, lambda %s: %s)", value, item, converted), intact
}

// convertMember is Convert for a value that may be NULL.
func (d DuckDB) convertMember(value string, from, to sqltext.Member) (converted, intact string) {
	var target database.StoredColumn
	target.Type = to.Type.String()
	if converted, intact = d.Convert(value, from.Type.String(), target); intact != "" {
		intact = fmt.Sprintf("(%s IS NULL OR %s)", value, intact)
	}
	return converted, intact
}

func fieldOf(value, name string) string {
	return "struct_extract(" + value + ", " + sqltext.Quote(name) + ")"
}

// Temporary returns a name in the temp database.
func (DuckDB) Temporary(name string) sqltext.Name { return sqltext.Name{"temp", "main", name} }

// Markers names a table in a schema of its own.
func (DuckDB) Markers() sqltext.Name { return sqltext.Name{"_pintail", "writes"} }

// Package sqltype classifies and compares column types, in DuckDB's spelling.
package sqltype

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// Digits returns the most digits that an exact number's type has before and after the point.
func Digits(kind string) (whole, scale int, ok bool) {
	if digits, found := integerDigits(kind); found {
		return digits, 0, true
	}
	_, err := fmt.Sscanf(kind, "DECIMAL(%d,%d)", &whole, &scale)
	return whole - scale, scale, err == nil
}

func integerDigits(kind string) (int, bool) {
	switch kind {
	case "TINYINT", "UTINYINT":
		return 3, true
	case "SMALLINT", "USMALLINT":
		return 5, true
	case "INTEGER", "UINTEGER":
		return 10, true
	case "BIGINT":
		return 19, true
	case "UBIGINT":
		return 20, true
	case "HUGEINT", "UHUGEINT":
		return 39, true
	}
	return 0, false
}

// IsWiderInteger reports whether a signed integer type holds every value of another integer type.
func IsWiderInteger(kind, than string) bool {
	digits, _ := integerDigits(kind)
	fewer, found := integerDigits(than)
	return found && digits > fewer && !strings.HasPrefix(kind, "U")
}

// IsInteger reports whether a type is a whole number of any width.
func IsInteger(kind string) bool {
	_, found := integerDigits(kind)
	return found
}

// IsFloat reports whether a type is FLOAT or DOUBLE.
func IsFloat(kind string) bool { return database.FormOf(kind) == database.AsFloat }

// IsNumber reports whether a type is an integer, a float or a decimal.
func IsNumber(kind string) bool {
	return IsInteger(kind) || IsFloat(kind) || strings.HasPrefix(kind, "DECIMAL") && !strings.HasSuffix(kind, "]")
}

// FindMember returns the member that stands for another struct's field, or for another list's item.
func FindMember(kind sqltext.Type, name string) (sqltext.Member, bool) {
	for _, member := range kind.Members {
		if sqlbuild.FoldName(member.Name) == sqlbuild.FoldName(name) {
			return member, true
		}
	}
	return sqltext.Member{}, false
}

// SameShape reports whether two types are both structs, or both lists of any length.
func SameShape(a, b sqltext.Type) bool {
	return a.Name == b.Name && (a.Name == sqltext.Struct || a.Name == sqltext.List && a.Size == "")
}

// FieldOf returns DuckDB's SQL for a field of a struct.
func FieldOf(value, name string) string {
	return "struct_extract(" + value + ", " + sqltext.Quote(name) + ")"
}

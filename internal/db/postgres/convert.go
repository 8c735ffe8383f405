package postgres

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/database"
)

// PostgreSQL has no TRY_CAST, so a connection defines one when a statement needs it.
const (
	tryCastName   = "pg_temp._pintail_try_cast"
	defineTryCast = "CREATE OR REPLACE FUNCTION " + tryCastName + `(value text, INOUT result anyelement) LANGUAGE plpgsql STABLE AS
		'BEGIN result := value; EXCEPTION WHEN data_exception THEN result := NULL; END'`
)

func tryCast(operand, native string) string {
	return cast(fmt.Sprintf("%s(%s, %s)", tryCastName, cast(operand, "text"), cast("NULL", native)), native)
}

func (d dialect) Convert(column, kind string, to database.StoredColumn) (converted, intact string) {
	from, text := d.NativeType(kind), cast(column, "text")
	switch {
	case from == to.Native:
		return column, ""
	case to.Native == "text" && strings.HasSuffix(from, "[]"):
		return cast("to_json("+column+")", "text"), ""
	case to.Native == "text" || to.Native == "character varying":
		return text, ""
	case strings.HasPrefix(to.Native, "character varying(") && to.Type == "VARCHAR":
		return cast(text, to.Native), cast(text, to.Native) + " = " + text
	case isNumber(to.Type) && (isNumber(kind) || kind == "BOOLEAN"):
		return convertNumber(column, kind, to)
	case isNumber(to.Type) && from == "text":
		converted, intact = convertNumber(cast(text, "numeric"), anyDecimal, to)
		return converted, guarded(text+` ~ '^-?(0|[1-9][0-9]{0,199})(\.[0-9]{1,200})?$'`, intact)
	case to.Type == "BOOLEAN" && isNumber(kind):
		return "(" + column + " = 1)", column + " IN (0, 1)"
	case isMoment(kind) && isMoment(to.Type):
		return cast(column, to.Native), cast(column, to.Native) + " = " + column
	}
	converted = tryCast(column, to.Native)
	switch {
	case to.Type == "JSON" && strings.HasSuffix(from, "[]"):
		return cast("to_json("+column+")", to.Native), ""
	case to.Type == "JSON", from == "text" && to.Type == "UUID":
		return converted, converted + " IS NOT NULL"
	case from == "text" && isMoment(to.Type): // One moment has many spellings, and both casts would round it to microseconds.
		return converted, guarded(text+" ~ '^[0-9]{4}-[0-9]{2}-[0-9]{2}' AND "+text+" !~ '[.][0-9]{6}0*[1-9]'",
			"("+converted+" = "+tryCast(column, "timestamptz")+") IS TRUE")
	case from == "text" || from == "json":
		return converted, "(" + cast(converted, "text") + " = " + text + ") IS TRUE"
	}
	return converted, "(" + tryCast(converted, from) + " = " + column + ") IS TRUE"
}

// guarded asks a condition only where it cannot fail, and is false elsewhere.
func guarded(guard, condition string) string {
	if condition == "" {
		return guard
	}
	return "CASE WHEN " + guard + " THEN " + condition + " ELSE false END"
}

func isNumber(kind string) bool {
	form := database.FormOf(kind)
	return form == database.AsInt || form == database.AsFloat || strings.HasPrefix(dialect{}.NativeType(kind), "numeric") && !strings.HasSuffix(kind, "]")
}

// convertNumber compares numbers as numerics. A float counts as the shortest
// digits that stand for it, which a cast through text gives.
func convertNumber(column, kind string, to database.StoredColumn) (converted, intact string) {
	if kind == "BOOLEAN" {
		column, kind = cast(column, "integer"), "INTEGER"
	}
	exact := cast(column, "numeric")
	if database.FormOf(kind) == database.AsFloat {
		exact = cast(cast(column, "text"), "numeric")
	}
	converted = cast(exact, to.Native)
	precision, scale, isSized := decimalSize(to.Type)
	if !isSized { // A numeric may be wider than any DECIMAL.
		precision, scale, isSized = decimalSize(strings.Replace(to.Native, "numeric", anyDecimal, 1))
	}
	if limit, isInteger := map[string]int64{"SMALLINT": 1<<15 - 1, "INTEGER": 1<<31 - 1, "BIGINT": 1<<63 - 1}[to.Type]; isInteger {
		if database.FormOf(kind) == database.AsInt {
			return cast(column, to.Native), fmt.Sprintf("%s BETWEEN %d AND %d", column, -limit-1, limit)
		}
		return converted, fmt.Sprintf("(%s BETWEEN %d AND %d AND %[1]s = trunc(%[1]s))", exact, -limit-1, limit)
	}
	switch {
	case isSized:
		return converted, fmt.Sprintf("(abs(%s) < 1e%d AND %[1]s = round(%[1]s, %[3]d))", exact, precision-scale, scale)
	case to.Native == "numeric":
		return converted, ""
	}
	span := map[string]string{"FLOAT": "1e-45 AND 3.4028235e38", "DOUBLE": "5e-324 AND 1.7976931348623157e308"}[to.Type]
	inRange := fmt.Sprintf("abs(%s) BETWEEN %s OR %[1]s IN (0, 'NaN', 'Infinity', '-Infinity')", exact, span)
	return converted, guarded(inRange, cast(cast(converted, "text"), "numeric")+" = "+exact)
}

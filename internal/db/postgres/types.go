package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// The types that the driver names by number.
const (
	inferred   = 0
	boolOID    = 16
	int8OID    = 20
	int4OID    = 23
	textOID    = 25
	float8OID  = 701
	numericOID = 1700
)

const (
	// anyDecimal is a numeric with no precision that a DECIMAL has. It never
	// describes rows, which are measured to find one.
	anyDecimal       = "DECIMAL"
	maxDecimalDigits = 38
	timestampTZ      = "TIMESTAMP WITH TIME ZONE"
)

// A valueType says how to read the server's text for a column.
type valueType struct {
	// item is the DuckDB type of the value, or of an array's items.
	item string
	// delimiter stands between an array's items. It is zero for other types.
	delimiter byte
	isMoney   bool
}

func (t valueType) kind() string {
	if t.delimiter != 0 {
		return t.item + "[]"
	}
	return t.item
}

func builtInTypes() map[uint32]valueType {
	types := map[uint32]valueType{}
	for oid, item := range map[uint32]string{
		boolOID: "BOOLEAN", 21: "SMALLINT", int4OID: "INTEGER", int8OID: "BIGINT", 26: "BIGINT", 700: "FLOAT", float8OID: "DOUBLE",
		numericOID: anyDecimal, 19: "VARCHAR", textOID: "VARCHAR", 1042: "VARCHAR", 1043: "VARCHAR", 17: "BLOB", 114: "JSON", 3802: "JSON",
		1082: "DATE", 1083: "TIME", 1266: "TIME WITH TIME ZONE", 1114: "TIMESTAMP", 1184: timestampTZ, 1186: "INTERVAL", 2950: "UUID",
	} {
		types[oid] = valueType{item: item}
	}
	return types
}

// typeOf returns a type, given the modifier that holds a numeric's precision.
func (c *conn) typeOf(ctx context.Context, oid uint32, modifier int32) (valueType, error) {
	found, known := c.types[oid]
	if !known {
		var err error
		if found, err = c.lookUp(ctx, oid); err != nil {
			return found, err
		}
		c.types[oid] = found
	}
	const header = 4
	precision, scale := (modifier-header)>>16, (modifier-header)&0xffff
	if found.item == anyDecimal && modifier >= header && scale <= precision && precision <= maxDecimalDigits {
		found.item = fmt.Sprintf("DECIMAL(%d,%d)", precision, scale)
	}
	return found, nil
}

// lookUp asks what is within a domain or an array. Other types are read as text.
func (c *conn) lookUp(ctx context.Context, oid uint32) (valueType, error) {
	rows, err := c.fetch(ctx, `SELECT typbasetype, typtypmod, CASE WHEN typinput = 'array_in'::regproc THEN typelem ELSE 0 END, ascii(typdelim::text),
		(oid = 'money'::regtype)::int, scale(0::money::numeric) FROM pg_type WHERE oid = $1::oid`, int64(oid))
	if err != nil || len(rows) == 0 {
		return valueType{item: "VARCHAR"}, err
	}
	number := func(index int) int64 { return wholeNumber(rows[0][index]) }
	base, modifier, item, delimiter, isMoney, cents := number(0), number(1), number(2), number(3), number(4), number(5)
	switch {
	case base != 0:
		return c.typeOf(ctx, uint32(base), int32(modifier))
	case item != 0:
		array, err := c.typeOf(ctx, uint32(item), -1)
		if array.delimiter != 0 {
			array = valueType{item: "VARCHAR"} // The items are of a domain over an array.
		}
		array.delimiter = byte(delimiter)
		return array, err
	case isMoney != 0:
		return valueType{item: fmt.Sprintf("DECIMAL(19,%d)", cents), isMoney: true}, nil
	}
	return valueType{item: "VARCHAR"}, nil
}

// wholeNumber reads a number that the server has printed, and NULL as 0.
func wholeNumber(text string) int64 {
	number, _ := strconv.ParseInt(text, 10, 64)
	return number
}

// decimalSize returns the precision and scale of a DECIMAL(p,s).
func decimalSize(kind string) (precision, scale int, ok bool) {
	_, err := fmt.Sscanf(kind, "DECIMAL(%d,%d)", &precision, &scale)
	return precision, scale, err == nil
}

func isDecimal(kind string) bool { return strings.HasPrefix(kind, anyDecimal) }

// digits are the most that some numerics have on each side of the point.
type digits struct{ whole, fraction int }

func (d *digits) cover(numeric string) {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(numeric, "-0"), ".")
	d.whole, d.fraction = max(d.whole, len(whole)), max(d.fraction, len(fraction))
}

// kind returns a type that holds the numerics exactly.
func (d digits) kind() string {
	if d.whole+d.fraction > maxDecimalDigits {
		return "VARCHAR"
	}
	return fmt.Sprintf("DECIMAL(%d,%d)", maxDecimalDigits, d.fraction)
}

package sqlite

import (
	"fmt"
	"math"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

const (
	timestampTZ = "TIMESTAMP WITH TIME ZONE"
	timeTZ      = "TIME WITH TIME ZONE"
)

// A family is the DuckDB types whose values are stored and read in one way.
type family int

const (
	untyped family = iota
	texts
	blobs
	booleans
	integers
	floats
	decimals
	moments
	clocks
	uuids
	documents // JSON, and the nested types, which are stored as JSON.
	spelt     // Text that DuckDB or PostgreSQL wrote, and alone can check.
)

// A kind is a DuckDB type, as SQLite holds it.
type kind struct {
	name   string
	family family
	// least and most bound an integer.
	least, most int64
	// width and scale are a decimal's. scale also counts a moment's digits past the second.
	width, scale int
}

func parseKind(name string) kind {
	k := kind{name: name, family: spelt}
	switch name {
	case "":
		k.family = untyped
	case "VARCHAR":
		k.family = texts
	case "BLOB":
		k.family = blobs
	case "BOOLEAN":
		k.family, k.most = booleans, 1
	case "FLOAT", "DOUBLE":
		k.family = floats
	case "DATE", "TIMESTAMP_S":
		k.family = moments
	case "TIMESTAMP_MS":
		k.family, k.scale = moments, 3
	case "TIMESTAMP":
		k.family, k.scale = moments, 6
	case timestampTZ, "TIMESTAMPTZ":
		k = kind{name: timestampTZ, family: moments, scale: 6}
	case "TIMESTAMP_NS":
		k.family, k.scale = moments, 9
	case "TIME":
		k.family = clocks
	case "UUID":
		k.family = uuids
	case "JSON":
		k.family = documents
	}
	if least, most, isInteger := rangeOf(name); isInteger {
		k.family, k.least, k.most = integers, least, most
	} else if isNested(name) {
		k.family = documents
	} else if _, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &k.width, &k.scale); err == nil {
		k.family = decimals
	}
	return k
}

// rangeOf returns as much of an integer type's range as SQLite can hold.
func rangeOf(name string) (least, most int64, isInteger bool) {
	switch name {
	case "TINYINT":
		return math.MinInt8, math.MaxInt8, true
	case "SMALLINT":
		return math.MinInt16, math.MaxInt16, true
	case "INTEGER":
		return math.MinInt32, math.MaxInt32, true
	case "BIGINT", "HUGEINT", "BIGNUM":
		return math.MinInt64, math.MaxInt64, true
	case "UTINYINT":
		return 0, math.MaxUint8, true
	case "USMALLINT":
		return 0, math.MaxUint16, true
	case "UINTEGER":
		return 0, math.MaxUint32, true
	case "UBIGINT", "UHUGEINT":
		return 0, math.MaxInt64, true
	}
	return 0, 0, false
}

func isNested(name string) bool {
	return strings.ContainsAny(name, "([") && len(sqltext.ParseType(name).Members) > 0
}

// declaration returns the declared type that stands for a kind. SQLite converts
// what is stored by the words in it, so each has words that leave its values alone.
func (k kind) declaration() string {
	switch k.name {
	case "INTEGER": // SQLite's INTEGER and FLOAT have 64 bits.
		return "INT32"
	case "FLOAT":
		return "FLOAT32"
	case timestampTZ:
		return "TIMESTAMPTZ"
	case timeTZ, "TIMETZ":
		return "TIMETZ"
	case "JSON", "BIT":
		return "TEXT " + k.name
	case "INTERVAL", "TIME_NS":
		return k.name
	}
	switch {
	case k.family == decimals && k.scale > 0:
		return "REAL " + k.name // Otherwise 3.00 would be stored as 3, and 3.00 / 2 be 1.
	case k.family == spelt:
		return "VARCHAR"
	}
	return k.name
}

// declaredKind returns the kind that a declared type claims, whoever wrote it.
func declaredKind(declared string) kind {
	if isNested(declared) {
		return parseKind(declared)
	}
	const widestDecimal = 38
	upper := strings.ToUpper(declared)
	word, size, _ := strings.Cut(upper, "(")
	switch word = strings.TrimSpace(word); word {
	case "INT32":
		return parseKind("INTEGER")
	case "INTEGER":
		return parseKind("BIGINT")
	case "FLOAT32":
		return parseKind("FLOAT")
	case "FLOAT":
		return parseKind("DOUBLE")
	case "BOOL":
		return parseKind("BOOLEAN")
	case "DATETIME":
		return parseKind("TIMESTAMP")
	case "TIMETZ":
		return parseKind(timeTZ)
	case "TEXT JSON", "TEXT BIT", "INTERVAL", "TIME_NS":
		return parseKind(strings.TrimPrefix(word, "TEXT "))
	case "REAL DECIMAL", "DECIMAL", "NUMERIC":
		var width, scale int
		_, _ = fmt.Sscanf(strings.ReplaceAll(size, " ", ""), "%d,%d", &width, &scale) // Either may be left out.
		if width < 1 || width > widestDecimal || scale < 0 || scale > width {
			return kind{}
		}
		return parseKind(fmt.Sprintf("DECIMAL(%d,%d)", width, scale))
	}
	if known := parseKind(word); known.family != spelt {
		return known
	}
	return parseKind([...]string{integerAffinity: "BIGINT", textAffinity: "VARCHAR", realAffinity: "DOUBLE"}[affinityOf(upper)])
}

// typeSQL writes a declared type, in quotes if it is more than words and a size.
func typeSQL(declared string) string {
	tokens := sqltext.SQLite.Significant(declared)
	for i, token := range tokens {
		isSize := token.Kind == sqltext.Number || token.Is("(", ",") || token.Is(")") && i == len(tokens)-1
		if !isSize && (token.Kind != sqltext.Word || tokens[:i].Has("(")) {
			return sqltext.QuoteName(declared)
		}
	}
	return declared
}

// An affinity is what SQLite tries to turn a column's values into.
type affinity int

const (
	noAffinity affinity = iota
	numericAffinity
	integerAffinity
	textAffinity
	realAffinity
)

// affinityOf applies SQLite's rules to a declared type.
func affinityOf(declared string) affinity {
	declared = strings.ToUpper(declared)
	has := func(part string) bool { return strings.Contains(declared, part) }
	switch {
	case has("INT"):
		return integerAffinity
	case has("CHAR") || has("CLOB") || has("TEXT"):
		return textAffinity
	case has("BLOB") || declared == "":
		return noAffinity
	case has("REAL") || has("FLOA") || has("DOUB"):
		return realAffinity
	}
	return numericAffinity
}

// alters reports whether a column would turn some text into a number, as with 007, or round an integer.
func (a affinity) alters(value any) bool {
	if whole, isWhole := value.(int64); isWhole {
		return a == realAffinity && (whole > 1<<53 || whole < -1<<53)
	}
	text, isText := value.(string)
	return isText && a != noAffinity && a != textAffinity && isNumber(strings.TrimSpace(text))
}

package sqlite

import (
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/pintail-data/pintail/database/sqltext"
)

// SQLite's own CAST never fails, and turns 'abc' into 0. These SQL functions
// stand in for it.
const (
	castFunction    = "pintail_cast"
	convertFunction = "pintail_convert"
)

func registerFunctions(raw *sqlite3.SQLiteConn) error {
	type route struct{ from, to string }
	converters := map[route]converter{}
	convert := func(value any, from, to string) any {
		found, known := converters[route{from, to}]
		if !known {
			found = converter{parseKind(from), declaredKind(to), affinityOf(to), sqltext.ParseType(declaredKind(to).name)}
			converters[route{from, to}] = found
		}
		return found.convert(value)
	}
	cast := func(value any, name string) (any, error) {
		if text, isText := value.(string); isText {
			return parseKind(name).store(text)
		}
		return value, nil
	}
	return errors.Join(raw.RegisterFunc(castFunction, cast, true), raw.RegisterFunc(convertFunction, convert, true))
}

// A converter turns values of one kind into those of a stored column.
type converter struct {
	from, to kind
	affinity affinity
	// shape is the stored column's type, parsed.
	shape sqltext.Type
}

// convert returns nil for NULL, and for a value that would lose something.
func (c converter) convert(value any) any {
	if _, isBlob := value.([]byte); isBlob || value == nil {
		return nil
	}
	if !c.from.holds(value) {
		c.from = naturalKind(value)
	}
	switch c.to.family {
	case untyped:
	case booleans, integers, floats, decimals:
		value = c.toNumber(value)
	case moments:
		value = strings.TrimSuffix(c.to.spell(c.from.spell(value)), "+00")
	case documents:
		text, ok := conform(json.RawMessage(c.from.spell(value)), c.shape)
		if !ok {
			return nil
		}
		value = text
	default:
		value = c.from.spell(value)
	}
	if value == nil || c.to.family != untyped && !c.to.fits(value) || c.affinity.alters(value) {
		return nil
	}
	return value
}

func (c converter) toNumber(value any) any {
	text, isText := value.(string)
	if !isText {
		if _, isFloat := value.(float64); isFloat == (c.to.family == floats) || isFloat && c.to.scale > 0 {
			return value
		}
		text = kind{}.spell(value)
	}
	if flag := slices.Index([]string{"false", "true"}, text); flag >= 0 && c.to.family == booleans {
		return int64(flag)
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !isNumber(text) || isCode(text) {
		return nil
	}
	if exact, _ := new(big.Rat).SetString(text); c.to.family != floats && c.to.scale == 0 {
		if exact == nil || !exact.IsInt() || !exact.Num().IsInt64() {
			return nil
		}
		return exact.Num().Int64()
	}
	if !sameNumber(text, number) {
		return nil
	}
	return number
}

// isNumber reports whether SQLite would read all of some text as a number.
func isNumber(text string) bool {
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return !errors.Is(err, strconv.ErrSyntax)
}

// isCode reports whether digits, such as 007 or +44, say more than their number.
func isCode(digits string) bool {
	digits = strings.TrimPrefix(digits, "-")
	return digits[0] == '+' || len(digits) > 1 && digits[0] == '0' && digits[1] != '.'
}

// sameNumber reports whether a float prints as the number that some digits spell.
func sameNumber(digits string, number float64) bool {
	exact, isExact := new(big.Rat).SetString(digits)
	printed, isFinite := new(big.Rat).SetString(strconv.FormatFloat(number, 'g', -1, 64))
	return isExact && isFinite && exact.Cmp(printed) == 0
}

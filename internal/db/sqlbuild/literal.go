package sqlbuild

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
)

// MaxDecimalDigits is the width of the widest DECIMAL.
const MaxDecimalDigits = 38

const zonedType = "TIMESTAMP WITH TIME ZONE"

var errNotUTF8 = errors.New("a value for SQL is not UTF-8 text")

// PlainText returns a value as text, with no quotes around it.
func PlainText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case dag.Path:
		return value.URL
	case dag.Table:
		return value.Name
	case float64:
		return strings.Trim(string(dag.AppendJSON(nil, value)), `"`)
	case []any, *dag.Object, *dag.Rows:
		return string(dag.AppendJSON(nil, value))
	}
	if text, kind := typedText(value); kind != "" {
		return text
	}
	return fmt.Sprint(value)
}

// withoutWildcards makes a path, or each in a list, a glob that matches only
// itself, if it names a local file.
func withoutWildcards(value any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = withoutWildcards(item)
		}
		return list
	case dag.Path:
		if place := value.Location(); place.IsLocal() && strings.ContainsAny(place.Key, "[*?") {
			if _, err := os.Stat(place.Key); err == nil {
				return dag.Path{URL: strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(place.Key)}
			}
		}
	}
	return value
}

// typedText returns the text and SQL type of a date, time or duration.
func typedText(value any) (text, kind string) {
	switch value := value.(type) {
	case dag.Date:
		return string(value), "DATE"
	case time.Time:
		return value.Format("2006-01-02 15:04:05.999999-07:00"), "TIMESTAMPTZ"
	case time.Duration:
		const day = 24 * time.Hour
		days, rest := int64(value/day), value%day
		if rest%time.Second != 0 {
			return fmt.Sprintf("%d days %d microseconds", days, rest.Microseconds()), "INTERVAL"
		}
		return fmt.Sprintf("%d days %d seconds", days, int64(rest/time.Second)), "INTERVAL"
	}
	return "", ""
}

// writeNested writes lists and objects, and leaves what is in them to leaf.
func (r Renderer) writeNested(value any, leaf func(any) (string, error)) (string, error) {
	inner := func(item any) (string, error) { return r.writeNested(item, leaf) }
	switch value := value.(type) {
	case List:
		return inner([]any(value))
	case *dag.Rows:
		return inner(value.Objects())
	case []any:
		items, err := writeAll(value, inner)
		return r.List(items), err
	case *dag.Object:
		keys, keyErr := writeAll(value.Keys(), func(key string) (string, error) {
			escaped, err := inQuotes("'", "''")(key)
			return "'" + escaped + "'", err
		})
		values, err := writeAll(value.Keys(), func(key string) (string, error) {
			item, _ := value.Get(key)
			return inner(item)
		})
		if err := errors.Join(keyErr, err); err != nil {
			return "", err
		}
		return r.Object(keys, values), nil
	}
	return leaf(value)
}

func writeAll[T any](items []T, write func(T) (string, error)) ([]string, error) {
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = write(item); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// writeEach writes items with commas between them.
func writeEach[T any](items []T, write func(T) (string, error)) (string, error) {
	texts, err := writeAll(items, write)
	return strings.Join(texts, ", "), err
}

func (r Renderer) writeLiteral(value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "NULL", nil
	case bool:
		return strconv.FormatBool(value), nil
	case int, int64:
		return signed(PlainText(value)), nil
	case *big.Int, dag.Decimal:
		kind, err := exactType(value)
		if kind == "BIGNUM" || r.Syntax() == sqltext.SQLite {
			return r.Cast(sqltext.Quote(PlainText(value)), kind), err
		}
		return signed(PlainText(value)), err
	case float64:
		// A short number is written as its author would have, and so is exact.
		const exactDigits = 15
		if text := PlainText(value); len(text) <= exactDigits && strings.Contains(text, ".") {
			return signed(text), nil
		}
		return r.writeDouble(value), nil
	case string, dag.Ident, dag.Path, dag.Table:
		return r.writeString(PlainText(value))
	}
	text, kind := r.typedText(value)
	switch {
	case kind == "":
		return "", fmt.Errorf("a %T cannot be written as SQL", value)
	case r.Syntax() == sqltext.DuckDB:
		return kind + " " + sqltext.Quote(text), nil
	}
	return r.Cast(sqltext.Quote(text), kind), nil
}

// typedText spells a moment as a Batch does for any database but DuckDB, so
// that where moments are text, equal ones are equal.
func (r Renderer) typedText(value any) (text, kind string) {
	if moment, ok := value.(time.Time); ok && r.Syntax() != sqltext.DuckDB {
		return FormatTime(moment.Truncate(time.Microsecond), zonedType), zonedType
	}
	return typedText(value)
}

// signed keeps a minus sign from starting a comment, or binding more loosely
// than the operator after the number.
func signed(number string) string {
	if strings.HasPrefix(number, "-") {
		return "(" + number + ")"
	}
	return number
}

func (r Renderer) writeDouble(number float64) string {
	// PostgreSQL reads a number with an exponent as a decimal.
	if math.IsNaN(number) || math.IsInf(number, 0) || r.Syntax() == sqltext.PostgreSQL {
		return r.Cast(sqltext.Quote(PlainText(number)), "DOUBLE")
	}
	return signed(strconv.FormatFloat(number, 'e', -1, 64))
}

// exactType returns the type that holds every digit of a *big.Int or dag.Decimal.
func exactType(number any) (string, error) {
	if whole, ok := number.(*big.Int); ok {
		if whole.BitLen() > 127 {
			return "BIGNUM", nil
		}
		return "HUGEINT", nil
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(PlainText(number), "-"), ".")
	if whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return "", errors.New("a decimal for SQL is not a number")
	}
	digits := max(len(strings.TrimLeft(whole, "0"))+len(fraction), 1)
	if digits > MaxDecimalDigits {
		return "", fmt.Errorf("a decimal has %d digits, and SQL holds %d; round it, or pass it as text", digits, MaxDecimalDigits)
	}
	return fmt.Sprintf("DECIMAL(%d,%d)", digits, len(fraction)), nil
}

func (r Renderer) writeString(text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", errNotUTF8
	}
	quoted := sqltext.Quote(text)
	if !strings.Contains(text, "\x00") {
		return quoted, nil
	}
	escaped := strings.NewReplacer(`\`, `\b`, "\x00", `\0`).Replace(quoted)
	switch r.Syntax() {
	case sqltext.DuckDB:
		return "replace(" + escaped + `, '\0', chr(0)).replace('\b', '\')`, nil
	case sqltext.SQLite:
		return "replace(replace(" + escaped + `, '\0', char(0)), '\b', '\')`, nil
	}
	return "", errors.New("PostgreSQL's text cannot hold a NUL character")
}

// Cast returns the standard SQL that casts an expression to a type.
func Cast(expression, kind string) string { return "CAST(" + expression + " AS " + kind + ")" }

// FormatTime writes a time as a column of a type holds it.
func FormatTime(moment time.Time, kind string) string {
	const clock = "15:04:05.999999999"
	switch kind {
	case "DATE":
		return moment.Format(time.DateOnly)
	case "TIME":
		return moment.Format(clock)
	case "TIMESTAMPTZ", zonedType:
		return moment.UTC().Format(time.DateOnly + " " + clock + "-07")
	}
	return moment.Format(time.DateOnly + " " + clock)
}

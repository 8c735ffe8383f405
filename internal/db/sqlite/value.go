package sqlite

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// momentLayout is that of SQLite's date functions, and sorts as time does.
const momentLayout = time.DateTime + ".999999999"

var errNaN = errors.New("SQLite cannot hold NaN; replace it with NULL, or cast it to VARCHAR")

// store returns what SQLite is to hold for a value that is spelt as in a batch.
func (k kind) store(text string) (any, error) {
	switch k.family {
	case booleans:
		return strconv.ParseBool(text)
	case floats:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, err
		}
		return k.storeFloat(number)
	case integers, decimals:
		return k.storeExact(text)
	}
	if k.isStoredAsSpelt() {
		return text, nil
	}
	if utc, isUTC := strings.CutSuffix(text, "+00"); isUTC {
		return utc, nil
	}
	if moment, ok := parseMoment(text); ok {
		return moment.UTC().Format(momentLayout), nil
	}
	return text, nil // It is infinite.
}

// isStoredAsSpelt reports whether store leaves the text of a batch as it is.
func (k kind) isStoredAsSpelt() bool {
	return k.family != integers && k.family != decimals && k.name != timestampTZ
}

func (k kind) storeFloat(number float64) (float64, error) {
	if math.IsNaN(number) {
		return 0, errNaN
	}
	if k.name == "FLOAT" {
		return shortFloat(number), nil
	}
	return number, nil
}

// shortFloat gives 0.1 for the FLOAT 0.1, and not 0.10000000149.
func shortFloat(number float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', -1, 32), 64) // It has just been printed.
	return short
}

// storeExact returns the integer or float from which all of some digits come back.
func (k kind) storeExact(digits string) (any, error) {
	const safeDigits = 15
	if k.scale == 0 {
		if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return whole, nil
		}
		return nil, fmt.Errorf("SQLite cannot hold %s, as its integers have 64 bits; cast it to VARCHAR or DOUBLE", digits)
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || len(digits) > safeDigits && !sameNumber(digits, number) {
		return nil, fmt.Errorf("SQLite cannot hold %s exactly, as it keeps about %d digits; round it, or cast it to VARCHAR", digits, safeDigits)
	}
	return number, nil
}

// fits reports whether a stored value, which is not NULL, is of this kind.
func (k kind) fits(value any) bool {
	switch value := value.(type) {
	case int64:
		return k.fitsInteger(value)
	case float64:
		return k.fitsFloat(value)
	case string:
		return k.fitsText(value)
	}
	return k.family == blobs
}

// holds is fits, but lets text hold numbers and a blob hold anything.
func (k kind) holds(value any) bool {
	switch value.(type) {
	case int64, float64:
		if k.family == texts {
			return true
		}
	}
	return k.family == blobs || k.fits(value)
}

func (k kind) fitsInteger(whole int64) bool {
	switch k.family {
	case booleans, integers:
		return k.least <= whole && whole <= k.most
	case floats:
		return isExactFloat(whole) && k.fitsFloat(float64(whole))
	case decimals:
		return k.fitsDigits(strconv.FormatInt(whole, 10))
	}
	return k.name == "JSON"
}

func isExactFloat(whole int64) bool { return -1<<53 <= whole && whole <= 1<<53 }

func (k kind) fitsFloat(number float64) bool {
	switch {
	case k.family == floats:
		return k.name == "DOUBLE" || shortFloat(number) == number
	case math.IsInf(number, 0):
		return false
	case k.family == decimals:
		return k.fitsDigits(strconv.FormatFloat(number, 'f', -1, 64))
	}
	return k.name == "JSON"
}

func (k kind) fitsDigits(digits string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(digits, "-0"), ".")
	return len(whole) <= k.width-k.scale && len(fraction) <= k.scale
}

func (k kind) fitsText(text string) bool {
	switch k.family {
	case texts, spelt:
		return utf8.ValidString(text)
	case moments:
		_, ok := k.moment(text)
		return ok || text == "infinity" || text == "-infinity"
	case clocks:
		_, err := time.Parse(time.TimeOnly, text)
		return err == nil && len(text) <= len("15:04:05.999999") || text == "24:00:00"
	case uuids:
		return len(text) == 36 && strings.Trim(text, "0123456789abcdefABCDEF-") == "" && strings.Count(text, "-") == 4
	case documents:
		return utf8.ValidString(text) && json.Valid([]byte(text))
	}
	return false
}

// moment reads text as a time in UTC, if this kind loses nothing of it.
func (k kind) moment(text string) (time.Time, bool) {
	moment, ok := parseMoment(text)
	if _, offset := moment.Zone(); !ok || offset != 0 && k.name != timestampTZ {
		return moment, false
	}
	unit := time.Duration(math.Pow10(9 - k.scale))
	if k.name == "DATE" {
		unit = 24 * time.Hour
	}
	return moment.UTC(), moment.Truncate(unit).Equal(moment)
}

// parseMoment reads the ISO forms that SQLite's date functions read.
func parseMoment(text string) (time.Time, bool) {
	if len(text) <= len(time.DateOnly) {
		moment, err := time.Parse(time.DateOnly, text)
		return moment, err == nil
	}
	text = strings.Replace(text, "T", " ", 1)
	for _, layout := range [...]string{time.DateTime, time.DateTime + "Z07:00", time.DateTime + "Z07", "2006-01-02 15:04", "2006-01-02 15:04Z07:00"} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}

// spell writes a stored value as a batch holds text. One that does not fit this
// kind is written as it is.
func (k kind) spell(value any) string {
	switch value := value.(type) {
	case int64:
		if k.family == booleans {
			return strconv.FormatBool(value != 0)
		}
		return k.padded(strconv.FormatInt(value, 10))
	case float64:
		if k.family == decimals {
			return k.padded(strconv.FormatFloat(value, 'f', -1, 64))
		}
		return strings.Trim(string(dag.AppendJSON(nil, value)), `"`)
	case []byte:
		return string(value)
	}
	text, _ := value.(string)
	if k.family != moments {
		return text
	}
	switch moment, ok := k.moment(text); {
	case !ok:
		return text
	case k.name == "DATE":
		return moment.Format(time.DateOnly)
	case k.name == timestampTZ:
		return moment.Format(momentLayout) + "+00"
	default:
		return moment.Format(momentLayout)
	}
}

// padded gives a decimal all the digits of its scale.
func (k kind) padded(digits string) string {
	if k.family != decimals || k.scale == 0 {
		return digits
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	return whole + "." + fraction + strings.Repeat("0", max(k.scale-len(fraction), 0))
}

// read returns a stored value as package dag defines values.
func (k kind) read(value any) any {
	if value == nil {
		return nil
	}
	if !k.holds(value) {
		k = naturalKind(value)
	}
	switch k.family {
	case booleans:
		return value != int64(0)
	case integers:
		return value
	case floats:
		return asFloat(value)
	case decimals:
		return dag.Decimal(k.spell(value))
	case blobs:
		return sqlbuild.BlobText(k.spell(value))
	case documents:
		parsed, _ := dag.ParseJSON([]byte(k.spell(value))) // It fits.
		return parsed
	case moments:
		if moment, ok := k.moment(value.(string)); ok && k.name != "DATE" {
			return moment.Format(time.RFC3339Nano)
		}
	}
	return k.spell(value)
}

func asFloat(value any) float64 {
	if whole, isInteger := value.(int64); isInteger {
		return float64(whole)
	}
	return value.(float64)
}

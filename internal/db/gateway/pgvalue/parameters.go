package pgvalue

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"
)

// A Parameter is a value to bind.
type Parameter struct {
	// Value is nil or text, which DuckDB reads as it would a string in the query.
	Value any
	// Form is SQL that gives the value its type, with %s for the placeholder.
	Form string
}

// FormOf is the Form of a type's parameters, for when their values are not known yet.
func FormOf(oid uint32) string { return formFor(oid, "0.000000001") }

// formFor needs the values of a numeric, as DuckDB has no decimal that holds every one.
func formFor(oid uint32, values ...string) string {
	scalar, found := find(func(s Scalar) bool { return s.OID == oid || s.ArrayOID == oid })
	if !found {
		return "%s"
	}
	name := scalar.From[0]
	if scalar.OID == pgtype.NumericOID {
		name = decimalFor(values)
	}
	switch oid {
	case pgtype.ByteaOID:
		return "unhex(CAST(%s AS VARCHAR))"
	case scalar.ArrayOID:
		return "CAST(CAST(CAST(%s AS JSON) AS VARCHAR[]) AS " + name + "[])"
	}
	return "CAST(%s AS " + name + ")"
}

var plainDecimal = regexp.MustCompile(`^[-+]?0*(\d*)\.?(\d*)$`)

func decimalFor(values []string) string {
	const widest = 38
	whole, scale := 0, 0
	for _, value := range values {
		parts := plainDecimal.FindStringSubmatch(strings.TrimSpace(value))
		if parts == nil {
			return "DOUBLE" // It has an exponent, or is NaN.
		}
		whole, scale = max(whole, len(parts[1])), max(scale, len(parts[2]))
	}
	switch {
	case whole+scale <= widest:
		return fmt.Sprintf("DECIMAL(%d,%d)", max(whole+scale, 1), scale)
	case scale == 0:
		return "BIGNUM"
	}
	return "DOUBLE"
}

// ReadParameter reads a value of a type, which is 0 if nobody has said. Data is nil for NULL.
func ReadParameter(types *pgtype.Map, oid uint32, binary bool, data []byte) (_ Parameter, err error) {
	if data == nil {
		return Parameter{nil, FormOf(oid)}, nil
	}
	defer func() {
		if recover() != nil { // pgtype trusts the lengths within a value.
			err = errors.New("it is not a value of its type")
		}
	}()
	scalar, _ := find(func(s Scalar) bool { return s.OID == oid || s.ArrayOID == oid })
	if oid != 0 && oid == scalar.ArrayOID {
		return readArray(types, scalar, binary, data)
	}
	text, err := readScalar(types, oid, binary, data)
	return Parameter{text, formFor(oid, text)}, err
}

func readScalar(types *pgtype.Map, oid uint32, binary bool, data []byte) (string, error) {
	switch {
	case oid == pgtype.ByteaOID:
		var err error
		if !binary {
			err = types.Scan(oid, pgtype.TextFormatCode, data, &data)
		}
		return hex.EncodeToString(data), err
	case !binary, oid == 0, oid == pgtype.JSONOID:
	case oid == pgtype.JSONBOID:
		data = data[1:] // The first byte is a version.
	case oid == pgtype.TimetzOID:
		micros, offset := int64(network.Uint64(data)), int32(network.Uint32(data[8:]))
		data = appendOffset(appendClock(nil, micros/1e6, micros%1e6*1e3), -int64(offset))
	default:
		kind, known := types.TypeForOID(oid)
		if !known {
			return "", fmt.Errorf("the type %d has no binary format here", oid)
		}
		value, err := kind.Codec.DecodeValue(types, oid, pgtype.BinaryFormatCode, data)
		if err == nil {
			data, err = types.Encode(oid, pgtype.TextFormatCode, value, []byte{})
		}
		if err != nil {
			return "", err
		}
	}
	text := string(data)
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", errors.New("text must be UTF-8, with no zero byte")
	}
	if oid == pgtype.IntervalOID {
		text = strings.ReplaceAll(text, "+", "") // DuckDB takes only the other sign.
	}
	if day, isBC := strings.CutSuffix(text, " BC"); isBC && (oid == pgtype.DateOID || oid == pgtype.TimestampOID || oid == pgtype.TimestamptzOID) {
		day, clock, _ := strings.Cut(day, " ")
		text = strings.TrimSpace(day + " (BC) " + clock)
	}
	return text, nil
}

// readArray gives the items as a JSON list of texts.
func readArray(types *pgtype.Map, scalar Scalar, binary bool, data []byte) (Parameter, error) {
	items, err := splitArray(types, binary, data)
	if err != nil {
		return Parameter{}, err
	}
	list, texts := make([]*string, len(items)), []string{}
	for i, item := range items {
		if item == nil {
			continue
		}
		text, err := readScalar(types, scalar.OID, binary, item)
		if err != nil {
			return Parameter{}, err
		}
		if scalar.OID == pgtype.ByteaOID {
			text = hexPairs.ReplaceAllString(text, `\x$0`)
		}
		list[i], texts = &text, append(texts, text)
	}
	encoded, err := json.Marshal(list)
	return Parameter{string(encoded), formFor(scalar.ArrayOID, texts...)}, err
}

var hexPairs = regexp.MustCompile(`..`)

// splitArray reads the binary format itself, as pgtype would first allocate whatever size the header claims.
func splitArray(types *pgtype.Map, binary bool, data []byte) (items [][]byte, err error) {
	if !binary {
		err = types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, data, &items)
		return items, err
	}
	dimensions := int(network.Uint32(data))
	if dimensions > 1 {
		return nil, errors.New("an array may have only one dimension")
	}
	for rest := data[12+8*dimensions:]; len(rest) > 0; {
		var item []byte
		length := int32(network.Uint32(rest))
		if rest = rest[4:]; length >= 0 {
			item, rest = rest[:length], rest[length:]
		}
		items = append(items, item)
	}
	return items, nil
}

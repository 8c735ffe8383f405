package pgvalue

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/duckdb"
)

func numberAppender(kind sqltext.Type, v *duckdb.Vector, size int16, binary bool) appender {
	switch kind.Name {
	case "TINYINT":
		return integers[int8](v, size, binary)
	case "SMALLINT":
		return integers[int16](v, size, binary)
	case "INTEGER":
		return integers[int32](v, size, binary)
	case "BIGINT":
		return integers[int64](v, size, binary)
	case "UTINYINT":
		return integers[uint8](v, size, binary)
	case "USMALLINT":
		return integers[uint16](v, size, binary)
	case "UINTEGER":
		return integers[uint32](v, size, binary)
	case "FLOAT":
		if binary {
			return integers[int32](v, size, true)
		}
		return func(out []byte, row uint64) []byte {
			return appendFloat(out, float64(duckdb.At[float32](v, row)), 32, 1e6)
		}
	case "DOUBLE":
		if binary {
			return integers[int64](v, size, true)
		}
		return func(out []byte, row uint64) []byte { return appendFloat(out, duckdb.At[float64](v, row), 64, 1e15) }
	}
	asText := decimals(kind, v)
	if !binary {
		return asText
	}
	var text []byte
	return func(out []byte, row uint64) []byte {
		text = asText(text[:0], row)
		return appendNumeric(out, text)
	}
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32
}

func integers[T integer](v *duckdb.Vector, size int16, binary bool) appender {
	switch {
	case !binary:
		return func(out []byte, row uint64) []byte { return strconv.AppendInt(out, int64(duckdb.At[T](v, row)), 10) }
	case size == 2:
		return func(out []byte, row uint64) []byte { return network.AppendUint16(out, uint16(duckdb.At[T](v, row))) }
	case size == 4:
		return func(out []byte, row uint64) []byte { return network.AppendUint32(out, uint32(duckdb.At[T](v, row))) }
	}
	return func(out []byte, row uint64) []byte { return network.AppendUint64(out, uint64(duckdb.At[T](v, row))) }
}

// appendFloat writes the shortest digits that read back the same, with an exponent from large on.
func appendFloat(out []byte, number float64, bits int, large float64) []byte {
	switch size := math.Abs(number); {
	case math.IsInf(number, 1):
		return append(out, "Infinity"...)
	case math.IsInf(number, -1):
		return append(out, "-Infinity"...)
	case size >= large || size < 1e-4 && size != 0:
		return strconv.AppendFloat(out, number, 'e', -1, bits)
	}
	return strconv.AppendFloat(out, number, 'f', -1, bits)
}

// decimals writes as text any type that maps to numeric.
func decimals(kind sqltext.Type, v *duckdb.Vector) appender {
	switch width, scale, isDecimal := decimalOf(kind); {
	case !isDecimal || width > 18:
		read := v.Values()
		return func(out []byte, row uint64) []byte { return fmt.Append(out, read(row)) }
	case width > 9:
		return scaled[int64](v, scale)
	case width > 4:
		return scaled[int32](v, scale)
	default:
		return scaled[int16](v, scale)
	}
}

func scaled[T integer](v *duckdb.Vector, scale int) appender {
	unit := int64(math.Pow10(scale))
	return func(out []byte, row uint64) []byte {
		number := int64(duckdb.At[T](v, row))
		if number < 0 {
			out, number = append(out, '-'), -number
		}
		if out = strconv.AppendInt(out, number/unit, 10); scale == 0 {
			return out
		}
		point := len(out)
		out = strconv.AppendInt(out, unit+number%unit, 10) // The leading 1 keeps the zeros.
		out[point] = '.'
		return out
	}
}

// appendNumeric turns a decimal's text into digits of base 10,000, after a header.
func appendNumeric(out, text []byte) []byte {
	text, isNegative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	lead := -len(whole) & 3
	digits := make([]uint16, (lead+len(whole)+len(fraction)+3)/4)
	position := lead
	for _, digit := range text {
		if digit != '.' {
			digits[position/4] += uint16(digit-'0') * [4]uint16{1000, 100, 10, 1}[position%4]
			position++
		}
	}
	weight := (lead+len(whole))/4 - 1
	for len(digits) > 0 && digits[0] == 0 {
		digits, weight = digits[1:], weight-1
	}
	for len(digits) > 0 && digits[len(digits)-1] == 0 {
		digits = digits[:len(digits)-1]
	}
	var sign uint16
	if len(digits) == 0 {
		weight = 0
	} else if isNegative {
		sign = 0x4000
	}
	for _, word := range append([]uint16{uint16(len(digits)), uint16(weight), sign, uint16(len(fraction))}, digits...) {
		out = network.AppendUint16(out, word)
	}
	return out
}

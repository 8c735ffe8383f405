package duckdb

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

func scalarDecoder(id api.Type) decoder {
	switch id {
	case api.TypeBoolean:
		return plain("BOOLEAN", func(flag bool) any { return flag })
	case api.TypeTinyInt:
		return integer[int8]("TINYINT")
	case api.TypeSmallInt:
		return integer[int16]("SMALLINT")
	case api.TypeInteger, api.TypeSQLNull:
		return integer[int32]("INTEGER")
	case api.TypeBigInt:
		return integer[int64]("BIGINT")
	case api.TypeUTinyInt:
		return integer[uint8]("UTINYINT")
	case api.TypeUSmallInt:
		return integer[uint16]("USMALLINT")
	case api.TypeUInteger:
		return integer[uint32]("UINTEGER")
	case api.TypeUBigInt:
		return plain("UBIGINT", func(n uint64) any { return dag.Integer(new(big.Int).SetUint64(n)) })
	case api.TypeHugeInt:
		return plain("HUGEINT", func(n wide) any { return dag.Integer(n.signed()) })
	case api.TypeUHugeInt:
		return plain("UHUGEINT", func(n wide) any { return dag.Integer(n.with(new(big.Int).SetUint64(n.upper))) })
	case api.TypeBigNum:
		return plain("BIGNUM", decodeBigNum)
	case api.TypeFloat:
		return plain("FLOAT", decodeFloat)
	case api.TypeDouble:
		return plain("DOUBLE", func(n float64) any { return n })
	case api.TypeVarchar:
		return plain("VARCHAR", func(text api.StringT) any { return api.StringTData(&text) })
	case api.TypeBlob:
		return plain("BLOB", decodeBlob)
	case api.TypeBit:
		return plain("BIT", decodeBits)
	case api.TypeUUID:
		return plain("UUID", decodeUUID)
	case api.TypeVariant:
		return unreadable("VARIANT")
	case api.TypeGeometry:
		return unreadable("GEOMETRY")
	}
	return timeDecoder(id)
}

func timeDecoder(id api.Type) decoder {
	switch id {
	case api.TypeDate:
		return plain("DATE", func(days int32) any {
			return formatMoment(int64(days), math.MaxInt32, time.Unix(int64(days)*24*60*60, 0), time.DateOnly)
		})
	case api.TypeTimestamp:
		return timestamp("TIMESTAMP", time.UnixMicro)
	case api.TypeTimestampTZ:
		return timestamp("TIMESTAMP WITH TIME ZONE", time.UnixMicro)
	case api.TypeTimestampS:
		return timestamp("TIMESTAMP_S", func(seconds int64) time.Time { return time.Unix(seconds, 0) })
	case api.TypeTimestampMS:
		return timestamp("TIMESTAMP_MS", time.UnixMilli)
	case api.TypeTimestampNS:
		return timestamp("TIMESTAMP_NS", func(nanoseconds int64) time.Time { return time.Unix(0, nanoseconds) })
	case api.TypeTime:
		return printed("TIME", api.CreateTime)
	case api.TypeTimeNS:
		return printed("TIME_NS", api.CreateTimeNS)
	case api.TypeTimeTZ:
		return printed("TIME WITH TIME ZONE", api.CreateTimeTZValue)
	case api.TypeInterval:
		return printed("INTERVAL", api.CreateInterval)
	}
	return unreadable("UNKNOWN")
}

func unreadable(name string) decoder {
	return decoder{kind: sqltext.Type{Name: name}, unreadable: name}
}

func integer[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](name string) decoder {
	return plain(name, func(n T) any { return int64(n) })
}

// printed decodes a type as DuckDB's own text for it.
func printed[T any](name string, create func(T) api.Value) decoder {
	return plain(name, func(stored T) any {
		value := create(stored)
		defer api.DestroyValue(&value)
		return api.GetVarchar(value)
	})
}

func timestamp(name string, moment func(int64) time.Time) decoder {
	return plain(name, func(ticks int64) any { return formatMoment(ticks, math.MaxInt64, moment(ticks), time.RFC3339Nano) })
}

func formatMoment(stored, infinity int64, moment time.Time, layout string) string {
	switch stored {
	case infinity:
		return "infinity"
	case -infinity:
		return "-infinity"
	}
	return moment.UTC().Format(layout)
}

// wide is 128 bits.
type wide struct{ lower, upper uint64 }

func (w wide) signed() *big.Int { return w.with(big.NewInt(int64(w.upper))) }

func (w wide) with(upper *big.Int) *big.Int {
	return upper.Add(upper.Lsh(upper, 64), new(big.Int).SetUint64(w.lower))
}

func decimalDecoder(logical api.LogicalType) decoder {
	scale := int(api.DecimalScale(logical))
	name := fmt.Sprintf("DECIMAL(%d,%d)", api.DecimalWidth(logical), scale)
	unscaled := scalarDecoder(api.DecimalInternalType(logical))
	return decoder{kind: sqltext.Type{Name: name}, values: func(vector api.Vector) reader {
		read := unscaled.values(vector)
		return func(row uint64) any { return withPoint(fmt.Sprint(read(row)), scale) }
	}}
}

func withPoint(whole string, scale int) dag.Decimal {
	if scale == 0 {
		return dag.Decimal(whole)
	}
	digits := strings.TrimPrefix(whole, "-")
	sign := whole[:len(whole)-len(digits)]
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
	return dag.Decimal(sign + digits[:len(digits)-scale] + "." + digits[len(digits)-scale:])
}

// decodeFloat gives 0.1 for the FLOAT 0.1, and not 0.10000000149.
func decodeFloat(number float32) any {
	widened, _ := strconv.ParseFloat(strconv.FormatFloat(float64(number), 'g', -1, 32), 64) // It has just been printed.
	return widened
}

func decodeJSON(stored api.StringT) any {
	text := api.StringTData(&stored)
	if value, err := dag.ParseJSON([]byte(text)); err == nil {
		return value
	}
	return text // DuckDB's JSON allows a few things, such as NaN, that JSON does not.
}

// decodeBigNum reads a header of three bytes and then the magnitude, all
// inverted if the number is negative.
func decodeBigNum(stored api.StringT) any {
	data := []byte(api.StringTData(&stored))
	if data[0]&0x80 != 0 {
		return dag.Integer(new(big.Int).SetBytes(data[3:]))
	}
	for i := range data {
		data[i] = ^data[i]
	}
	return dag.Integer(new(big.Int).Neg(new(big.Int).SetBytes(data[3:])))
}

func decodeBlob(stored api.StringT) any { return sqlbuild.BlobText(api.StringTData(&stored)) }

// decodeBits reads a byte that counts the unused bits, and then the bits.
func decodeBits(stored api.StringT) any {
	data := []byte(api.StringTData(&stored))
	var text []byte
	for _, b := range data[1:] {
		text = fmt.Appendf(text, "%08b", b)
	}
	return string(text[data[0]:])
}

// decodeUUID undoes the flip of the top bit by which DuckDB sorts UUIDs.
func decodeUUID(stored wide) any {
	digits := fmt.Sprintf("%016x%016x", stored.upper^1<<63, stored.lower)
	return strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")
}

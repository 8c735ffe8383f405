package postgres

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
)

// binaryFormat returns COPY's binary format, which spares the server all
// parsing. It serves the commonest types, where the table has exactly those.
func binaryFormat(columns []dag.Column, natives []string) (copyFormat, bool) {
	format := copyFormat{
		name: "binary", header: "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00", trailer: "\xff\xff", null: "\xff\xff\xff\xff",
		rowStart: binary.BigEndian.AppendUint16(nil, uint16(len(columns))),
	}
	for i, column := range columns {
		write := binaryWriter(natives[i])
		if write == nil || natives[i] != (dialect{}).NativeType(column.Type) {
			return format, false
		}
		format.writers = append(format.writers, write)
	}
	return format, true
}

func binaryWriter(native string) writer {
	switch native {
	case "boolean":
		return func(out []byte, from *database.Vector, row int) ([]byte, error) {
			return append(out, 0, 0, 0, 1, byte(from.Ints[row])), nil
		}
	case "integer":
		return func(out []byte, from *database.Vector, row int) ([]byte, error) {
			return append32(out, from.Ints[row]), nil
		}
	case "bigint":
		return func(out []byte, from *database.Vector, row int) ([]byte, error) {
			return append64(out, uint64(from.Ints[row])), nil
		}
	case "double precision":
		return func(out []byte, from *database.Vector, row int) ([]byte, error) {
			return append64(out, math.Float64bits(from.Floats[row])), nil
		}
	case "date":
		return func(out []byte, from *database.Vector, row int) ([]byte, error) {
			days, err := daysSince2000(from.Bytes(row))
			return append32(out, days), err
		}
	case "text":
		return func(out []byte, from *database.Vector, row int) ([]byte, error) {
			text := from.Bytes(row)
			if bytes.IndexByte(text, 0) >= 0 {
				return nil, errNUL
			}
			return append(binary.BigEndian.AppendUint32(out, uint32(len(text))), text...), nil
		}
	}
	return nil
}

func append32(out []byte, value int64) []byte {
	return binary.BigEndian.AppendUint32(append(out, 0, 0, 0, 4), uint32(value))
}

func append64(out []byte, value uint64) []byte {
	return binary.BigEndian.AppendUint64(append(out, 0, 0, 0, 8), value)
}

func daysSince2000(text []byte) (int64, error) {
	switch string(text) {
	case "infinity":
		return math.MaxInt32, nil
	case "-infinity":
		return math.MinInt32, nil
	}
	date, isBC := bytes.CutSuffix(text, []byte(" (BC)"))
	var parts [3]int
	at := 0
	for _, b := range date {
		if b == '-' && at < len(parts)-1 {
			at++
		} else if parts[at] = parts[at]*10 + int(b-'0'); b < '0' || b > '9' {
			return 0, fmt.Errorf("%q is not a date", text)
		}
	}
	year, hasZero := parts[0], slices.Contains(parts[:], 0)
	if isBC {
		year = 1 - year
	}
	const start, day, lastYear = 946_684_800, 24 * 60 * 60, 5_874_897
	moment := time.Date(year, time.Month(parts[1]), parts[2], 0, 0, 0, 0, time.UTC)
	if hasZero || parts[0] > lastYear || int(moment.Month()) != parts[1] {
		return 0, fmt.Errorf("%q is not a date that PostgreSQL can hold", text)
	}
	return (moment.Unix() - start) / day, nil
}

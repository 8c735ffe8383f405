package pgvalue

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/pintail-data/pintail/internal/db/duckdb"
)

const (
	secondsPerDay = 24 * 60 * 60
	// epochDays is from 1970, where DuckDB starts to count, to 2000, where PostgreSQL does.
	epochDays = 10957
)

// ErrInexact says that PostgreSQL's binary format has no room for a value.
var ErrInexact = errors.New("PostgreSQL's binary format cannot hold this time exactly; cast it to VARCHAR, or to TIMESTAMP or TIME to round it")

type interval struct {
	months, days int32
	micros       int64
}

func (e *Encoder) timeAppender(name string, v *duckdb.Vector, binary bool) appender {
	switch name {
	case "DATE":
		return func(out []byte, row uint64) []byte { return e.appendDate(out, duckdb.At[int32](v, row), binary) }
	case "TIME":
		return e.times(v, 1e6, binary)
	case "TIME_NS":
		return e.times(v, 1e9, binary)
	case "TIME WITH TIME ZONE":
		return func(out []byte, row uint64) []byte { return appendZonedTime(out, duckdb.At[uint64](v, row), binary) }
	case "INTERVAL":
		return func(out []byte, row uint64) []byte { return appendInterval(out, duckdb.At[interval](v, row), binary) }
	case "TIMESTAMP_S":
		return e.timestamps(v, 1, nil, binary)
	case "TIMESTAMP_MS":
		return e.timestamps(v, 1e3, nil, binary)
	case "TIMESTAMP_NS":
		return e.timestamps(v, 1e9, nil, binary)
	case "TIMESTAMP":
		return e.timestamps(v, 1e6, nil, binary)
	}
	return e.timestamps(v, 1e6, e.Zone, binary)
}

func (e *Encoder) appendDate(out []byte, days int32, binary bool) []byte {
	switch {
	case binary && days == math.MaxInt32:
		return network.AppendUint32(out, math.MaxInt32)
	case binary && days == -math.MaxInt32:
		return network.AppendUint32(out, 1<<31)
	case binary:
		if days <= math.MinInt32+epochDays {
			e.err = ErrInexact
		}
		return network.AppendUint32(out, uint32(days-epochDays))
	case days == math.MaxInt32:
		return append(out, "infinity"...)
	case days == -math.MaxInt32:
		return append(out, "-infinity"...)
	}
	out, era := appendDay(out, time.Unix(int64(days)*secondsPerDay, 0).UTC())
	return append(out, era...)
}

// appendDay returns the era apart, as it comes after any time of day.
func appendDay(out []byte, moment time.Time) (_ []byte, era string) {
	year, month, day := moment.Date()
	if year < 1 {
		year, era = 1-year, " BC"
	}
	out = appendPair(appendPair(out, int64(year/100)), int64(year%100))
	return appendPair(append(appendPair(append(out, '-'), int64(month)), '-'), int64(day)), era
}

// appendPair writes at least two digits.
func appendPair(out []byte, number int64) []byte {
	if number > 99 {
		return strconv.AppendInt(out, number, 10)
	}
	return append(out, byte('0'+number/10), byte('0'+number%10))
}

func appendClock(out []byte, seconds, nanos int64) []byte {
	out = append(appendPair(out, seconds/3600), ':')
	if out = appendPair(append(appendPair(out, seconds/60%60), ':'), seconds%60); nanos == 0 {
		return out
	}
	point := len(out)
	out = strconv.AppendInt(out, 1e9+nanos, 10)
	out[point] = '.'
	return bytes.TrimRight(out, "0")
}

func appendOffset(out []byte, seconds int64) []byte {
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	out = appendPair(append(out, sign), seconds/3600)
	if seconds%3600 != 0 {
		out = appendPair(append(out, ':'), seconds/60%60)
	}
	if seconds%60 != 0 {
		out = appendPair(append(out, ':'), seconds%60)
	}
	return out
}

func (e *Encoder) appendMicros(out []byte, seconds, nanos int64) []byte {
	if nanos%1e3 != 0 || seconds <= math.MinInt64/1_000_000 || seconds >= math.MaxInt64/1_000_000 {
		e.err = ErrInexact
	}
	return network.AppendUint64(out, uint64(seconds*1e6+nanos/1e3))
}

func (e *Encoder) times(v *duckdb.Vector, perSecond int64, binary bool) appender {
	write := appendClock
	if binary {
		write = e.appendMicros
	}
	return func(out []byte, row uint64) []byte {
		ticks := duckdb.At[int64](v, row)
		return write(out, ticks/perSecond, ticks%perSecond*(1e9/perSecond))
	}
}

// timestamps shows the offset only if it is given a zone.
func (e *Encoder) timestamps(v *duckdb.Vector, perSecond int64, zone *time.Location, binary bool) appender {
	return func(out []byte, row uint64) []byte {
		ticks := duckdb.At[int64](v, row)
		switch {
		case ticks == math.MaxInt64 && binary:
			return network.AppendUint64(out, math.MaxInt64)
		case ticks == -math.MaxInt64 && binary:
			return network.AppendUint64(out, 1<<63)
		case ticks == math.MaxInt64:
			return append(out, "infinity"...)
		case ticks == -math.MaxInt64:
			return append(out, "-infinity"...)
		}
		moment := time.Unix(ticks/perSecond, ticks%perSecond*(1e9/perSecond)).UTC()
		if binary {
			return e.appendMicros(out, moment.Unix()-epochDays*secondsPerDay, int64(moment.Nanosecond()))
		}
		return appendTimestamp(out, moment, zone)
	}
}

func appendTimestamp(out []byte, moment time.Time, zone *time.Location) []byte {
	if zone != nil {
		moment = moment.In(zone)
	}
	out, era := appendDay(out, moment)
	hour, minute, second := moment.Clock()
	out = appendClock(append(out, ' '), int64(hour*3600+minute*60+second), int64(moment.Nanosecond()))
	if zone != nil {
		_, offset := moment.Zone()
		out = appendOffset(out, int64(offset))
	}
	return append(out, era...)
}

// appendZonedTime reads 40 bits of microseconds, and 24 that count down from the greatest offset.
func appendZonedTime(out []byte, bits uint64, binary bool) []byte {
	const greatestOffset = 16*60*60 - 1
	micros, offset := int64(bits>>24), greatestOffset-int64(bits&(1<<24-1))
	if binary {
		return network.AppendUint32(network.AppendUint64(out, uint64(micros)), uint32(-offset))
	}
	return appendOffset(appendClock(out, micros/1e6, micros%1e6*1e3), offset)
}

func appendInterval(out []byte, span interval, binary bool) []byte {
	if binary {
		return network.AppendUint32(network.AppendUint32(network.AppendUint64(out, uint64(span.micros)), uint32(span.days)), uint32(span.months))
	}
	start, plus := len(out), ""
	for i, count := range []int32{span.months / 12, span.months % 12, span.days} {
		if count == 0 {
			continue
		}
		if count < 0 {
			plus = ""
		}
		out, plus = fmt.Appendf(out, "%s%d %s", plus, count, []string{"year", "mon", "day"}[i]), ""
		if count != 1 {
			out = append(out, 's')
		}
		if out = append(out, ' '); count < 0 {
			plus = "+" // What follows a negative part shows its sign.
		}
	}
	seconds, micros := span.micros/1e6, span.micros%1e6
	switch {
	case span.micros == 0 && len(out) > start:
		return out[:len(out)-1]
	case span.micros < 0:
		return appendClock(append(out, '-'), -seconds, -micros*1e3)
	}
	return appendClock(append(out, plus...), seconds, micros*1e3)
}

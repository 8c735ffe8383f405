// Package datetime gives templates Python's dates, times and durations, with
// the methods that pendulum and dateutil add to them.
package datetime

import (
	"strings"
	"time"

	"github.com/pintail-data/pintail/internal/template/jinja"
)

type kind int

const (
	pendulum kind = iota // pendulum.DateTime, which has a zone.
	aware                // datetime.datetime with a zone.
	naive                // datetime.datetime without one, held as UTC.
	dateOnly             // datetime.date, held as midnight UTC.
	timeOnly             // datetime.time.
)

// A Moment is a datetime, a date or a time of day, to the microsecond.
type Moment struct {
	t    time.Time
	kind kind
	// local is nil unless the moment comes from WithLocal.
	local *Moment
}

// Pendulum returns t as a pendulum.DateTime.
func Pendulum(t time.Time) Moment { return Moment{kind: pendulum}.at(t) }

// Standard returns t as a datetime.datetime, which lacks pendulum's methods.
func Standard(t time.Time) Moment { return Moment{kind: aware}.at(t) }

// at returns a moment of the same kind at t.
func (m Moment) at(t time.Time) Moment {
	if t.Year() < 1 || t.Year() > 9999 {
		jinja.Failf("the date is outside the years 1 to 9999")
	}
	if m.kind == dateOnly {
		t = wallClock(t).Truncate(24 * time.Hour)
	}
	return Moment{t: t.Truncate(time.Microsecond), kind: m.kind}
}

// atWall returns the moment at which clocks in the zone of m show wall.
func (m Moment) atWall(wall time.Time) Moment {
	return m.at(resolve(wall, m.t.Location(), m.kind == pendulum))
}

// Time returns the moment, in UTC if it has no zone.
func (m Moment) Time() time.Time { return m.t }

// IsDate reports whether m is a date with no time.
func (m Moment) IsDate() bool { return m.kind == dateOnly }

// IsClock reports whether m is a time of day with no date.
func (m Moment) IsClock() bool { return m.kind == timeOnly }

func (m Moment) hasZone() bool { return m.kind == pendulum || m.kind == aware }

// TypeName returns Python's name for the type.
func (m Moment) TypeName() string {
	return [...]string{"DateTime", "datetime", "datetime", "date", "time"}[m.kind]
}

func (m Moment) String() string { return m.iso(" ", "auto") }

// ISO returns what isoformat does.
func (m Moment) ISO() string { return m.iso("T", "auto") }

// Repr returns how the moment prints in a list.
func (m Moment) Repr() string { return m.TypeName() + "(" + m.ISO() + ")" }

// FormatSpec formats for str.format.
func (m Moment) FormatSpec(spec string) string { return m.Strftime(spec) }

func (m Moment) iso(separator, timespec string) string {
	if timespec == "auto" {
		if timespec = "seconds"; m.t.Nanosecond() != 0 {
			timespec = "microseconds"
		}
	}
	layout, known := map[string]string{
		"hours": "15", "minutes": "15:04", "seconds": "15:04:05",
		"milliseconds": "15:04:05.000", "microseconds": "15:04:05.000000",
	}[timespec]
	switch {
	case !known:
		jinja.Failf("timespec must be auto, hours, minutes, seconds, milliseconds or microseconds")
	case m.kind == dateOnly:
		return m.t.Format(time.DateOnly)
	case m.kind == timeOnly:
		return m.t.Format(layout)
	case m.hasZone():
		layout += "-07:00"
	}
	return m.t.Format(time.DateOnly) + separator + m.t.Format(layout)
}

// Compare orders moments. Those with a zone and those without have no order.
func (m Moment) Compare(other any) (int, bool) {
	o, ok := other.(Moment)
	return m.t.Compare(o.t), ok && (m.kind == o.kind || m.hasZone() && o.hasZone())
}

func (m Moment) binary(op string, other any, reversed bool) (any, bool) {
	sign := int64(1)
	if op == "-" && !reversed {
		sign = -1
	} else if op != "+" {
		return nil, false
	}
	if m.kind == timeOnly {
		return nil, false
	}
	switch other := other.(type) {
	case Delta:
		return m.plus(other, sign), true
	case relative:
		return other.times(sign).applyTo(m), true
	case Moment:
		_, ok := m.Compare(other)
		return Delta(m.t.UnixMicro() - other.t.UnixMicro()), ok && op == "-"
	}
	return nil, false
}

func (m Moment) plus(d Delta, sign int64) Moment {
	switch m.kind {
	case dateOnly:
		return m.at(m.t.AddDate(0, 0, int(sign*d.days())))
	case pendulum:
		return m.at(addMicros(m.t, sign*int64(d)))
	}
	return m.atWall(addMicros(wallClock(m.t), sign*int64(d)))
}

func addMicros(t time.Time, micros int64) time.Time {
	return time.UnixMicro(t.UnixMicro() + micros).In(t.Location())
}

// weekday counts from Monday, as Python does.
func weekday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

func daysInMonth(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

const fieldNames = "year month day hour minute second microsecond"

// fields are the parts of a wall-clock time, in the order of fieldNames.
type fields [7]int

func fieldsOf(t time.Time) fields {
	return fields{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
}

func (f fields) wall() time.Time {
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, time.UTC)
	if fieldsOf(t) != f {
		jinja.Failf("there is no date and time %04d-%02d-%02d %02d:%02d:%02d.%06d", f[0], f[1], f[2], f[3], f[4], f[5], f[6])
	}
	return t
}

// with replaces the fields that the call's first arguments give.
func (f fields) with(c *jinja.Call) fields {
	for i := range f {
		f[i] = c.IntOr(i, f[i])
	}
	return f
}

// optional makes each of names an optional parameter.
func optional(names string) string { return strings.ReplaceAll(names, " ", "? ") + "?" }

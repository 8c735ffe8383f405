package datetime

import (
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/internal/lib/excerpt"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

func constant(value any) jinja.Func { return jinja.Func{Run: func(*jinja.Call) any { return value }} }

func (m Moment) member(name string) (any, bool) {
	if i := slices.Index(strings.Fields(fieldNames), name); i >= 0 {
		return int64(fieldsOf(m.t)[i]), i < 3 && m.kind != timeOnly || i >= 3 && m.kind != dateOnly
	}
	if name == "tzinfo" && !m.hasZone() {
		return nil, true
	}
	member := m.standardMember(name)
	if member == nil && (m.kind == pendulum || m.kind == dateOnly) {
		if member = m.pendulumField(name); member == nil {
			member = m.pendulumMethod(name)
		}
	}
	return member, member != nil
}

// AttrNames lists the most used attributes.
func (m Moment) AttrNames() []string {
	names := strings.Fields(fieldNames + ` strftime isoformat replace date time timestamp weekday isoweekday
		isocalendar astimezone add subtract start_of end_of format in_timezone to_date_string to_datetime_string
		to_iso8601_string int_timestamp day_of_week day_of_year week_of_year days_in_month quarter`)
	return slices.DeleteFunc(names, func(name string) bool { _, found := m.Attr(name); return !found })
}

func (m Moment) standardMember(name string) any {
	switch name {
	case "strftime":
		return jinja.Func{Params: "format", Run: func(c *jinja.Call) any { return m.Strftime(FormatArg(c, 0)) }}
	case "isoformat":
		return jinja.Func{Params: "sep? timespec?", Run: func(c *jinja.Call) any { return m.iso(c.TextOr(0, "T"), c.TextOr(1, "auto")) }}
	case "replace":
		return jinja.Func{Params: optional(fieldNames + " tzinfo"), Run: m.replace}
	case "astimezone":
		return jinja.Func{Params: "tz?", Run: m.inZone}
	case "date":
		return constant(Moment{kind: dateOnly}.at(m.t))
	case "time":
		f := fieldsOf(m.t)
		return constant(Moment{t: fields{1900, 1, 1, f[3], f[4], f[5], f[6]}.wall(), kind: timeOnly})
	case "timestamp":
		return constant(float64(m.t.UnixMicro()) / 1e6)
	case "weekday":
		return constant(int64(weekday(m.t)))
	case "isoweekday":
		return constant(int64(weekday(m.t) + 1))
	case "isocalendar":
		year, week := m.t.ISOWeek()
		return constant(jinja.Tuple{int64(year), int64(week), int64(weekday(m.t) + 1)})
	case "toordinal":
		return constant((wallClock(m.t).Unix()-time.Time{}.Unix())/86400 + 1)
	case "tzinfo":
		return Zone{m.t.Location()}
	}
	return nil
}

func (m Moment) replace(c *jinja.Call) any {
	const tzinfo = 7
	wall := fieldsOf(m.t).with(c).wall()
	switch {
	case !c.Has(tzinfo):
		return m.atWall(wall)
	case c.Arg(tzinfo) == nil:
		return Moment{kind: naive}.at(wall)
	}
	return m.atWall(wall).in(zoneArg(c, tzinfo)).atWall(wall)
}

func (m Moment) inZone(c *jinja.Call) any {
	if m.kind == dateOnly || m.kind == timeOnly {
		jinja.Failf("a %s has no time zone", m.TypeName())
	}
	return m.in(zoneArg(c, 0))
}

func (m Moment) in(zone *time.Location) Moment {
	if m.kind == naive {
		m.kind = aware
	}
	return m.at(m.t.In(zone))
}

func (m Moment) pendulumField(name string) any {
	switch name {
	case "day_of_week":
		return int64(weekday(m.t))
	case "day_of_year":
		return int64(m.t.YearDay())
	case "week_of_year":
		_, week := m.t.ISOWeek()
		return int64(week)
	case "week_of_month":
		return int64((m.t.Day()+weekday(m.t.AddDate(0, 0, 1-m.t.Day()))-1)/7 + 1)
	case "days_in_month":
		return int64(daysInMonth(m.t.Year(), m.t.Month()))
	case "quarter":
		return int64(m.t.Month()+2) / 3
	case "int_timestamp":
		return m.t.Unix()
	case "float_timestamp":
		return float64(m.t.UnixMicro()) / 1e6
	case "offset":
		_, offset := m.t.Zone()
		return int64(offset)
	case "timezone", "tz":
		return Zone{m.t.Location()}
	case "timezone_name":
		return m.t.Location().String()
	}
	return nil
}

func (m Moment) pendulumMethod(name string) any {
	switch name {
	case "add", "subtract":
		return jinja.Func{Params: optional(spanNames), Run: func(c *jinja.Call) any { return m.add(c, name == "subtract") }}
	case "start_of", "end_of":
		return jinja.Func{Params: "unit", Run: func(c *jinja.Call) any { return m.edge(c.Text(0), name == "end_of") }}
	case "next", "previous":
		return jinja.Func{Params: "day_of_week?", Run: func(c *jinja.Call) any { return m.seek(c.IntOr(0, weekday(m.t)), name == "next") }}
	case "format":
		return jinja.Func{Params: "fmt", Run: func(c *jinja.Call) any { return m.format(FormatArg(c, 0)) }}
	case "in_timezone", "in_tz":
		return jinja.Func{Params: "tz", Run: m.inZone}
	case "set":
		return m.standardMember("replace")
	case "naive":
		return constant(Moment{t: wallClock(m.t), kind: naive})
	case "is_leap_year":
		return constant(daysInMonth(m.t.Year(), time.February) == 29)
	case "is_dst":
		return constant(m.t.IsDST())
	case "to_date_string":
		return constant(m.t.Format(time.DateOnly))
	case "to_time_string":
		return constant(m.t.Format(time.TimeOnly))
	case "to_datetime_string":
		return constant(m.t.Format(time.DateTime))
	case "to_formatted_date_string":
		return constant(m.t.Format("Jan 02, 2006"))
	case "to_atom_string", "to_w3c_string":
		return constant(m.iso("T", "seconds"))
	case "to_rfc3339_string":
		return constant(m.ISO())
	case "to_iso8601_string":
		if m.t.Location() == time.UTC {
			return constant(strings.Replace(m.ISO(), "+00:00", "Z", 1))
		}
		return constant(m.ISO())
	}
	return nil
}

// add moves along the calendar if it is given days or larger units, and
// otherwise by elapsed time.
func (m Moment) add(c *jinja.Call, backwards bool) Moment {
	span := readSpan(c)
	if backwards {
		span = span.times(-1)
	}
	if c.Bool(0) || c.Bool(1) || c.Bool(2) || c.Bool(3) {
		return span.applyTo(m)
	}
	return m.plus(span.delta, 1)
}

func (m Moment) edge(unit string, end bool) Moment {
	units := []string{"year", "month", "day", "hour", "minute", "second"}
	f, kept := fieldsOf(m.t), slices.Index(units, unit)+1
	switch {
	case unit == "week":
		shift := -weekday(m.t)
		if end {
			shift += 6
		}
		f, kept = fieldsOf(wallClock(m.t).AddDate(0, 0, shift)), 3
	case kept == 0:
		jinja.Failf("%q is not a unit; choose from week, %s", excerpt.Of(unit, 60), strings.Join(units, ", "))
	}
	limits := fields{0, 1, 1}
	if end {
		limits = fields{0, 12, 31, 23, 59, 59, 999_999}
	}
	copy(f[kept:], limits[kept:])
	f[2] = min(f[2], daysInMonth(f[0], time.Month(f[1])))
	if kept > 3 { // An hour that happens twice has its own start each time.
		return m.at(m.t.Add(f.wall().Sub(wallClock(m.t))))
	}
	return m.at(resolve(f.wall(), m.t.Location(), end))
}

// seek gives the start of the next or previous such day of the week.
func (m Moment) seek(day int, forward bool) Moment {
	if day < 0 || day > 6 {
		jinja.Failf("the day of the week must be from 0 (Monday) to 6")
	}
	shift := (day-weekday(m.t)+6)%7 + 1
	if !forward {
		shift = -((weekday(m.t)-day+6)%7 + 1)
	}
	return m.atWall(wallClock(m.t).AddDate(0, 0, shift)).edge("day", false)
}

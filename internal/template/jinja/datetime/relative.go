package datetime

import (
	"time"

	"github.com/pintail-data/pintail/internal/template/jinja"
)

const spanNames = "years months weeks days hours minutes seconds microseconds"

// A relative is dateutil's relativedelta: a move along the calendar.
type relative struct {
	months int
	delta  Delta
	// fixed has the fields to set first, where isFixed says so.
	fixed   fields
	isFixed [len(fields{})]bool
	weekday nthWeekday
}

// An nthWeekday is such as MO or FR(-1). The zero value is none.
type nthWeekday struct{ day, nth int }

// readSpan reads the arguments in spanNames.
func readSpan(c *jinja.Call) relative {
	return relative{
		months: 12*bounded(c.IntOr(0, 0)) + bounded(c.IntOr(1, 0)),
		delta:  sumUnits(c, 2, week, day, hour, minute, second, 1),
	}
}

func bounded(count int) int {
	if count > 120_000 || count < -120_000 {
		jinja.Failf("a date cannot move by more than 10,000 years")
	}
	return count
}

func newRelative(c *jinja.Call) any {
	const firstField, weekdayArg = 8, 15
	r := readSpan(c)
	for i := range r.fixed {
		r.fixed[i], r.isFixed[i] = c.IntOr(firstField+i, 0), c.Arg(firstField+i) != nil
	}
	switch given := c.Arg(weekdayArg).(type) {
	case nil:
	case *jinja.Module:
		day, _ := given.Members["weekday"].(int64)
		nth, _ := given.Members["n"].(int64)
		r.weekday = nthWeekday{int(day), int(nth)}
	default:
		r.weekday = nthWeekday{c.Int(weekdayArg) % 7, 1}
	}
	return r
}

func weekdayModule(day, nth int) *jinja.Module {
	return &jinja.Module{
		Name:    "weekday",
		Members: map[string]any{"weekday": int64(day), "n": int64(nth)},
		New:     &jinja.Func{Params: "n", Run: func(c *jinja.Call) any { return weekdayModule(day, bounded(c.Int(0))) }},
	}
}

func (relative) TypeName() string        { return "relativedelta" }
func (relative) Attr(string) (any, bool) { return nil, false }

func (r relative) Binary(op string, other any, _ bool) (any, bool) {
	factor, ok := other.(int64)
	return r.times(factor), ok && op == "*"
}

func (r relative) times(factor int64) relative {
	r.months, r.delta = bounded(r.months*bounded(int(factor))), nearest(r.delta.times(factor))
	return r
}

func (r relative) applyTo(m Moment) Moment {
	f := fieldsOf(m.t)
	for i, value := range r.fixed {
		if r.isFixed[i] {
			f[i] = value
		}
	}
	month := fields{f[0], f[1], 1}.wall().AddDate(0, r.months, 0)
	f[0], f[1], f[2] = month.Year(), int(month.Month()), min(f[2], daysInMonth(month.Year(), month.Month()))
	wall := r.weekday.from(addMicros(f.wall(), int64(r.delta)))
	if m.kind == dateOnly && !wall.Equal(wall.Truncate(24*time.Hour)) {
		m.kind = naive
	}
	return m.atWall(wall)
}

func (w nthWeekday) from(t time.Time) time.Time {
	switch {
	case w.nth > 0:
		return t.AddDate(0, 0, (w.nth-1)*7+(w.day-weekday(t)+7)%7)
	case w.nth < 0:
		return t.AddDate(0, 0, (w.nth+1)*7-(weekday(t)-w.day+7)%7)
	}
	return t
}

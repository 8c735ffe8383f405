package datetime

import (
	"time"

	"github.com/pintail-data/pintail/internal/template/jinja"
)

// Date returns t's day, as Python's date.
func Date(t time.Time) Moment { return Moment{kind: dateOnly}.at(t) }

// Naive returns what clocks show at t, as a datetime with no zone.
func Naive(t time.Time) Moment { return Moment{kind: naive}.at(wallClock(t)) }

// Module returns Python's datetime module.
func Module() *jinja.Module {
	date := &jinja.Module{Name: "date", New: &jinja.Func{Params: "year month day", Run: Moment{kind: dateOnly}.replace}, Members: map[string]any{
		"today":         jinja.Func{Run: func(*jinja.Call) any { return Date(time.Now().UTC()) }},
		"fromisoformat": jinja.Func{Params: "text", Run: func(c *jinja.Call) any { return Date(parseISO(c.Text(0)).t) }},
	}}
	return &jinja.Module{Name: "datetime", Members: map[string]any{
		"datetime": Class(), "date": date, "timedelta": Timedelta(),
		"timezone": &jinja.Module{Name: "timezone", Members: map[string]any{"utc": Zone{time.UTC}}},
	}}
}

// Pytz returns the pytz module.
func Pytz() *jinja.Module {
	return &jinja.Module{Name: "pytz", Members: map[string]any{
		"utc": Zone{time.UTC}, "UTC": Zone{time.UTC},
		"timezone": jinja.Func{Params: "zone", Run: func(c *jinja.Call) any { return Zone{zoneArg(c, 0)} }},
	}}
}

func (z Zone) localize(c *jinja.Call) any {
	m := Of(c.Arg(0))
	return m.in(z.Location).atWall(wallClock(m.t))
}

package datetime

import (
	"strings"
	"time"

	"github.com/pintail-data/pintail/internal/template/jinja"
)

// Class returns Python's datetime.datetime. Local time is UTC.
func Class() *jinja.Module {
	now := jinja.Func{Params: "tz?", Run: func(c *jinja.Call) any { return inOptionalZone(time.Now(), c, 0) }}
	fromTimestamp := jinja.Func{Params: "timestamp tz?", Run: func(c *jinja.Call) any {
		return inOptionalZone(time.UnixMicro(int64(nearest(second.times(c.Arg(0))))), c, 1)
	}}
	return &jinja.Module{
		Name: "datetime",
		New: &jinja.Func{
			Params: "year month day hour? minute? second? microsecond? tzinfo?",
			Run:    Moment{kind: naive}.replace,
		},
		Members: map[string]any{
			"now": now, "utcnow": now, "today": now,
			"fromtimestamp": fromTimestamp, "utcfromtimestamp": fromTimestamp,
			"fromisoformat": isoParser(),
			"strptime":      jinja.Func{Params: "text format", Run: func(c *jinja.Call) any { return Strptime(c.Text(0), FormatArg(c, 1)) }},
			"strftime":      jinja.Func{Params: "date format", Run: func(c *jinja.Call) any { return Of(c.Arg(0)).Strftime(FormatArg(c, 1)) }},
		},
	}
}

// Of returns value, which must be a Moment.
func Of(value any) Moment {
	moment, ok := value.(Moment)
	if !ok {
		jinja.Failf("expected a datetime, not %s; macros.datetime.fromisoformat makes one from text", jinja.TypeName(value))
	}
	return moment
}

func inOptionalZone(t time.Time, c *jinja.Call, zone int) Moment {
	if c.Arg(zone) == nil {
		return Moment{kind: naive}.at(t.UTC())
	}
	return Standard(t.In(zoneArg(c, zone)))
}

func isoParser() jinja.Func {
	return jinja.Func{Params: "text", Run: func(c *jinja.Call) any { return parseISO(c.Text(0)) }}
}

// Timedelta returns Python's datetime.timedelta.
func Timedelta() jinja.Func {
	return jinja.Func{
		Params: optional("days seconds microseconds milliseconds minutes hours weeks"),
		Run:    func(c *jinja.Call) any { return sumUnits(c, 0, day, second, 1, millisecond, minute, hour, week) },
	}
}

// Dateutil returns the relativedelta, parser and tz modules of dateutil.
func Dateutil() *jinja.Module {
	relatives := map[string]any{
		"relativedelta": jinja.Func{Params: optional(spanNames + " " + fieldNames + " weekday"), Run: newRelative},
	}
	for day, name := range strings.Fields("MO TU WE TH FR SA SU") {
		relatives[name] = weekdayModule(day, 1)
	}
	return &jinja.Module{Name: "dateutil", Members: map[string]any{
		"relativedelta": &jinja.Module{Name: "relativedelta", Members: relatives},
		"parser":        &jinja.Module{Name: "parser", Members: map[string]any{"parse": isoParser(), "isoparse": isoParser()}},
		"tz": &jinja.Module{Name: "tz", Members: map[string]any{
			"UTC":   Zone{time.UTC},
			"tzutc": constant(Zone{time.UTC}),
			"gettz": jinja.Func{Params: "name", Run: func(c *jinja.Call) any { return Zone{zoneArg(c, 0)} }},
		}},
	}}
}

package datetime

import (
	"time"
	_ "time/tzdata" // Zones must work on a machine that has none installed.

	"github.com/pintail-data/pintail/internal/lib/excerpt"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// A Zone is a time zone.
type Zone struct{ Location *time.Location }

// TypeName returns Python's name for the type.
func (Zone) TypeName() string { return "timezone" }

func (z Zone) String() string { return z.Location.String() }

// Attr gives the zone's name, or pytz's method localize.
func (z Zone) Attr(name string) (any, bool) {
	if name == "localize" {
		return jinja.Func{Params: "dt", Run: z.localize}, true
	}
	return z.String(), name == "name" || name == "key" || name == "zone"
}

// costlyCall is the charge, in steps, for loading a zone or for parsing or formatting.
const costlyCall = 25

// zoneArg reads a zone or its name. The default is UTC.
func zoneArg(c *jinja.Call, i int) *time.Location {
	if zone, ok := c.Arg(i).(Zone); ok {
		return zone.Location
	}
	name := c.TextOr(i, "UTC")
	c.Spend(costlyCall)
	location, err := time.LoadLocation(name)
	if err != nil {
		jinja.Failf("there is no time zone %q; use a name such as Europe/Berlin", excerpt.Of(name, 60))
	}
	return location
}

// wallClock returns what clocks show at t, as a time in UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// resolve finds when clocks in a zone show wall. A skipped time moves forward
// by the gap. Of a repeated one, later picks the second, as pendulum does.
func resolve(wall time.Time, zone *time.Location, later bool) time.Time {
	withOffsetOf := func(days int) time.Time {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		return wall.Add(-time.Duration(offset) * time.Second).In(zone)
	}
	before, after := withOffsetOf(-1), withOffsetOf(1)
	if wallClock(after).Equal(wall) && (later || !wallClock(before).Equal(wall)) {
		return after
	}
	return before
}

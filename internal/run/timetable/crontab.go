package timetable

import (
	"time"

	"github.com/netresearch/go-cron"
)

// A crontab ticks when a time zone's clocks show what a cron expression names.
// The library sees only those readings, as if they were in UTC, because it
// drops or doubles runs when clocks change.
type crontab struct {
	spec      *cron.SpecSchedule
	location  *time.Location
	everyHour bool
}

func (c *crontab) after(t time.Time) time.Time {
	before, after := c.offsetsAround(t)
	return c.seek(t, t.UTC().Add(min(before, after)), c.spec.Next, time.Time.After)
}

func (c *crontab) atOrBefore(t time.Time) time.Time {
	t = t.Truncate(time.Second).Add(time.Second)
	before, after := c.offsetsAround(t)
	return c.seek(t, t.UTC().Add(max(before, after)), c.spec.Prev, time.Time.Before)
}

// seek steps through clock readings to find the nearest tick beyond t. Around
// a clock change, readings and ticks are not in the same order.
func (c *crontab) seek(t, reading time.Time, step func(time.Time) time.Time, beyond func(a, b time.Time) bool) (nearest time.Time) {
	for reading = step(reading); !reading.IsZero(); reading = step(reading) {
		before, after := c.offsetsAround(reading)
		if !nearest.IsZero() && beyond(reading.Add(-before), nearest) && beyond(reading.Add(-after), nearest) {
			break
		}
		for _, tick := range c.ticksAt(reading, before, after) {
			if !tick.IsZero() && beyond(tick, t) && (nearest.IsZero() || beyond(nearest, tick)) {
				nearest = tick
			}
		}
		if !nearest.IsZero() && before == after {
			break
		}
	}
	return nearest
}

// ticksAt gives the ticks for a clock reading, padded with zero times. A reading
// that is repeated ticks the second time. Of those that are skipped, the first
// moves forward by the gap. An expression for every hour follows the clock as it is.
func (c *crontab) ticksAt(reading time.Time, before, after time.Duration) (ticks [2]time.Time) {
	first, second := reading.Add(-before), reading.Add(-after)
	if c.offset(second) == after {
		ticks[1] = second
	}
	switch shown := c.offset(first) == before; {
	case shown && (c.everyHour || ticks[1].IsZero()):
		ticks[0] = first
	case !c.everyHour && ticks[1].IsZero() && !c.inGap(c.spec.Prev(reading), first, before):
		ticks[0] = first
	}
	return ticks
}

// inGap reports whether a reading is skipped by the clock change just before
// the moment, which ended the given offset.
func (c *crontab) inGap(reading, moment time.Time, before time.Duration) bool {
	change, _ := moment.In(c.location).ZoneBounds()
	return !reading.Add(-before).Before(change)
}

// from gives the first tick for a start date. As in Airflow, a reading that
// the clock has reached by then is over, even if it will be shown again.
func (c *crontab) from(start time.Time) time.Time {
	if tick := c.after(justBefore(start)); c.everyHour || tick.Equal(start) {
		return tick
	}
	return c.seek(start, start.UTC().Add(c.offset(start)), c.spec.Next, time.Time.After)
}

// resume gives the start of the interval after one that ended at end. They are
// the same unless the clock skipped several readings: Airflow then ends one
// interval at the first of them, and starts the next at the last.
func (c *crontab) resume(end time.Time) time.Time {
	before, after := c.offsetsAround(end)
	if c.everyHour || before >= after {
		return end
	}
	moved := c.spec.Prev(end.UTC().Add(c.offset(end))).Add(-before)
	if wasSkipped := c.offset(moved.Add(before-after)) == before; wasSkipped && moved.After(end) && moved.Before(c.after(end)) {
		return moved
	}
	return end
}

// offsetsAround gives the zone's offsets on both sides of any clock change near t.
func (c *crontab) offsetsAround(t time.Time) (before, after time.Duration) {
	const day = 24 * time.Hour
	return c.offset(t.Add(-day)), c.offset(t.Add(day))
}

func (c *crontab) offset(t time.Time) time.Duration {
	_, seconds := t.In(c.location).Zone()
	return time.Duration(seconds) * time.Second
}

// firstRun is where a schedule with no start date begins: at the tick just
// gone, if that was within five minutes or a tenth of the way to the next.
func (c *crontab) firstRun(now time.Time) time.Time {
	past, next := c.atOrBefore(now), c.after(now)
	if now.Sub(past) <= max(next.Sub(past)/10, 5*time.Minute) {
		return past
	}
	return next
}

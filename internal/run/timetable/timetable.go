// Package timetable works out when a schedule runs, and which stretch of time
// each run covers.
package timetable

import (
	"iter"
	"slices"
	"time"

	"github.com/pintail-data/pintail/internal/model"
)

// A Slot is one run that a schedule calls for.
type Slot = model.Slot

// ticks are the moments that a schedule names. Each method gives the zero
// time if there is no such moment.
type ticks interface {
	after(t time.Time) time.Time
	atOrBefore(t time.Time) time.Time
}

// justBefore turns after into "at or after", and atOrBefore into "before".
func justBefore(t time.Time) time.Time { return t.Add(-time.Nanosecond) }

// A Timetable gives a schedule's slots. It is safe for concurrent use.
type Timetable struct {
	schedule model.Schedule
	cron     *crontab
}

// New reads a schedule. The timetable is never nil, and has no slots if the
// schedule has no times or is invalid.
func New(s model.Schedule) (*Timetable, error) {
	t := &Timetable{schedule: s}
	var err error
	if s.Cron != "" && s.Cron != once {
		t.cron, err = parseCron(s.Cron, s.Location)
	}
	return t, err
}

func (t *Timetable) repeats() bool { return t.cron != nil || t.schedule.Every > 0 }

// ticks gives the schedule's moments. A duration's are counted from origin.
func (t *Timetable) ticks(origin time.Time) ticks {
	if t.cron != nil {
		return t.cron
	}
	return period{origin, t.schedule.Every}
}

// Next returns the slot to run after last, which is zero if nothing has run.
// The slot may lie in the future. It is always later than last, even if the
// clock has gone back or the schedule has changed.
func (t *Timetable) Next(last Slot, now time.Time) (Slot, bool) {
	if t.schedule.Listed != nil {
		return nextListed(t.schedule, last, now)
	}
	var date time.Time
	switch s, first := t.schedule, last.LogicalDate.IsZero(); {
	case s.Cron == once && first && s.Start.IsZero():
		date = now.Truncate(time.Second)
	case s.Cron == once && first:
		date = s.Start
	case !t.repeats():
	case s.Catchup && (!first || !s.Start.IsZero()):
		date = t.earliest(last)
	default:
		date = later(t.earliest(last), t.latestDue(last, now))
	}
	if end := t.schedule.End; !end.IsZero() && date.After(end) {
		return Slot{}, false
	}
	return t.slot(date)
}

// earliest is the first logical date that the start date and the last slot
// allow. It is zero if there is neither.
func (t *Timetable) earliest(last Slot) (date time.Time) {
	if date = t.schedule.Start; t.cron != nil && !date.IsZero() {
		date = t.cron.from(date)
	}
	switch end := later(last.End, last.LogicalDate); {
	case end.IsZero():
		return date
	case t.schedule.Interval && end.After(last.LogicalDate):
		// Even if the schedule has changed, an interval takes up from the last.
		if t.cron != nil {
			end = t.cron.resume(end)
		}
		return later(date, end)
	default:
		return later(date, t.ticks(end).after(end))
	}
}

// latestDue is the logical date to skip to when there is no catching up.
func (t *Timetable) latestDue(last Slot, now time.Time) time.Time {
	switch first := last.LogicalDate.IsZero(); {
	case t.schedule.Interval:
		start, _ := lastInterval(t.ticks(time.Unix(0, 0)), now)
		return start
	case t.cron == nil && (first || t.schedule.Drifts && now.Sub(last.End)/2 >= t.schedule.Every):
		return now.Truncate(time.Second)
	case first && t.schedule.Start.IsZero():
		return t.cron.firstRun(now)
	default:
		return t.ticks(later(last.End, last.LogicalDate)).atOrBefore(now)
	}
}

// lastInterval gives the ends of the latest interval that is over at the moment.
func lastInterval(ticks ticks, moment time.Time) (start, end time.Time) {
	if end = ticks.atOrBefore(moment); !end.IsZero() {
		start = ticks.atOrBefore(justBefore(end))
	}
	return start, end
}

// slot gives the slot that has the logical date, unless that is zero.
func (t *Timetable) slot(date time.Time) (Slot, bool) {
	const lastYear = 9999 // RFC 3339 can write no later one.
	date = date.UTC()
	end := date
	if t.schedule.Interval && t.repeats() {
		end = t.ticks(date).after(date)
	}
	if date.IsZero() || end.IsZero() || end.Year() > lastYear {
		return Slot{}, false
	}
	return Slot{RunAfter: end, LogicalDate: date, Start: date, End: end}, true
}

// Between gives the slots whose logical date is in [from, to], whatever the
// schedule says of catch-up, its start and its end.
func (t *Timetable) Between(from, to time.Time) iter.Seq[Slot] {
	if listed := t.schedule.Listed; listed != nil {
		return slices.Values(slotsUpTo(slotsAfter(listed.Slots, justBefore(from)), to))
	}
	return func(yield func(Slot) bool) {
		if !t.repeats() {
			if slot, ok := t.slot(t.schedule.Start); ok && t.schedule.Cron == once && !slot.Start.Before(from) && !slot.Start.After(to) {
				yield(slot)
			}
			return
		}
		ticks := t.ticks(t.origin(from))
		for date := ticks.after(justBefore(from)); !date.After(to); date = ticks.after(date) {
			if slot, ok := t.slot(date); !ok || !yield(slot) {
				return
			}
		}
	}
}

// origin is where a backfill counts a duration from, so that it meets the
// scheduled runs wherever their times can be known.
func (t *Timetable) origin(from time.Time) time.Time {
	switch s := t.schedule; {
	case s.Interval && !s.Catchup:
		return time.Unix(0, 0)
	case s.Start.IsZero():
		return from
	default:
		return s.Start
	}
}

// Manual returns the slot of a run that was asked for. Under the interval
// timetable, it covers the latest interval that is over by its logical date.
func (t *Timetable) Manual(logicalDate time.Time) Slot {
	date := logicalDate.UTC()
	slot := Slot{RunAfter: date, LogicalDate: date, Start: date, End: date}
	if t.schedule.Interval && t.repeats() {
		if start, end := lastInterval(t.ticks(date), date); !start.IsZero() {
			slot.Start, slot.End = start, end
		}
	}
	return slot
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// A period ticks at equal steps, before and after its origin.
type period struct {
	origin time.Time
	step   time.Duration
}

func (p period) after(t time.Time) time.Time { return p.atOrBefore(t).Add(p.step) }

func (p period) atOrBefore(t time.Time) time.Time {
	phase := p.origin.Sub(p.origin.Truncate(p.step))
	return t.Add(-phase).Truncate(p.step).Add(phase).UTC()
}

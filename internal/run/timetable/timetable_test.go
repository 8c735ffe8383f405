package timetable

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/internal/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSlotsAreAirflows(t *testing.T) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/schedules.jsonl")))) {
		var c struct {
			ID, Timetable, Timezone, Suspect string
			Schedule                         any
			Start                            time.Time `json:"start_date"`
			End                              time.Time `json:"end_date"`
			Now                              time.Time
			Catchup, Error                   bool
			Expected                         [][4]time.Time
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		expression, _ := c.Schedule.(string)
		seconds, _ := c.Schedule.(float64)
		// Errors outside a cron expression are the loader's to find.
		if c.Suspect != "" || c.Error && (expression == "" || c.Start.IsZero()) {
			continue
		}
		table, err := New(model.Schedule{
			Cron: expression, Every: time.Duration(seconds) * time.Second, Interval: c.Timetable == "interval",
			Location: must(time.LoadLocation(c.Timezone)), Start: c.Start, End: c.End, Catchup: c.Catchup,
		})
		var got [][4]time.Time
		for slot, ok := table.Next(Slot{}, c.Now); ok && len(got) < 8; slot, ok = table.Next(slot, c.Now) {
			got = append(got, [4]time.Time{slot.RunAfter, slot.LogicalDate, slot.Start, slot.End})
		}
		if (err != nil) != c.Error || !slices.Equal(got, c.Expected) {
			t.Errorf("%s: got %v, %v for %s", c.ID, got, err, line)
		}
	}
}

// at reads a day and an hour of March 2026.
func at(day, hour int) time.Time { return time.Date(2026, 3, day, hour, 0, 0, 0, time.UTC) }

func point(t time.Time) Slot { return span(t, t) }
func span(start, end time.Time) Slot {
	return Slot{RunAfter: end, LogicalDate: start, Start: start, End: end}
}

func TestNextFollowsTheLastSlot(t *testing.T) {
	for name, c := range map[string]struct {
		schedule model.Schedule
		last     Slot
		now      time.Time
		want     Slot
	}{
		"catch-up":                {model.Schedule{Cron: "@daily", Catchup: true, Start: at(1, 0)}, point(at(2, 0)), at(5, 9), point(at(3, 0))},
		"only the latest":         {model.Schedule{Cron: "@daily"}, point(at(2, 0)), at(5, 9), point(at(5, 0))},
		"a long gap":              {model.Schedule{Cron: "* * * * * *"}, point(at(-9000, 0)), at(5, 9), point(at(5, 9))},
		"the clock went back":     {model.Schedule{Cron: "@daily"}, point(at(9, 0)), at(5, 9), point(at(10, 0))},
		"a duration never drifts": {model.Schedule{Every: 5 * time.Hour}, point(at(1, 1)), at(1, 13), point(at(1, 11))},
		"Airflow's does":          {model.Schedule{Every: 5 * time.Hour, Drifts: true}, point(at(1, 1)), at(1, 13), point(at(1, 13))},
		"but not if merely late":  {model.Schedule{Every: 5 * time.Hour, Drifts: true}, point(at(1, 1)), at(1, 7), point(at(1, 6))},
		"hourly became daily":     {model.Schedule{Cron: "@daily", Interval: true}, span(at(5, 8), at(5, 9)), at(5, 9), span(at(5, 9), at(6, 0))},
		"trigger became interval": {model.Schedule{Cron: "@daily", Interval: true}, point(at(5, 0)), at(5, 9), span(at(6, 0), at(7, 0))},
		"interval became trigger": {model.Schedule{Cron: "@daily"}, span(at(4, 0), at(5, 0)), at(5, 9), point(at(6, 0))},
		"once with no start":      {model.Schedule{Cron: "@once"}, Slot{}, at(5, 9), point(at(5, 9))},
		"once is over":            {model.Schedule{Cron: "@once"}, point(at(5, 9)), at(6, 0), Slot{}},
		"no such day":             {model.Schedule{Cron: "0 0 30 2 *", Start: at(1, 0)}, Slot{}, at(5, 9), Slot{}},
		"no such interval":        {model.Schedule{Cron: "0 0 30 2 *", Interval: true}, span(at(4, 0), at(5, 0)), at(5, 9), Slot{}},
		"a rare day":              {model.Schedule{Cron: "0 0 * 2 1#5"}, point(at(1, 0)), at(5, 9), point(time.Date(2044, 2, 29, 0, 0, 0, 0, time.UTC))},
		"steps stop at Saturday":  {model.Schedule{Cron: "0 0 * * 1/2"}, point(at(6, 0)), at(6, 9), point(at(9, 0))},
		"manual only":             {model.Schedule{Interval: true, Start: at(1, 0)}, Slot{}, at(5, 9), Slot{}},
	} {
		if got, ok := must(New(c.schedule)).Next(c.last, c.now); got != c.want || ok != (c.want != Slot{}) {
			t.Errorf("%s: got %v, %v; want %v", name, got, ok, c.want)
		}
	}
}

func TestBetweenAndManual(t *testing.T) {
	const day = 24 * time.Hour
	from, to := at(2, 0), at(3, 0)
	manual := func(start, end time.Time) Slot {
		return Slot{RunAfter: at(5, 9), LogicalDate: at(5, 9), Start: start, End: end}
	}
	for _, c := range []struct {
		schedule model.Schedule
		between  []Slot
		manual   Slot
	}{
		{model.Schedule{}, nil, point(at(5, 9))},
		{model.Schedule{Cron: "@once", Start: at(2, 5), Interval: true}, []Slot{point(at(2, 5))}, point(at(5, 9))},
		{model.Schedule{Cron: "@daily", Start: at(20, 0)}, []Slot{point(from), point(to)}, point(at(5, 9))},
		{model.Schedule{Cron: "@daily", Interval: true}, []Slot{span(from, to), span(to, at(4, 0))}, manual(at(4, 0), at(5, 0))},
		{model.Schedule{Cron: "0 0 30 2 *", Interval: true}, nil, point(at(5, 9))},
		{model.Schedule{Every: day, Start: at(20, 6)}, []Slot{point(at(2, 6))}, point(at(5, 9))},
		{model.Schedule{Every: day}, []Slot{point(from), point(to)}, point(at(5, 9))},
		{model.Schedule{Every: day, Interval: true}, []Slot{span(from, to), span(to, at(4, 0))}, manual(at(4, 9), at(5, 9))},
	} {
		table := must(New(c.schedule))
		if got := slices.Collect(table.Between(from, to)); !slices.Equal(got, c.between) {
			t.Errorf("%+v: Between gave %v, want %v", c.schedule, got, c.between)
		}
		if got := table.Manual(at(5, 9)); got != c.manual {
			t.Errorf("%+v: Manual gave %v, want %v", c.schedule, got, c.manual)
		}
	}
}

// watchClock finds ticks the slow way, by reading the zone's clock every quarter of an hour.
func watchClock(from, to time.Time, zone *time.Location, everyHour bool, matches func(reading time.Time) bool) (ticks []time.Time) {
	const step = 15 * time.Minute
	read := func(t time.Time) time.Time {
		_, offset := t.In(zone).Zone()
		return t.Add(time.Duration(offset) * time.Second)
	}
	lastShown := map[time.Time]time.Time{}
	for t := from.Add(-48 * time.Hour); t.Before(to.Add(48 * time.Hour)); t = t.Add(step) {
		if everyHour && matches(read(t)) {
			ticks = append(ticks, t)
		}
		for reading, moved := read(t.Add(-step)).Add(step), t; reading.Before(read(t)); reading, moved = reading.Add(step), moved.Add(step) {
			if matches(reading) {
				lastShown[reading] = moved
				break
			}
		}
		lastShown[read(t)] = t
	}
	for reading, t := range lastShown {
		if !everyHour && matches(reading) {
			ticks = append(ticks, t)
		}
	}
	slices.SortFunc(ticks, time.Time.Compare)
	return slices.DeleteFunc(slices.Compact(ticks), func(t time.Time) bool { return t.Before(from) || t.After(to) })
}

func TestNoSlotIsMissedOrDoubledWhenClocksChange(t *testing.T) {
	zones := []string{"America/New_York", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll", "America/Havana"}
	list := func(numbers []int) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
	}
	rapid.Check(t, func(t *rapid.T) {
		zone := must(time.LoadLocation(rapid.SampledFrom(zones).Draw(t, "zone")))
		month := time.Month(rapid.SampledFrom([]int{2, 7}).Draw(t, "month"))
		_, change := time.Date(rapid.IntRange(2024, 2045).Draw(t, "year"), month, 1, 0, 0, 0, 0, zone).ZoneBounds()
		from, to := change.UTC().Add(-50*time.Hour), change.UTC().Add(50*time.Hour)
		minutes := rapid.SliceOfN(rapid.SampledFrom([]int{0, 15, 30, 45}), 1, 4).Draw(t, "minutes")
		hours := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 3, 4, 23}), 0, 4).Draw(t, "hours")
		expression := list(minutes) + " * * * *"
		if len(hours) > 0 {
			expression = list(minutes) + " " + list(hours) + " * * *"
		}
		want := watchClock(from, to, zone, len(hours) == 0, func(reading time.Time) bool {
			return slices.Contains(minutes, reading.Minute()) && (len(hours) == 0 || slices.Contains(hours, reading.Hour()))
		})
		schedule := model.Schedule{Cron: expression, Location: zone, Start: from, Catchup: true, Interval: rapid.Bool().Draw(t, "interval")}
		catching := must(New(schedule))
		schedule.Catchup = false
		skipping := must(New(schedule))
		if schedule.Interval {
			want = want[1:]
		}
		var slot Slot
		for _, tick := range want {
			last := slot
			if slot, _ = catching.Next(last, to); !slot.RunAfter.Equal(tick) || !slot.LogicalDate.After(last.LogicalDate) || slot.Start.Before(last.End) {
				t.Fatalf("%s: got %v after %v, want a run at %v", expression, slot, last, tick)
			}
			if schedule.Interval && !last.End.IsZero() && slot.Start != last.End && len(minutes) == 1 && len(hours) <= 1 {
				t.Fatalf("%s: %v does not take up from %v", expression, slot, last)
			}
			if latest, _ := skipping.Next(Slot{}, tick.Add(time.Minute)); latest.RunAfter != slot.RunAfter {
				t.Fatalf("%s: the latest slot is %v, want %v", expression, latest, slot)
			}
		}
	})
}

func FuzzCron(f *testing.F) {
	for _, seed := range []string{"@daily", "*/7 1-3 L * FRI-MON 5", "0 0 15W 2 L5", "0 0 30 2 *", "0 0 * * 1#1,5/2"} {
		f.Add(seed)
	}
	zone := must(time.LoadLocation("America/New_York"))
	f.Fuzz(func(t *testing.T, expression string) {
		table, err := New(model.Schedule{Cron: expression, Location: zone})
		last := point(at(8, 6))
		if slot, ok := table.Next(last, at(8, 7)); ok && (err != nil || !slot.LogicalDate.After(last.LogicalDate)) {
			t.Errorf("got %v, %v", slot, err)
		}
	})
}

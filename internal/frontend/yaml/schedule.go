package yaml

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/timetable"
)

func (b *builder) readSchedule(root *yamldoc.Node) {
	s := &b.dag.Schedule
	s.Location = time.UTC
	if entry, given := entryOf(root, "timezone"); given {
		b.readText(entry, func(name string) error { return setLocation(s, name) })
	}
	for _, entry := range root.Entries {
		switch key := entry.Key; {
		case entry.Value.Kind == yamldoc.Null:
		case key == "schedule" && entry.Value.Kind == yamldoc.Map:
			b.readAssets(entry)
		case key == "schedule" && entry.Value.Kind == yamldoc.List:
			b.Report(entry.At, "schedule: write a list of assets as {assets: [uri, …]}")
		case key == "schedule":
			b.readText(entry, func(text string) error { return setTimes(s, text) })
		case key == "timetable":
			b.readText(entry, func(text string) error { return setTimetable(s, text) })
		case key == "start_date":
			b.readTime(&s.Start, entry)
		case key == "end_date":
			b.readTime(&s.End, entry)
		case key == "catchup":
			b.assign(&s.Catchup, entry)
		}
	}
	if entry, _ := entryOf(root, "end_date"); !s.End.IsZero() && s.End.Before(s.Start) {
		b.Report(entry.At, "end_date is before start_date")
	}
	_, hasStart := entryOf(root, "start_date")
	if entry, _ := entryOf(root, "catchup"); s.Catchup && !hasStart && (s.Cron != "" || s.Every > 0) {
		b.Report(entry.At, "catchup needs a start_date to catch up from")
	}
}

// readText hands an entry's text to parse, and reports what goes wrong.
func (b *builder) readText(entry yamldoc.Entry, parse func(text string) error) {
	var text string
	if !b.assign(&text, entry) {
		return
	}
	if err := parse(strings.TrimSpace(text)); err != nil {
		b.Report(entry.At, "%s: %v", entry.Key, err)
	}
}

func (b *builder) readTime(target *time.Time, entry yamldoc.Entry) {
	b.readText(entry, func(text string) (err error) {
		*target, err = model.ParseTime(text, b.dag.Schedule.Location)
		return err
	})
}

func (b *builder) readAssets(entry yamldoc.Entry) {
	var keys assetSchedule
	if !b.assign(&keys, entry) {
		return
	}
	s := &b.dag.Schedule
	s.Assets, s.AnyAsset = slices.Concat(keys.All, keys.Any), keys.Any != nil
	if keys.All != nil && keys.Any != nil || len(s.Assets) == 0 || slices.Contains(s.Assets, "") {
		b.Report(entry.At, "schedule: give either assets or any_asset, with at least one URI")
	}
}

func setLocation(s *model.Schedule, name string) error {
	if strings.EqualFold(name, "UTC") {
		return nil
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return fmt.Errorf("%q is not a time zone; write a name such as Europe/Paris or UTC", name)
	}
	s.Location = location
	return nil
}

func setTimetable(s *model.Schedule, name string) error {
	s.Interval = name == "interval"
	if !s.Interval && name != "trigger" {
		return fmt.Errorf("expected trigger or interval, not %q", name)
	}
	return nil
}

// setTimes reads a preset, a cron expression or a duration.
func setTimes(s *model.Schedule, text string) (err error) {
	fields := strings.Fields(text)
	if len(fields) > 1 || strings.HasPrefix(text, "@") || slices.Contains(timetable.Presets(), "@"+text) {
		s.Cron = strings.Join(fields, " ")
		_, err = timetable.New(*s)
		return err
	}
	if s.Every, err = model.ParseDuration(text); err != nil || s.Every == 0 {
		return fmt.Errorf(`expected a cron expression, a preset such as "@daily" or a duration above zero, not %q; leave it out for manual runs`, text)
	}
	return nil
}

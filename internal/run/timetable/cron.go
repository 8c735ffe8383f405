package timetable

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/netresearch/go-cron"

	"github.com/pintail-data/pintail/internal/lib/suggest"
)

const once = "@once"

func presetExpressions() map[string]string {
	return map[string]string{
		"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
		"@monthly": "0 0 1 * *", "@quarterly": "0 0 1 */3 *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
	}
}

// Presets lists the names that may stand for a cron expression.
func Presets() []string { return append(slices.Sorted(maps.Keys(presetExpressions())), once) }

// parseCron reads a preset or Airflow's dialect of cron, which has seconds last.
func parseCron(text string, location *time.Location) (*crontab, error) {
	const (
		day, weekday, withSeconds = 2, 4, 6
		allHours                  = 1<<24 - 1
		// wildcard is the library's mark on a field that was * or */1.
		wildcard = 1 << 63
		// rarest is the most years between two of a date, such as a fifth Monday in February.
		rarest = 40
	)
	fields := strings.Fields(strings.ToUpper(cmp.Or(presetExpressions()[text], text)))
	switch {
	case len(fields) == 1:
		return nil, fmt.Errorf("%q is not a preset%s", text, suggest.Hint(text, Presets()))
	case len(fields) != withSeconds-1 && len(fields) != withSeconds:
		return nil, errors.New("a cron expression has five fields (minute, hour, day, month, weekday), and may add seconds")
	case strings.Contains(text, "="):
		return nil, errors.New("a cron expression cannot name a time zone; use the key timezone")
	}
	seconds, weekdays := append(fields, "0")[withSeconds-1], respellWeekdays(fields[weekday])
	parser := cron.MustNewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Extended)
	parsed, err := parser.Parse(seconds + " " + strings.Join(fields[:weekday], " ") + " " + weekdays)
	if err != nil {
		return nil, fmt.Errorf("invalid cron expression: %w", err)
	}
	spec := parsed.(*cron.SpecSchedule)
	spec.Location, spec.MaxSearchYears = time.UTC, rarest
	spec.Dom &^= wildcard
	spec.Dow &^= wildcard
	spec.DowOrDom = namesDays(fields[day]) && namesDays(weekdays) && len(spec.DowConstraints) == 0
	return &crontab{spec: spec, location: cmp.Or(location, time.UTC), everyHour: spec.Hour&allHours == allHours}, nil
}

func namesDays(field string) bool { return field != "*" && field != "?" }

// respellWeekdays writes a weekday field as the library reads it. L5 is the
// last Friday, and 1/2 stops at Saturday rather than at 7, a second Sunday.
func respellWeekdays(field string) string {
	days := strings.Split(field, ",")
	for i, day := range days {
		if number, last := strings.CutPrefix(day, "L"); last {
			days[i] = number + "#L"
		} else if !strings.ContainsAny(day, "*?-") {
			days[i] = strings.Replace(day, "/", "-6/", 1)
		}
	}
	return strings.Join(days, ",")
}

package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads 30s, 15m, 2h, 1d, a mix such as 1d12h, or a number of
// seconds.
func ParseDuration(text string) (time.Duration, error) {
	invalid := fmt.Errorf("%q is not a duration; write 30s, 15m, 2h, 1d or a number of seconds", text)
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			rest += "s"
		}
	} else if rest == "" {
		rest = "0"
	}
	daysAsHours, dayErr := time.ParseDuration(days + "h")
	duration, err := time.ParseDuration(rest)
	if dayErr != nil || err != nil || daysAsHours < 0 || duration < 0 || daysAsHours > (math.MaxInt64-duration)/24 {
		return 0, invalid
	}
	return 24*daysAsHours + duration, nil
}

// ParseTime reads a date, or an ISO 8601 date and time. Without an offset, it
// is a time in the given location.
func ParseTime(text string, in *time.Location) (time.Time, error) {
	iso := strings.ReplaceAll(strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1), " ", "")
	if moment, err := time.ParseInLocation(time.DateOnly, iso, in); err == nil {
		return startOfDay(moment, iso), nil
	}
	for _, clock := range []string{"T15:04:05", "T15:04"} {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if moment, err := time.ParseInLocation(time.DateOnly+clock+offset, iso, in); err == nil {
				return moment, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date; write 2026-01-31, 2026-01-31T08:00:00 or 2026-01-31T08:00:00+01:00", text)
}

// startOfDay corrects a midnight that daylight saving skips, which Go may
// place in the day before.
func startOfDay(midnight time.Time, date string) time.Time {
	if midnight.Format(time.DateOnly) < date {
		_, midnight = midnight.ZoneBounds()
	}
	return midnight
}

package spec

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// formatTime formats what stands in a ${time:…}: a moment, and after a |, one
// of Go's layouts.
func formatTime(text string, now time.Time) (string, error) {
	when, layout, _ := strings.Cut(text, "|")
	moment, ok := parseTime(strings.TrimSpace(when), now)
	if !ok {
		return "", fmt.Errorf(`%q is not a time; write "now", "2 days ago", "1 hour from now", "-90m", a date, or an RFC 3339 time`, when)
	}
	return moment.Format(cmp.Or(layout, time.RFC3339)), nil
}

func parseTime(text string, now time.Time) (time.Time, bool) {
	if text == "now" {
		return now, true
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, true
		}
	}
	if offset, err := time.ParseDuration(text); err == nil {
		return now.Add(offset), true
	}
	text = strings.Join(strings.Fields(text), " ")
	if span, found := strings.CutSuffix(text, " ago"); found {
		return move(now, -1, strings.Fields(span))
	}
	if span, found := strings.CutSuffix(text, " from now"); found {
		return move(now, 1, strings.Fields(span))
	}
	return now, false
}

// move goes forward or back by a span such as "1 month 2 days 1h30m".
func move(from time.Time, sign int, words []string) (time.Time, bool) {
	clockUnits := map[string]string{"nanosecond": "ns", "microsecond": "us", "millisecond": "ms", "second": "s", "minute": "m", "hour": "h"}
	var years, months, days int
	calendarUnits := map[string]*int{"year": &years, "Y": &years, "month": &months, "M": &months, "day": &days, "d": &days}
	for ; len(words) > 0; words = words[1:] {
		span := words[0]
		if count, err := strconv.ParseUint(span, 10, 31); err == nil && len(words) > 1 {
			words = words[1:]
			unit := strings.TrimSuffix(words[0], "s")
			if total := calendarUnits[unit]; total != nil {
				*total += sign * int(count)
				continue
			}
			span += cmp.Or(clockUnits[unit], words[0])
		}
		offset, err := time.ParseDuration(span)
		if err != nil {
			return from, false
		}
		from = from.Add(time.Duration(sign) * offset)
	}
	return from.AddDate(years, months, days), true
}

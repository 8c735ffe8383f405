package govalue

import (
	"fmt"
	"strings"
	"time"
)

// spellInterval writes a duration as hours, minutes and seconds, to the microsecond.
func spellInterval(d time.Duration) string {
	sign := ""
	if d < 0 {
		sign, d = "-", d.Abs()
	}
	return fmt.Sprintf("%s%02d:%02d:%02d.%06d", sign, d/time.Hour, d/time.Minute%60, d/time.Second%60, (d % time.Second).Microseconds())
}

// parseDuration reads 1h30m, or an interval such as 2 days 03:04:05. Months have no length.
func parseDuration(text string) (total time.Duration, ok bool) {
	words := strings.Fields(text)
	if len(words) > 1 && strings.TrimSuffix(words[1], "s") == "day" {
		hours, err := time.ParseDuration(words[0] + "h")
		if total, words = hours*24, words[2:]; err != nil || total/24 != hours {
			return 0, false
		}
		if len(words) == 0 {
			return total, true
		}
	}
	if len(words) != 1 {
		return 0, false
	}
	if clock := strings.Split(words[0], ":"); len(clock) == 3 {
		words[0] = clock[0] + "h" + clock[1] + "m" + clock[2] + "s"
	}
	rest, err := time.ParseDuration(words[0])
	return total + rest, err == nil && (total+rest < total) == (rest < 0)
}

// parseTime reads a date or a time. One with no zone is in UTC.
func parseTime(text string) (time.Time, bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range [...]string{time.RFC3339, time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z07"} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UTC(), true
		}
	}
	return time.Time{}, false
}

// appendMoment spells a time as a batch holds it. RFC 3339 is the layout that is quick to format.
func appendMoment(out []byte, moment time.Time) []byte {
	start := len(out)
	out = moment.UTC().Truncate(time.Microsecond).AppendFormat(out, time.RFC3339Nano)
	for i := start + len(time.DateOnly); i < len(out); i++ {
		if out[i] == 'T' {
			out[i] = ' '
			break
		}
	}
	return append(out[:len(out)-len("Z")], "+00"...)
}

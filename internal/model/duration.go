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

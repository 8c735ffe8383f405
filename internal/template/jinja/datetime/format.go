package datetime

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/pintail-data/pintail/internal/lib/excerpt"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

var (
	directivePattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-_0^#:]*(\d*).`) })
	throughDatePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^.*%-?[demBbFD]`) })
	tokenPattern       = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\[[^\[]*\]|\\.|Mo|M{1,4}|Do|DDDo|D{1,4}|do|d{1,4}|E|Qo?|YYYY|YY|Y|[aA]|hh?|HH?|mm?|ss?|S{1,6}|[xX]|zz?|ZZ?|LTS?|L{1,4}`)
	})
)

func checkFormat(format string) {
	const longest = 1000
	if len(format) > longest {
		jinja.Failf("a date format may have at most %d characters", longest)
	}
}

// FormatArg returns argument i, a date format, and charges for its use.
func FormatArg(c *jinja.Call, i int) string {
	format := c.Text(i)
	c.Spend(costlyCall + len(format)/2)
	return format
}

// Strftime formats as Python's strftime does.
func (m Moment) Strftime(format string) string {
	checkFormat(format)
	return timefmt.Format(m.t, directivePattern().ReplaceAllStringFunc(format, func(directive string) string {
		if len(directive) > len("%-99d") {
			jinja.Failf("%q is not a date format directive", directive)
		}
		if !m.hasZone() && (directive == "%z" || directive == "%Z") {
			return ""
		}
		return directive
	}))
}

// Strptime parses as Python's strptime does.
func Strptime(text, format string) Moment {
	checkFormat(format)
	t, err := timefmt.ParseInLocation(text, format, time.UTC)
	shortYear := strings.Contains(format, "%Y") && !strings.Contains(text, t.Format("2006"))
	if err != nil || shortYear || rolledOver(t, text, format) {
		jinja.Failf("%q is not a date in the format %q", excerpt.Of(text, 60), format)
	}
	if strings.Contains(format, "%z") {
		return Standard(t)
	}
	return Moment{kind: naive}.at(t)
}

// rolledOver reports whether text named a day past the end of its month, which
// timefmt takes for one early in the next.
func rolledOver(t time.Time, text, format string) bool {
	if t.Day() > 3 {
		return false
	}
	unpadded := strings.NewReplacer("0", "", " ", "")
	written := timefmt.Format(t, throughDatePattern().FindString(format))
	return !strings.HasPrefix(unpadded.Replace(strings.ToLower(text)), unpadded.Replace(strings.ToLower(written)))
}

// parseISO reads ISO 8601, with or without a time and an offset.
func parseISO(text string) Moment {
	normal := strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, "20060102T150405", "20060102"} {
		if t, err := time.Parse(layout, normal); err == nil {
			return Moment{kind: naive}.at(t)
		}
		for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.ParseInLocation(layout+offset, normal, time.UTC); err == nil {
				return Standard(t)
			}
		}
	}
	jinja.Failf("%q is not an ISO 8601 date; use strptime with its format", excerpt.Of(text, 60))
	return Moment{}
}

var tokenDirectives = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"YYYY": "%Y", "YY": "%y", "Y": "%Y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%-m",
		"DDDD": "%j", "DDD": "%-j", "DD": "%d", "D": "%-d", "dddd": "%A", "ddd": "%a", "d": "%w", "E": "%u",
		"HH": "%H", "H": "%-H", "hh": "%I", "h": "%-I", "mm": "%M", "m": "%-M", "ss": "%S", "s": "%-S",
		"A": "%p", "a": "%P", "Z": "%:z", "ZZ": "%z", "zz": "%Z", "X": "%s",
		"LT": "%-I:%M %p", "LTS": "%-I:%M:%S %p", "L": "%m/%d/%Y", "LL": "%B %-d, %Y",
		"LLL": "%B %-d, %Y %-I:%M %p", "LLLL": "%A, %B %-d, %Y %-I:%M %p",
	}
})

// format takes pendulum's tokens, such as YYYY-MM-DD.
func (m Moment) format(format string) string {
	checkFormat(format)
	return tokenPattern().ReplaceAllStringFunc(format, m.token)
}

func (m Moment) token(token string) string {
	switch {
	case token[0] == '[':
		return token[1 : len(token)-1]
	case token[0] == '\\':
		return token[1:]
	case token[0] == 'S':
		return timefmt.Format(m.t, "%f")[:len(token)]
	case strings.HasSuffix(token, "o"):
		return ordinal(m.token(strings.TrimSuffix(token, "o")))
	case token == "Q":
		return fmt.Sprint(m.pendulumField("quarter"))
	case token == "dd":
		return m.t.Weekday().String()[:2]
	case token == "x":
		return strconv.FormatInt(m.t.UnixMilli(), 10)
	case token == "z":
		return m.t.Location().String()
	}
	return timefmt.Format(m.t, tokenDirectives()[token])
}

func ordinal(digits string) string {
	last := digits[len(digits)-1]
	if last < '1' || last > '3' || strings.HasSuffix(digits[:len(digits)-1], "1") {
		return digits + "th"
	}
	return digits + [...]string{"st", "nd", "rd"}[last-'1']
}

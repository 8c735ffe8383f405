package workbook

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A style is what a cell's format says about the meaning of its value.
type style struct {
	date, clock bool
	// elapsed is true if the hours run past 24.
	elapsed bool
	utc     bool
	text    bool
	// digits is the length to which zeros pad a whole number.
	digits int
}

func (b *Book) readStyles(part string) error {
	var sheet struct {
		Formats []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Styles []struct {
			Format     int  `xml:"numFmtId,attr"`
			Apostrophe bool `xml:"quotePrefix,attr"`
		} `xml:"cellXfs>xf"`
	}
	if err := b.decode(part, &sheet); err != nil {
		return err
	}
	custom := map[int]style{}
	for _, format := range sheet.Formats {
		custom[format.ID] = styleOf(format.Code)
	}
	for _, xf := range sheet.Styles {
		s, found := custom[xf.Format]
		if !found {
			s = builtInStyle(xf.Format)
		}
		s.text = s.text || xf.Apostrophe
		b.styles = append(b.styles, s)
	}
	return nil
}

// builtInStyle knows the formats that have a number and no code, with those of East Asia and Thailand.
func builtInStyle(id int) style {
	in := func(least, most int) bool { return id >= least && id <= most }
	return style{
		date:    in(14, 17) || id == 22 || in(27, 31) || id == 36 || in(50, 58) || in(71, 74) || id == 77 || id == 81,
		clock:   in(18, 22) || in(32, 35) || in(45, 47) || in(75, 80),
		elapsed: id == 46 || id == 79,
		text:    id == 49,
	}
}

var (
	// decoration matches what in a format code is not a placeholder.
	decoration  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm`) })
	elapsedUnit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(?:h+|m+|s+)\]`) })
)

func styleOf(code string) style {
	code = strings.ToLower(code)
	marks, _, _ := strings.Cut(decoration().ReplaceAllString(code, ""), ";")
	s := style{text: code == "@", elapsed: elapsedUnit().MatchString(code), utc: strings.HasSuffix(code, `"utc"`)}
	if strings.Trim(code, "0") == "" {
		s.digits = min(len(code), 40)
	}
	if !strings.ContainsAny(marks, "#?") && !strings.HasPrefix(marks, "0") {
		s.clock = strings.ContainsAny(marks, "hs")
		s.date = strings.ContainsAny(marks, "yd") || !s.clock && strings.Contains(marks, "m")
	}
	return s
}

const (
	millisecondsPerDay = 24 * 60 * 60 * 1000
	// unixDay is the number of 1970-01-01, and lastDay that of 9999-12-31.
	unixDay, lastDay = 25569, 2958465
	// falseLeapDay is the number of 1900-02-29, which only Excel has.
	falseLeapDay  = 60
	daysUntil1904 = 1462
)

// number gives a numeric cell the meaning that its style shows.
func (b *Book) number(written string, s style) (Kind, string, error) {
	timed := s.date || s.clock || s.elapsed
	if !timed && isWhole(written) && len(written) >= s.digits {
		return Number, written, nil
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(written), 64)
	size := math.Abs(value)
	switch {
	case err != nil:
		return 0, "", fmt.Errorf("the workbook is damaged: %.40q is not a number", written)
	case timed && size < lastDay+1:
		kind, text := b.moment(value, s)
		return kind, text, nil
	case size >= 1e16 || size < 1e-18 && size > 0:
		return Number, strconv.FormatFloat(value, 'e', -1, 64), nil
	case value >= 0 && value == math.Trunc(value):
		return Number, fmt.Sprintf("%0*d", s.digits, int64(value)), nil
	}
	return Number, strconv.FormatFloat(value, 'f', -1, 64), nil
}

// isWhole reports whether text is a whole number in its plainest form.
func isWhole(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && digits[0] != '0' && !strings.ContainsFunc(digits, func(char rune) bool { return char < '0' || char > '9' })
}

// moment reads a count of days, to the millisecond. What the style hides, such as a date's time of day, is kept.
func (b *Book) moment(days float64, s style) (Kind, string) {
	const clock = "15:04:05.999"
	count := int64(math.Round(days * millisecondsPerDay))
	day := count / millisecondsPerDay
	switch {
	case !s.elapsed && count >= 0 && day == 0 && (!s.date || !b.from1904):
		return Moment, time.UnixMilli(count).UTC().Format(clock)
	case s.elapsed || !s.date && day <= falseLeapDay:
		sign := ""
		if count < 0 {
			sign, count = "-", -count
		}
		return Duration, fmt.Sprintf("%s%02d:%s", sign, count/time.Hour.Milliseconds(), time.UnixMilli(count).UTC().Format(clock[3:]))
	case b.from1904:
		count += daysUntil1904 * millisecondsPerDay
	case day == falseLeapDay:
		return Text, "1900-02-29"
	case day > 0 && day < falseLeapDay:
		count += millisecondsPerDay
	}
	layout := time.DateOnly
	if s.utc {
		layout += " " + clock + "Z"
	} else if s.clock || count%millisecondsPerDay != 0 {
		layout += " " + clock
	}
	return Moment, time.UnixMilli(count - unixDay*millisecondsPerDay).UTC().Format(layout)
}

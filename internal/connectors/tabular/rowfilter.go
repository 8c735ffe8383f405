package tabular

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// dropNonDataRows finds the rows in the head that may not be data: units,
// repeats of the header, totals and notes. They say nothing of the columns' types.
func (d *dialect) dropNonDataRows(first record, given options) {
	before := len(d.rows)
	if d.header && len(d.names) > 1 {
		d.heading = first.cells[:min(len(first.cells), len(d.names))]
	}
	if d.header {
		d.headerEnd = first.line + first.breaks
	}
	d.rows = slices.DeleteFunc(d.withoutNotes(d.rows, given), func(r record) bool {
		return d.repeatsHeader(r) || isFooter(r) && !option(given, "footers", false)
	})
	if d.header && len(d.rows) > 0 && option(given, "units_row", startsWithUnits(d.rows)) {
		d.units, d.rows = d.rows[0], d.rows[1:]
	}
	d.keyed = len(d.rows) > 0 && classify(d.rows[0].cells[0].text) != textCell
	d.regular = d.regular && len(d.rows) == before && option(given, "notes", true)
}

func (d dialect) repeatsHeader(r record) bool {
	return d.heading != nil && len(r.cells) >= len(d.heading) && slices.EqualFunc(d.heading, r.cells[:len(d.heading)],
		func(name, c cell) bool { return name.text == strings.TrimPrefix(c.text, utf8Mark) })
}

var unit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[(\[]\D.*[)\]]|(?:[\p{Sc}%‰]|°[CF]?|USD|EUR|GBP|CHF|JPY|pcs|ppm|min|h|days|years|` +
		`[µmckhMG]?(?:[gmslLVAWJNK]|Wh|Hz|Pa|bar|B)|lbs?|oz|ft|in|mi|mph|t)[23²³]?(?:/\pL+[23²³]?)?)$`)
})

// startsWithUnits reports whether the first row holds nothing but units, above numbers.
func startsWithUnits(rows []record) (found bool) {
	for i, c := range rows[0].cells {
		if strings.Trim(c.text, "-") == "" {
			// A dash is the unit of a plain count, and a row of them holds no data.
			found = found || c.text != "" && len(rows) > 1 && len(rows[0].cells) > 1
			continue
		}
		words := func(r record) bool {
			return i < len(r.cells) && r.cells[i].text != "" && classify(r.cells[i].text) == textCell
		}
		if len(rows) < 3 || classify(c.text) != textCell || slices.ContainsFunc(rows[1:3], words) || !unit().MatchString(c.text) {
			return false
		}
		found = found || i < len(rows[1].cells) && rows[1].cells[i].text != ""
	}
	return found
}

func footerLabels() []string { return []string{"total", "totals", "grand total", "subtotal", "sum"} }

const maxLabelLength = len("grand total:")

func isFooterLabel(text string) bool {
	return len(text) <= maxLabelLength && slices.Contains(footerLabels(), strings.ToLower(strings.TrimSuffix(text, ":")))
}

func isFooterLabelSQL(text string) string {
	labels := joinEach(footerLabels(), func(label string) string { return quote(label) + ", " + quote(label+":") })
	return fmt.Sprintf("strlen(%s) <= %d AND list_contains([%s], lower(%[1]s))", text, maxLabelLength, labels)
}

func isFooter(r record) bool { return isFooterLabel(r.cells[0].text) }

// A rowFilter passes on the rows of a table that are data.
type rowFilter struct {
	dialect
	given options
	done  *repairs
	keep  func(record) error
	notes *noteFilter

	// held is a row labelled as a total, which waits to see whether it is the last.
	held *record
	rows int
	// sums has each column's sum with a decimal point, and with a decimal comma.
	sums [][2]float64
}

func (d dialect) newRowFilter(given options, done *repairs, keep func(record) error) *rowFilter {
	s := &rowFilter{dialect: d, given: given, done: done, keep: keep, sums: make([][2]float64, len(d.names))}
	s.notes = d.newNoteFilter(given, s.addToTable)
	return s
}

func (s *rowFilter) add(row record) error {
	switch {
	case row.blank():
		return nil
	case s.repeatsHeader(row):
		s.done.headers++
	case row.line != s.units.line:
		return s.notes.add(row)
	}
	s.notes.gapAbove(row)
	return nil
}

// isHolding reports whether some rows are neither kept nor left out yet.
func (s *rowFilter) isHolding() bool { return s.held != nil || len(s.notes.held) > 0 }

func (s *rowFilter) addToTable(row record) error {
	if err := s.release(); err != nil {
		return err
	}
	switch {
	case !isFooter(row) || option(s.given, "footers", false):
		s.rows++
		for i, c := range row.cells[:min(len(row.cells), len(s.sums))] {
			values, _ := roughNumber(c.text)
			s.sums[i] = [2]float64{s.sums[i][0] + values[0], s.sums[i][1] + values[1]}
		}
		return s.keep(row)
	case s.given.has("footers"):
		s.done.footers++
	default:
		held := row
		held.cells, s.held = slices.Clone(row.cells), &held
	}
	return nil
}

// finish leaves out notes, and a last row of sums.
func (s *rowFilter) finish() error {
	if err := s.notes.finish(); err != nil {
		return err
	}
	if s.notes.from > 0 {
		s.done.notes = append(s.done.notes, s.notes.from)
	}
	if s.held != nil && s.isColumnSums(*s.held) {
		s.done.footers++
		return nil
	}
	return s.release()
}

// release deals with a held row that is not proven to be a total.
func (s *rowFilter) release() error {
	row := s.held
	if s.held = nil; row == nil {
		return nil
	}
	if s.keyed {
		return fmt.Errorf("line %d starts with %q, but is not a last row that holds its columns' sums; "+
			"set options: {footers: false} to leave out such rows, or {footers: true} to keep them", row.line, row.cells[0].text)
	}
	s.done.keptFooters++
	return s.keep(*row)
}

// isColumnSums reports whether all that follows the label are the columns' sums.
func (s *rowFilter) isColumnSums(total record) (proven bool) {
	for i := 1; i < len(total.cells); i++ {
		text := total.cells[i].text
		if text == "" || text == "-" {
			continue
		}
		values, steps := roughNumber(text)
		equal := func(way int) bool {
			return math.Abs(values[way]-s.sums[i][way]) < steps[way]/2+math.Abs(values[way])*1e-12
		}
		if i >= len(s.sums) || steps[0] == 0 {
			return false
		}
		point, comma := strings.LastIndex(text, "."), strings.LastIndex(text, ",")
		// A mark before three digits may be either kind.
		either := len(strings.TrimRight(text, ") -%"+currencies))-max(point, comma) == 4
		if matches := equal(0) && (point >= comma || either) || equal(1) && (comma >= point || either); !matches {
			return false
		}
		proven = proven || values[0] != 0
	}
	return proven && (s.keyed || s.rows > 1)
}

// roughNumber reads the digits in text with a decimal point, and with a decimal
// comma. The steps are the worth of the last digit, or zero if it is no number.
func roughNumber(text string) (values, steps [2]float64) {
	var digits float64
	var found bool
	var past [2]bool
	scales, sign := [2]float64{1, 1}, 1.0
	for _, char := range text {
		switch char = narrowChar(char); {
		case char >= '0' && char <= '9':
			digits, found = digits*10+float64(char-'0'), true
			for way := range scales {
				if past[way] {
					scales[way] *= 10
				}
			}
		case char == '.':
			past[0] = true
		case char == ',':
			past[1] = true
		case char == '-' || char == '−' || char == '(':
			sign = -1
		case !strings.ContainsRune(" \u00a0\u202f'’+)%"+currencies, char):
			return values, steps
		}
	}
	if !found {
		return values, steps
	}
	return [2]float64{sign * digits / scales[0], sign * digits / scales[1]}, [2]float64{1 / scales[0], 1 / scales[1]}
}

package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	headRecords = 100
	// noDelim stands for the separator of a file that has one column.
	noDelim = "\x1f"
)

// A dialect is the layout of one CSV file.
type dialect struct {
	csvSyntax
	// skip counts the lines above the table.
	skip   int
	header bool
	names  []string
	// headerEnd is the header's last line.
	headerEnd int
	// rows are the first rows of data.
	rows []record
	// heading is the header as it is written, if a row like it cannot be data.
	heading []cell
	// units is the row of units below the header, if there is one.
	units record
	// keyed is true if the first column holds numbers or dates, among which a
	// label such as Total is out of place.
	keyed bool
	// regular is true if, as far as its head shows, DuckDB's strict reader
	// reads the file right.
	regular bool
	// isPartial is true if the file goes on past its head.
	isPartial bool
}

// detectDialect finds a file's layout from its head. Options win over what it finds.
func detectDialect(head, format string, given options) dialect {
	d := dialect{skip: max(int(option(given, "skip", int64(0))), 0)}
	d.quote = firstByte(option(given, "quote", `"`))
	d.escape = cmp.Or(firstByte(option(given, "escape", "")), d.quote)
	d.comment = firstByte(option(given, "comment", ""))
	d.trim = option(given, "trim", true)
	if declared := sepLine().FindStringSubmatch(head); declared != nil {
		d.delim, d.skip = declared[1], max(d.skip, 1)
	}
	if d.delim = cmp.Or(option(given, "delim", ""), d.delim); d.delim == "" {
		d.delim = d.findDelim(head, format)
	}
	records := d.scan(head)
	if !given.has("escape") && slices.ContainsFunc(records, isStray) {
		escaped := d
		escaped.escape = '\\'
		if others := escaped.scan(head); len(others) >= len(records) && !slices.ContainsFunc(others, isStray) {
			d, records = escaped, others
		}
	}

	fenced := slices.ContainsFunc(records, func(r record) bool { return r.blank() && r.filled() > 0 })
	records = slices.DeleteFunc(records, record.blank)
	if len(records) == 0 {
		return d
	}
	numberedHeader := false
	if !given.has("skip") && option(given, "header", true) {
		titles := countTitles(records)
		records, numberedHeader = records[titles:], isNumberedHeader(records, titles)
	}
	d.skip = records[0].line - 1
	d.header = option(given, "header", numberedHeader || !startsWithData(records))
	d.rows = records
	if d.header {
		d.rows = records[1:]
	}
	d.names = d.columnNames(records[0], given.texts("names"))
	d.regular = d.isRegular(records) && !fenced
	d.dropNonDataRows(records[0], given)
	return d
}

func (d dialect) isRegular(records []record) bool {
	breaksLine := func(c cell) bool { return strings.ContainsAny(c.text, "\r\n") }
	irregular := func(r record) bool { return r.padded || r.stray || len(r.cells) != len(d.names) }
	return d.skip == 0 && d.comment == 0 && len(d.delim) == 1 &&
		!slices.ContainsFunc(records[0].cells, breaksLine) && !slices.ContainsFunc(records, irregular)
}

// sepLine matches the first line by which Excel is told the separator.
var sepLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"?(?i:sep)=(.)"?[,;\t]*[\r\n]`) })

func isStray(r record) bool { return r.stray }

func firstByte(text string) byte { return (text + "\x00")[0] }

// scan returns the head's records, up to any fault. The load reports that.
func (d dialect) scan(head string) []record {
	var records []record
	s := newScanner(strings.NewReader(head), d.csvSyntax)
	for err := s.skip(d.skip); err == nil && len(records) < headRecords; {
		var row record
		if row, err = s.next(nil); err == nil || errors.Is(err, errTooWide) {
			records = append(records, row)
		}
	}
	return records
}

// findDelim returns the separator that splits the most rows, and most evenly.
// The comma comes last, as it is the likeliest to be part of the data.
func (d dialect) findDelim(head, format string) string {
	best, bestScore := noDelim, 0
	for _, d.delim = range []string{"\t", ";", "|", ","} {
		if !strings.Contains(head, d.delim) {
			continue
		}
		records := slices.DeleteFunc(d.scan(head), func(r record) bool {
			return r.blank() || len(r.cells) == 1 && (isComment(r) || isFooterLabel(r.cells[0].text))
		})
		first := slices.IndexFunc(records, func(r record) bool { return len(r.cells) > 1 })
		if first < 0 {
			continue
		}
		end := len(records)
		for len(records[end-1].cells) == 1 {
			end--
		}
		if end < len(records) && (isMarkedNote(records[end]) || followsBlankLine(records, end) && slices.ContainsFunc(records[end:], isProse)) {
			records = records[:end]
		}
		width, split, even := usualWidth(records), 0, 0
		for _, r := range records {
			if len(r.cells) > 1 && !r.stray {
				split++
			}
			if len(r.cells) == width {
				even++
			}
		}
		if first > 0 && (even < 2 || split*10 < (len(records)-first)*8) {
			continue // A few values of a single column hold it.
		}
		if format == formatTSV && d.delim == "\t" {
			return d.delim
		}
		if split+even > bestScore {
			best, bestScore = d.delim, split+even
		}
	}
	return best
}

// usualWidth returns the commonest number of cells among rows that have several.
func usualWidth(records []record) int {
	counts, usual := map[int]int{}, 1
	for _, r := range records {
		if width := len(r.cells); width > 1 {
			counts[width]++
			if counts[width] > counts[usual] || counts[width] == counts[usual] && width > usual {
				usual = width
			}
		}
	}
	return usual
}

// columnNames gives each column a name of its own. Columns at the end with
// neither a name nor values come from trailing separators, and are left out.
func (d dialect) columnNames(first record, given []string) []string {
	names := make([]string, max(len(first.cells), len(given)))
	for i, cell := range first.cells {
		if d.header {
			names[i] = strings.TrimSpace(cell.text)
		}
	}
	copy(names, given)
	for last := len(names) - 1; d.header && last > 0 && names[last] == ""; last-- {
		if slices.ContainsFunc(d.rows, func(r record) bool { return last < len(r.cells) && r.cells[last].text != "" }) {
			break
		}
		names = names[:last]
	}

	written, taken := map[string]bool{}, map[string]int{}
	for _, name := range names {
		written[strings.ToLower(name)] = true
	}
	for i, name := range names {
		base := cmp.Or(name, fmt.Sprint("column", i))
		key := strings.ToLower(base)
		names[i] = base
		for taken[strings.ToLower(names[i])] > 0 || names[i] != name && written[strings.ToLower(names[i])] {
			names[i] = fmt.Sprint(base, "_", max(taken[key], 1))
			taken[key] = max(taken[key], 1) + 1
		}
		taken[strings.ToLower(names[i])]++
	}
	return names
}

// String says what was decided, for the log.
func (d dialect) String() string {
	said := fmt.Sprintf("separator %q", d.delim)
	if d.delim == noDelim {
		said = "one column"
	}
	if d.escape != d.quote {
		said += fmt.Sprintf(", quotes escaped by %c", d.escape)
	}
	if d.skip > 0 {
		said += fmt.Sprintf(", skipped %d line(s) above the table", d.skip)
	}
	if d.units.line > 0 {
		said += fmt.Sprintf(", skipped the units on line %d (options: {units_row: false} keeps them)", d.units.line)
	}
	if !d.header {
		said += ", no header (options: {header: true} makes the first row one)"
	}
	return said
}

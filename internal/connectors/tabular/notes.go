package tabular

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// noteMark matches the usual openings of a note below a table.
var noteMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:(?:data )?(?:sources?|notes?|footnotes?|quellen?|fuentes?)(?: ?\d*| \w+) ?:|©|\(c\) |` +
		`copyright\b.*(?:\(c\)|©|:|\d{4}|reserved)|※|（?(?:注|出典|資料)[）：]|[-_=]{4,}$|(?:eof|trailer)$|` +
		`(?:generated|exported|printed|downloaded|last updated)(?:$|:| (?:on|at|by|from)\b)|end of (?:report|file|data)\b|` +
		`(?:\*+|†) ?\pL+ |# |\(?\d+ (?:rows?|records?)\b)`)
})

// opening returns the text of a row's first cell that has any.
func (r record) opening() string {
	for _, c := range r.cells {
		if c.text != "" {
			return c.text
		}
	}
	return ""
}

func isMarkedNote(r record) bool { return noteMark().MatchString(r.opening()) }

// isProse reports whether a row starts with a sentence, or with a label and its colon.
func isProse(r record) bool {
	text := r.opening()
	return strings.Count(text, " ") >= 3 || strings.Contains(text+" ", ": ") || strings.ContainsAny(text, "。：") || isMarkedNote(r)
}

// isSentence tells prose from a long name or title, most of whose words have capitals.
func isSentence(text string) bool {
	words, lower := strings.Fields(text), 0
	for _, word := range words {
		if first, _ := utf8.DecodeRuneInString(word); unicode.IsLower(first) {
			lower++
		}
	}
	return len(words) > 4 && 2*lower > len(words) || strings.HasSuffix(text, "。")
}

// A noteFilter passes on a table's rows, less the notes below it. Notes are the last rows,
// are unlike every row above them, and are marked as notes or set apart by a blank line.
type noteFilter struct {
	given options
	pass  func(record) error
	width int

	// Of the rows passed on: the fewest and most filled cells, the most cells, and the fewest blank lines above one.
	rows, fewest, fullest, most, spacing int
	// balance is, for each column, how many more of its first cells are numbers or dates than words.
	balance []int
	// hasProse is true if one of the first rows opens as a note might, so that such text is no sign of one.
	hasProse bool

	// lastLine is where the latest row ended.
	lastLine int
	// held are the rows that would be notes if no data followed, and apart says that a gap is above them.
	held  []record
	apart bool
	// from is the first line that was left out, if any was.
	from int
}

func (d dialect) newNoteFilter(given options, pass func(record) error) *noteFilter {
	width := len(d.names)
	return &noteFilter{given: given, pass: pass, width: width, fewest: width, most: width, balance: make([]int, width), lastLine: d.headerEnd}
}

// gapAbove moves on to a row, and counts the blank lines above it.
func (n *noteFilter) gapAbove(row record) (gap int) {
	if n.lastLine > 0 {
		gap = row.line - n.lastLine - 1
	}
	n.lastLine = row.line + row.breaks
	return gap
}

func (n *noteFilter) add(row record) error {
	gap := n.gapAbove(row)
	switch {
	case option(n.given, "notes", false):
		return n.pass(row)
	case n.from > 0:
		return nil
	case n.startsTable(row):
		return n.leaveOut("is the header of another table")
	}
	if (gap > n.spacing || len(n.held) > 0 && n.isLoneNote(row) && !n.isLoneNote(n.held[0])) && !n.apart && !n.holdsNotes() {
		if err := n.release(); err != nil {
			return err
		}
	}
	if n.apart = n.apart || gap > n.spacing; len(n.held) < headRecords && n.differsFromData(row) {
		row.cells = slices.Clone(row.cells)
		n.held = append(n.held, row)
		return nil
	}
	if n.rows == 0 || gap < n.spacing {
		n.spacing = max(gap, 0)
	}
	if err := n.release(); err != nil {
		return err
	}
	return n.emit(row)
}

func (n *noteFilter) release() error {
	held := n.held
	n.held, n.apart = nil, false
	for _, row := range held {
		if err := n.emit(row); err != nil {
			return err
		}
	}
	return nil
}

func (n *noteFilter) emit(row record) error {
	if !isFooter(row) {
		filled := max(row.filled(), 1)
		n.rows, n.fewest, n.fullest, n.most = n.rows+1, min(n.fewest, filled), max(n.fullest, filled), max(n.most, len(row.cells))
	}
	n.hasProse = n.hasProse || n.rows <= headRecords && readsAsNote(row)
	for i := 0; n.rows <= headRecords && i < min(len(row.cells), n.width); i++ {
		if text := row.cells[i].text; classify(text) != textCell {
			n.balance[i]++
		} else if n.isWord(text) {
			n.balance[i]--
		}
	}
	return n.pass(row)
}

func (n *noteFilter) isWord(text string) bool {
	return classify(text) == textCell && !slices.Contains(nullMarkers(options{}), text)
}

func (n *noteFilter) isSparse(row record) bool {
	filled := row.filled()
	return filled < n.fewest && filled <= max(n.width/2, 1)
}

func readsAsNote(row record) bool { return isSentence(row.opening()) || isMarkedNote(row) }

// isLoneNote reports whether a row has nothing but a note's text, below rows that open with none.
func (n *noteFilter) isLoneNote(row record) bool {
	return n.fullest > 1 && !n.hasProse && row.cells[0].text != "" && row.filled() == 1 && readsAsNote(row)
}

func (n *noteFilter) isShort(row record) bool { return len(row.cells) < n.most }

// mismatches reports whether any of the cells has words, below numbers or dates.
func (n *noteFilter) mismatches(cells []cell) bool {
	for i, c := range cells[:min(len(cells), n.width)] {
		if n.balance[i] > 0 && n.isWord(c.text) {
			return true
		}
	}
	return false
}

// differsFromData reports whether a row differs from the data enough to be a note.
func (n *noteFilter) differsFromData(row record) bool {
	sparse, uneven := n.isSparse(row), len(row.cells) != n.most
	switch {
	case isFooter(row):
		return false
	case len(n.held) > 0 && (sparse || row.filled() == 1 && n.isLoneNote(n.held[0])), n.isLoneNote(row):
		return true
	case !n.apart && !sparse:
		return (uneven || n.balance[0] > 0 && row.cells[0].text >= "A") && isMarkedNote(row)
	case !n.isWord(row.opening()):
		return false
	case !n.apart:
		return row.cells[0].text != ""
	}
	return sparse || n.mismatches(row.cells) || isMarkedNote(row) || isProse(row) && (uneven || row.filled() == 1 && n.width > 1)
}

// startsTable reports whether a row is the first below a header that is held.
func (n *noteFilter) startsTable(row record) bool {
	if !n.apart || len(n.held) == 0 {
		return false
	}
	above := n.held[len(n.held)-1]
	return above.filled() > 1 && !n.isSparse(above) && !hasValues(above) && !isProse(above) && hasValues(row) && !isMarkedNote(row) &&
		(n.mismatches(above.cells[:1]) || !slices.ContainsFunc(above.cells, func(c cell) bool { return !n.isWord(c.text) })) && n.namesValues(above, row)
}

// namesValues reports whether above has words over each of a row's numbers and dates.
func (n *noteFilter) namesValues(above, row record) bool {
	for i, c := range row.cells {
		if classify(c.text) != textCell && (i >= len(above.cells) || !n.isWord(above.cells[i].text)) {
			return false
		}
	}
	return true
}

// holdsNotes reports whether the held rows are surely notes, if they are the last.
func (n *noteFilter) holdsNotes() bool {
	if len(n.held) == 0 {
		return false
	}
	first := n.held[0]
	if !n.apart {
		return isMarkedNote(first) || isProse(first) && n.mismatches(first.cells[:1]) ||
			n.isLoneNote(first) && slices.ContainsFunc(n.held, func(r record) bool {
				// Beside only one other column, a sentence may be data that lacks its value.
				return isMarkedNote(r) || n.fewest > 2 && (strings.HasSuffix(r.opening(), ".") || strings.HasSuffix(r.opening(), "。"))
			})
	}
	return n.isSparse(first) && n.isShort(first) || slices.ContainsFunc(n.held, func(r record) bool {
		return isMarkedNote(r) || n.isLoneNote(r) || isProse(r) && (n.isSparse(r) || len(r.cells) != n.most || n.mismatches(r.cells[:1]))
	})
}

// finish leaves out the held rows if they are notes, and refuses those that might be.
func (n *noteFilter) finish() error {
	switch {
	case n.from > 0 || len(n.held) == 0:
		return nil
	case n.holdsNotes():
		n.from = n.held[0].line
		return nil
	}
	first := n.held[0]
	isThin := n.isSparse(first) || first.filled() < n.fewest && n.mismatches(first.cells[:1])
	if n.width > 1 && (n.apart && (isThin || isProse(first) || len(n.held) > 1) || n.isShort(first) && isProse(first) || n.isLoneNote(first)) {
		return n.leaveOut("is unlike the rows above it, and may be a note")
	}
	return n.release()
}

// leaveOut ends the table above the held rows, if the user has asked for that.
func (n *noteFilter) leaveOut(why string) error {
	if n.given.has("notes") {
		n.from = n.held[0].line
		return nil
	}
	return fmt.Errorf("what starts on line %d %s; set options: {notes: false} to end the table above it, or {notes: true} to load it as rows, "+
		"or skip to start further down", n.held[0].line, why)
}

// withoutNotes returns those of a table's rows that are surely data.
func (d dialect) withoutNotes(rows []record, given options) (data []record) {
	n := d.newNoteFilter(given, func(row record) error { data = append(data, row); return nil })
	for _, row := range rows {
		if d.repeatsHeader(row) {
			n.gapAbove(row)
			data = append(data, row)
		} else if n.add(row) != nil {
			return data
		}
	}
	_ = n.finish() // The load reports it.
	return data
}

// mayEndWithNotes judges a file's last bytes as if they followed its first rows.
func (d dialect) mayEndWithNotes(tail string, given options) bool {
	// Start at a line that is outside quotes, as the end of the file is.
	for cut := false; tail != "" && (!cut || strings.Count(tail, string(d.quote))%2 == 1); cut = true {
		_, tail, _ = strings.Cut(strings.TrimLeft(tail, "\n"), "\n")
	}
	rows, above := slices.Clone(d.rows), 0
	if len(rows) > 0 {
		above = rows[len(rows)-1].line + rows[len(rows)-1].breaks
	}
	for s := newScanner(strings.NewReader(tail), d.csvSyntax); ; {
		row, err := s.next(nil)
		if err != nil {
			return len(d.withoutNotes(rows, given)) < len(rows)
		}
		if row.line += above; !row.blank() {
			rows = append(rows, row)
		}
	}
}

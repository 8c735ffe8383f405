package tabular

import (
	"slices"
	"strconv"
	"strings"
)

// countTitles counts the titles, remarks and metadata above the header.
func countTitles(records []record) int {
	width, fullest := usualWidth(records), 0
	if first := slices.IndexFunc(records, hasValues); width == 1 && first > 1 && (followsBlankLine(records, first-1) || records[first-2].filled() == 0) {
		return first - 1 // One column: a title, a gap, its name and its numbers.
	}
	for _, r := range records {
		if len(r.cells) == width {
			fullest = max(fullest, r.filled())
		}
	}
	start := 0
	for start+1 < len(records) && isTitle(records[start], records[start+1], width) {
		start++
	}
	rest := records[start:]
	if first := rest[0]; len(first.cells) < width || first.filled() < fullest-1 || first.filled() == 1 && first.cells[0].text != "" {
		// The row is short. It is metadata if a full row of names follows.
		full := slices.IndexFunc(rest, func(r record) bool { return r.filled() >= fullest })
		if full > 1 && rest[full-1].cells[0].text == "" && rest[full-1].filled() == fullest-1 && hasValues(rest[full]) && isHeader(rest[full-1:]) {
			full-- // The column of labels has no name.
		}
		if full > 0 && (isHeader(rest[full:]) && (followsBlankLine(rest, full) || slices.ContainsFunc(rest[full:], hasValues)) || isNumberedHeader(rest, full)) {
			start += full
		}
	} else {
		start += countWideMetadata(rest)
	}
	if start == 1 && !isComment(records[0]) && !followsBlankLine(records, 1) && len(records[0].cells) == 1 {
		// The lone line may be the header of one column whose values hold the separator.
		if startsWithData(records[1:]) || width == 2 && !slices.ContainsFunc(records, hasValues) {
			return 0
		}
	}
	return start
}

// countWideMetadata counts metadata that is as wide as the table, as it is above two
// columns. It ends at a gap, with names below that, and has no column of values itself.
func countWideMetadata(records []record) int {
	const maxLines = 20
	for i := 1; i+2 < len(records) && i <= maxLines; i++ {
		if hasValues(records[i-1]) && i > 1 && hasValues(records[i-2]) && startsWithData(records[i-2:]) {
			break
		}
		names := records[i]
		if followsBlankLine(records, i) && !followsBlankLine(records, i+1) && names.filled() > 1 && names.filled() >= records[i+1].filled() &&
			!hasValues(names) && !holdsMarker(names) && startsWithData(records[i+1:]) && !slices.Equal(names.cells, records[0].cells) &&
			!slices.ContainsFunc(records[:i], func(r record) bool { return r.filled() > 2 }) {
			return i
		}
	}
	return 0
}

func holdsMarker(r record) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return c.text != "" && slices.Contains(nullMarkers(options{}), c.text) })
}

// isHeader reports whether the first record has only names.
func isHeader(records []record) bool { return !hasValues(records[0]) || isPeriodHeader(records) }

// isPeriodHeader reports whether the first record's only numbers and dates are years or
// dates above other numbers. One or two may be data, unless a label comes first.
func isPeriodHeader(records []record) bool {
	if len(records) < 2 {
		return false
	}
	periods, below := 0, records[1].cells
	for i, c := range records[0].cells {
		switch {
		case classify(c.text) == textCell:
		case !isPeriod(c.text), i < len(below) && (classify(below[i].text) == dateCell || isYear(below[i].text) && areYears(records[1:], i)):
			return false
		default:
			periods++
		}
	}
	first := records[0].cells
	if classify(first[0].text) == textCell {
		return periods > 1 || periods == 1 && hasValues(records[1])
	}
	const decade = len("202")
	return periods > 2 || periods == 2 && isYear(first[0].text) && strings.HasPrefix(first[1].text, first[0].text[:decade])
}

// isNumberedHeader reports whether records[i] stands apart below others, and has a label and then
// rising whole numbers, such as ages. At the top of a file, such a row may well be data.
func isNumberedHeader(records []record, i int) bool {
	if i == 0 || !followsBlankLine(records, i) || classify(records[i].cells[0].text) != textCell {
		return false
	}
	var steps []int
	for _, c := range records[i].cells {
		step, err := strconv.Atoi(c.text)
		if err == nil && (steps == nil || step > steps[len(steps)-1]) {
			steps = append(steps, step)
		} else if classify(c.text) != textCell {
			return false
		}
	}
	return len(steps) > 2
}

func isPeriod(text string) bool { return isYear(text) || classify(text) == dateCell }

func isYear(text string) bool {
	text = narrow(text)
	return len(text) == 4 && text >= "1900" && text <= "2100" && !strings.ContainsAny(text, ".,")
}

// areYears reports whether a column has no other numbers than years.
func areYears(records []record, column int) bool {
	return !slices.ContainsFunc(records, func(r record) bool {
		return column < len(r.cells) && classify(r.cells[column].text) == numberCell && !isYear(r.cells[column].text)
	})
}

func isTitle(r, next record, width int) bool {
	if isComment(r) {
		spaced := strings.HasPrefix(r.cells[0].text, "# ")
		return len(r.cells) != width || r.filled() == 1 && width > 1 || spaced && (isComment(next) || !hasValues(next))
	}
	return r.filled() == 1 && r.cells[0].text != "" && (width > 2 || len(r.cells) < width)
}

func isComment(r record) bool { return !r.cells[0].quoted && strings.HasPrefix(r.cells[0].text, "#") }

// followsBlankLine reports whether a blank line stands above records[i].
func followsBlankLine(records []record, i int) bool {
	return records[i].line > records[i-1].line+records[i-1].breaks+1
}

func hasValues(r record) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return classify(c.text) != textCell })
}

// A cellClass is the rough type of a cell, enough to tell names from data.
type cellClass int

const (
	textCell cellClass = iota
	numberCell
	dateCell
)

func classify(text string) cellClass {
	switch text = narrow(text); {
	case strings.Trim(text, "0123456789+-.,/: −\u00a0\u202f"+currencies) != "" || !strings.ContainsAny(text, "0123456789"):
		return textCell
	case strings.ContainsAny(text[1:], "-/:"):
		return dateCell
	}
	return numberCell
}

// startsWithData reports whether the first row has numbers or dates just where
// the second does. Years are taken for names.
func startsWithData(records []record) bool {
	if len(records) < 2 || isPeriodHeader(records) {
		return false
	}
	first, second, found := records[0].cells, records[1].cells, false
	for i := range min(len(first), len(second)) {
		text := first[i].text
		if text == "" && i == 0 {
			return false // The unnamed index of a data frame.
		}
		if text == "" || second[i].text == "" {
			continue
		}
		if classify(text) != classify(second[i].text) {
			return false
		}
		found = found || classify(text) != textCell && (!isYear(text) || i == 0)
	}
	return found
}

package tabular

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxRecordBytes stops a quote that is never closed from using up the memory.
const maxRecordBytes = 64 << 20

// maxCells does the same for a row that is nearly all separators.
const maxCells = 100_000

var errTooWide = fmt.Errorf("more cells than the limit of %d", maxCells)

// csvSyntax is how a file marks its cells. A zero byte means no such mark.
type csvSyntax struct {
	delim                  string
	quote, escape, comment byte
	trim                   bool
}

type cell struct {
	text   string
	quoted bool
}

// A record is a row of cells. It spans lines if a quoted cell does.
type record struct {
	cells []cell
	line  int
	// breaks counts the line breaks inside its cells.
	breaks int
	// padded is true if spaces were taken from around a cell.
	padded bool
	// stray is true if text followed a closing quote.
	stray bool
	// unended is true if no line break follows it.
	unended bool
}

// filled counts the cells that have text.
func (r record) filled() int {
	count := 0
	for _, cell := range r.cells {
		if cell.text != "" {
			count++
		}
	}
	return count
}

// blank is true for a line with nothing but spaces and separators, or a Markdown fence.
func (r record) blank() bool {
	if len(r.cells) == 1 && !r.cells[0].quoted && slices.Contains([]string{"```", "```csv", "```tsv"}, r.cells[0].text) {
		return true
	}
	for _, cell := range r.cells {
		if cell.text != "" || cell.quoted {
			return false
		}
	}
	return true
}

// A scanner splits text into records. It serves where DuckDB cannot: for the
// head of a file, whose layout is not yet known, and for irregular files, from
// which DuckDB's lenient mode drops surplus cells without a word.
type scanner struct {
	csvSyntax
	lines *bufio.Scanner
	line  int
	// rest is what remains of the current line, and end its line break.
	rest, end string
}

func newScanner(text io.Reader, marks csvSyntax) *scanner {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxRecordBytes)
	lines.Split(splitLines())
	return &scanner{csvSyntax: marks, lines: lines}
}

// splitLines ends a line after LF, CRLF or CR.
func splitLines() bufio.SplitFunc {
	searched := 0 // A long line is offered again after each read.
	return func(data []byte, atEOF bool) (int, []byte, error) {
		at := bytes.IndexAny(data[searched:], "\r\n")
		size := searched + at + 1
		switch {
		case at < 0 && atEOF && len(data) > 0:
			size = len(data)
		case at < 0, size == len(data) && data[size-1] == '\r' && !atEOF:
			searched = max(len(data)-1, 0)
			return 0, nil, nil
		case bytes.HasPrefix(data[size-1:], []byte("\r\n")):
			size++
		}
		searched = 0
		return size, data[:size], nil
	}
}

func (s *scanner) nextLine() error {
	scanned := s.lines.Scan()
	switch err := s.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than the limit of %d MiB", s.line+1, maxRecordBytes>>20)
	case err != nil:
		return err
	case !scanned:
		return io.EOF
	}
	s.line++
	line := s.lines.Text()
	s.rest = strings.TrimRight(line, "\r\n")
	s.end = line[len(s.rest):]
	return nil
}

func (s *scanner) skip(lines int) error {
	for s.line < lines {
		if err := s.nextLine(); err != nil {
			return err
		}
	}
	return nil
}

// next returns the next record, with its cells appended to cells, or io.EOF.
func (s *scanner) next(cells []cell) (record, error) {
	err := s.nextLine()
	for err == nil && s.comment != 0 && s.rest != "" && s.rest[0] == s.comment {
		err = s.nextLine()
	}
	row := record{cells: cells, line: s.line}
	for more := true; more && err == nil; {
		if more, err = s.readCell(&row); len(row.cells) > maxCells {
			err = fmt.Errorf("line %d has %w", row.line, errTooWide)
		}
	}
	row.breaks, row.unended = s.line-row.line, s.end == ""
	return row, err
}

// readCell adds a cell to row, and reports whether another follows.
func (s *scanner) readCell(row *record) (more bool, err error) {
	start, line := s.rest, s.line
	text, rest, more := strings.Cut(start, s.delim)
	if opened := strings.TrimLeft(text, " "); s.quote != 0 && opened != "" && opened[0] == s.quote {
		s.rest = start[len(text)-len(opened)+1:]
		inner, err := s.readQuoted()
		if err != nil {
			return false, err
		}
		var after string
		after, rest, more = strings.Cut(s.rest, s.delim)
		if trimPadding(after) == "" {
			row.cells, s.rest = append(row.cells, cell{text: inner, quoted: true}), rest
			row.padded = row.padded || after != "" || opened != text
			return more, nil
		}
		if s.line != line {
			return false, unclosedQuote(line)
		}
		// The quotes are part of the text, as in: "Big" Al.
		text, row.stray = start[:len(start)-len(s.rest)+len(after)], true
	}
	if trimmed := trimPadding(text); s.trim && trimmed != text {
		text, row.padded = trimmed, true
	}
	row.cells, s.rest = append(row.cells, cell{text: text}), rest
	return more, nil
}

// readQuoted reads up to and past the closing quote.
func (s *scanner) readQuoted() (string, error) {
	var text []byte
	for opened := s.line; ; {
		for i := 0; i < len(s.rest); i++ {
			switch char := s.rest[i]; {
			case char == s.escape && i+1 < len(s.rest) && (s.rest[i+1] == s.quote || s.rest[i+1] == s.escape):
				i++
			case char == s.quote:
				s.rest = s.rest[i+1:]
				return string(text), nil
			}
			text = append(text, s.rest[i])
		}
		text = append(text, s.end...)
		if err := s.nextLine(); errors.Is(err, io.EOF) || len(text) > maxRecordBytes {
			return "", unclosedQuote(opened)
		} else if err != nil {
			return "", err
		}
	}
}

func unclosedQuote(line int) error {
	return fmt.Errorf(`line %d opens a quote that is not closed; if quotes are plain text here, set options: {quote: ""}`, line)
}

func trimPadding(text string) string { return strings.Trim(text, " ") }

package view

import (
	"math/big"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pintail-data/pintail/dag"
)

// A RowPrinter prints a query's rows as they come.
type RowPrinter interface {
	Columns([]dag.Column) error
	Row([]any) error
	End()
	// Fail ends rows that an error cut short.
	Fail(err error)
}

// JSONRows prints rows as a JSON list of objects.
func (s *Screen) JSONRows() RowPrinter { return &jsonRows{screen: s} }

type jsonRows struct {
	screen  *Screen
	keys    [][]byte
	started bool
	line    []byte
}

func (j *jsonRows) Columns(columns []dag.Column) error {
	for _, column := range columns {
		j.keys = append(j.keys, append(dag.AppendJSON(nil, column.Name), ':'))
	}
	return nil
}

func (j *jsonRows) Row(values []any) error {
	j.line = append(j.line[:0], ",\n{"...)
	if !j.started {
		j.started, j.line = true, append(j.line[:0], "[{"...)
	}
	for i, value := range values {
		if i > 0 {
			j.line = append(j.line, ',')
		}
		j.line = dag.AppendJSON(append(j.line, j.keys[i]...), value)
	}
	_, err := j.screen.Write(append(j.line, '}'))
	return err
}

func (j *jsonRows) End() {
	if j.started {
		j.screen.Line("]")
	} else {
		j.screen.Line("[]")
	}
}

// Fail closes a list that has begun, with an item that shows it is not whole.
func (j *jsonRows) Fail(err error) {
	if j.started {
		j.screen.Line(",\n%s]", dag.AppendJSON(nil, new(dag.Object).Set("error", err.Error())))
	}
}

// Grid prints rows as aligned columns, and counts them on a terminal.
func (s *Screen) Grid() RowPrinter {
	return &grid{screen: s, counted: s.terminal}
}

// Listing prints records as aligned columns.
func (s *Screen) Listing(rows *dag.Rows) {
	(&grid{screen: s}).print(rows)
}

// Fields prints an object's keys and values, one pair a line.
func (s *Screen) Fields(fields *dag.Object) {
	width := 0
	for key := range fields.All() {
		width = max(width, len(key))
	}
	for key, value := range fields.All() {
		if value != nil && value != "" {
			s.Line("%s  %s", s.paint(faint, padRight(key, width)), cellText(value))
		}
	}
}

// rowsMeasured is how many rows set a grid's widths. Later ones are streamed.
const rowsMeasured = 1000

type grid struct {
	screen  *Screen
	indent  string
	counted bool
	// cellLimit and lineLimit, if set, cut what is wider.
	cellLimit, lineLimit int

	headings []string
	numeric  []bool
	widths   []int
	held     [][]string
	rows     int
}

func (g *grid) print(rows *dag.Rows) {
	_ = g.Columns(rows.Columns)
	for _, row := range rows.Values {
		_ = g.Row(row) // The screen keeps the error.
	}
	g.End()
}

func (g *grid) Columns(columns []dag.Column) error {
	g.numeric, g.widths = make([]bool, len(columns)), make([]int, len(columns))
	for i, column := range columns {
		g.headings = append(g.headings, printable(column.Name))
		g.widths[i] = ansi.StringWidth(g.headings[i])
	}
	return nil
}

func (g *grid) Row(values []any) error {
	g.rows++
	cells := make([]string, len(values))
	for i, value := range values {
		if cells[i] = cellText(value); g.cellLimit > 0 {
			cells[i] = clip(cells[i], g.cellLimit)
		}
		if g.rows <= rowsMeasured {
			g.measure(i, value, cells[i])
		}
	}
	if g.rows > rowsMeasured {
		return g.line(cells)
	}
	if g.held = append(g.held, cells); g.rows == rowsMeasured {
		g.release()
	}
	return nil
}

func (g *grid) measure(column int, value any, cell string) {
	const widestPadding = 80
	g.widths[column] = max(g.widths[column], min(ansi.StringWidth(cell), widestPadding))
	switch value.(type) {
	case int64, float64, dag.Decimal, *big.Int:
		g.numeric[column] = true
	}
}

func (g *grid) End() {
	if len(g.headings) == 0 {
		return
	}
	if g.rows < rowsMeasured {
		g.release()
	}
	if g.counted {
		g.screen.Line("%s", g.screen.paint(faint, Count(g.rows, "row")))
	}
}

// Fail prints nothing, as the error itself follows.
func (*grid) Fail(error) {}

func (g *grid) release() {
	s := g.screen
	s.Line("%s", s.paint(strong, g.join(g.headings)))
	if s.terminal {
		rules := make([]string, len(g.widths))
		for i, width := range g.widths {
			rules[i] = strings.Repeat("─", width)
		}
		s.Line("%s", s.paint(faint, g.join(rules)))
	}
	for _, cells := range g.held {
		_ = g.line(cells) // The screen keeps the error.
	}
	g.held = nil
}

func (g *grid) line(cells []string) error {
	_, err := g.screen.Write([]byte(g.join(cells) + "\n"))
	return err
}

func (g *grid) join(cells []string) string {
	padded := make([]string, len(cells))
	for i, cell := range cells {
		switch {
		case g.numeric[i]:
			cell = padLeft(cell, g.widths[i])
		case i < len(cells)-1:
			cell = padRight(cell, g.widths[i])
		}
		padded[i] = cell
	}
	line := g.indent + strings.Join(padded, "  ")
	if g.lineLimit > 0 {
		return clip(line, g.lineLimit)
	}
	return line
}

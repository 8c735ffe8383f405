package tabular

import (
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/connectors/workbook"
)

// A sheetLayout is where a sheet's table is.
type sheetLayout struct {
	firstRow int
	// header is nil if there is none.
	header []workbook.Cell
	// columns are those that the first rows use.
	columns []int
	// extras tells totals, units and repeats of the header from data.
	extras dialect
}

// findSheetLayout looks at a sheet's first rows as at the head of a CSV file,
// and returns those of them that are data.
func findSheetLayout(head []workbook.Row, merged []workbook.Area, given options) (sheetLayout, []workbook.Row) {
	hasHeader := false
	if !given.has("skip") && !given.has("range") && option(given, "header", true) {
		d, lines := sheetDialect(head, options{})
		head = head[slices.IndexFunc(lines, func(line int) bool { return line >= d.skip }):]
		hasHeader = d.header
	}
	l := sheetLayout{firstRow: head[0].Number, columns: usedColumns(head)}
	d, _ := sheetDialect(head, options{"skip": int64(0)})
	hasHeader = hasHeader || d.header || !slices.ContainsFunc(head[0].Cells, isValue)
	l.extras = dialect{names: make([]string, len(l.columns)), header: option(given, "header", hasHeader)}
	if l.extras.header {
		l.header, head = head[0].Cells, head[1:]
		for len(head) > 0 && l.continuesIn(head, merged) {
			l.header, head = joinHeaders(l.header, head[0], merged), head[1:]
		}
	}
	for _, row := range head {
		l.extras.rows = append(l.extras.rows, asRecord(nil, row, l.columns))
	}
	l.extras.dropNonDataRows(asRecord(nil, workbook.Row{Cells: l.header}, l.columns), given)
	return l, head
}

func usedColumns(rows []workbook.Row) []int {
	used := map[int]bool{}
	for _, row := range rows {
		for _, c := range row.Cells {
			used[c.Column] = true
		}
	}
	return slices.Sorted(maps.Keys(used))
}

// asRecord appends to cells how a row looks in some columns. Cells that are
// marked as text get an apostrophe, so as to pass for nothing else.
func asRecord(cells []cell, row workbook.Row, columns []int) record {
	for range columns {
		cells = append(cells, cell{quoted: true})
	}
	for _, c := range row.Cells {
		if c.Kind == workbook.Literal {
			c.Text = "'" + c.Text
		}
		if place, found := slices.BinarySearch(columns, c.Column); found {
			cells[place].text = strings.TrimSpace(c.Text)
		}
	}
	return record{cells: cells, line: row.Number}
}

func isValue(c workbook.Cell) bool { return c.Kind != workbook.Text && c.Kind != workbook.Literal }

// sheetDialect detects the layout of rows written as CSV, with their empty
// columns left out. It also returns the line, from 0, that each row has there.
func sheetDialect(rows []workbook.Row, given options) (d dialect, lines []int) {
	columns := usedColumns(rows)
	var text []byte
	line := 0
	for i, row := range rows {
		if i > 0 && row.Number > rows[i-1].Number+1 {
			text, line = append(text, '\n'), line+1
		}
		cells := asRecord(nil, row, columns).cells
		for i, c := range cells {
			cells[i] = cell{text: strings.Join(strings.Fields(c.text), " ")}
		}
		text, lines, line = appendRow(text, cells, len(cells), nil), append(lines, line), line+1
	}
	given["delim"] = ","
	return detectDialect(string(text), formatCSV, given), lines
}

// continuesIn reports whether the first of rows has the names below a header
// cell that is merged over several columns.
func (l sheetLayout) continuesIn(rows []workbook.Row, merged []workbook.Area) bool {
	next := rows[0]
	spans := func(a workbook.Area) bool {
		return a.Top >= l.firstRow && a.Bottom == next.Number-1 && a.Right > a.Left &&
			slices.ContainsFunc(next.Cells, func(c workbook.Cell) bool { return c.Column > a.Left && c.Column <= a.Right })
	}
	reaches := func(a workbook.Area) bool {
		return a.Top >= l.firstRow && a.Top < next.Number && a.Bottom >= next.Number
	}
	typed := func(row workbook.Row) bool { return slices.ContainsFunc(row.Cells, isValue) }
	return slices.ContainsFunc(merged, spans) && (slices.ContainsFunc(merged, reaches) || !typed(next) && slices.ContainsFunc(rows, typed))
}

// joinHeaders puts each name of a lower header after the one above it.
func joinHeaders(upper []workbook.Cell, lower workbook.Row, merged []workbook.Area) []workbook.Cell {
	names := map[int]string{}
	for _, c := range upper {
		names[c.Column] = c.Text
	}
	above := maps.Clone(names)
	for _, a := range merged {
		for column := a.Left; a.Bottom == lower.Number-1 && column <= a.Right; column++ {
			above[column] = names[a.Left]
		}
	}
	for _, c := range lower.Cells {
		names[c.Column] = strings.TrimSpace(above[c.Column]) + " " + strings.TrimSpace(c.Text)
	}
	var joined []workbook.Cell
	for _, column := range slices.Sorted(maps.Keys(names)) {
		joined = append(joined, workbook.Cell{Column: column, Text: names[column]})
	}
	return joined
}

// merges gives a cell that is merged over several rows to each of them.
type merges struct {
	// bottoms has the last row of each area, by its first row and column.
	bottoms map[[2]int]int
	open    []openMerge
}

type openMerge struct {
	value  workbook.Cell
	bottom int
}

func newMerges(areas []workbook.Area) merges {
	m := merges{bottoms: map[[2]int]int{}}
	for _, a := range areas {
		if a.Bottom > a.Top {
			m.bottoms[[2]int{a.Top, a.Left}] = a.Bottom
		}
	}
	return m
}

// fill adds, after a row's own cells, those that reach into it from above.
func (m *merges) fill(row workbook.Row) workbook.Row {
	if len(m.bottoms) == 0 {
		return row
	}
	own := row.Cells
	m.open = slices.DeleteFunc(m.open, func(o openMerge) bool { return o.bottom < row.Number })
	for _, o := range m.open {
		row.Cells = append(row.Cells, o.value)
	}
	for _, c := range own {
		if bottom, found := m.bottoms[[2]int{row.Number, c.Column}]; found {
			m.open = append(m.open, openMerge{c, bottom})
		}
	}
	return row
}

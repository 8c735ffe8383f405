package tabular

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/connectors/workbook"
	"github.com/pintail-data/pintail/internal/lib/excerpt"
)

// readWorkbooks copies a sheet of each workbook as CSV, and types its columns
// as those of any CSV file, with the help of what the cells say they are.
func (r *reader) readWorkbooks(ctx context.Context, files []file) error {
	t := r.newTable()
	for _, f := range files {
		if len(files) > 1 && strings.HasPrefix(path.Base(f.name()), "~$") {
			continue // Excel keeps this beside a workbook that is open.
		}
		var sheet *sheetCopy
		err := r.withWorkbook(f, func(book *workbook.Book, chosen workbook.Sheet) (err error) {
			sheet, err = r.copySheet(ctx, f, book, chosen)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", f.name(), err)
		}
		if len(sheet.columns) == 0 {
			r.logf("Sheet %q of %s is empty", sheet.name, f.name())
			continue
		}
		sheet.report()
		t.addPart(sheet.selectFrom(t))
	}
	return t.load(ctx)
}

// withWorkbook calls use with a local workbook and the sheet that the source asks for.
func (r *reader) withWorkbook(f file, use func(*workbook.Book, workbook.Sheet) error) error {
	source, err := os.Open(locationOf(f.path).Key)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	book, err := workbook.Open(source, info.Size(), r.scratch)
	if err != nil {
		return err
	}
	defer book.Close()
	sheet, err := book.Sheet(r.Sheet)
	if err != nil {
		return err
	}
	return use(book, sheet)
}

func (r *reader) copySheet(ctx context.Context, f file, book *workbook.Book, sheet workbook.Sheet) (_ *sheetCopy, err error) {
	copied, err := r.createCopy(f, "sheet")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, copied.Close()) }()
	if err := r.checkNotCover(book, sheet); err != nil {
		return nil, err
	}
	if names := book.Names(); r.Sheet == "" && len(names) > 1 {
		r.logf("Of the sheets %q, reading %q (the sheet key chooses another)", names, sheet.Name)
	}
	f.moveTo(copied.Name())
	c := &sheetCopy{reader: r, file: f, name: sheet.Name, out: bufio.NewWriterSize(copied, 64<<10), slots: map[int]*sheetColumn{}}
	if err := c.copy(ctx, sheet); err != nil {
		return nil, fmt.Errorf("sheet %q: %w", sheet.Name, err)
	}
	return c, c.out.Flush()
}

// A sheetCopy is a sheet's rows of data as CSV. A column takes the next place
// there when it first shows a name or a value, so rows may be short.
type sheetCopy struct {
	*reader
	file file
	name string
	out  *bufio.Writer

	layout  sheetLayout
	columns []*sheetColumn
	// slots finds a column by its number in the sheet.
	slots  map[int]*sheetColumn
	merges merges
	cells  []cell

	rowFilter     *rowFilter
	done          repairs
	currentRecord record
	current       workbook.Row
	// held are the rows that the filter has yet to keep or leave out.
	held []workbook.Row

	decimal string
	nulls   []string

	rows, values, longest, formulaErrors, filled int
}

type sheetColumn struct {
	number, slot int
	name         string
	samples      []string
	// kinds has a bit for each kind of cell that the data has.
	kinds    uint
	fraction bool
}

func (c *sheetCopy) copy(ctx context.Context, sheet workbook.Sheet) error {
	area, err := workbook.ParseArea(option(c.options, "range", ""))
	if err != nil {
		return err
	}
	area.Top += max(int(option(c.options, "skip", int64(0))), 0)
	merged, err := sheet.Merged()
	if err != nil {
		return err
	}
	c.decimal, c.nulls = notations(c.options)[0].decimal, c.options.texts("nullstr")
	_, _ = c.out.WriteString("header\n") // DuckDB takes the first line break, even in quotes, for the file's kind.

	var head []workbook.Row
	err = sheet.Rows(area, func(row workbook.Row) error {
		if row.Cells = slices.DeleteFunc(row.Cells, c.isBlank); len(row.Cells) == 0 {
			return nil
		}
		if len(head) == headRecords {
			return errors.Join(ctx.Err(), c.addRow(row))
		}
		if head = append(head, workbook.Row{Number: row.Number, Cells: slices.Clone(row.Cells)}); len(head) == headRecords {
			return c.start(head, merged)
		}
		return nil
	})
	if err == nil && len(head) > 0 && len(head) < headRecords {
		err = c.start(head, merged)
	}
	if err != nil || len(head) == 0 {
		return err
	}
	return c.rowFilter.finish()
}

func (c *sheetCopy) isBlank(cell workbook.Cell) bool {
	return cell.Kind == workbook.Text && trimPadding(cell.Text) == "" && option(c.options, "trim", true)
}

// start finds the layout from the sheet's first rows, and adds those that are data.
func (c *sheetCopy) start(head []workbook.Row, merged []workbook.Area) error {
	c.layout, head = findSheetLayout(head, merged, c.options)
	c.rowFilter = c.layout.extras.newRowFilter(c.options, &c.done, c.keep)
	if option(c.options, "fill_merged", true) {
		c.merges = newMerges(merged)
	}
	for _, cell := range c.layout.header {
		if _, err := c.text(c.layout.firstRow, cell); err != nil {
			return err
		}
		c.column(cell.Column).name = strings.TrimSpace(cell.Text)
	}
	for _, row := range head {
		if err := c.addRow(row); err != nil {
			return err
		}
	}
	return nil
}

func (c *sheetCopy) column(number int) *sheetColumn {
	found := c.slots[number]
	if found == nil {
		found = &sheetColumn{number: number, slot: len(c.columns)}
		c.columns, c.slots[number] = append(c.columns, found), found
	}
	return found
}

// addRow has the filter judge a row, which it may keep now or, if it may be a total or a note, later.
func (c *sheetCopy) addRow(row workbook.Row) error {
	c.current, c.currentRecord = row, asRecord(c.currentRecord.cells[:0], row, c.layout.columns)
	err := c.rowFilter.add(c.currentRecord)
	if !c.rowFilter.isHolding() {
		c.held = c.held[:0]
	} else if c.rowFilter.notes.from == 0 {
		c.held = append(c.held, workbook.Row{Number: row.Number, Cells: slices.Clone(row.Cells)})
	}
	if first := row.Cells[0]; first.Kind == workbook.Literal && isFooterLabel(first.Text) {
		c.done.keptFooters++
	}
	return err
}

func (c *sheetCopy) keep(kept record) error {
	row := c.current
	if kept.line != row.Number {
		at, _ := slices.BinarySearchFunc(c.held, kept.line, func(r workbook.Row, line int) int { return r.Number - line })
		row = c.held[at]
	}
	own := len(row.Cells)
	row = c.merges.fill(row)
	c.filled += len(row.Cells) - own
	c.cells = c.cells[:0]
	for _, value := range row.Cells {
		text, err := c.text(row.Number, value)
		if err != nil {
			return err
		}
		column := c.column(value.Column)
		for len(c.cells) <= column.slot {
			c.cells = append(c.cells, cell{})
		}
		if text == "" && value.Kind != workbook.Literal || slices.Contains(c.nulls, text) {
			continue
		}
		c.cells[column.slot] = cell{text: text, quoted: true}
		column.kinds |= 1 << value.Kind
		column.fraction = column.fraction || value.Kind == workbook.Number && strings.Contains(value.Text, ".")
		if c.rows < headRecords {
			column.samples = append(column.samples, text)
		}
	}
	c.rows, c.values = c.rows+1, c.values+len(row.Cells)
	if size := c.rows * len(c.columns); size > 1<<24 && size > 1000*c.values {
		return fmt.Errorf("its %d values are scattered over %d rows and %d columns, and so are no table; set options: {range: A1:F90} to take a part",
			c.values, c.rows, len(c.columns))
	}
	// The first cell keeps a row of nothing but NULL from being a blank line.
	line := appendRow(append(c.out.AvailableBuffer(), "0,"...), c.cells, len(c.cells), nil)
	c.longest = max(c.longest, len(line))
	_, err := c.out.Write(line)
	return err
}

// text returns a cell as CSV would have it, which is nothing for a value that is missing.
func (c *sheetCopy) text(row int, value workbook.Cell) (string, error) {
	const fix = "or set options: {ignore_errors: true} to load such cells as NULL"
	switch value.Kind {
	case workbook.Number:
		return strings.Replace(value.Text, ".", c.decimal, 1), nil
	case workbook.Text:
		if option(c.options, "trim", true) {
			return trimPadding(value.Text), nil
		}
	case workbook.Failure, workbook.Uncalculated:
		switch {
		case value.Text == "#N/A" || value.Text != "" && slices.Contains(c.nulls, value.Text) || option(c.options, "ignore_errors", false):
			c.formulaErrors++
			return "", nil
		case value.Kind == workbook.Failure:
			return "", fmt.Errorf("cell %s has the error %s; mend it, %s", workbook.Reference(row, value.Column), excerpt.Of(value.Text, 20), fix)
		}
		return "", fmt.Errorf("cell %s has a formula that was saved with no value; open and save the workbook in a spreadsheet program, %s",
			workbook.Reference(row, value.Column), fix)
	}
	return value.Text, nil
}

func (c *sheetCopy) report() {
	if c.layout.header == nil {
		c.logf("Sheet %q: data from row %d, no header (options: {header: true} makes the first row one)", c.name, c.layout.firstRow)
	} else {
		c.logf("Sheet %q: header in row %d", c.name, c.layout.firstRow)
	}
	if row := c.layout.extras.units.line; row > 0 {
		c.logf("Skipped the units in row %d (options: {units_row: false} keeps them)", row)
	}
	c.done.report(c.reader)
	if c.formulaErrors > 0 {
		c.logf("Loaded as NULL %d cell(s) with an error, or a formula that has no value", c.formulaErrors)
	}
	if c.filled > 0 {
		c.logf("Repeated the values of merged cells in %d cell(s) below them (options: {fill_merged: false} leaves those NULL)", c.filled)
	}
}

// selectFrom adds the sheet's columns to a table, and returns a query for their text.
func (c *sheetCopy) selectFrom(t *table) string {
	types := joinEach(c.columns, func(column *sheetColumn) string { return fmt.Sprintf("'#%d': 'VARCHAR'", column.slot) })
	slices.SortFunc(c.columns, func(a, b *sheetColumn) int { return a.number - b.number })
	names := make([]string, len(c.columns))
	for i, column := range c.columns {
		names[i] = column.name
	}
	copy(names, c.options.texts("names"))
	names = dialect{}.columnNames(record{}, names)

	var selected []string
	for i, column := range c.columns {
		column.applyCellKinds(t.textColumn(names[i], anyText), c.decimal)
		selected = append(selected, fmt.Sprintf(`"#%d" AS %s`, column.slot, ident(names[i])))
	}
	files := []file{c.file}
	return fmt.Sprintf(`SELECT %s FROM read_csv(%s, auto_detect = false, header = true, delim = ',', quote = '"', escape = '"', `+
		"null_padding = true, parallel = false, allow_quoted_nulls = false, max_line_size = %d, columns = {'#': 'VARCHAR', %s})",
		strings.Join(append(selected, t.fromPaths(files, names)...), ", "), fileList(files), max(2*c.longest, 1<<20), types)
}

// applyCellKinds tells a table's column what the cells show of its type.
func (s *sheetColumn) applyCellKinds(c *column, decimal string) {
	const duration, temporal = 1 << workbook.Duration, 1 << workbook.Moment
	switch {
	case c.declared != "":
	case s.kinds == 1<<workbook.Literal:
		c.candidates = nil
	case s.kinds&duration != 0 && s.kinds&^(duration|temporal) == 0 && c.candidates != nil:
		c.candidates = compileFormats([]valueFormat{{typ: "INTERVAL", pattern: `-?\d+:\d\d:\d\d(?:\.\d+)?`, value: "¤::INTERVAL"}})
	}
	if s.kinds&(1<<workbook.Number) != 0 && c.declared == "" {
		c.sample("0") // Real numbers are never versions.
	}
	for _, text := range s.samples {
		c.sample(text)
	}
	if s.fraction {
		// The mark in a real number is never one between thousands.
		c.candidates = slices.DeleteFunc(c.candidates, func(s *valueFormat) bool { return !s.matches("0" + decimal + "5") })
	}
}

package tabular

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// irregularMarker is in the error that a query raises on a row that needs normalizing.
const irregularMarker = "a row is irregular"

type csvFile struct {
	file
	dialect
}

// readCSV lets DuckDB read the files where they are. Irregular files it reads
// from normalized copies, and a late irregularity costs a second attempt.
func (r *reader) readCSV(ctx context.Context, files []file) error {
	sniffed := make([]csvFile, len(files))
	err := inParallel(ctx, len(files), func(ctx context.Context, i int) error {
		d, err := r.sniff(ctx, files[i])
		if err == nil && (d.regular && d.isPartial || r.compression(files[i].path) != uncompressed) {
			var tail string
			tail, err = r.readTail(ctx, files[i])
			d.regular = d.regular && (!d.isPartial || !d.mayEndWithNotes(tail, r.options))
		}
		if i >= headRecords {
			d.rows = nil // There are samples enough.
		}
		sniffed[i] = csvFile{files[i], d}
		return err
	})
	if err != nil {
		return err
	}
	var found []csvFile
	for _, f := range sniffed {
		if len(f.names) == 0 {
			r.logf("%s is empty", f.name())
			continue
		}
		r.logf("CSV: %s", f.dialect)
		found = append(found, f)
	}
	err = r.loadCSV(ctx, found, false)
	if errorContains(err, irregularMarker, "CSV Error", "CSV Parser", "CSV Reader", "CSV File", "CSV file") {
		return r.loadCSV(ctx, found, true)
	}
	return err
}

// sniff reads whole lines from the start of a file until it has enough rows.
func (r *reader) sniff(ctx context.Context, f file) (d dialect, err error) {
	err = r.withText(ctx, f, headOnly, func(text io.Reader, plain bool) error {
		var head strings.Builder
		s := newScanner(text, csvSyntax{})
		skip := int(option(r.options, "skip", int64(0)))
		for lines := skip + headRecords; ; lines *= 4 {
			var err error
			for err == nil && s.line < lines {
				if err = s.nextLine(); err == nil {
					head.WriteString(s.rest + s.end)
				}
			}
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if strings.Count(head.String(), "\x00") > head.Len()/4 {
				return errNotUTF8
			}
			d = detectDialect(head.String(), r.Format, r.options)
			if len(d.names) > maxCells {
				return fmt.Errorf("line %d has %w", d.skip+1, errTooWide)
			}
			d.regular, d.isPartial = d.regular && plain, err == nil || s.line > headRecords
			if err != nil && d.names == nil && strings.Contains(head.String(), string(d.quote)) {
				return d.normalize(bufio.NewWriter(io.Discard), strings.NewReader(head.String()), r.options, &repairs{})
			}
			if err != nil || len(d.rows) >= headRecords/10 || head.Len() > maxRecordBytes {
				return nil
			}
		}
	})
	return d, err
}

func (r *reader) loadCSV(ctx context.Context, files []csvFile, normalizeAll bool) error {
	t := r.newTable()
	t.semicolons = slices.ContainsFunc(files, func(f csvFile) bool { return f.delim == ";" })
	var layouts groups[csvFile]
	var done repairs
	for _, f := range files {
		f.compression = r.compression(f.path)
		if f.regular = f.regular && !normalizeAll; !f.regular {
			path, err := r.copyText(ctx, f.file, func(out *bufio.Writer, text io.Reader) error {
				return f.normalize(out, text, r.options, &done)
			})
			if err != nil {
				return err
			}
			f.moveTo(path)
			f.csvSyntax, f.header = csvSyntax{delim: ",", quote: '"', escape: '"'}, true
		}
		for i, name := range f.names {
			c := t.textColumn(name, anyText)
			c.unnormalized = c.unnormalized || f.trim
			for _, row := range f.rows {
				if i < len(row.cells) && !slices.Contains(r.options.texts("nullstr"), row.cells[i].text) {
					c.sample(row.cells[i].text)
				}
			}
		}
		layouts.add(fmt.Sprintf("%v %v %v %q %s", f.csvSyntax, f.header, f.regular, f.names, f.layout()), f)
	}
	done.report(r)
	for _, alike := range layouts.all {
		t.addPart(r.selectCSV(t, alike, done.longest))
	}
	return t.load(ctx)
}

// selectCSV reads, as text, files that share a layout.
func (r *reader) selectCSV(t *table, alike []csvFile, longest int) string {
	first := alike[0]
	var files []file
	var types, selected, cells []string
	for _, f := range alike {
		files = append(files, f.file)
	}
	for i, name := range first.names {
		raw := fmt.Sprint("#", i)
		types = append(types, quote(raw)+": 'VARCHAR'")
		selected = append(selected, ident(raw)+" AS "+ident(name))
		cells = append(cells, ident(raw))
	}
	selected = append(selected, t.fromPaths(files, first.names)...)

	mark := func(char byte) string { return quote(strings.Trim(string(char), "\x00")) }
	arguments := fmt.Sprintf("auto_detect = false, header = %t, delim = %s, quote = %s, escape = %s, compression = %s",
		first.header, quote(first.delim), mark(first.quote), mark(first.escape), quote(first.compression))
	if first.regular && r.options.has("nullstr") {
		arguments += ", nullstr = [" + joinEach(append(r.options.texts("nullstr"), ""), quote) + "]"
	}
	if longest > 1<<20 {
		arguments += fmt.Sprintf(", max_line_size = %d", 2*longest)
	} else {
		// DuckDB packs small pieces into full row groups. Large ones leave part-filled
		// groups, which the next checkpoint writes all over again.
		arguments += ", buffer_size = 4000000"
	}
	return fmt.Sprintf("SELECT %s FROM read_csv(%s, %s, allow_quoted_nulls = false, columns = {%s}) WHERE %s",
		strings.Join(selected, ", "), fileList(files), arguments, strings.Join(types, ", "), first.isData(cells))
}

// isData returns SQL that is false for a blank row, and raises an error on a
// row that only normalize can judge. In a column of numbers or dates, a label fails the cast anyway.
func (d dialect) isData(cells []string) string {
	var suspicious, repeats []string
	for i := 1; i < min(len(d.heading), len(cells), 3); i++ {
		repeats = append(repeats, cells[i]+" = "+quote(d.heading[i].text))
	}
	if d.regular && repeats != nil {
		suspicious = append(suspicious, strings.Join(repeats, " AND "))
	}
	if d.regular && !d.keyed && len(cells) > 1 {
		suspicious = append(suspicious, isFooterLabelSQL(cells[0]))
	}
	filled := "coalesce(" + strings.Join(cells, ", ") + ") IS NOT NULL"
	if suspicious == nil {
		return filled
	}
	return fmt.Sprintf("CASE WHEN %s THEN error(%s) ELSE %s END", strings.Join(suspicious, " OR "), quote(irregularMarker), filled)
}

// repairs counts what normalize changed.
type repairs struct {
	padded, short, ignored, headers int
	footers, keptFooters            int
	longest                         int
	// notes has the line at which they start, in each file that has any.
	notes []int
}

func (done repairs) report(r *reader) {
	if done.padded > 0 {
		r.logf("Took the spaces from around cells in %d row(s)", done.padded)
	}
	if done.short > 0 {
		r.logf("Filled the end of %d short row(s) with NULL", done.short)
	}
	if done.footers > 0 {
		r.logf("Left out %d row(s) of totals (options: {footers: true} keeps them)", done.footers)
	}
	if done.keptFooters > 0 {
		r.logf("Kept %d row(s) labelled as totals that are not a last row of sums (options: {footers: false} leaves them out)", done.keptFooters)
	}
	for _, line := range done.notes {
		r.logf("Left out the notes below the table, from line %d on (options: {notes: true} keeps them)", line)
	}
	if done.headers > 0 {
		r.logf("Left out %d repeat(s) of the header", done.headers)
	}
	if done.ignored > 0 {
		r.logf("Left out %d row(s) with the wrong number of cells, as ignore_errors asks", done.ignored)
	}
}

// normalize copies a file's rows of data as standard CSV.
func (d dialect) normalize(out *bufio.Writer, text io.Reader, given options, done *repairs) error {
	s := newScanner(text, d.csvSyntax)
	width, nulls := len(d.names), given.texts("nullstr")
	least, shortBefore := 0, done.short
	if !option(given, "null_padding", true) {
		least = width
	}
	// DuckDB takes the first line break, even in quotes, for the file's kind. A blank header shows it the right one.
	_, _ = out.WriteString(`""` + strings.Repeat(",", max(width-1, 0)) + "\n")
	rows := d.newRowFilter(given, done, func(row record) error {
		if len(row.cells) < least || len(row.cells) > width && (record{cells: row.cells[width:]}).filled() > 0 {
			if !option(given, "ignore_errors", false) {
				return fmt.Errorf("line %d has %d cells, but the table that starts on line %d has %d; "+
					"quote cells that hold %q, or set delim or skip in options", row.line, len(row.cells), d.skip+1, width, d.delim)
			}
			done.ignored++
			return nil
		}
		if row.padded {
			done.padded++
		}
		if len(row.cells) < width {
			if row.unended && done.short == shortBefore && !given.has("null_padding") {
				return fmt.Errorf("the file seems cut short: its last line, %d, has %d of %d cells and no line break; "+
					"if it is whole, set null_padding: true in options", row.line, len(row.cells), width)
			}
			done.short++
		}
		line := appendRow(out.AvailableBuffer(), row.cells, width, nulls)
		done.longest = max(done.longest, len(line))
		_, err := out.Write(line)
		return err
	})
	var row record
	err := s.skip(d.skip)
	for header := d.header; err == nil; header = false {
		if row, err = s.next(row.cells[:0]); err == nil && !header {
			err = rows.add(row)
		}
	}
	if errors.Is(err, io.EOF) {
		return rows.finish()
	}
	return err
}

func appendRow(line []byte, cells []cell, width int, nulls []string) []byte {
	for i := range width {
		if i > 0 {
			line = append(line, ',')
		}
		if i < len(cells) && (cells[i].quoted || cells[i].text != "" && !slices.Contains(nulls, cells[i].text)) {
			line = append(append(append(line, '"'), strings.ReplaceAll(cells[i].text, `"`, `""`)...), '"')
		}
	}
	return append(line, '\n')
}

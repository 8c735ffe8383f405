package tabular

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/workbook"
)

// Source returns what reads the target's rows back, with nothing about their layout left to guess.
func (t Target) Source() (Source, error) {
	source := Source{Paths: []string{t.Path}, Format: cmp.Or(t.Format, formatOf(t.Path), formatParquet), Options: &dag.Object{}}
	written, err := checkOptions(t.Options, source.Format, writeOptions(source.Format))
	if err != nil {
		return source, err
	}
	settings := options{"header": true, "skip": int64(0), "footers": false, "units_row": false, "delim": ","}
	if source.Format == formatTSV {
		settings["delim"] = "\t"
	}
	for name := range readOptions(source.Format) {
		if value := cmp.Or(written[name], settings[name]); value != nil {
			source.Options.Set(name, value)
		}
	}
	return source, nil
}

// Sheets names the sheets of a source that is one workbook, and the one of
// them that Read would read. Any other source has none.
func Sheets(ctx context.Context, source Source) (names []string, chosen string, err error) {
	if cmp.Or(source.Format, formatOf(source.Paths[0])) != formatXLSX {
		return nil, "", nil
	}
	r := &reader{Source: source, logged: map[string]bool{}, scratch: filepath.Join(source.Scratch, "sheets-"+rand.Text())}
	defer os.RemoveAll(r.scratch)
	files, err := r.findFiles(ctx)
	if err != nil || len(files) > 1 {
		return nil, "", err
	}
	if err := r.fetch(ctx, &files[0]); err != nil {
		return nil, "", err
	}
	err = r.withWorkbook(files[0], func(book *workbook.Book, sheet workbook.Sheet) error {
		names, chosen = book.Names(), sheet.Name
		return nil
	})
	return names, chosen, err
}

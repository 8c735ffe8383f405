package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/workbook"
)

// IsWorkbook reports whether the target is for ExportSheets, and not for Export.
func (t Target) IsWorkbook() bool { return cmp.Or(t.Format, formatOf(t.Path)) == formatXLSX }

func (t Target) checkSheets() error {
	switch {
	case !t.IsWorkbook() && t.Sheets != nil:
		return errors.New("only a workbook has sheets; end the name with .xlsx, or set format: xlsx")
	case !t.IsWorkbook():
		return nil
	case len(t.PartitionBy) > 0:
		return errors.New("a workbook cannot be partitioned; a map of queries gives it several sheets")
	case compressionOf(t.Path) != uncompressed, strings.EqualFold(path.Ext(t.Path), ".xlsm"):
		return fmt.Errorf("a workbook called %s would not open in Excel; end the name with .xlsx", path.Base(t.Path))
	}
	return workbook.CheckNames(t.Sheets)
}

// ExportSheets writes a workbook, and counts its rows. It calls fill with the index of each of the target's sheets.
func ExportSheets(ctx context.Context, target Target, fill func(i int, sheet *workbook.SheetWriter) error) (rows int64, err error) {
	if err := target.Check(); err != nil {
		return 0, err
	}
	out, err := target.Files.Create(ctx, dag.Path{URL: target.Path})
	if err != nil {
		return 0, err
	}
	defer out.Abort()
	book, names := workbook.NewWriter(out), target.Sheets
	if names == nil {
		names = []string{"Sheet1"}
	}
	for i, name := range names {
		count, err := book.AddSheet(name, func(sheet *workbook.SheetWriter) error { return fill(i, sheet) })
		if err != nil {
			return 0, fmt.Errorf("sheet %q: %w", name, err)
		}
		rows += count
	}
	if err := book.Close(); err != nil {
		return 0, err
	}
	return rows, out.Commit()
}

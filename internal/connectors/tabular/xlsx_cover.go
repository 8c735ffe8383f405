package tabular

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/internal/connectors/workbook"
)

var coverName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:(?:cover|title|front)(?:[ _-]?(?:sheet|page))?|(?:table of )?contents|toc|read[ _-]?me|about|info(?:rmation)?|` +
		`intro(?:duction)?|instructions|disclaimer|metadata|notes|index|deckblatt|inhalt)$`)
})

// checkNotCover refuses the default sheet if it only introduces the others. Which of those is meant, only the user knows.
func (r *reader) checkNotCover(book *workbook.Book, first workbook.Sheet) error {
	visible := book.Visible()
	if r.Sheet != "" || r.options.has("range") || len(visible) < 2 || !isCover(first) {
		return nil
	}
	for _, other := range visible[1:] {
		if !isCover(other) {
			return fmt.Errorf("the first sheet, %q, looks like a cover or notes and not like a table; "+
				"choose among %q with the sheet key, as in sheet: %q", first.Name, book.Names(), other.Name)
		}
	}
	return nil
}

// isCover reports whether a sheet is short and narrow, and either has the name
// of a cover, or has mostly lines that stand alone or are labelled, as prose does.
func isCover(sheet workbook.Sheet) bool {
	const maxCells = 3
	whole, _ := workbook.ParseArea("")
	var rows, loose, prose int
	err := sheet.Rows(whole, func(row workbook.Row) error {
		if rows++; rows == headRecords || len(row.Cells) > maxCells {
			return errors.ErrUnsupported // The rest need not be read.
		}
		first := row.Cells[0]
		if first.Kind == workbook.Text && (len(row.Cells) == 1 || strings.HasSuffix(strings.TrimSpace(first.Text), ":")) {
			if loose++; isProse(record{cells: []cell{{text: first.Text}}}) {
				prose++
			}
		}
		return nil
	})
	return err == nil && (rows == 0 || loose*3 >= rows*2 && prose*4 >= rows || coverName().MatchString(sheet.Name))
}

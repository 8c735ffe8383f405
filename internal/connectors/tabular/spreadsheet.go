package tabular

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
)

var plainNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-?\d+(\.\d+)?([eE][-+]?\d+)?|-?Infinity|NaN)$`)
})

// ExcelCSV writes rows of texts as the format excel_csv does, given a way to
// run a statement on DuckDB. Without a header, the text continues another.
func ExcelCSV(columns []dag.Column, rows [][]*string, header bool, run func(sql string) error) (text []byte, err error) {
	w := writer{format: formatExcelCSV, options: options{}, columns: slices.Clone(columns)}
	var lines []byte
	for _, row := range rows {
		row = slices.Clone(row)
		if len(row) != len(columns) {
			return nil, fmt.Errorf("a row has %d values for %d columns", len(row), len(columns))
		}
		for i, cell := range row {
			// Numbers are written bare, so a column must hold nothing else to count as numeric.
			if cell != nil && w.columns[i].Type != "VARCHAR" && !plainNumber().MatchString(*cell) {
				w.columns[i].Type = "VARCHAR"
			}
			if cell != nil && *cell == "-Infinity" {
				row[i] = new("'-Infinity") // A spreadsheet would take it for a formula.
			}
		}
		line, _ := json.Marshal(row) // Texts always marshal.
		lines = append(append(lines, line...), '\n')
	}
	selected, err := w.prepare()
	if err != nil {
		return nil, err
	}
	if !header {
		w.options["header"] = false
	}
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = fmt.Sprintf("cells[%d] AS %s", i+1, ident(column.Name))
	}

	folder, err := os.MkdirTemp("", "pintail-csv-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	from, to := filepath.Join(folder, "rows.ndjson"), filepath.Join(folder, "rows.csv")
	if err := os.WriteFile(from, lines, 0o600); err != nil {
		return nil, err
	}
	err = run(fmt.Sprintf(`COPY (SELECT %s FROM (SELECT %s FROM (SELECT from_json(json, '["VARCHAR"]') AS cells FROM read_ndjson_objects(%s, maximum_object_size = %d)))) TO %s (%s)`,
		selected, strings.Join(cells, ", "), quote(from), len(lines)+1, quote(to), w.copyOptions()))
	if err != nil {
		return nil, err
	}
	if text, err = os.ReadFile(to); !header {
		text = bytes.TrimPrefix(text, []byte(option(w.options, "prefix", "")))
	}
	return text, err
}

// Package tabular reads files as tables, and writes tables as files, through
// DuckDB.
//
// Reading is optimistic. The layout of a file and the types of its columns are
// guessed from its first rows, and the query that loads it raises an error on
// any value that the guess does not hold exactly. Only then is the whole file
// examined, and loaded again.
//
// The guessing is done here, as read_csv's own (DuckDB 1.5.1) gives the wrong
// rows, columns or types, or fails, for nine of the ten untidy files in
// testdata/messy. DuckDB still parses and casts the bulk of the data.
package tabular

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/workbook"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A Query runs one statement in DuckDB and returns its rows.
type Query func(ctx context.Context, sql string) (*dag.Rows, error)

const (
	formatCSV     = "csv"
	formatTSV     = "tsv"
	formatJSON    = "json"
	formatNDJSON  = "ndjson"
	formatParquet = "parquet"
	formatXLSX    = "xlsx"
	// formatExcelCSV is CSV for people to open in a spreadsheet program.
	formatExcelCSV = "excel_csv"

	uncompressed = "uncompressed"
)

// FormatOf returns the format that a file's name shows, if any, and its
// compression: gzip, zstd or none, which is empty.
func FormatOf(name string) (format, compression string) {
	return formatOf(name), strings.TrimPrefix(compressionOf(name), uncompressed)
}

// formatOf returns the format that a file's name shows, if any.
func formatOf(name string) string {
	name = strings.ToLower(redacted(name))
	if compressionOf(name) != uncompressed {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	switch path.Ext(name) {
	case ".csv":
		return formatCSV
	case ".tsv", ".tab":
		return formatTSV
	case ".json":
		return formatJSON
	case ".ndjson", ".jsonl":
		return formatNDJSON
	case ".parquet", ".pq":
		return formatParquet
	case ".xlsx", ".xlsm":
		return formatXLSX
	}
	return ""
}

// compressionOf returns DuckDB's word for the compression that a name shows.
func compressionOf(name string) string {
	switch strings.ToLower(path.Ext(redacted(name))) {
	case ".gz", ".gzip":
		return "gzip"
	case ".zst", ".zstd":
		return "zstd"
	}
	return uncompressed
}

func compressedSuffix(compression string) string {
	return map[string]string{"gzip": ".gz", "zstd": ".zst"}[compression]
}

// family returns the format whose reader and writer serve format.
func family(format string) string {
	switch format {
	case formatTSV, formatExcelCSV:
		return formatCSV
	case formatNDJSON:
		return formatJSON
	}
	return format
}

func checkFormat(format, name string) error {
	formats := []string{formatCSV, formatTSV, formatJSON, formatNDJSON, formatParquet, formatXLSX}
	switch {
	case format == "" && slices.Contains([]string{".xls", ".xlsb", ".ods"}, strings.ToLower(path.Ext(redacted(name)))):
		return fmt.Errorf("%s: %w", redacted(name), workbook.ErrOldFormat)
	case format == "":
		return fmt.Errorf("the name %s does not show its format; set format to one of %s", redacted(name), strings.Join(formats, ", "))
	case !slices.Contains(formats, format) && format != formatExcelCSV:
		return fmt.Errorf("unknown format %q%s", format, suggest.Hint(format, formats))
	}
	return nil
}

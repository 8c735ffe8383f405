package tabular

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/workbook"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// options are a user's options, checked and under their main names.
type options map[string]any

// An optionKind says, in words, which values an option takes.
type optionKind string

const (
	aText      optionKind = "text"
	aCharacter optionKind = "one character, or none"
	aFlag      optionKind = "true or false"
	aCount     optionKind = "a whole number"
	flagOrText optionKind = "true, false or text"
	someTexts  optionKind = "text, or a list of texts"
	aRange     optionKind = "a range of cells, such as B3:F90, B:F or B3"
	anyValue   optionKind = "any value"
)

func readOptions(format string) map[string]optionKind {
	known := map[string]optionKind{"hive_partitioning": aFlag, "filename": aFlag}
	if format == formatParquet {
		known["binary_as_string"], known["file_row_number"] = aFlag, aFlag
		return known
	}
	if format == formatXLSX {
		maps.Copy(known, map[string]optionKind{
			"range": aRange, "skip": aCount, "header": aFlag, "names": someTexts, "footers": aFlag, "notes": aFlag, "units_row": aFlag, "fill_merged": aFlag,
			"dateformat": aText, "timestampformat": aText, "decimal_separator": aCharacter, "thousands": aCharacter,
			"nullstr": someTexts, "all_varchar": aFlag, "trim": aFlag, "ignore_errors": aFlag,
		})
		return known
	}
	maps.Copy(known, map[string]optionKind{
		"compression": aText, "dateformat": aText, "timestampformat": aText, "ignore_errors": aFlag,
	})
	if family(format) == formatJSON {
		maps.Copy(known, map[string]optionKind{
			"format": aText, "maximum_object_size": aCount, "flatten": flagOrText, "records": aText,
		})
		return known
	}
	maps.Copy(known, map[string]optionKind{
		"delim": aText, "quote": aCharacter, "escape": aCharacter, "comment": aCharacter,
		"header": aFlag, "skip": aCount, "names": someTexts, "nullstr": someTexts,
		"decimal_separator": aCharacter, "thousands": aCharacter,
		"all_varchar": aFlag, "null_padding": aFlag, "trim": aFlag, "footers": aFlag, "notes": aFlag, "units_row": aFlag,
	})
	return known
}

func writeOptions(format string) map[string]optionKind {
	switch format {
	case formatXLSX:
		return nil
	case formatExcelCSV:
		return map[string]optionKind{
			"compression": aText, "dateformat": aText, "timestampformat": aText, "delim": aText, "header": aFlag, "nullstr": aText,
		}
	case formatParquet:
		return map[string]optionKind{
			"compression": aText, "compression_level": aCount, "row_group_size": aCount, "parquet_version": aText,
			"field_ids": anyValue, "kv_metadata": anyValue, "write_partition_columns": aFlag,
		}
	}
	known := map[string]optionKind{
		"compression": aText, "dateformat": aText, "timestampformat": aText, "write_partition_columns": aFlag,
	}
	if family(format) == formatCSV {
		maps.Copy(known, map[string]optionKind{
			"delim": aText, "quote": aCharacter, "escape": aCharacter, "header": aFlag,
			"nullstr": aText, "new_line": aText, "force_quote": someTexts,
		})
	}
	return known
}

func checkOptions(given *dag.Object, format string, known map[string]optionKind) (options, error) {
	aliases := map[string]string{
		"sep": "delim", "delimiter": "delim", "null": "nullstr", "column_names": "names",
		"date_format": "dateformat", "timestamp_format": "timestampformat",
	}
	checked := options{}
	for key, value := range given.All() {
		name := strings.ToLower(key)
		if main, found := aliases[name]; found {
			name = main
		}
		kind, found := known[name]
		switch {
		case name == "encoding", name == "columns", name == "sheet":
			return nil, fmt.Errorf("%s is not one of the options; it is a key of load, beside them", name)
		case !found:
			return nil, fmt.Errorf("%s has no option %q%s", format, key, suggest.Hint(name, slices.Sorted(maps.Keys(known))))
		case !kind.accepts(value):
			return nil, fmt.Errorf("option %s takes %s, not %s", key, kind, dag.AppendJSON(nil, value))
		case name == "delim" && value == `\t`:
			value = "\t"
		}
		checked[name] = value
	}
	return checked, nil
}

func (k optionKind) accepts(value any) bool {
	switch value := value.(type) {
	case string:
		if k == aRange {
			_, err := workbook.ParseArea(value)
			return err == nil
		}
		return k == aText || k == flagOrText || k == someTexts || k == anyValue || k == aCharacter && len(value) <= 1
	case bool:
		return k == aFlag || k == flagOrText
	case int64:
		return k == aCount && value >= -1
	case []any:
		return k == someTexts && len(model.Leaves[string](value)) == len(value)
	}
	return k == anyValue
}

// option returns the named option, or fallback if the user did not set it.
func option[T any](o options, name string, fallback T) T {
	if value, set := o[name].(T); set {
		return value
	}
	return fallback
}

func (o options) has(name string) bool { return o[name] != nil }

func (o options) texts(name string) []string { return model.Leaves[string](o[name]) }

// arguments writes those of the named options that are set, for a reader function.
func (o options) arguments(names ...string) string {
	var sql strings.Builder
	for _, name := range names {
		if o.has(name) {
			fmt.Fprintf(&sql, ", %s = %s", name, literal(o[name]))
		}
	}
	return sql.String()
}

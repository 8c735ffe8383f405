package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/storage"
)

// A Target is a file, or a folder of partitions, and how to write it.
type Target struct {
	Path string
	// Format is by default the one that Path shows, or Parquet for partitions.
	Format      string
	PartitionBy []string
	Options     *dag.Object
	// Sheets names a workbook's sheets. By default it has one.
	Sheets []string

	// Files reaches the path, with the same credentials as DuckDB.
	Files *storage.Client
	// Scratch is a folder in which partitions wait to be uploaded.
	Scratch string
}

// Check finds the faults that show without running a query.
func (t Target) Check() error {
	_, _, err := t.settings()
	return err
}

func (t Target) settings() (format string, given options, err error) {
	if locationOf(t.Path).IsWeb() {
		return "", nil, fmt.Errorf("%s is a web address, which can only be read; export to a file or a bucket", redacted(t.Path))
	}
	if format = cmp.Or(t.Format, formatOf(t.Path)); format == "" && len(t.PartitionBy) > 0 {
		format = formatParquet
	}
	if err := checkFormat(format, t.Path); err != nil {
		return "", nil, err
	}
	if strings.HasSuffix(t.Path, "/") && len(t.PartitionBy) == 0 {
		return "", nil, fmt.Errorf("%s is a folder; name a file, or set partition_by", t.Path)
	}
	if err := t.checkSheets(); err != nil {
		return "", nil, err
	}
	if given, err = checkOptions(t.Options, format, writeOptions(format)); err != nil {
		return "", nil, err
	}
	if compression := compressionOf(t.Path); compression != uncompressed && !given.has("compression") {
		if format == formatParquet {
			return "", nil, fmt.Errorf("%s: Parquet is compressed inside; end the name with .parquet and set options: {compression: %s}", t.Path, compression)
		}
		given["compression"] = compression
	}
	return format, given, nil
}

// A QueryAround runs the statement made by putting a query for the rows to
// export between before and after.
type QueryAround func(ctx context.Context, before, after string) (*dag.Rows, error)

// Export writes rows to the target, and counts them.
func Export(ctx context.Context, target Target, around QueryAround) (rows int64, err error) {
	format, given, err := target.settings()
	if err != nil {
		return 0, err
	}
	described, err := around(ctx, "DESCRIBE FROM (", ")")
	if err != nil {
		return 0, err
	}
	columns := describedColumns(described)
	w := writer{format: format, options: given, columns: columns}
	if w.partitions, err = findColumns("partition_by", target.PartitionBy, columns); err != nil {
		return 0, err
	}
	if len(w.partitions) == len(columns) {
		return 0, errors.New("partition_by names every column, which leaves none for the files")
	}
	selected, err := w.prepare()
	if err != nil {
		return 0, err
	}
	err = target.replace(ctx, func(path string) error {
		result, err := around(ctx, "COPY (SELECT "+selected+" FROM (SELECT "+w.checkedPartitions()+" FROM (", "))) TO "+quote(path)+" ("+w.copyOptions()+")")
		if err == nil {
			rows, _ = result.Values[0][0].(int64)
		}
		return err
	})
	return rows, err
}

// replace has DuckDB write to a path from which the target appears whole or not at all.
func (t Target) replace(ctx context.Context, write func(path string) error) error {
	if len(t.PartitionBy) > 0 {
		return t.Files.ReplaceFolders(ctx, dag.Path{URL: t.Path}, t.Scratch, write)
	}
	if place := locationOf(t.Path); place.IsLocal() {
		return storage.ReplaceFile(ctx, place.Key, write)
	}
	return write(t.Path) // An object appears only when its statement succeeds.
}

// findColumns returns names in the columns' own letter case.
func findColumns(key string, names []string, columns []dag.Column) ([]string, error) {
	var all, found []string
	for _, c := range columns {
		all = append(all, c.Name)
	}
	for _, name := range names {
		i := indexFold(all, name)
		if i < 0 {
			return nil, fmt.Errorf("%s names %q, which is not a column%s", key, name, suggest.Hint(name, all))
		}
		found = append(found, all[i])
	}
	return found, nil
}

type writer struct {
	format     string
	options    options
	columns    []dag.Column
	partitions []string
}

// prepare sets the format's own options, and returns the columns to select.
func (w *writer) prepare() (string, error) {
	w.options["format"] = family(w.format)
	switch w.format {
	case formatParquet:
		w.recordPartitionTypes()
		return joinEach(w.columns, parquetValue), nil
	case formatJSON, formatNDJSON:
		if len(w.partitions) > 0 {
			return w.jsonAsText()
		}
		w.options["array"] = w.format == formatJSON
		return "*", nil
	case formatExcelCSV:
		maps.Copy(w.options, options{"prefix": "\uFEFF", "new_line": "\r\n", "suffix": "\r\n"})
	case formatTSV:
		w.options["delim"] = option(w.options, "delim", "\t")
	}
	if forced := w.options.texts("force_quote"); !slices.Equal(forced, []string{"*"}) {
		if _, err := findColumns("force_quote", forced, w.columns); err != nil {
			return "", err
		}
	}
	if w.options.has("write_partition_columns") || w.options.has("force_quote") || w.options.has("quote") || w.options.has("escape") {
		return "*", nil
	}
	return w.quotedCells(), nil
}

// jsonAsText writes each row's JSON as a bare CSV cell, because DuckDB's JSON
// writer cannot partition.
func (w *writer) jsonAsText() (string, error) {
	if w.options.has("dateformat") || w.options.has("timestampformat") || w.options.has("write_partition_columns") {
		return "", errors.New("partitioned JSON takes no option but compression")
	}
	maps.Copy(w.options, options{"format": formatCSV, "header": false, "quote": "", "escape": ""})
	if w.format == formatJSON {
		maps.Copy(w.options, options{"prefix": "[\n", "new_line": ",\n", "suffix": "\n]\n"})
	}
	own := slices.DeleteFunc(slices.Clone(w.columns), func(c dag.Column) bool { return slices.Contains(w.partitions, c.Name) })
	fields := joinEach(own, func(c dag.Column) string { return quote(c.Name) + ": " + ident(c.Name) })
	return "to_json({" + fields + "}), " + joinEach(w.partitions, ident), nil
}

// quotedCells takes quoting over from DuckDB, which leaves spaces at the ends
// of a text bare, where a reader takes them for padding.
func (w *writer) quotedCells() string {
	delim, null := option(w.options, "delim", ","), option(w.options, "nullstr", "")
	needsQuotes := `^[ #]| $|["\r\n]|` + regexp.QuoteMeta(delim) + `|^` + regexp.QuoteMeta(null) + `$`
	if w.format == formatExcelCSV {
		needsQuotes += `|[,;\t]` // The reader's own settings decide which of these it splits at.
	}
	pattern := regexp.MustCompile(needsQuotes)
	w.options["quote"], w.options["escape"] = "", ""
	return joinEach(w.columns, func(c dag.Column) string {
		if slices.Contains(w.partitions, c.Name) {
			return ident(c.Name)
		}
		name, text := c.Name, ident(c.Name)+"::VARCHAR"
		if w.format == formatExcelCSV {
			name, text = escapeFormulas(c)
		}
		if pattern.MatchString(name) {
			name = ident(name)
		}
		switch {
		case c.Type == "DATE" && w.options.has("dateformat"):
			text = "strftime(" + ident(c.Name) + ", " + literal(w.options["dateformat"]) + ")"
		case strings.HasPrefix(c.Type, "TIMESTAMP") && !strings.HasSuffix(c.Type, "]") && w.options.has("timestampformat"):
			text = "strftime(" + ident(c.Name) + ", " + literal(w.options["timestampformat"]) + ")"
		case (isNumeric(c.Type) || c.Type == "DATE" || c.Type == "TIMESTAMP") && null == "" && strings.Trim(delim, ",;|\t") == "":
			return ident(c.Name) + " AS " + ident(name)
		}
		return fmt.Sprintf(`CASE WHEN regexp_matches(%s, %s) THEN '"' || replace(%[1]s, '"', '""') || '"' ELSE %[1]s END AS %[3]s`,
			text, quote(needsQuotes), ident(name))
	})
}

// escapeFormulas returns a column's name, and SQL for its text, with an apostrophe
// before whatever a spreadsheet program would take for a formula.
func escapeFormulas(c dag.Column) (name, text string) {
	const formulaStarts = "-=+@\t\r"
	name, text = c.Name, ident(c.Name)+"::VARCHAR"
	if strings.IndexAny(name, formulaStarts) == 0 {
		name = "'" + name
	}
	if !isNumeric(c.Type) {
		text = fmt.Sprintf("regexp_replace(%s, %s, %s)", text, quote("^["+formulaStarts+"]"), quote(`'\0`))
	}
	return name, text
}

var hugeInteger = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bU?HUGEINT($|[,)\[])`) })

// parquetValue selects a column as a type that Parquet holds exactly. DuckDB
// would write 128-bit integers as doubles, and cut intervals to milliseconds.
func parquetValue(c dag.Column) string {
	name := ident(c.Name)
	refuse := func(when, value, why string) string {
		message := fmt.Sprintf("Parquet cannot hold column %q exactly: %s; cast it to VARCHAR", c.Name, why)
		return fmt.Sprintf("CASE WHEN %s THEN error(%s) ELSE %s END AS %s", when, quote(message), value, name)
	}
	if c.Type == "INTERVAL" {
		return refuse("microsecond("+name+") % 1000 <> 0", name, "an interval has microseconds")
	}
	if exact := hugeInteger().ReplaceAllString(c.Type, "DECIMAL(38,0)$1"); exact != c.Type {
		cast := "TRY_CAST(" + name + " AS " + exact + ")"
		return refuse(cast+"::"+c.Type+" IS DISTINCT FROM "+name, cast, "an integer has more than 38 digits")
	}
	return name
}

func (w *writer) copyOptions() string {
	all := joinEach(slices.Sorted(maps.Keys(w.options)), func(name string) string {
		if name != "force_quote" {
			return ident(name) + " " + literal(w.options[name])
		}
		if forced := w.options.texts(name); !slices.Equal(forced, []string{"*"}) {
			return name + " (" + joinEach(forced, ident) + ")"
		}
		return name + " *"
	})
	if len(w.partitions) == 0 {
		return all
	}
	extension := strings.Replace(w.format, formatExcelCSV, formatCSV, 1)
	if w.format != formatParquet {
		extension += compressedSuffix(option(w.options, "compression", ""))
	}
	return fmt.Sprintf("%s, partition_by (%s), file_extension %s", all, joinEach(w.partitions, ident), quote(extension))
}

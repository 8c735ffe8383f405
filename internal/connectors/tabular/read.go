package tabular

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/storage"
)

// ErrNoColumns means that there is nothing to make a table from.
var ErrNoColumns = errors.New("there is nothing to load")

// A Source is a set of files, and how to read them.
type Source struct {
	// Paths are files, folders and globs.
	Paths []string
	// Format is by default the one that the files' names show.
	Format string
	// Sheet is a workbook's sheet, by name or position.
	Sheet string
	// Columns maps names to DuckDB types.
	Columns  *dag.Object
	Encoding string
	Options  *dag.Object
	Into     Destination
	// Choose, if set, says whether to read a file, given its name and version. Each
	// row then has its file's name in the column NameColumn.
	Choose     func(name, version string) bool
	NameColumn string

	// Files reaches the paths, with the same credentials as DuckDB.
	Files *storage.Client
	// Scratch is a folder for copies of files that DuckDB cannot read as they are.
	Scratch string
	// Log is told what was decided.
	Log io.Writer
}

// A Write stores the rows of a SELECT. If it fails it must leave nothing
// behind, as it may be called again with another.
type Write func(ctx context.Context, query string) error

// Read calls write with a query for the source's rows.
func Read(ctx context.Context, source Source, query Query, write Write) error {
	r := &reader{Source: source, query: query, logged: map[string]bool{}}
	r.scratch = filepath.Join(source.Scratch, "load-"+rand.Text())
	defer os.RemoveAll(r.scratch)
	r.write = func(ctx context.Context, query string) error {
		if r.hasNameColumn {
			return fmt.Errorf("a file has a column %s, which only: new adds itself; rename it, or leave it out of the file", r.NameColumn)
		}
		return write(ctx, query)
	}

	files, err := r.findFiles(ctx)
	if err != nil {
		return err
	}
	if err := r.configure(ctx, files); err != nil {
		return err
	}
	err = inParallel(ctx, len(files), func(ctx context.Context, i int) error {
		if err := r.fetch(ctx, &files[i]); err != nil {
			return err
		}
		return r.checkNotTruncated(ctx, files[i])
	})
	if err != nil {
		return err
	}
	return nameOriginals(r.read(ctx, files), files)
}

func (r *reader) read(ctx context.Context, files []file) error {
	switch family(r.Format) {
	case formatCSV:
		return r.readCSV(ctx, files)
	case formatXLSX:
		return r.readWorkbooks(ctx, files)
	case formatJSON:
		return r.readJSON(ctx, files)
	}
	return r.readParquet(ctx, files)
}

// Check finds the faults that show without reading a file.
func (s Source) Check() error {
	if _, err := findEncoding(s.Encoding); err != nil {
		return err
	}
	for name, typ := range s.Columns.All() {
		if _, isText := typ.(string); !isText {
			return fmt.Errorf("columns: %s needs a DuckDB type, such as VARCHAR or DECIMAL(10,2)", name)
		}
	}
	for _, path := range s.Paths {
		if format := cmp.Or(s.Format, formatOf(path)); format != "" {
			_, err := checkOptions(s.Options, format, readOptions(format))
			return cmp.Or(checkFormat(format, path), err)
		}
	}
	return nil
}

type reader struct {
	Source
	query Query
	write Write

	options        options
	encoding       encoding.Encoding
	declared       []dag.Column
	valueFormatsOf [onlyTimes + 1][]*valueFormat

	scratch string
	copies  atomic.Int64
	logged  map[string]bool
	// hasNameColumn says that a file has its own column of that name.
	hasNameColumn bool
}

func (r *reader) configure(ctx context.Context, files []file) (err error) {
	if r.Format == "" {
		if r.Format, err = sharedFormat(files); err != nil {
			return err
		}
	}
	if err := r.Check(); err != nil {
		return err
	}
	if r.Sheet != "" && r.Format != formatXLSX {
		return fmt.Errorf("sheet is for workbooks, and the format is %s", r.Format)
	}
	if r.encoding, err = findEncoding(r.Encoding); err != nil {
		return err
	}
	if r.options, err = checkOptions(r.Options, r.Format, readOptions(r.Format)); err != nil {
		return err
	}
	if !option(r.options, "hive_partitioning", true) {
		for i := range files {
			files[i].partitions = nil
		}
	}
	for name, typ := range r.Columns.All() {
		canonical, err := readType(ctx, r.query, fmt.Sprint(typ))
		if err != nil {
			return fmt.Errorf("columns: the type of %s, %q: %w", name, typ, err)
		}
		r.declared = append(r.declared, dag.Column{Name: name, Type: canonical})
	}
	return nil
}

// loadNothing stands in for files that have no columns of their own.
func (r *reader) loadNothing(ctx context.Context) error {
	if len(r.declared) == 0 {
		return fmt.Errorf("%w: %s is empty, and no columns key gives it columns", ErrNoColumns, joinEach(r.Paths, redacted))
	}
	columns := r.declared
	if r.Choose != nil {
		columns = append(slices.Clip(columns), dag.Column{Name: r.NameColumn, Type: "VARCHAR"})
	}
	return r.write(ctx, "SELECT "+joinEach(columns, func(c dag.Column) string {
		return "NULL::" + c.Type + " AS " + ident(c.Name)
	})+" LIMIT 0")
}

// logf logs a decision, once however many files lead to it.
func (r *reader) logf(format string, arguments ...any) {
	if text := fmt.Sprintf(format, arguments...); !r.logged[text] {
		r.logged[text] = true
		fmt.Fprintln(r.Log, text)
	}
}

func (r *reader) declaredType(name string) string {
	for _, declared := range r.declared {
		if strings.EqualFold(declared.Name, name) {
			return declared.Type
		}
	}
	return ""
}

package tabular

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
)

// readJSON learns the keys and types from every record, and then has DuckDB read them.
func (r *reader) readJSON(ctx context.Context, files []file) error {
	for i := range files {
		if err := r.dropMalformed(ctx, &files[i]); err != nil {
			return err
		}
	}
	under := option(r.options, "records", "")
	found, err := r.inferJSONSchema(ctx, files, strings.FieldsFunc(under, func(char rune) bool { return char == '.' }))
	if key := found.wrapper(); err == nil && key != "" && !r.options.has("records") {
		if len(found.record.fields) > 1 {
			r.logf("Each file is one row (options: {records: %s} reads the list under that key as rows)", key)
		} else {
			r.logf(`Reading the records under %q (options: {records: ""} reads each file as one row)`, key)
			found, err = r.inferJSONSchema(ctx, files, []string{key})
		}
	}
	if err = cmp.Or(err, found.record.checkKeys()); err != nil {
		return err
	}
	if err = r.loadJSON(ctx, found); errorContains(err, "UTF-8") {
		return fmt.Errorf("%w: %w", errNotUTF8, err)
	}
	return err
}

// dropMalformed leaves out the lines that are not JSON, if ignore_errors asks
// for that and the file has a record a line.
func (r *reader) dropMalformed(ctx context.Context, f *file) error {
	if !option(r.options, "ignore_errors", false) {
		return nil
	}
	dropped, byLine := 0, r.Format == formatNDJSON
	path, err := r.copyText(ctx, *f, func(out *bufio.Writer, text io.Reader) error {
		s := newScanner(text, csvSyntax{})
		for s.lines.Scan() {
			line := s.lines.Bytes()
			valid := json.Valid(line) || strings.TrimSpace(s.lines.Text()) == ""
			if s.line++; s.line == 1 && valid && line[0] == '{' {
				byLine = true
			}
			if byLine && !valid {
				dropped++
			} else {
				_, _ = out.Write(line) // The writer keeps its error for Flush.
			}
		}
		return s.lines.Err()
	})
	if f.moveTo(path); dropped > 0 {
		r.logf("Left out %d malformed line(s) of %s, as ignore_errors asks", dropped, f.name())
	}
	return err
}

type jsonFile struct {
	file
	// mustCopy is true if DuckDB would not read the right values from the file as it is.
	mustCopy bool
}

// A jsonSchema is what JSON files were found to hold.
type jsonSchema struct {
	record shape
	// under is the path of keys to the records, and files are those that have any.
	under []string
	files []jsonFile
	// several is true if some file is more than one bare object.
	several bool
}

// wrapper returns the first key with a list of objects, if each file is one object.
func (s *jsonSchema) wrapper() string {
	for _, f := range s.record.fields {
		if !s.several && f.only(lists) && (f.items.only(objects) || f.items.kinds == 0 && len(s.record.fields) == 1) {
			return f.name
		}
	}
	return ""
}

func (r *reader) inferJSONSchema(ctx context.Context, files []file, under []string) (*jsonSchema, error) {
	found := &jsonSchema{under: under}
	for _, f := range files {
		var records int
		var mustCopy bool
		err := r.withText(ctx, f, wholeFile, func(text io.Reader, plain bool) error {
			l, reached, values := newLexer(text), false, 0
			err := l.eachValue(func() {
				values++
				found.several = found.several || values > 1 || l.token[0] != '{'
				reached = l.eachRecord(under, func() { records++; found.record.observe(l, l.token) }) || reached
			})
			if err == nil && values > 0 && !reached {
				return fmt.Errorf("there is no key %q, which the records option names", strings.Join(under, "."))
			}
			mustCopy = !plain || l.sawLong || len(under) > 0
			return err
		})
		switch {
		case err != nil:
			return found, err
		case records == 0 || len(found.record.fields) == 0:
			r.logf("%s is empty", f.name())
			continue
		}
		found.files = append(found.files, jsonFile{f, mustCopy})
	}
	return found, nil
}

// copyJSON switches to a copy with a record a line, and long fractions as strings.
func (t *jsonTable) copyJSON(ctx context.Context, f *file, found *jsonSchema) error {
	path, err := t.copyText(ctx, *f, func(out *bufio.Writer, text io.Reader) error {
		l := newLexer(text)
		return l.eachValue(func() {
			l.eachRecord(found.under, func() {
				if t.omits {
					t.copyMarked(l, out, &found.record)
				} else {
					l.copyValue(out)
				}
				_ = out.WriteByte('\n')
			})
		})
	})
	f.moveTo(path)
	return err
}

func (r *reader) loadJSON(ctx context.Context, found *jsonSchema) error {
	t := &jsonTable{table: r.newTable(), separator: option(r.options, "flatten", ""), records: found.record.count, spans: map[*shape]span{}}
	if option(r.options, "flatten", false) {
		t.separator = "_"
	}
	types := joinEach(found.record.fields, func(f *shape) string { return quote(f.name) + ": " + quote(t.add(ctx, f, f.name, ident(f.name))) })
	if t.err != nil {
		return t.err
	}
	var marks []string
	if t.omits {
		types, marks = types+", "+tablewrite.OmittedColumn+": 'VARCHAR'", []string{tablewrite.OmittedColumn}
	}
	var layouts groups[file]
	for _, f := range found.files {
		f.compression = cmp.Or(f.compression, r.compression(f.path))
		if f.mustCopy || t.omits {
			if err := t.copyJSON(ctx, &f.file, found); err != nil {
				return err
			}
		}
		layouts.add(fmt.Sprint(f.layout(), f.rewritten), f.file)
	}
	for _, alike := range layouts.all {
		format := option(r.options, "format", "auto")
		if alike[0].rewritten {
			format = "auto"
		}
		t.addPart(fmt.Sprintf("SELECT %s FROM read_json(%s, format = %s%s, compression = %s, records = true, columns = {%s})",
			strings.Join(slices.Concat(t.selected, t.fromPaths(alike, t.names), marks), ", "), fileList(alike),
			quote(format), r.options.arguments("maximum_object_size"), quote(alike[0].compression), types))
	}
	return t.load(ctx)
}

// A jsonTable makes columns of shapes.
type jsonTable struct {
	*table
	// separator joins the names of nested keys. Without one, objects stay whole.
	separator       string
	names, selected []string
	records         int
	spans           map[*shape]span
	// err is the first fault that add met.
	err error
}

// add adds the columns for what the SQL value holds, and returns the type to read it as.
func (t *jsonTable) add(ctx context.Context, s *shape, name, value string) string {
	declared, first := t.declaredType(name), len(t.names)
	if t.separator != "" && declared == "" && s.isStruct() {
		fields := joinEach(s.fields, func(f *shape) string {
			return ident(f.name) + " " + t.add(ctx, f, name+t.separator+f.name, value+"["+quote(f.name)+"]")
		})
		t.spans[s] = span{from: first, to: len(t.names), isFlattened: true}
		return "STRUCT(" + fields + ")"
	}
	if t.byName[strings.ToLower(name)] != nil {
		t.err = cmp.Or(t.err, fmt.Errorf(`flatten gives two columns the name %q; choose another separator, as in options: {flatten: "."}`, name))
	}
	t.names, t.selected = append(t.names, name), append(t.selected, value+" AS "+ident(name))
	t.spans[s] = span{from: first, to: first + 1}
	t.omits = t.omits || t.Into.Mode == database.Merge && s.count < t.records

	stored, err := t.storedShape(ctx, name, s)
	t.err = cmp.Or(t.err, err)
	typ, nested := s.readAs(stored), s.kinds&(objects|lists) != 0
	formatted := s.only(stringKinds) && (t.options.has("dateformat") || t.options.has("timestampformat"))
	switch {
	case declared == "JSON", declared == "VARCHAR":
		typ = declared
	case stored.Name == "JSON", stored.Name == "VARCHAR" && s.typ() != "VARCHAR":
	case !nested && (declared != "" || typ == "VARCHAR" || formatted):
		holds := onlyNumbers
		if s.only(stringKinds) && !isNumeric(stored.Name) {
			holds = onlyTimes
		}
		c := t.textColumn(name, holds)
		for _, text := range s.samples {
			c.sample(text)
		}
		return "VARCHAR"
	}
	t.nativeColumn(name, typ)
	return typ
}

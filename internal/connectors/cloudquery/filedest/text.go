package filedest

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

// A text encodes CSV, or a line of JSON for each row.
type text struct {
	spec   Spec
	fields []arrow.Field
	zip    *gzip.Writer
	out    *bufio.Writer
	// header is CSV's first line, until that is written.
	header []string
}

func newText(spec Spec, schema *arrow.Schema, out io.Writer) *text {
	t := &text{spec: spec, fields: schema.Fields()}
	if spec.Compression != "" {
		t.zip = gzip.NewWriter(out)
		out = t.zip
	}
	t.out = bufio.NewWriterSize(out, 64<<10)
	if spec.Format == "csv" && !spec.FormatSpec.SkipHeader {
		for _, field := range t.fields {
			t.header = append(t.header, field.Name)
		}
	}
	return t
}

func (t *text) delimiter() rune {
	comma, _ := utf8.DecodeRuneInString(cmp.Or(t.spec.FormatSpec.Delimiter, ","))
	return comma
}

func (t *text) resume(_ context.Context, old io.Reader) (err error) {
	if t.zip != nil {
		if old, err = gzip.NewReader(old); err != nil {
			return err
		}
	}
	old = io.TeeReader(old, t.out)
	if t.header != nil {
		lines := csv.NewReader(old)
		lines.Comma = t.delimiter()
		switch header, err := lines.Read(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !slices.Equal(header, t.header):
			return errors.New("it has other columns; move it away, or put {{UUID}} in path")
		}
		t.header = nil
	}
	_, err = io.Copy(io.Discard, old)
	return err
}

func (t *text) add(_ context.Context, record arrow.RecordBatch) error {
	if t.spec.Format == "csv" {
		return t.addCSV(record)
	}
	lines, object := json.NewEncoder(t.out), map[string]any{}
	lines.SetEscapeHTML(false)
	for row := range int(record.NumRows()) {
		for i, field := range t.fields {
			object[field.Name] = jsonValue(field, record.Column(i), row)
		}
		if err := lines.Encode(object); err != nil {
			return err
		}
	}
	return nil
}

func (t *text) addCSV(record arrow.RecordBatch) (err error) {
	lines := csv.NewWriter(t.out) // It shares the buffer, so only end need flush.
	lines.Comma = t.delimiter()
	if t.header != nil {
		if err := lines.Write(t.header); err != nil {
			return err
		}
		t.header = nil
	}
	cells := make([]string, len(t.fields))
	for row := range int(record.NumRows()) {
		for i, field := range t.fields {
			if cells[i], err = csvCell(field, record.Column(i), row); err != nil {
				return err
			}
		}
		if err := lines.Write(cells); err != nil {
			return err
		}
	}
	return nil
}

func (t *text) end(context.Context) error {
	if err := t.out.Flush(); err != nil || t.zip == nil {
		return err
	}
	return t.zip.Close()
}

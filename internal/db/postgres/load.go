package postgres

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

var errNUL = errors.New("a value has a NUL character, which PostgreSQL cannot hold in text; remove it, or make the column a BLOB")

func (c *conn) Load(ctx context.Context, table sqltext.Name, columns []dag.Column, rows database.Batches) (int64, error) {
	stored, err := c.Columns(ctx, table)
	if err != nil {
		return 0, err
	}
	names, natives := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		name := storedName(column.Name, stored)
		names[i] = sqltext.QuoteName(name)
		if at := slices.IndexFunc(stored, func(column database.StoredColumn) bool { return column.Name == name }); at >= 0 {
			natives[i] = stored[at].Native
		}
	}
	format, isBinary := binaryFormat(columns, natives)
	if !isBinary {
		format = textFormat(columns)
	}
	return c.copyIn(ctx, table, strings.Join(names, ", "), format.name, func(to io.Writer) error {
		return format.write(to, columns, rows)
	})
}

// copyIn stores what produce writes, in one of COPY's formats, in a list of a table's columns or in all.
func (c *conn) copyIn(ctx context.Context, table sqltext.Name, columns, format string, produce func(io.Writer) error) (count int64, err error) {
	refuses, err := c.refusesCopy(ctx, table)
	if refuses {
		count, err = c.insertStaged(ctx, table, columns, func(staged sqltext.Name) error {
			_, err := c.copyFrom(ctx, staged, columns, format, produce)
			return err
		})
	} else if err == nil {
		count, err = c.copyFrom(ctx, table, columns, format, produce)
	}
	if err != nil {
		return 0, err
	}
	return count, c.refreshViews(ctx)
}

// copyFrom runs COPY. Rows in a table that has just been emptied are frozen, so
// that even a reader with an older snapshot sees them.
func (c *conn) copyFrom(ctx context.Context, table sqltext.Name, columns, format string, produce func(io.Writer) error) (int64, error) {
	target := table.String()
	if columns != "" {
		target += " (" + columns + ")"
	}
	statement := fmt.Sprintf("COPY %s FROM STDIN (FORMAT %s, FREEZE %t)", target, format, c.emptied == table.String())
	c.emptied = ""
	from, to := io.Pipe()
	var count int64
	done := make(chan error)
	go func() {
		tag, err := c.server.CopyFrom(ctx, from, statement)
		count = tag.RowsAffected()
		_ = from.Close() // It cannot fail.
		done <- err
	}()
	err := produce(to)
	_ = to.CloseWithError(err)
	if copyErr := <-done; err == nil || errors.Is(err, io.ErrClosedPipe) {
		err = explain(ctx, copyErr, "")
	}
	return count, err
}

// A copyFormat is one of COPY's ways to write rows.
type copyFormat struct {
	name, header, trailer, null string
	rowStart                    []byte
	// isDelimited says that a tab or a line break follows each value.
	isDelimited bool
	writers     []writer
}

// A writer appends a value that is not NULL.
type writer func(out []byte, from *database.Vector, row int) ([]byte, error)

func (f *copyFormat) write(to io.Writer, columns []dag.Column, rows database.Batches) error {
	data := []byte(f.header)
	for batch, err := range rows {
		if err == nil {
			data, err = f.appendRows(data, batch, columns)
		}
		if err == nil {
			_, err = to.Write(data)
		}
		if err != nil {
			return err
		}
		data = data[:0]
	}
	_, err := to.Write(append(data, f.trailer...))
	return err
}

func (f *copyFormat) appendRows(out []byte, batch *database.Batch, columns []dag.Column) (_ []byte, err error) {
	for row := range batch.Len() {
		out = append(out, f.rowStart...)
		for i, write := range f.writers {
			if vector := &batch.Vectors[i]; vector.Nulls[row] {
				out = append(out, f.null...)
			} else if out, err = write(out, vector, row); err != nil {
				return nil, fmt.Errorf("column %q: %w", columns[i].Name, err)
			}
			if f.isDelimited {
				out = append(out, '\t')
			}
		}
		if f.isDelimited {
			out[len(out)-1] = '\n'
		}
	}
	return out, nil
}

func textFormat(columns []dag.Column) copyFormat {
	format := copyFormat{name: "text", null: `\N`, isDelimited: true}
	for _, column := range columns {
		format.writers = append(format.writers, textWriter(column.Type))
	}
	return format
}

func textWriter(kind string) writer {
	switch database.FormOf(kind) {
	case database.AsBool, database.AsInt:
		return func(out []byte, from *database.Vector, row int) ([]byte, error) {
			return strconv.AppendInt(out, from.Ints[row], 10), nil
		}
	case database.AsFloat:
		return func(out []byte, from *database.Vector, row int) ([]byte, error) {
			return appendFloat(out, from.Floats[row]), nil
		}
	case database.AsBlob:
		return func(out []byte, from *database.Vector, row int) ([]byte, error) {
			return hex.AppendEncode(append(out, `\\x`...), from.Bytes(row)), nil
		}
	case database.AsText:
	}
	item, isArray := arrayItem(kind)
	hasNanoseconds := strings.HasSuffix(kind, "_NS")
	return func(out []byte, from *database.Vector, row int) (_ []byte, err error) {
		text := from.Bytes(row)
		if isArray {
			text, err = arrayText(text, item)
		} else if hasNanoseconds {
			err = checkMicroseconds(string(text))
		}
		if err != nil {
			return nil, err
		}
		return appendEscaped(out, text)
	}
}

func appendFloat(out []byte, number float64) []byte {
	if math.IsInf(number, 0) {
		return append(strconv.AppendFloat(out, number, 'g', -1, 64), "inity"...)
	}
	return strconv.AppendFloat(out, number, 'g', -1, 64)
}

func appendEscaped(out, text []byte) ([]byte, error) {
	copied := 0
	for i, b := range text {
		if b > '\r' && b != '\\' {
			continue
		}
		if b == 0 {
			return nil, errNUL
		}
		out, copied = append(append(out, text[copied:i]...), '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7), i+1
	}
	return append(out, text[copied:]...), nil
}

func checkMicroseconds(moment string) error {
	if _, fraction, _ := strings.Cut(moment, "."); len(strings.TrimRight(fraction, "0")) > len("999999") {
		return fmt.Errorf("PostgreSQL would round %s to microseconds; cast the column to TIMESTAMP, TIME or VARCHAR", moment)
	}
	return nil
}

// arrayText turns a JSON list of plain values into an array.
func arrayText(list []byte, kind string) ([]byte, error) {
	var items []json.RawMessage
	if kind == "FLOAT" || kind == "DOUBLE" { // NaN and Infinity may be bare, which JSON does not allow.
		return slices.Concat([]byte("{"), bytes.Trim(list, "[]"), []byte("}")), nil
	} else if err := json.Unmarshal(list, &items); err != nil {
		return nil, err
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if texts[i] = string(item); item[0] != '"' {
			continue
		}
		err := json.Unmarshal(item, &texts[i])
		if err == nil && strings.HasSuffix(kind, "_NS") {
			err = checkMicroseconds(texts[i])
		}
		if err != nil {
			return nil, err
		}
		if kind == "BLOB" { // DuckDB's \xNN escapes become octal ones.
			texts[i] = octalEscapes(texts[i])
		}
		texts[i] = quoteItem(texts[i])
	}
	return []byte("{" + strings.Join(texts, ",") + "}"), nil
}

func octalEscapes(blob string) string {
	parts := strings.Split(blob, `\x`)
	for i, part := range parts[1:] {
		if b, err := hex.DecodeString(part[:min(2, len(part))]); err == nil && len(b) == 1 {
			parts[i+1] = fmt.Sprintf(`\%03o%s`, b[0], part[2:])
		}
	}
	return strings.Join(parts, "")
}

func quoteItem(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

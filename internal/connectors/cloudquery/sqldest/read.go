package sqldest

import (
	"context"
	"encoding/hex"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/db"
)

// Read is for cursors, which are few and flat. It fetches them all before it
// emits any, so that a slow reader holds no lock.
func (d *destination) Read(ctx context.Context, schema *arrow.Schema, emit func(arrow.RecordBatch) error) error {
	name := plugin.TableName(schema)
	rows, err := d.fetch(ctx, name, schema)
	if err != nil {
		return inTable(name, err)
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for chunk := range slices.Chunk(rows, database.BatchRows) {
		for i, field := range schema.Fields() {
			for _, row := range chunk {
				if err := d.engine.restore(builder.Field(i), field, row[i]); err != nil {
					return inTable(name, fmt.Errorf("column %s: %w", field.Name, err))
				}
			}
		}
		if err := emit(builder.NewRecordBatch()); err != nil {
			return err
		}
	}
	return nil
}

func (d *destination) fetch(ctx context.Context, table string, schema *arrow.Schema) (rows [][]any, err error) {
	selected := make([]string, schema.NumFields())
	for i, c := range d.engine.columns(schema) {
		name := sqltext.Name{table, c.name}.String()
		switch {
		case arrow.IsNested(schema.Field(i).Type.ID()):
			return nil, fmt.Errorf("column %s is a list, struct or map, which the built-in destination cannot read back; use engine: cli", c.name)
		case c.kind == "BLOB" && d.engine == postgres:
			selected[i] = "encode(" + name + ", 'hex')"
		case c.kind == "BLOB":
			selected[i] = fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN hex(%[1]s) END", name)
		case c.kind == "DOUBLE": // SQLite's text would lose digits.
			selected[i] = name
		default:
			selected[i] = "CAST(" + name + " AS TEXT)"
		}
	}
	err = d.transact(ctx, []string{table}, func(db *db.Conn) (err error) {
		rows, err = db.Fetch(ctx, "SELECT "+strings.Join(selected, ", ")+" FROM "+sqltext.QuoteName(table))
		return err
	})
	return rows, err
}

// restore appends a value as fetch selected it.
func (e engine) restore(builder array.Builder, field arrow.Field, value any) error {
	if value == nil {
		builder.AppendNull()
		return nil
	}
	text := fmt.Sprint(value)
	switch builder := builder.(type) {
	case interface{ Append(string) }:
		builder.Append(text)
		return nil
	case interface{ Append([]byte) }:
		if field.Type.ID() == arrow.FIXED_SIZE_BINARY && extension(field) == "" && e != sqlite {
			break // It is stored in base64, which the builder reads.
		}
		data, err := storedBytes(field, text)
		if err == nil {
			builder.Append(data)
		}
		return err
	case *array.Uint64Builder:
		if wrapped, err := strconv.ParseInt(text, 10, 64); err == nil {
			text = strconv.FormatUint(uint64(wrapped), 10)
		}
	case *array.Date32Builder, *array.Date64Builder:
		text, _, _ = strings.Cut(text, " ")
	}
	return builder.AppendValueFromString(text)
}

func storedBytes(field arrow.Field, text string) ([]byte, error) {
	switch extension(field) {
	case "json", "inet":
		return []byte(text), nil
	case "mac":
		return net.ParseMAC(text)
	}
	data, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if fixed, isFixed := field.Type.(*arrow.FixedSizeBinaryType); isFixed && len(data) != fixed.ByteWidth {
		return nil, fmt.Errorf("a value does not have %d bytes", fixed.ByteWidth)
	}
	return data, err
}

package duckdb

import (
	"context"
	"fmt"
	"strings"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// Unload has DuckDB put each column in its form, so that only bytes are copied here.
func (c *conn) Unload(ctx context.Context, query string, args []any, columns []dag.Column, send func(*database.Batch) error) error {
	selected := make([]string, len(columns))
	for i, column := range columns {
		selected[i] = inForm(fmt.Sprint("#", i+1), column.Type)
	}
	return c.Run(ctx, "SELECT "+strings.Join(selected, ", ")+" FROM ("+query+")", args, batchSink{columns: columns, send: send})
}

// inForm returns SQL for a column as a batch holds it.
func inForm(column, kind string) string {
	format := "CAST(%s AS VARCHAR)"
	switch form := database.FormOf(kind); {
	case form == database.AsBlob:
		format = "%s"
	case form == database.AsBool || form == database.AsInt:
		format = "CAST(%s AS BIGINT)"
	case kind == "FLOAT": // 0.1 is to arrive as 0.1, and not as 0.10000000149.
		format = "CAST(CAST(%s AS VARCHAR) AS DOUBLE)"
	case form == database.AsFloat:
		format = "CAST(%s AS DOUBLE)"
	case kind == "TIMESTAMP WITH TIME ZONE": // In UTC, whatever the session's zone.
		format = "CASE WHEN isfinite(%s) THEN CAST(make_timestamp(epoch_us(%[1]s)) AS VARCHAR) || '+00' ELSE CAST(%[1]s AS VARCHAR) END"
	case len(sqltext.ParseType(kind).Members) > 0:
		return fmt.Sprintf("CAST(to_json(CAST(%s AS %s)) AS VARCHAR)", column, sqltext.ParseType(kind).WithText(isLongDecimal))
	}
	return fmt.Sprintf(format, column)
}

// isLongDecimal reports whether readers of JSON would round a type's numbers.
func isLongDecimal(kind string) bool {
	const exactDigits = 15
	var width int
	_, err := fmt.Sscanf(kind, "DECIMAL(%d,", &width)
	return err == nil && width > exactDigits
}

// A batchSink takes a result in chunks, and so is never given a row.
type batchSink struct {
	database.RowSink
	columns []dag.Column
	send    func(*database.Batch) error
}

func (s batchSink) sendChunk(chunk api.DataChunk) error {
	batch, rows := database.NewBatch(s.columns), uint64(api.DataChunkGetSize(chunk))
	for i := range batch.Vectors {
		copyOut(&batch.Vectors[i], api.DataChunkGetVector(chunk, api.IdxT(i)), rows)
	}
	return s.send(batch)
}

func copyOut(to *database.Vector, from api.Vector, rows uint64) {
	data, validity := api.VectorGetData(from), api.VectorGetValidity(from)
	for row := range rows {
		switch {
		case validity != nil && at[uint64](validity, row/64)&(1<<(row%64)) == 0:
			to.AddNull()
		case to.Form == database.AsFloat:
			to.AddFloat(at[float64](data, row))
		case to.Form == database.AsInt || to.Form == database.AsBool:
			to.AddInt(at[int64](data, row))
		default:
			to.AddBytes(unsafe.Slice((*storedString)(data), rows)[row].bytes())
		}
	}
}

// A storedString is DuckDB's string_t. Short text is within it, and longer text
// is pointed to by its last eight bytes.
type storedString struct {
	length uint32
	inline [12]byte
}

func (s *storedString) bytes() []byte {
	if int(s.length) <= len(s.inline) {
		return s.inline[:s.length]
	}
	return unsafe.Slice(at[*byte](unsafe.Pointer(s), 1), s.length)
}

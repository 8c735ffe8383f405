package duckdb

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"unicode/utf8"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// Load appends each column in its form, and has DuckDB cast it to its type.
func (c *conn) Load(ctx context.Context, table sqltext.Name, columns []dag.Column, rows database.Batches) (int64, error) {
	types := make([]api.LogicalType, len(columns))
	names := make([]string, len(columns))
	for i, column := range columns {
		types[i], names[i] = api.CreateLogicalType(formType(database.FormOf(column.Type))), column.Name
		defer api.DestroyLogicalType(&types[i])
	}
	var appender api.Appender
	defer api.AppenderDestroy(&appender)
	if api.AppenderCreateQuery(c.handle, insertAppended(table, columns), types, "", names, &appender) == api.StateError {
		return 0, newStatementError(api.AppenderError(appender))
	}
	defer api.AppenderClear(appender) // Or destroying it would store the rows before an error.
	chunk := api.CreateDataChunk(types)
	defer api.DestroyDataChunk(&chunk)
	return appendAll(ctx, appender, chunk, columns, rows)
}

func formType(form database.Form) api.Type {
	return [...]api.Type{
		database.AsText: api.TypeVarchar, database.AsBlob: api.TypeBlob, database.AsFloat: api.TypeDouble,
		database.AsBool: api.TypeBigInt, database.AsInt: api.TypeBigInt,
	}[form]
}

func insertAppended(table sqltext.Name, columns []dag.Column) string {
	names, values := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		names[i] = sqltext.QuoteName(column.Name)
		if values[i] = names[i]; column.Type == "BLOB" || column.Type == "VARCHAR" {
			continue
		}
		converted := fmt.Sprintf("TRY_CAST(%s AS %s)", names[i], column.Type)
		if len(sqltext.ParseType(column.Type).Members) > 0 {
			converted = "TRY(" + dialect{}.Cast(names[i], column.Type) + ")"
		}
		refusal := sqltext.Quote(fmt.Sprintf("column %s is %s, which cannot hold the value ", names[i], column.Type))
		values[i] = fmt.Sprintf("coalesce(%s, CASE WHEN %s IS NOT NULL THEN error(%s || %[2]s) END)", converted, names[i], refusal)
	}
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM appended_data", table, strings.Join(names, ", "), strings.Join(values, ", "))
}

func appendAll(ctx context.Context, appender api.Appender, chunk api.DataChunk, columns []dag.Column, rows database.Batches) (int64, error) {
	// By itself the appender counts rows, however long they are.
	const mostHeld = 64 << 20
	count, held := int64(0), 0
	var pinned runtime.Pinner
	defer pinned.Unpin()
	for batch, err := range rows {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		api.DataChunkReset(chunk)
		for i := range batch.Vectors {
			if !copyIn(api.DataChunkGetVector(chunk, api.IdxT(i)), &batch.Vectors[i], &pinned) {
				return 0, fmt.Errorf("column %s has text that is not UTF-8", sqltext.QuoteName(columns[i].Name))
			}
			held += len(batch.Vectors[i].Data)
		}
		api.DataChunkSetSize(chunk, api.IdxT(batch.Len()))
		state := api.AppendDataChunk(appender, chunk)
		pinned.Unpin() // The appender has made its own copy.
		if state != api.StateError && held > mostHeld {
			state, held = api.AppenderFlush(appender), 0
		}
		if state == api.StateError {
			return 0, newStatementError(api.AppenderError(appender))
		}
		count += int64(batch.Len())
	}
	if api.AppenderFlush(appender) == api.StateError {
		return 0, newStatementError(api.AppenderError(appender))
	}
	return count, nil
}

// copyIn fills a vector, unless text for it is not UTF-8. Long values are
// pinned and pointed to, which saves a call into C and a copy for each.
func copyIn(to api.Vector, from *database.Vector, pinned *runtime.Pinner) (isValid bool) {
	data, rows := api.VectorGetData(to), len(from.Nulls)
	switch from.Form {
	case database.AsBool, database.AsInt:
		copy(unsafe.Slice((*int64)(data), rows), from.Ints)
	case database.AsFloat:
		copy(unsafe.Slice((*float64)(data), rows), from.Floats)
	case database.AsText, database.AsBlob:
		stored := unsafe.Slice((*storedString)(data), rows)
		if len(from.Data) > 0 {
			pinned.Pin(&from.Data[0])
		}
		for row := range stored {
			value := from.Bytes(row)
			if from.Form == database.AsText && !utf8.Valid(value) {
				return false
			}
			if stored[row] = (storedString{length: uint32(len(value))}); copy(stored[row].inline[:], value) < len(value) {
				binary.NativeEndian.PutUint64(stored[row].inline[4:], uint64(uintptr(unsafe.Pointer(&value[0]))))
			}
		}
	}
	api.VectorEnsureValidityWritable(to)
	validity := unsafe.Slice((*uint64)(api.VectorGetValidity(to)), database.BatchRows/64)
	for row, isNull := range from.Nulls {
		if isNull {
			validity[row/64] &^= 1 << (row % 64)
		}
	}
	return true
}

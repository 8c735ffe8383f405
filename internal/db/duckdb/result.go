package duckdb

import (
	"context"
	"errors"
	"fmt"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
)

// readResult reads a result to its end, and gives it to the sink if there is one.
func readResult(ctx context.Context, result *api.Result, sink database.RowSink) error {
	if vectors, ok := sink.(*VectorSink); ok {
		return vectors.read(ctx, result)
	}
	if bulk, ok := sink.(batchSink); ok {
		return eachChunk(ctx, result, bulk.sendChunk)
	}
	var decoders []decoder
	if sink != nil {
		var columns []dag.Column
		columns, decoders = describe(result)
		if err := sink.Columns(columns); err != nil {
			return err
		}
	}
	return eachChunk(ctx, result, func(chunk api.DataChunk) error { return readChunk(chunk, decoders, sink) })
}

func eachChunk(ctx context.Context, result *api.Result, read func(api.DataChunk) error) error {
	for {
		chunk := api.FetchChunk(*result)
		if chunk.Ptr == nil {
			break
		}
		err := read(chunk)
		api.DestroyDataChunk(&chunk)
		if err != nil {
			return err
		}
		if ctx.Err() != nil && api.ResultStatementType(*result) == api.StatementTypeSelect {
			return ctx.Err()
		}
	}
	switch message := api.ResultError(result); {
	case message == "":
		return nil
	case strings.HasPrefix(message, "INTERRUPT Error") && ctx.Err() == nil:
		// A thread that fails interrupts the others, and a stream now and then reports only that.
		return errors.New("the query failed after its first rows, and DuckDB lost the cause; " +
			"run it again, or as CREATE TABLE … AS, to see it")
	default:
		return newStatementError(message)
	}
}

func describe(result *api.Result) ([]dag.Column, []decoder) {
	count := api.ColumnCount(result)
	columns, decoders := make([]dag.Column, count), make([]decoder, count)
	for i := range count {
		decoders[i] = newDecoder(api.ColumnLogicalType(result, i))
		columns[i] = dag.Column{Name: api.ColumnName(result, i), Type: decoders[i].kind.String()}
	}
	database.MakeDistinct(columns)
	return columns, decoders
}

func readChunk(chunk api.DataChunk, decoders []decoder, sink database.RowSink) error {
	if sink == nil {
		return nil
	}
	readers := make([]reader, len(decoders))
	for i, decoder := range decoders {
		if decoder.unreadable != "" {
			return fmt.Errorf("a result cannot hold a %s value; cast it to JSON or VARCHAR", decoder.unreadable)
		}
		readers[i] = decoder.open(api.DataChunkGetVector(chunk, api.IdxT(i)))
	}
	for row := range uint64(api.DataChunkGetSize(chunk)) {
		values := make([]any, len(readers))
		for i, read := range readers {
			values[i] = read(row)
		}
		if err := sink.Row(values); err != nil {
			return err
		}
	}
	return nil
}

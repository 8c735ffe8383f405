package duckdb

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/duckdb/remotefs"
)

// A link is a connection of DuckDB's C API.
type link struct {
	handle api.Connection
	// remote is nil if the connection has no storage client.
	remote *remotefs.Conn
}

func newLink(db api.Database) (*link, error) {
	made := &link{}
	if api.Connect(db, &made.handle) == api.StateError {
		return nil, errors.New("DuckDB refused a connection")
	}
	return made, nil
}

func (l *link) close() { api.Disconnect(&l.handle) }

func (l *link) exec(ctx context.Context, text string) error { return l.run(ctx, text, nil, nil) }

// value returns the first value that a query gives, or nil.
func (l *link) value(ctx context.Context, text string, args ...any) (any, error) {
	var result firstValue
	err := l.run(ctx, text, args, &result)
	return result.value, err
}

// firstValue keeps the columns of a result, and the first value of its only row.
type firstValue struct {
	columns []dag.Column
	value   any
}

func (f *firstValue) Columns(columns []dag.Column) error {
	f.columns = columns
	return nil
}

func (f *firstValue) Row(values []any) error {
	f.value = values[0]
	return nil
}

// run runs text, and then stores any objects that it wrote.
func (l *link) run(ctx context.Context, text string, args []any, sink database.RowSink) error {
	if l.remote == nil {
		return l.runText(ctx, text, args, sink)
	}
	return l.remote.Serve(ctx, text, func() error { return l.runText(ctx, text, args, sink) })
}

// runText runs text, which DuckDB may turn into several statements, as it does PIVOT.
func (l *link) runText(ctx context.Context, text string, args []any, sink database.RowSink) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer l.interruptOn(ctx)()
	parsed, count, err := l.parse(text)
	defer api.DestroyExtracted(&parsed)
	for index := api.IdxT(0); index < count && err == nil; index++ {
		if index < count-1 {
			err = l.runParsed(ctx, parsed, index, args, nil)
		} else {
			err = l.runParsed(ctx, parsed, index, args, sink)
		}
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if failed, ok := errors.AsType[*statementError](err); ok {
		failed.statement = text
	}
	return err
}

// interruptOn interrupts the connection from when ctx ends until stop is called.
func (l *link) interruptOn(ctx context.Context) (stop func()) {
	finished, stopped := make(chan struct{}), make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			// DuckDB forgets an interrupt that comes before its query starts.
			api.Interrupt(l.handle)
			select {
			case <-finished:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	return func() {
		if !cancel() {
			close(finished)
			<-stopped
		}
	}
}

func (l *link) parse(text string) (parsed api.ExtractedStatements, count api.IdxT, err error) {
	if count = api.ExtractStatements(l.handle, text, &parsed); count == 0 {
		if message := api.ExtractStatementsError(parsed); message != "" {
			err = newStatementError(message)
		}
	}
	return parsed, count, err
}

func (l *link) runParsed(ctx context.Context, parsed api.ExtractedStatements, index api.IdxT, args []any, sink database.RowSink) error {
	var prepared api.PreparedStatement
	defer api.DestroyPrepare(&prepared)
	if api.PrepareExtractedStatement(l.handle, parsed, index, &prepared) == api.StateError {
		return newStatementError(api.PrepareError(prepared))
	}
	for i, arg := range args[:min(len(args), int(api.NParams(prepared)))] {
		if err := bind(prepared, api.IdxT(i+1), arg); err != nil {
			return err
		}
	}
	// A streamed result is computed as it is read, so its size does not matter.
	execute := api.ExecutePrepared
	if api.PreparedStatementType(prepared) == api.StatementTypeSelect {
		execute = api.ExecutePreparedStreaming
	}
	var result api.Result
	defer api.DestroyResult(&result)
	if execute(prepared, &result) == api.StateError {
		return newStatementError(api.ResultError(&result))
	}
	return readResult(ctx, &result, sink)
}

func bind(prepared api.PreparedStatement, index api.IdxT, arg any) error {
	var value api.Value
	switch arg := arg.(type) {
	case nil:
		value = api.CreateNullValue()
	case bool:
		value = api.CreateBool(arg)
	case float64:
		value = api.CreateDouble(arg)
	case string:
		value = api.CreateVarchar(arg)
	case int64:
		// As with a literal: a date plus an INTEGER is a date, but plus a BIGINT an error.
		if math.MinInt32 <= arg && arg <= math.MaxInt32 {
			value = api.CreateInt32(int32(arg))
		} else {
			value = api.CreateInt64(arg)
		}
	}
	defer api.DestroyValue(&value)
	if value.Ptr == nil || api.BindValue(prepared, index, value) == api.StateError {
		return fmt.Errorf("parameter %d cannot be bound", index)
	}
	return nil
}

package db

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
)

// ErrEnoughRows is what a sink returns to stop a query with no error.
var ErrEnoughRows = errors.New("enough rows")

// A Collector is a sink that holds a result in memory.
type Collector struct{ dag.Rows }

// Columns starts the result afresh, as an attempt may be repeated.
func (c *Collector) Columns(columns []dag.Column) error {
	c.Rows = dag.Rows{Columns: columns}
	return nil
}

// Row adds a row.
func (c *Collector) Row(values []any) error {
	c.Values = append(c.Values, values)
	return nil
}

// A Limiter is a sink that passes rows to another, up to its limits. A limit of zero is none.
type Limiter struct {
	Sink    database.RowSink
	MaxRows int
	// MaxBytes bounds the rows as JSON lists, or with AsObjects, as objects.
	MaxBytes  int
	AsObjects bool
	// TooLarge, if set, is the error for the row that passes MaxBytes. Without
	// it, that row is the last to be passed on.
	TooLarge error
	// Finish lets the statement run to its end, with the other rows dropped. It
	// is for a statement that writes, as stopping it would roll it back.
	Finish bool

	// Truncated says that rows were left out, and next is the first of them.
	Truncated bool
	next      []any

	rows, bytes, keyBytes int
	buffer                []byte
}

// Columns starts the counts afresh, as an attempt may be repeated.
func (l *Limiter) Columns(columns []dag.Column) error {
	l.Truncated, l.next, l.rows, l.bytes, l.keyBytes = false, nil, 0, 0, 0
	if l.AsObjects {
		l.bytes, l.keyBytes = len("["), len(",")
		for _, column := range columns {
			l.keyBytes += len(dag.AppendJSON(nil, column.Name)) + len(":")
		}
	}
	return l.Sink.Columns(columns)
}

// Row passes a row on, or stops the query with ErrEnoughRows or TooLarge.
func (l *Limiter) Row(values []any) error {
	if l.MaxRows > 0 && l.rows == l.MaxRows || l.bytes > l.MaxBytes && l.MaxBytes > 0 {
		if !l.Truncated {
			l.Truncated, l.next = true, values
		}
		if l.Finish {
			return nil
		}
		return ErrEnoughRows
	}
	if l.rows++; l.MaxBytes > 0 {
		l.buffer = dag.AppendJSON(l.buffer[:0], values)
		if l.bytes += len(l.buffer) + l.keyBytes; l.bytes > l.MaxBytes && l.TooLarge != nil {
			return l.TooLarge
		}
	}
	return l.Sink.Row(values)
}

var errResultTooLarge = fmt.Errorf("the result is over the limit of %d MiB; use transform in place of sql to keep it as a table", model.MaxResultBytes>>20)

// collectResult returns the rows that run gives, and fails if they are too large for a task's result.
func collectResult(run func(database.RowSink) error) (*dag.Rows, error) {
	var result Collector
	if err := run(&Limiter{Sink: &result, MaxBytes: model.MaxResultBytes, AsObjects: true, TooLarge: errResultTooLarge}); err != nil {
		return nil, err
	}
	return &result.Rows, nil
}

// collectPreview returns the rows that run gives until they are too large for a
// preview, and then one more to show that there are more.
func collectPreview(run func(database.RowSink) error) (*dag.Rows, error) {
	var result Collector
	limiter := Limiter{Sink: &result, MaxBytes: model.MaxResultBytes}
	if err := run(&limiter); limiter.Truncated {
		result.Values = append(result.Values, limiter.next)
	} else if err != nil {
		return nil, err
	}
	return &result.Rows, nil
}

// QueryLimited is Query, but stops where that would fail for the size of the rows.
func (s *Session) QueryLimited(ctx context.Context, sql sqlbuild.SQL) (*dag.Rows, error) {
	return collectPreview(func(sink database.RowSink) error { return s.queryInto(ctx, sql, sink) })
}

// Shown returns limit, or fewer if that many rows are too large for a preview.
func Shown(rows *dag.Rows, limit int) int {
	limiter := Limiter{Sink: &Collector{}, MaxBytes: model.MaxResultBytes}
	if Replay(rows, &limiter) != nil {
		return min(limit, limiter.rows)
	}
	return limit
}

// Replay gives a result to a sink.
func Replay(rows *dag.Rows, sink database.RowSink) error {
	err := sink.Columns(rows.Columns)
	for i := 0; err == nil && i < len(rows.Values); i++ {
		err = sink.Row(rows.Values[i])
	}
	return err
}

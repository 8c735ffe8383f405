package db

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// Batched gathers rows, which may share one slice, into batches. A value is nil
// or suits its column's Form: a bool, an int64, a float64, a []byte, or a string
// spelt as in a Batch. Text may also be a time.Time or any value of package dag.
func Batched(columns []dag.Column, rows iter.Seq2[[]any, error]) database.Batches {
	return BatchedBy(columns, rows, func(batch *database.Batch, row []any) error { return addRow(batch, columns, row) })
}

// BatchedBy is Batched for rows of any type, given a way to add one to a batch.
func BatchedBy[Row any](columns []dag.Column, rows iter.Seq2[Row, error], add func(*database.Batch, Row) error) database.Batches {
	return func(yield func(*database.Batch, error) bool) {
		batch := database.NewBatch(columns)
		for row, err := range rows {
			if err == nil {
				err = add(batch, row)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if batch.IsFull() {
				if !yield(batch, nil) {
					return
				}
				batch = database.NewBatch(columns)
			}
		}
		if batch.Len() > 0 {
			yield(batch, nil)
		}
	}
}

// A Sender fills batches for Unload, and sends each on as it becomes full.
type Sender struct {
	// Batch takes the next row.
	Batch   *database.Batch
	columns []dag.Column
	send    func(*database.Batch) error
}

// NewSender returns a Sender with an empty batch.
func NewSender(columns []dag.Column, send func(*database.Batch) error) *Sender {
	return &Sender{database.NewBatch(columns), columns, send}
}

// EndRow follows each row that is added to the batch.
func (s *Sender) EndRow() error {
	if !s.Batch.IsFull() {
		return nil
	}
	full := s.Batch
	s.Batch = database.NewBatch(s.columns)
	return s.send(full)
}

// Finish sends the last rows, if there are any.
func (s *Sender) Finish() error {
	if s.Batch.Len() == 0 {
		return nil
	}
	return s.send(s.Batch)
}

func addRow(b *database.Batch, columns []dag.Column, row []any) error {
	if len(row) != len(columns) {
		return fmt.Errorf("a row has %d values for %d columns", len(row), len(columns))
	}
	for i, value := range row {
		if !addValue(&b.Vectors[i], value, columns[i].Type) {
			return fmt.Errorf("column %q is %s, which cannot hold a %T", columns[i].Name, columns[i].Type, value)
		}
	}
	return nil
}

// add adds a value, and reports whether it suits the vector.
func addValue(v *database.Vector, value any, kind string) (suits bool) {
	hasBytes := v.Form == database.AsText || v.Form == database.AsBlob
	switch typed := value.(type) {
	case nil:
		v.AddNull()
		return true
	case string:
		v.AddString(typed)
		return hasBytes
	case []byte:
		v.AddBytes(typed)
		return hasBytes
	case time.Time:
		value = sqlbuild.FormatTime(typed, kind)
	case int64:
		if v.Form == database.AsInt {
			v.AddInt(typed)
			return true
		}
	case float64:
		if v.Form == database.AsFloat {
			v.AddFloat(typed)
			return true
		}
	case bool:
		if v.Form == database.AsBool {
			v.AddInt(0)
			if typed {
				v.Ints[len(v.Ints)-1] = 1
			}
			return true
		}
	}
	v.AddString(sqlbuild.PlainText(value))
	return v.Form == database.AsText
}

// pipe runs a producer of batches beside their consumer, a few batches ahead.
// The producer has ended by the time that the consumer's loop does.
func pipe(ctx context.Context, produce func(ctx context.Context, send func(*database.Batch) error) error) database.Batches {
	const ahead = 4
	return func(yield func(*database.Batch, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		batches := make(chan *database.Batch, ahead)
		var err error
		go func() {
			defer close(batches)
			err = produce(ctx, func(batch *database.Batch) error {
				batches <- batch
				return ctx.Err()
			})
		}()
		defer func() {
			cancel()
			for range batches {
				continue
			}
		}()
		for batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

package govalue

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"reflect"
	"runtime/debug"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
)

// rowType returns the struct of which t is a slice or an iterator, or else nil.
func rowType(t reflect.Type) reflect.Type {
	var item reflect.Type
	switch {
	case t == nil:
		return nil
	case t.Kind() == reflect.Slice:
		item = t.Elem()
	case t.Kind() == reflect.Func && (t.CanSeq() || t.CanSeq2() && is[error](t.In(0).In(1))):
		item = t.In(0).In(0)
	default:
		return nil
	}
	if item = pointee(item); !isRecord(item) {
		return nil
	}
	return item
}

// items yields what a slice or an iterator has.
func items(rows reflect.Value) iter.Seq2[reflect.Value, error] {
	return func(yield func(reflect.Value, error) bool) {
		switch {
		case rows.Kind() == reflect.Slice:
			for i := 0; i < rows.Len() && yield(rows.Index(i), nil); i++ {
				continue
			}
		case rows.IsNil():
		case rows.Type().CanSeq():
			rows.Seq()(func(row reflect.Value) bool { return yield(row, nil) })
		default:
			rows.Seq2()(func(row, failure reflect.Value) bool {
				err, _ := failure.Interface().(error)
				return yield(row, err)
			})
		}
	}
}

// batches yields the rows of a slice or an iterator.
func (l *layout) batches(rows reflect.Value) database.Batches {
	return func(yield func(*database.Batch, error) bool) {
		count := 0
		db.BatchedBy(l.columns, items(rows), func(batch *database.Batch, row reflect.Value) error {
			count++
			if err := l.add(batch, row); err != nil {
				return fmt.Errorf("row %d: %w", count, err)
			}
			return nil
		})(yield)
	}
}

// guarded turns a panic in a field's own methods into an error, since batches
// are made in a goroutine that is not the task's.
func guarded(batches database.Batches) database.Batches {
	return func(yield func(*database.Batch, error) bool) {
		defer func() {
			if cause := recover(); cause != nil {
				yield(nil, fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack()))
			}
		}()
		batches(yield)
	}
}

// A spool keeps batches in a file, so that whatever makes them can take its
// time, and use databases, before any lock is held.
type spool struct{ *os.File }

func newSpool(dir string) (spool, error) {
	if dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return spool{}, err
		}
	}
	file, err := os.CreateTemp(dir, "rows-")
	if err != nil {
		return spool{}, err
	}
	return spool{file}, os.Remove(file.Name()) // It lasts while it is open.
}

func (s spool) fill(ctx context.Context, batches database.Batches) error {
	encoder := gob.NewEncoder(s)
	for batch, err := range batches {
		if err == nil {
			err = errors.Join(ctx.Err(), encoder.Encode(batch))
		}
		if err != nil {
			return err
		}
	}
	_, err := s.Seek(0, io.SeekStart)
	return err
}

func (s spool) batches(yield func(*database.Batch, error) bool) {
	for decoder := gob.NewDecoder(s); ; {
		batch := &database.Batch{}
		err := decoder.Decode(batch)
		if errors.Is(err, io.EOF) || !yield(batch, err) || err != nil {
			return
		}
	}
}

package govalue

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/operator"
)

// ErrNoRows says that one row was wanted, and there was none.
var ErrNoRows = errors.New("expected one row, but there are none")

// A source gives its rows to a sink, and starts again if it sends the columns again.
type source func(database.RowSink) error

// rowSource returns the rows of a value, if it has any and t wants them.
func (d decoder) rowSource(value any, t reflect.Type) source {
	switch value := value.(type) {
	case dag.Table:
		if !is[dag.Table](pointee(t)) {
			return func(sink database.RowSink) error {
				return within("table "+value.Name, taskenv.Of(d.task).Databases.Read(d.ctx, value, sink))
			}
		}
	case *dag.Rows:
		if !isReference(pointee(t)) || len(value.Columns) == 1 {
			return func(sink database.RowSink) error { return db.Replay(value, sink) }
		}
	}
	return nil
}

// readInto stores all the rows in a slice, or the only row in anything else.
func (d decoder) readInto(to reflect.Value, rows source) error {
	if to.Kind() == reflect.Slice && !isBytes(to.Type()) && !marshals(to.Type()) {
		return d.readAll(to, rows)
	}
	return d.readOne(to, rows)
}

func (d decoder) readAll(to reflect.Value, rows source) error {
	return rows(&scanner{
		decoder: d, row: to.Type().Elem(),
		start: func() { to.Set(reflect.MakeSlice(to.Type(), 0, 0)) },
		next: func(count int) (reflect.Value, error) {
			if count == to.Cap() {
				to.Grow(count + 1)
			}
			to.SetLen(count + 1)
			return to.Index(count), nil
		},
	})
}

func (d decoder) readOne(to reflect.Value, rows source) error {
	sink := &scanner{decoder: d, row: to.Type(), start: to.SetZero, next: func(count int) (reflect.Value, error) {
		if count > 0 {
			return to, fmt.Errorf("expected one row for a %s, but there are more; take a slice, or add LIMIT 1", to.Type())
		}
		return to, nil
	}}
	if err := rows(sink); err != nil || sink.count > 0 {
		return err
	}
	return ErrNoRows
}

// Each reads a table into what target points to, a row at a time, until yield returns false.
func Each(ctx context.Context, task *operator.Task, table dag.Table, target any, yield func() bool) error {
	to, stopped := reflect.ValueOf(target).Elem(), errors.New("stopped")
	err := taskenv.Of(task).Databases.Read(ctx, table, &scanner{
		decoder: decoder{ctx: ctx, task: task}, row: to.Type(), start: func() {},
		next: func(int) (reflect.Value, error) {
			to.SetZero()
			return to, ctx.Err()
		},
		done: func() error {
			if !yield() {
				return stopped
			}
			return nil
		},
	})
	if errors.Is(err, stopped) {
		return nil
	}
	return within("table "+table.Name, err)
}

// A scanner is a sink that stores each row in a Go value.
type scanner struct {
	decoder
	row   reflect.Type
	start func()
	// next gives the zero value in which to store the row after count others.
	next func(count int) (reflect.Value, error)
	// done, if set, follows each row.
	done func() error

	store func(values []any, to reflect.Value) error
	count int
}

// Columns works out which column goes where.
func (s *scanner) Columns(columns []dag.Column) error {
	s.notation, s.count = inSQL, 0
	s.start()
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	row := pointee(s.row)
	takesAll := row.Kind() == reflect.Map || row.Kind() == reflect.Interface || is[dag.Object](row)
	switch {
	case len(columns) == 0:
	case isRecord(row):
		return s.planStruct(columns, names)
	case takesAll && (len(columns) > 1 || row.Kind() != reflect.Interface):
		s.store = func(values []any, to reflect.Value) error {
			return s.decode((&dag.Rows{Columns: columns, Values: [][]any{values}}).Objects()[0], to)
		}
	case len(columns) > 1:
		return fmt.Errorf("a %s takes one column, but there are %d (%s); use a struct", s.row, len(names), strings.Join(names, ", "))
	default:
		s.store = func(values []any, to reflect.Value) error {
			if err := s.decode(cell(values[0], columns[0], row), to); err != nil {
				return within("column "+names[0], err)
			}
			return nil
		}
	}
	return nil
}

func (s *scanner) planStruct(columns []dag.Column, names []string) error {
	fields, err := s.fields(pointee(s.row))
	if err != nil {
		return err
	}
	if len(fields) == 0 {
		return errNoFields(s.row)
	}
	places := match(fields, names)
	for i, f := range fields {
		if places[i] < 0 {
			return fmt.Errorf("field %s of %s has no column %q%s", f.Name, pointee(s.row), f.key, suggest.Hint(f.key, names))
		}
	}
	s.store = func(values []any, to reflect.Value) error {
		for ; to.Kind() == reflect.Pointer; to = to.Elem() {
			to.Set(reflect.New(to.Type().Elem()))
		}
		for i, at := range places {
			if err := s.decodeField(cell(values[at], columns[at], fields[i].Type), &fields[i], to); err != nil {
				return fmt.Errorf("column %s, field %s: %w", names[at], fields[i].Name, err)
			}
		}
		return nil
	}
	return nil
}

// cell adapts a value where its column's type changes what it means to a t.
func cell(value any, column dag.Column, t reflect.Type) any {
	text, isText := value.(string)
	switch {
	case isText && column.Type == "VARCHAR" && isBytes(t) && !marshals(t):
		return sqlbuild.BlobText(text)
	case value != nil && !isText && column.Type == "JSON" && pointee(t).Kind() == reflect.String:
		return string(dag.AppendJSON(nil, value))
	}
	return value
}

// Row stores a row.
func (s *scanner) Row(values []any) error {
	to, err := s.next(s.count)
	if err != nil {
		return err
	}
	s.count++
	if err := s.store(values, to); err != nil {
		return fmt.Errorf("row %d, %w", s.count, err)
	}
	if s.done != nil {
		return s.done()
	}
	return nil
}

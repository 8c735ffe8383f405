package sqlite

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
)

// A delivery passes a result to a sink. It holds back the rows of any result
// that a task could keep, so that they all have a say in the types.
type delivery struct {
	sink    database.RowSink
	names   []string
	surveys surveys
	held    [][]driver.Value
	// leastBytes is no more than the held rows take as JSON.
	leastBytes int
	// kinds is nil until the sink has the columns.
	kinds []kind
}

func (l *link) deliver(ctx context.Context, result *cursor, sink database.RowSink) error {
	all, err := l.surveysOf(ctx, result)
	if err != nil {
		result.close()
		return err
	}
	d := &delivery{sink: sink, names: result.names, surveys: all}
	if err := result.each(d.take); err != nil || d.kinds != nil {
		return err
	}
	return d.release()
}

func (d *delivery) take(row []driver.Value) error {
	if d.kinds != nil {
		return d.send(row)
	}
	d.held = append(d.held, slices.Clone(row))
	for i, value := range row {
		d.surveys[i].see(value)
		text, _ := value.(string)
		blob, _ := value.([]byte)
		d.leastBytes += len(`"a":1,`) + len(text) + len(blob)
	}
	if d.leastBytes > model.MaxResultBytes {
		return d.release()
	}
	return nil
}

func (d *delivery) release() error {
	columns := d.surveys.columns(d.names)
	d.kinds = kindsOf(columns)
	err := d.sink.Columns(columns)
	for i := 0; i < len(d.held) && err == nil; i++ {
		err = d.send(d.held[i])
	}
	d.held = nil
	return err
}

func (d *delivery) send(row []driver.Value) error {
	values := make([]any, len(row))
	for i, value := range row {
		values[i] = d.kinds[i].read(value)
	}
	return d.sink.Row(values)
}

// Describe has to run the query, since the values decide the types.
func (c *conn) Describe(ctx context.Context, query string, args []any) ([]dag.Column, error) {
	result, err := c.start(ctx, query, args)
	if err != nil {
		return nil, err
	}
	all, err := c.surveysOf(ctx, result)
	if err != nil {
		result.close()
		return nil, err
	}
	if err := result.each(all.see); err != nil {
		return nil, err
	}
	return all.columns(result.names), nil
}

func (c *conn) Unload(ctx context.Context, query string, args []any, columns []dag.Column, send func(*database.Batch) error) error {
	result, err := c.start(ctx, query, args)
	if err != nil {
		return err
	}
	if len(result.names) != len(columns) {
		result.close()
		return fmt.Errorf("the query gave %d columns, and now gives %d", len(columns), len(result.names))
	}
	kinds, out := kindsOf(columns), db.NewSender(columns, send)
	err = result.each(func(row []driver.Value) error {
		for i, value := range row {
			if !kinds[i].add(&out.Batch.Vectors[i], value) {
				return fmt.Errorf("column %q is %s, but now has a %s value that does not fit it; cast it", columns[i].Name, columns[i].Type, naturalKind(value).name)
			}
		}
		return out.EndRow()
	})
	if err != nil {
		return err
	}
	return out.Finish()
}

// add adds a stored value to a vector, and reports whether this kind holds it.
func (k kind) add(vector *database.Vector, value any) bool {
	switch {
	case value == nil:
		vector.AddNull()
	case !k.holds(value):
		return false
	case vector.Form == database.AsBool || vector.Form == database.AsInt:
		vector.AddInt(value.(int64))
	case vector.Form == database.AsFloat:
		vector.AddFloat(asFloat(value))
	default:
		vector.AddString(k.spell(value))
	}
	return true
}

package sqldest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

// One group of rows fills while the one before it is stored. A group goes when
// it reaches groupBytes, or sooner if the database is idle and the group has
// enough rows for each of its tables to be worth their statements.
const (
	groupBytes   = 48 << 20
	rowsPerTable = 120 * database.BatchRows // Two of DuckDB's row groups.
)

// A table is what one Write knows of a table with one set of columns.
type table struct {
	name    string
	schema  *arrow.Schema
	columns columns
	// filling is the table's part of the group, if it has one.
	filling *part
	// mayConflict says that new rows may have stored keys, and isProbed that this
	// has been asked. Both belong to the goroutine that stores.
	mayConflict, isProbed bool
}

// A part is one table's rows in a group.
type part struct {
	*table
	batches []*database.Batch
	// isParent says that other tables refer to this one's _cq_id.
	isParent bool
}

// A writer is one call of Write.
type writer struct {
	*destination
	tables map[string]*table
	// parents has the tables with children, and "" if some child's is not known.
	parents map[string]bool

	group      []*part
	rows, size int
	// stored is nil unless a group is being stored, and then gets the outcome.
	stored chan error
}

func (d *destination) Write(ctx context.Context, messages iter.Seq[plugin.Message]) error {
	w := &writer{destination: d, tables: map[string]*table{}, parents: map[string]bool{}}
	for message := range messages {
		err := ctx.Err()
		if err == nil {
			err = w.apply(ctx, message)
		}
		if err != nil {
			return errors.Join(err, w.wait())
		}
	}
	if err := w.drain(ctx); err != nil {
		return err
	}
	return ctx.Err()
}

func (w *writer) apply(ctx context.Context, message plugin.Message) error {
	if insert, isInsert := message.(plugin.Insert); isInsert {
		return w.insert(ctx, insert.Record)
	}
	if err := w.drain(ctx); err != nil {
		return err
	}
	switch message := message.(type) {
	case plugin.MigrateTable:
		name := plugin.TableName(message.Schema)
		delete(w.tables, name)
		if parent, _ := message.Schema.Metadata().GetValue(plugin.ParentKey); parent != "" {
			w.parents[parent] = true
		}
		return inTable(name, w.migrate(ctx, name, w.engine.columns(message.Schema), message.Force))
	case plugin.DeleteStale:
		return inTable(message.Table, w.deleteStale(ctx, message))
	case plugin.DeleteRecord:
		return inTable(message.Table, w.deleteRecord(ctx, message))
	}
	return nil
}

func (w *writer) insert(ctx context.Context, record arrow.RecordBatch) error {
	if record.NumCols() == 0 {
		return nil
	}
	t, err := w.tableOf(record.Schema())
	if err != nil {
		return err
	}
	w.noteParent(t, record)
	for from := 0; from < int(record.NumRows()); {
		batch := w.batchFor(t)
		before := sizeOf(batch)
		next := t.columns.append(batch, record, from)
		w.rows, w.size, from = w.rows+next-from, w.size+sizeOf(batch)-before, next
		isIdle := w.stored == nil || len(w.stored) > 0
		if w.size >= groupBytes || isIdle && w.rows >= rowsPerTable*len(w.group) {
			if err := w.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) tableOf(schema *arrow.Schema) (*table, error) {
	name := plugin.TableName(schema)
	if name == "" {
		return nil, fmt.Errorf("the source sent rows with no %s in their schema", plugin.TableNameKey)
	}
	if t := w.tables[name]; t == nil || !sameFields(t.schema, schema) {
		w.tables[name] = &table{name: name, schema: schema, columns: w.engine.columns(schema)}
	}
	return w.tables[name], nil
}

func sameFields(a, b *arrow.Schema) bool {
	if a == b || a.NumFields() != b.NumFields() {
		return a == b
	}
	for i := range a.NumFields() {
		if first, second := a.Field(i), b.Field(i); first.Name != second.Name || !arrow.TypeEqual(first.Type, second.Type) {
			return false
		}
	}
	return true
}

func (w *writer) noteParent(t *table, record arrow.RecordBatch) {
	at := slices.IndexFunc(t.columns, func(c column) bool { return c.name == plugin.ParentIDColumn })
	if at >= 0 && record.Column(at).NullN() < record.Column(at).Len() {
		parent, _ := t.schema.Metadata().GetValue(plugin.ParentKey)
		w.parents[parent] = true
	}
}

// batchFor returns the batch that takes a table's next rows.
func (w *writer) batchFor(t *table) *database.Batch {
	if t.filling == nil {
		t.filling = &part{table: t, batches: []*database.Batch{t.columns.emptyBatch()}}
		w.group = append(w.group, t.filling)
	}
	last := t.filling.batches[len(t.filling.batches)-1]
	if last.IsFull() {
		last = batchLike(last)
		t.filling.batches = append(t.filling.batches, last)
	}
	return last
}

// flush starts to store the group, once the one before it is stored.
func (w *writer) flush(ctx context.Context) error {
	if err := w.wait(); err != nil || len(w.group) == 0 {
		return err
	}
	group, stored := w.group, make(chan error, 1)
	for _, p := range group {
		p.filling, p.isParent = nil, w.parents[p.name] || w.parents[""]
	}
	w.group, w.rows, w.size, w.stored = nil, 0, 0, stored
	go func() { stored <- w.store(ctx, group) }()
	return nil
}

func (w *writer) wait() error {
	stored := w.stored
	if stored == nil {
		return nil
	}
	w.stored = nil
	return <-stored
}

// drain returns once every row so far is on disk.
func (w *writer) drain(ctx context.Context) error {
	if err := w.flush(ctx); err != nil {
		return err
	}
	return w.wait()
}

// Package filedest is the built-in form of CloudQuery's file destination, for any path.
package filedest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/storage"
)

var errNoState = errors.New("files cannot keep cursors; name a database in backend_options")

// A Host is what the destination needs from the program that runs it.
type Host struct {
	Files *storage.Client
	// Databases gives the DuckDB that makes Parquet files, in the folder Scratch.
	Databases *db.Manager
	Scratch   string
}

// A Destination adds rows to files. It never changes or removes a row.
type Destination struct {
	host   Host
	spec   Spec
	limits limits
}

// Open checks a spec, and touches no file.
func Open(host Host, spec Spec) (*Destination, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	limits, err := spec.limits()
	if err != nil {
		return nil, err
	}
	return &Destination{host, spec, limits}, nil
}

// Read fails, since only a source's cursors are ever read.
func (*Destination) Read(context.Context, *arrow.Schema, func(arrow.RecordBatch) error) error {
	return errNoState
}

// Close does nothing, since no file outlasts its Write.
func (*Destination) Close(context.Context) error { return nil }

// Write puts each file in place when it is full or the messages end. If it
// fails, the files that are not yet in place never appear.
func (d *Destination) Write(ctx context.Context, messages iter.Seq[plugin.Message]) (err error) {
	w := &writeCall{Destination: d, files: map[string]*file{}}
	defer func() { err = errors.Join(err, w.release()) }()
	for message := range messages {
		switch m := message.(type) {
		case plugin.Insert:
			table := plugin.TableName(m.Record.Schema())
			if err := w.insert(ctx, table, m.Record); err != nil {
				return fmt.Errorf("table %q: %w", table, err)
			}
		case plugin.DeleteStale, plugin.DeleteRecord:
			return errors.New("the source deletes rows, and rows cannot be deleted from files")
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for table := range w.files {
		if err := w.finish(ctx, table); err != nil {
			return fmt.Errorf("table %q: %w", table, err)
		}
	}
	return nil
}

// A writeCall is one call of Write.
type writeCall struct {
	*Destination
	// files has the file that each table is filling.
	files map[string]*file
	// duck holds the rows of Parquet files, once there are any.
	duck *scratchDB
}

type file struct {
	encoder
	out         *storage.Writer
	schema      *arrow.Schema
	began       time.Time
	rows, bytes int64
}

// An encoder writes one file in one format.
type encoder interface {
	// resume starts the file with the rows of the one that it will replace.
	resume(ctx context.Context, old io.Reader) error
	add(ctx context.Context, record arrow.RecordBatch) error
	end(ctx context.Context) error
}

func (w *writeCall) insert(ctx context.Context, table string, record arrow.RecordBatch) error {
	for next := int64(0); next < record.NumRows(); {
		f, err := w.fileFor(ctx, table, record.Schema())
		if err != nil {
			return err
		}
		rows, rowSize := record.NumRows()-next, averageRowSize(record)
		if w.limits.rows > 0 {
			rows = min(rows, w.limits.rows-f.rows)
		}
		if w.limits.bytes > 0 {
			rows = min(rows, max((w.limits.bytes-f.bytes)/rowSize, 1))
		}
		if err := f.add(ctx, record.NewSlice(next, next+rows)); err != nil {
			return err
		}
		next, f.rows, f.bytes = next+rows, f.rows+rows, f.bytes+rows*rowSize
	}
	return nil
}

func averageRowSize(record arrow.RecordBatch) int64 {
	var size int64
	for _, column := range record.Columns() {
		size += int64(column.Data().(*array.Data).SizeInBytes())
	}
	return max(size/record.NumRows(), 1)
}

// fileFor returns a file that has room for a row.
func (w *writeCall) fileFor(ctx context.Context, table string, schema *arrow.Schema) (*file, error) {
	if f := w.files[table]; f != nil {
		l := w.limits
		isFull := l.rows > 0 && f.rows >= l.rows || l.bytes > 0 && f.bytes >= l.bytes || l.age > 0 && time.Since(f.began) >= l.age
		if !isFull && f.schema.Equal(schema) {
			return f, nil
		}
		if err := w.finish(ctx, table); err != nil {
			return nil, err
		}
	}
	return w.begin(ctx, table, schema)
}

func (w *writeCall) begin(ctx context.Context, table string, schema *arrow.Schema) (*file, error) {
	f := &file{schema: schema, began: time.Now()}
	path, err := w.spec.pathOf(table, f.began.UTC())
	if err != nil {
		return nil, err
	}
	if f.out, err = w.host.Files.Create(ctx, path); err != nil {
		return nil, err
	}
	w.files[table] = f
	if w.spec.Format == "parquet" {
		f.encoder, err = w.newParquet(ctx, schema, f.out)
	} else {
		f.encoder = newText(w.spec, schema, f.out)
	}
	if err != nil || w.spec.hasUniqueNames() {
		return f, err
	}
	return f, w.resume(ctx, f, path)
}

// resume continues from the file that is at a path, if there is one.
func (w *writeCall) resume(ctx context.Context, f *file, path dag.Path) error {
	old, err := w.host.Files.Open(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := errors.Join(f.resume(ctx, old), old.Close()); err != nil {
		return fmt.Errorf("cannot add to %s: %w", storage.Redact(path), err)
	}
	return nil
}

func (w *writeCall) finish(ctx context.Context, table string) error {
	f := w.files[table]
	if err := f.end(ctx); err != nil {
		return err
	}
	delete(w.files, table)
	return f.out.Commit()
}

func (w *writeCall) release() error {
	for _, f := range w.files {
		f.out.Abort()
	}
	if w.duck == nil {
		return nil
	}
	return w.duck.close()
}

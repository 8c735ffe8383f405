package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/internal/lib/progress"
)

var errOvertaken = errors.New("another task wrote its copy meanwhile")

// A tableCopy is the work on one table.
type tableCopy struct {
	Table
	request  *Request
	source   source
	original listed
	label    string

	// watch, stored and highWater describe the copy as it was. They are zero if it is to be replaced.
	watch     *db.Watch
	stored    []string
	highWater any

	// available are the original's columns, and taken are those to copy.
	available, taken []string
	keyIsPrimary     bool
	// mayBeTime says that the cursor is a time in the source, or is in SQLite, where text may be one.
	mayBeTime, hasZone bool
	// condition picks the rows to read. It is empty for all.
	condition string

	result  dag.Table
	deleted int64
}

// inspect reads how far the copy has got.
func (c *tableCopy) inspect(ctx context.Context) (err error) {
	if !c.Merges() || c.request.FullRefresh {
		return nil
	}
	if c.watch, err = c.request.Databases.Watch(ctx, c.request.Into, c.Write.Table); err != nil {
		return err
	}
	if found, err := c.watch.HighWater(ctx, ""); err != nil || !found.Exists {
		return err
	}
	if c.stored, err = c.storedColumns(ctx); err != nil || indexFold(c.stored, c.Cursor) < 0 {
		return err
	}
	found, err := c.watch.HighWater(ctx, c.Cursor)
	c.highWater = found.Value
	return err
}

func (c *tableCopy) storedColumns(ctx context.Context) (names []string, err error) {
	err = c.inDestination(ctx, func(session *db.Session) error {
		name, err := session.StoredName(c.watch.Table)
		if err != nil {
			return err
		}
		return session.Use(ctx, func(conn *db.Conn) (err error) {
			names, err = driverSource{conn}.columnNames(ctx, name)
			return err
		})
	})
	return names, err
}

func (c *tableCopy) inDestination(ctx context.Context, work func(*db.Session) error) error {
	session, err := c.request.Databases.Open(ctx, c.request.Into)
	if err != nil {
		return err
	}
	return errors.Join(work(session), session.Close())
}

// plan chooses the columns, the key and the rows.
func (c *tableCopy) plan(ctx context.Context) (err error) {
	// From here on nobody can truncate or rewrite the table, which a snapshot would not hide.
	if err := execAll(ctx, c.source, "SELECT 1 FROM "+c.original.name.String()+" LIMIT 0"); err != nil {
		return err
	}
	if c.available, err = c.source.columnNames(ctx, c.original.name); err != nil {
		return err
	}
	if err := c.chooseColumns(); err != nil || !c.Merges() {
		return err
	}
	if err := c.chooseKey(ctx); err != nil || c.Cursor == "" {
		return err
	}
	cursor, err := spell("cursor", []string{c.Cursor}, c.taken)
	if err != nil {
		return err
	}
	c.Cursor = cursor[0]
	if err := c.checkCursor(ctx); err != nil || c.highWater == nil {
		return err
	}
	// Old rows may have values in a new column, though their cursor has not moved.
	if at := slices.IndexFunc(c.taken, func(name string) bool { return indexFold(c.stored, name) < 0 }); at >= 0 {
		fmt.Fprintf(c.request.Log, "Reading all of %s, as its column %s is new\n", c.original, c.taken[at])
		return nil
	}
	if err := c.goBackForLateRows(ctx); err != nil {
		return err
	}
	c.condition, err = c.changedRows()
	return err
}

func (c *tableCopy) chooseColumns() (err error) {
	if c.taken = c.available; len(c.Columns) > 0 {
		if c.taken, err = spell("columns", c.Columns, c.available); err != nil {
			return err
		}
	}
	if !c.SharedExclude {
		if _, err := spell("exclude_columns", c.Exclude, c.available); err != nil {
			return err
		}
	}
	c.taken = slices.DeleteFunc(slices.Clone(c.taken), func(name string) bool { return indexFold(c.Exclude, name) >= 0 })
	switch {
	case len(c.taken) == 0:
		return errors.New("it has no columns to take")
	case c.Deletes == Mark && indexFold(c.taken, deletedAt) >= 0:
		return fmt.Errorf("it has a column %s of its own, which deletes: mark would set; name that in exclude_columns", deletedAt)
	}
	return nil
}

func (c *tableCopy) chooseKey(ctx context.Context) error {
	primary, err := firstColumn(ctx, c.source, c.source.keyQuery(c.original.name))
	if err != nil {
		return err
	}
	if len(c.Key) == 0 {
		c.Key = primary
	}
	if len(c.Key) == 0 {
		return errors.New("it has no primary key, so set key to the columns that tell its rows apart")
	}
	c.Key, err = spell("the key", c.Key, c.taken)
	_, allowsNulls := c.source.(sqliteSource)
	c.keyIsPrimary = slices.Equal(c.Key, primary) && !allowsNulls
	return err
}

// store reads the rows, and writes them in one transaction.
func (c *tableCopy) store(ctx context.Context) error {
	rows, err := newScan(ctx, c.source, c.original.name, c.taken, c.condition)
	if err != nil {
		return err
	}
	columns := rows.columns
	if c.Deletes == Mark {
		columns = append(slices.Clip(columns), dag.Column{Name: deletedAt, Type: zoned})
	}
	began, count := time.Now(), int64(0)
	meter := progress.New("reading "+c.original.String(), c.request.Into.Notify)
	batches := func(yield func(*database.Batch, error) bool) {
		for batch, err := range rows.batches(ctx) {
			if err == nil {
				count += int64(batch.Len())
				meter.Add(batch.Len())
				c.addMarks(batch)
			}
			if !yield(batch, err) {
				return
			}
		}
	}
	err = c.inDestination(ctx, func(session *db.Session) (err error) {
		c.result, err = tablewrite.RunRows(db.WithWatch(ctx, func() *db.Watch { return c.watch }), session, c.write(session), columns, batches)
		return err
	})
	switch {
	case err == nil:
		c.result.Rows -= c.deleted
		fmt.Fprintf(c.request.Log, "Copied %s to %s: %s\n", c.original, c.result.Name, progress.Rate(count, time.Since(began)))
	case c.watch != nil && c.watch.IsStale():
		return errOvertaken
	}
	return err
}

func (c *tableCopy) write(session *db.Session) tablewrite.Write {
	write := c.Write
	write.Afresh = c.request.FullRefresh && c.Merges()
	// New tables need no check of a key that the source has checked.
	if c.Merges() && (c.stored != nil || !c.keyIsPrimary) {
		write.IfExists, write.Key = database.Merge, c.Key
	}
	if c.stored != nil && (c.Deletes == Delete || c.Deletes == Mark) {
		// Verify runs in the write's transaction, so the checks see the table without the deleted rows.
		write.Verify = func(ctx context.Context, table db.Inspector) error {
			name, err := session.StoredName(c.watch.Table)
			if err == nil {
				err = session.Use(ctx, func(conn *db.Conn) error { return c.applyDeletes(ctx, conn, name) })
			}
			if err != nil || c.Write.Verify == nil {
				return err
			}
			return c.Write.Verify(ctx, table)
		}
	}
	return write
}

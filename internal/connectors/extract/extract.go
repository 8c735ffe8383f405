// Package extract copies tables from one database to another, and keeps the copies in step.
//
// It only reads the source, and all of it in one snapshot. It keeps no record of
// its own: how far a table has got is the greatest value of the cursor in the copy.
package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
)

const zoned = "TIMESTAMP WITH TIME ZONE"

// A Request says which tables to copy, from where and to where.
type Request struct {
	Databases *db.Manager
	From      connection.Connection
	Into      db.Request
	Tables    []Table
	// FullRefresh has every table read whole, and replaced.
	FullRefresh bool
	// NullZeroDates has MySQL's dates such as 0000-00-00 read as NULL.
	NullZeroDates bool
	Log           io.Writer
}

// A Table says how to copy the table, or the tables, that a name or a glob means.
type Table struct {
	Name string
	// Schema is the copy's, unless Write.Table names that.
	Schema string
	// Write has what the user chose for the copy. Its mode and key are worked out here.
	Write            tablewrite.Write
	Cursor, Lookback string
	Key              []string
	Deletes          Deletes
	Columns, Exclude []string
	// SharedExclude says that Exclude is for several tables, so that one need not have all its columns.
	SharedExclude bool
}

// Merges reports whether the copy keeps rows from one run to the next.
func (t Table) Merges() bool { return t.Cursor != "" || t.Deletes == Mark }

// Run copies the tables, each in a transaction, and returns them by their names
// in the source. If another run writes one meanwhile, it starts again from there.
func Run(ctx context.Context, r Request) (*dag.Object, error) {
	const mostRestarts = 20
	for restarts := 0; ; restarts++ {
		tables, err := r.attempt(ctx)
		if !errors.Is(err, errOvertaken) || restarts == mostRestarts {
			return tables, err
		}
		fmt.Fprintf(r.Log, "Starting again, as %v\n", err)
	}
}

func (r *Request) attempt(ctx context.Context) (_ *dag.Object, err error) {
	into, err := r.Databases.Location(ctx, r.Into)
	if err != nil {
		return nil, err
	}
	release, err := r.holdInOrder(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, release()) }()
	location, _ := r.Databases.Location(ctx, db.Request{ConnID: r.From.ID}) // If it matters, open fails too.
	from, err := r.open(ctx, location == into)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	copies, err := r.resolve(ctx, from, location == into)
	if err != nil {
		return nil, err
	}
	// The copies are read first, so that the snapshot is never older than they are.
	if err := each(ctx, copies, (*tableCopy).inspect); err != nil {
		return nil, err
	}
	if err := from.begin(ctx); err != nil {
		return nil, fmt.Errorf("connection %s: %w", r.From.ID, err)
	}
	// A mistake about any table is found before one is written.
	if err := each(ctx, copies, (*tableCopy).plan); err != nil {
		return nil, err
	}
	if err := r.checkExcluded(copies); err != nil {
		return nil, err
	}
	if err := each(ctx, copies, (*tableCopy).store); err != nil {
		return nil, err
	}
	tables := &dag.Object{}
	for _, c := range copies {
		tables.Set(c.label, c.result)
	}
	return tables, nil
}

// holdInOrder takes the destination's file now, unless it sorts after a DuckDB source's.
// Tasks that take files in one order cannot wait for each other in a circle.
func (r *Request) holdInOrder(ctx context.Context) (release func() error, err error) {
	session, err := r.Databases.Open(ctx, r.Into)
	if err != nil {
		return nil, err
	}
	from, fromFile := r.Databases.FileOf(ctx, db.Request{ConnID: r.From.ID})
	if into, intoFile := r.Databases.FileOf(ctx, r.Into); r.From.Type == "duckdb" && fromFile && intoFile && into.Path <= from.Path {
		err = session.Use(ctx, func(*db.Conn) error { return nil })
	}
	return session.Close, err
}

func each(ctx context.Context, copies []*tableCopy, step func(*tableCopy, context.Context) error) error {
	for _, c := range copies {
		if err := step(c, ctx); err != nil {
			return fmt.Errorf("table %s: %w", c.original, err)
		}
	}
	return nil
}

// resolve finds the tables. One that is named has its own keys, though a glob matches it too.
func (r *Request) resolve(ctx context.Context, from source, sameDatabase bool) (copies []*tableCopy, err error) {
	all, err := list(ctx, from)
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", r.From.ID, err)
	}
	for _, table := range r.Tables {
		found, err := find(all, table.Name)
		if err != nil {
			return nil, fmt.Errorf("connection %s: %w", r.From.ID, err)
		}
		for _, original := range found {
			c := &tableCopy{Table: table, request: r, source: from, original: original, label: Label(table.Name)}
			if IsGlob(table.Name) {
				c.label = original.name.Last()
			}
			c.Write.Table = cmp.Or(c.Write.Table, CopyName(c.Schema, c.label))
			if at := slices.IndexFunc(copies, func(other *tableCopy) bool { return slices.Equal(other.original.name, original.name) }); at < 0 {
				copies = append(copies, c)
			} else if !IsGlob(table.Name) {
				copies[at] = c
			}
		}
	}
	return copies, checkDistinct(copies, sameDatabase)
}

// checkDistinct refuses copies that would overwrite each other, or an original.
func checkDistinct(copies []*tableCopy, sameDatabase bool) error {
	for i, c := range copies {
		name, err := sqltext.ParseName(c.Write.Table)
		if err != nil {
			return err
		}
		for j, other := range copies {
			switch {
			case sameDatabase && other.original.matches(name[max(len(name)-2, 0):], strings.EqualFold):
				return fmt.Errorf("the copy of %s would overwrite %s in the source; set conn_id or output_schema", c.original, other.original)
			case j < i && (strings.EqualFold(c.Write.Table, other.Write.Table) || c.label == other.label):
				return fmt.Errorf("the copies of %s and %s would have one name; extract them in separate tasks, to separate schemas", other.original, c.original)
			}
		}
	}
	return nil
}

// checkExcluded refuses a name that no table has, since a slip would copy what was to be left out.
func (r *Request) checkExcluded(copies []*tableCopy) error {
	var all []string
	for _, c := range copies {
		all = append(all, c.available...)
	}
	slices.Sort(all)
	for _, table := range r.Tables {
		if _, err := spell("exclude_columns", table.Exclude, slices.Compact(slices.Clone(all))); err != nil {
			return fmt.Errorf("table %s: %w", table.Name, err)
		}
	}
	return nil
}

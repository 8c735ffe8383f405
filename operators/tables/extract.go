package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/extract"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/operator"
)

// Extract copies tables from another database, and keeps the copies in step.
type Extract struct {
	Tables any `key:"extract" doc:"A table, a list, a glob such as public.*, or a map from tables to their own keys."`
	// Each takes the place of Tables when that is a map.
	Each       []ExtractTable `entries:"extract"`
	FromConnID string         `key:"from_conn_id" required:"true" doc:"A postgres, mysql, sqlite or duckdb connection. It is only ever read."`
	Database
	OutputSchema string `key:"output_schema" doc:"The schema for the copies, which keep their tables' names."`
	ExtractKeys
	NullZeroDates bool `key:"null_zero_dates" doc:"Read MySQL's dates such as 0000-00-00 as NULL. By default they are errors."`
}

// An ExtractTable is a table or a glob, with keys that override the task's.
type ExtractTable struct {
	Name string
	Keys *ExtractKeys
}

// ExtractKeys say how a table is copied.
type ExtractKeys struct {
	OutputTable    string   `key:"output_table" doc:"The copy's name, for one table."`
	Cursor         string   `key:"cursor" doc:"A column that grows. Only rows from the copy's greatest value on are read, and merged by key. Without it the table is replaced."`
	Key            []string `key:"key" doc:"The columns that tell rows apart. By default the source's primary key."`
	Lookback       string   `key:"lookback" doc:"How far before the greatest value to start, for rows that commit late. By default 1h for a time; with any other cursor, keys are compared to find such rows."`
	Deletes        string   `key:"deletes" enum:"keep,delete,mark" doc:"What becomes of rows that are gone from the source. By default they are kept. mark sets _deleted_at."`
	Columns        []string `key:"columns" doc:"The columns to take. By default all."`
	ExcludeColumns []string `key:"exclude_columns" doc:"Columns to leave out."`
	OnSchemaChange string   `key:"on_schema_change" enum:"evolve,fail" doc:"What to do if the source's columns are not the copy's. By default, evolve: add and widen columns."`
	Checks         *Checks  `key:"checks" doc:"What must hold of the copy before it is committed."`
}

// over fills in what a table's own keys leave out. Columns that either excludes stay out.
func (k *ExtractKeys) over(shared ExtractKeys) ExtractKeys {
	if k == nil {
		return shared
	}
	own := *k
	own.OutputTable, own.Cursor, own.Lookback = cmp.Or(own.OutputTable, shared.OutputTable), cmp.Or(own.Cursor, shared.Cursor), cmp.Or(own.Lookback, shared.Lookback)
	own.Deletes, own.OnSchemaChange, own.Checks = cmp.Or(own.Deletes, shared.Deletes), cmp.Or(own.OnSchemaChange, shared.OnSchemaChange), cmp.Or(own.Checks, shared.Checks)
	if own.Key == nil {
		own.Key = shared.Key
	}
	if own.Columns == nil {
		own.Columns = shared.Columns
	}
	own.ExcludeColumns = slices.Concat(own.ExcludeColumns, shared.ExcludeColumns)
	if own.Cursor == wholeTable {
		own.Cursor, own.Lookback = "", k.Lookback
	}
	return own
}

// wholeTable is the cursor of a table that is to do without the task's.
const wholeTable = "false"

// entries returns the main argument, in whichever way it was written.
func (e *Extract) entries() (entries []ExtractTable, err error) {
	if e.Each != nil {
		return e.Each, nil
	}
	items, isList := e.Tables.([]any)
	if !isList {
		items = []any{e.Tables}
	}
	for _, item := range items {
		if name, isText := item.(string); isText && name != "" {
			entries = append(entries, ExtractTable{Name: name})
		} else if name, isName := item.(dag.Ident); isName {
			entries = append(entries, ExtractTable{Name: fmt.Sprint(name)})
		}
	}
	if len(entries) == 0 || len(entries) < len(items) {
		err = errors.New("extract takes a table's name, a glob, a list of them, or a map from them to their own keys")
	}
	return entries, err
}

// givesOne reports whether the result is a table, and not an object of them.
func (e *Extract) givesOne() bool {
	name, isText := e.Tables.(string)
	return isText && !extract.IsGlob(name) || e.OutputTable != ""
}

// Validate checks that the keys suit each other.
func (e *Extract) Validate() error {
	entries, err := e.entries()
	if err != nil {
		return err
	}
	if e.OutputTable != "" && e.OutputSchema != "" {
		return errors.New("give output_table or output_schema, not both")
	}
	for _, entry := range entries {
		keys := entry.Keys.over(e.ExtractKeys)
		switch {
		case e.OutputTable != "" && len(entries) > 1, keys.OutputTable != "" && extract.IsGlob(entry.Name):
			return errors.New("output_table is for one table; for several, give output_schema")
		case keys.Lookback != "" && keys.Cursor == "" && (entry.Keys != nil && entry.Keys.Lookback != "" || e.Each == nil):
			return errors.New("lookback does nothing without cursor; add that, or remove lookback")
		}
		if err := errors.Join(extract.CheckLookback(keys.Lookback), keys.Checks.Validate()); err != nil {
			return fmt.Errorf("table %s: %w", entry.Name, err)
		}
	}
	return nil
}

func (e *Extract) tables(task *operator.Task) (tables []extract.Table) {
	entries, _ := e.entries() // Validate has reported it.
	for _, entry := range entries {
		keys := entry.Keys.over(e.ExtractKeys)
		write := Output{OutputTable: keys.OutputTable, OnSchemaChange: keys.OnSchemaChange, Checks: keys.Checks}.plan(task)
		write.By.RunKey = "" // With no marker a retry writes every table again, so that all are of one snapshot.
		tables = append(tables, extract.Table{
			Name: entry.Name, Schema: e.OutputSchema, Write: write,
			Cursor: keys.Cursor, Lookback: keys.Lookback, Key: keys.Key, Deletes: extract.Deletes(keys.Deletes),
			Columns: keys.Columns, Exclude: keys.ExcludeColumns,
			SharedExclude: extract.IsGlob(entry.Name) || len(entries) > 1 && len(e.ExcludeColumns) > 0,
		})
	}
	return tables
}

// Effects gives the tables and their copies. What a glob matches is known only from the result.
func (e *Extract) Effects(task *operator.Task) operator.Effects {
	effects := e.Reading()
	effects.Databases = append(effects.Databases, operator.Database{ConnID: e.FromConnID, OnlyRead: true})
	for _, table := range e.tables(task) {
		if extract.IsGlob(table.Name) {
			effects.Incomplete, effects.WritesResult = true, true
			continue
		}
		write := operator.Write{Resource: operator.Table(e.ConnID, cmp.Or(table.Write.Table, extract.CopyName(table.Schema, extract.Label(table.Name))))}
		if table.Merges() {
			write.Mode = operator.Update
		}
		effects.Reads, effects.Writes = append(effects.Reads, operator.Table(e.FromConnID, table.Name)), append(effects.Writes, write)
		if e.givesOne() {
			effects.Result = write.Resource
		}
	}
	return effects
}

// Run returns the table, or an object of tables.
func (e *Extract) Run(ctx context.Context, task *operator.Task) (any, error) {
	from, err := task.Connections.Get(ctx, e.FromConnID)
	if err != nil {
		return nil, err
	}
	copies, err := extract.Run(ctx, extract.Request{
		Databases: taskenv.Of(task).Databases, From: from, Tables: e.tables(task),
		Into:        db.Request{ConnID: e.ConnID, HookParams: e.HookParams, Scratch: task.Scratch, Notify: task.Notify},
		FullRefresh: task.FullRefresh, NullZeroDates: e.NullZeroDates, Log: task.Log,
	})
	if err != nil {
		return nil, err
	}
	if e.givesOne() {
		table, _ := copies.Get(copies.Keys()[0])
		return table, nil
	}
	return copies, nil
}

// Repeatable is true, since a repeat has the same effect as one run.
func (*Extract) Repeatable() bool { return true }

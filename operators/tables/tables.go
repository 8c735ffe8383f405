// Package tables has the operators that work on databases: sql, transform,
// view, load, check and export.
package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/operator"
)

// Database holds the keys that choose a task's database.
type Database struct {
	ConnID     string      `key:"conn_id" doc:"The connection. Without one, duckdb_default."`
	HookParams *dag.Object `key:"hook_params" doc:"Values for this task that override the connection's extras."`
}

// Effects gives the database.
func (d Database) Effects(*operator.Task) operator.Effects { return d.Reading() }

// Reading returns the effects of running queries on the database.
func (d Database) Reading(queries ...database.SQL) operator.Effects {
	return operator.Effects{Databases: []operator.Database{{ConnID: d.ConnID, HookParams: d.HookParams}}, Queries: queries}
}

// inSession does a task's work in a session on its database.
func (d Database) inSession(ctx context.Context, task *operator.Task, work func(*db.Session) (any, error)) (result any, err error) {
	session, err := taskenv.Of(task).Databases.Open(ctx, db.Request{
		ConnID: d.ConnID, HookParams: d.HookParams, Scratch: task.Scratch, Notify: task.Notify,
	})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err = errors.Join(err, session.Close()); err != nil {
			result = nil
		}
	}()
	return work(session)
}

// checkSyntax parses SQL for the task's database. Without its connection, the
// dialect is not known and there is nothing to say.
func (d Database) checkSyntax(ctx context.Context, task *operator.Task, sql database.SQL) error {
	if err := taskenv.Of(task).Databases.CheckSyntax(ctx, d.ConnID, sql); !errors.Is(err, connection.ErrNotFound) {
		return err
	}
	return nil
}

// Output holds the table keys, for an operator whose result is a table.
type Output struct {
	Database
	OutputTable    string       `key:"output_table" doc:"The table to write, as name or schema.name. Without one the table is temporary, and is dropped when the run succeeds."`
	IfExists       string       `key:"if_exists" enum:"replace,append,merge,ignore,replace_where,history,fail" doc:"What to do if the table exists. By default, replace it."`
	Key            []string     `key:"key" doc:"The columns that tell rows apart, for merge, ignore and history."`
	Dedupe         string       `key:"dedupe" doc:"A column. Of new rows with one key, the one with its greatest value is kept. A merge keeps the stored row if its value is greater still."`
	Where          database.SQL `key:"where" doc:"A condition for the rows that replace_where replaces."`
	OnSchemaChange string       `key:"on_schema_change" enum:"evolve,fail" doc:"What to do if the new rows' columns are not the table's. By default, evolve: add and widen columns."`
	Checks         *Checks      `key:"checks" doc:"What must hold of the table before it is committed."`
}

// Validate checks that the table keys suit each other.
func (o Output) Validate() error {
	err := o.plan(&operator.Task{}).Validate()
	if o.Checks != nil {
		err = errors.Join(err, o.Checks.Validate())
	}
	return err
}

// Effects gives the table that the keys describe. A temporary one is only a result.
func (o Output) Effects(task *operator.Task) operator.Effects {
	effects := o.Reading()
	effects.Shape = o.shape(task)
	effects.Result.Table = o.plan(task).Target(o.ConnID)
	if o.OutputTable != "" {
		effects.Writes = []operator.Write{{Resource: effects.Result, Mode: o.mode()}}
	}
	return effects
}

func (o Output) mode() operator.WriteMode {
	switch database.Mode(o.IfExists) {
	case "", database.Replace:
		return operator.Replace
	case database.Merge, database.Ignore, database.ReplaceWhere, database.History, database.Fail:
		return operator.Update
	}
	return operator.Append // A template may turn out to be append too.
}

// write stores the rows of a query as the keys say.
func (o Output) write(ctx context.Context, task *operator.Task, session *db.Session, query database.SQL, parameters any) (dag.Table, error) {
	write := o.plan(task)
	write.Query, write.Parameters = query, parameters
	if o.OutputTable == "" {
		if readOnly, err := session.IsReadOnly(ctx); err != nil {
			return dag.Table{}, err
		} else if readOnly {
			return writeToScratch(ctx, session, write)
		}
	}
	return tablewrite.Run(ctx, session, write)
}

// writeToScratch keeps a temporary table as a file of the run, for a database that cannot hold it.
func writeToScratch(ctx context.Context, session *db.Session, write tablewrite.Write) (dag.Table, error) {
	memory, err := session.OpenMemory()
	if err != nil {
		return dag.Table{}, err
	}
	write.On = session
	table, err := tablewrite.Run(ctx, memory, write)
	// A check or an export runs where its table is, and only DuckDB reads the file without making a table.
	table.ConnID, table.Database = db.DefaultConnID, ""
	if session.Syntax() == sqltext.DuckDB {
		source := session.Table("")
		table.ConnID, table.Database = source.ConnID, source.Database
	}
	return table, errors.Join(err, memory.Close())
}

// AddNothing stands in for a write of no rows and no columns. In a mode that
// only adds to a table that exists, it returns that table. Otherwise the reason
// that there is nothing to write is an error.
func (o Output) AddNothing(ctx context.Context, task *operator.Task, reason error) (any, error) {
	return o.addNothing(ctx, task, o.plan(task), reason)
}

func (o Output) addNothing(ctx context.Context, task *operator.Task, write tablewrite.Write, reason error) (any, error) {
	name, err := sqlbuild.Text(o.OutputTable).Query()
	if err != nil || !slices.Contains([]database.Mode{database.Append, database.Merge, database.Ignore}, write.IfExists) {
		return nil, reason
	}
	return o.inSession(ctx, task, func(session *db.Session) (any, error) {
		noRows := sqlbuild.Format("SELECT * FROM ({}) AS existing LIMIT 0", name)
		if _, err := session.Query(ctx, noRows); err != nil {
			return nil, fmt.Errorf("%w, and table %s cannot be read for its columns: %w", reason, o.OutputTable, withoutLine(err))
		}
		fmt.Fprintf(task.Log, "Added no rows, as %v\n", reason)
		write.Query = noRows
		return tablewrite.Run(ctx, session, write)
	})
}

func (o Output) plan(task *operator.Task) tablewrite.Write {
	return tablewrite.Write{
		Table:          o.OutputTable,
		IfExists:       database.Mode(o.IfExists),
		Key:            o.Key,
		Where:          o.Where,
		OnSchemaChange: database.SchemaPolicy(o.OnSchemaChange),
		Log:            task.Log,
		Dedupe:         o.Dedupe,
		At:             cmp.Or(task.LogicalDate, task.Started),
		Comments:       o.Checks.comments(task),
		Verify:         o.Checks.verifier(task.Log),
		By:             db.Writer{RunKey: task.RunKey, TaskID: task.TaskID, MapIndex: task.MapIndex, Generation: task.Generation},
	}
}

package pintail

import (
	"context"
	"errors"
	"iter"
	"log/slog"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db/govalue"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// A Table is a reference to a table. It passes between tasks without its rows,
// which [Rows] reads.
type Table = dag.Table

// A Path is a reference to a file or folder, local or remote, for [Files].
type Path = dag.Path

// ErrNoRows is the error of [QueryOne] when the query finds nothing.
var ErrNoRows = govalue.ErrNoRows

var errNoTask = errors.New("this context is not a task's; pass on the one that the task was given")

// Info returns the running task's ids, dates, params and connections, or nil
// outside a task.
func Info(ctx context.Context) *operator.Task { return taskenv.TaskOf(ctx) }

// Logger returns a logger for the task's log, where secrets are masked. Outside
// a task it is [slog.Default].
func Logger(ctx context.Context) *slog.Logger {
	task := Info(ctx)
	if task == nil {
		return slog.Default()
	}
	return slog.New(govalue.LogHandler(task.Log))
}

// Files returns the client for local and remote paths, or nil outside a task.
func Files(ctx context.Context) *storage.Client {
	if task := Info(ctx); task != nil {
		return task.Files
	}
	return nil
}

// A Database is a task's use of a DuckDB, SQLite or PostgreSQL connection. It is
// safe for concurrent use, and its calls take turns.
//
// A database in memory lasts through the task. A DuckDB file is let go between
// calls, so there CREATE TEMP TABLE, SET and ATTACH last for one call.
type Database struct{ hook *govalue.Hook }

// DB returns the task's database for a connection, or for duckdb_default if
// connID is empty. It connects at its first call, and is closed with the task.
func DB(ctx context.Context, connID string) *Database {
	task := Info(ctx)
	if task == nil {
		return &Database{}
	}
	return &Database{govalue.Open(task, connID)}
}

// Exec runs one or more statements as one transaction, which is repeated if it
// conflicts with another task's.
//
// The args are bound to ? or $1, on any database. A [Table] stands for that
// table, and one from another connection is brought over as a copy. A slice of
// structs stands for a table of them.
func (d *Database) Exec(ctx context.Context, sql string, args ...any) error {
	if d.hook == nil {
		return errNoTask
	}
	return d.hook.Exec(ctx, sql, args)
}

// WriteOptions say what [Database.Write] does to a table that exists.
type WriteOptions struct {
	// IfExists is "replace", which is the default, "append", "merge", "ignore" or "fail".
	IfExists database.Mode
	// Key has the columns that tell rows apart, for merge and ignore.
	Key []string
	// OnSchemaChange is "evolve", the default, which adds and widens columns, or "fail", which refuses any difference.
	OnSchemaChange database.SchemaPolicy
}

// Write stores rows in a table, in one transaction. The rows are a slice, an
// [iter.Seq], or an [iter.Seq2] with errors, of structs or pointers to them.
//
// A column is named by its field's db tag, else its json tag, else its name in
// snake_case. The tag "-" leaves a field out. A nil pointer is NULL. Times and
// durations are kept to the microsecond.
//
// With no name the table is temporary. It is dropped when the task ends or, if
// the task returns it, when the run succeeds.
//
// A retry skips the appends that an earlier attempt committed, unless it has
// first replaced the table or deleted from it. Appends are known by their
// order, so a task that may be retried must make them in the same order.
func (d *Database) Write(ctx context.Context, table string, rows any, options WriteOptions) (Table, error) {
	if d.hook == nil {
		return Table{}, errNoTask
	}
	return d.hook.Write(ctx, tablewrite.Write{Table: table, IfExists: options.IfExists, Key: options.Key, OnSchemaChange: options.OnSchemaChange}, rows)
}

// Query is [Database.Exec] that returns the rows of the last statement.
//
// T is a struct, a map or, for one column, that column's type. Each field needs
// a column, named as for [Database.Write] without regard to case or
// underscores. NULL needs a pointer, or a type such as sql.NullString.
func Query[T any](ctx context.Context, db *Database, sql string, args ...any) ([]T, error) {
	if db.hook == nil {
		return nil, errNoTask
	}
	var rows []T
	if err := db.hook.Query(ctx, sql, args, &rows); err != nil {
		return nil, err
	}
	return rows, nil
}

// QueryOne is [Query] for exactly one row. With none, the error is [ErrNoRows].
func QueryOne[T any](ctx context.Context, db *Database, sql string, args ...any) (T, error) {
	var row, zero T
	if db.hook == nil {
		return zero, errNoTask
	}
	if err := db.hook.QueryOne(ctx, sql, args, &row); err != nil {
		return zero, err
	}
	return row, nil
}

// Rows yields a table's rows, as [Query] reads them, without holding them all
// in memory. They are as the table was when the loop began, and the loop may use
// any database, or stop early. An error is the last thing yielded.
func Rows[T any](ctx context.Context, table Table) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var row, zero T
		err := errNoTask
		if task := Info(ctx); task != nil {
			err = govalue.Each(ctx, task, table, &row, func() bool { return yield(row, nil) })
		}
		if err != nil {
			yield(zero, err)
		}
	}
}

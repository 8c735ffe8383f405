package database

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/storage"
)

// InMemory is the location of a database that lasts as long as one session.
const InMemory = ":memory:"

// Errors that a driver's errors match, so that a session knows what to do next.
var (
	// ErrConflict says that a transaction lost to another.
	ErrConflict = errors.New("transaction conflict")
	// ErrBusy says that a statement needs a file that is locked. The source's
	// next Connect waits for that file.
	ErrBusy = errors.New("file in use")
	// ErrNoDatabase says that there is no database to inspect.
	ErrNoDatabase = errors.New("no such database")
)

// A Driver serves one type of connection.
type Driver interface {
	// Dialect says how SQL is written for this kind of database.
	Dialect() Dialect
	// Resolve reads a connection and a task's hook_params. It opens nothing.
	Resolve(conn connection.Connection, hookParams *dag.Object) (Source, error)
	// CheckSyntax parses one statement, and runs nothing.
	CheckSyntax(ctx context.Context, statement string) error
	// Close closes the databases that nothing is using.
	Close() error
}

// A Source is a database, with the settings that one session wants for it.
type Source interface {
	// Location names the database the same way however it was spelt. It holds
	// no secret, and is valid as the database key of hook_params.
	Location() string
	// Isolates reports whether the statements need a connection made for them,
	// which is closed afterwards, because they would affect other sessions.
	Isolates(statements []sqltext.Tokens) bool
	// Files returns the client that serves the paths in this session's SQL.
	Files(ctx context.Context, notify func(message string)) (*storage.Client, error)
	// Connect waits until the database can be had, and makes a new connection.
	Connect(ctx context.Context, access Access) (Conn, error)
}

// A FileLender is a Source whose file another program may be given.
type FileLender interface {
	// Lend waits until nothing has the file open, and keeps sessions from it
	// until use returns. They say that they wait for the borrower. If there is no
	// file, the path is empty.
	Lend(ctx context.Context, borrower string, notify func(message string), use func(path string) error) error
}

// Access says what a connection is for.
type Access struct {
	// Isolated are the statements to be run, if the source isolates them.
	Isolated []sqltext.Tokens
	// Inspect says that tables will only be read, under whatever settings, and
	// that a missing database is not to be made.
	Inspect bool
	// Notify tells the user what the connection is waiting for.
	Notify func(message string)
	// Reader names the person who reads, and is empty for a task. A reader gives
	// way to tasks: Cancel is called if the connection keeps one waiting too long.
	Reader string
	Cancel func(cause error)
}

// A Conn is a connection, for one goroutine at a time. Table names reach it as
// Dialect.Stored, Temporary or Markers gave them. The session sends COMMIT and
// ROLLBACK through Run.
type Conn interface {
	// Run runs one statement, with args bound to its Dialect.Placeholder marks.
	// Each is nil, a bool, an int64, a float64 or a string. The sink may be nil.
	// It gets distinct column names (see MakeDistinct) and values as package dag
	// defines them; a blob is text with \xNN escapes. An error may have a method
	// Line() int, which counts within the statement.
	Run(ctx context.Context, statement string, args []any, sink RowSink) error
	// Begin starts a transaction that may write. Given a table, which need not
	// exist, it waits until no other process is in a transaction begun for that
	// table, and later statements see what such a transaction committed.
	Begin(ctx context.Context, table sqltext.Name) error

	// HasTable reports whether a table or view exists.
	HasTable(ctx context.Context, table sqltext.Name) (bool, error)
	// Stat says whether there is a table to write, and what is noted on it.
	Stat(ctx context.Context, table sqltext.Name) (TableInfo, error)
	// SetProvisional adds or removes the note that TableInfo.Provisional reads.
	// It leaves a user's own comment alone, even if the note is then not made.
	SetProvisional(ctx context.Context, table sqltext.Name, provisional bool) error
	// MakeSchema makes the schema that a table's name calls for, if any. It runs
	// outside any transaction, and perhaps in several sessions at once.
	MakeSchema(ctx context.Context, table sqltext.Name) error
	// Columns returns the columns of a table that exists.
	Columns(ctx context.Context, table sqltext.Name) ([]StoredColumn, error)
	// Describe returns the columns of a query, with distinct names.
	Describe(ctx context.Context, query string, args []any) ([]dag.Column, error)

	// Reset makes an empty table with these columns, in place of any that has its
	// name. Grants and views on the old table carry over. It runs in a
	// transaction, unless the table is a Dialect.Temporary one.
	Reset(ctx context.Context, table sqltext.Name, columns []dag.Column) error
	// Replace is Reset with the columns and rows of a query, which may read the
	// old table, and has no comment or semicolon after it. It counts the rows.
	Replace(ctx context.Context, table sqltext.Name, query string, args []any) (int64, error)
	// Retype gives a column a native type, and the values of an expression over
	// the old row. All else about the table stays. It runs in a transaction.
	Retype(ctx context.Context, table sqltext.Name, column, native, using string) error
	// Load adds rows to the named columns of a table, which have these types,
	// and counts them. An error among the batches ends it, and is returned. A
	// value that the database cannot hold exactly is an error naming its column.
	Load(ctx context.Context, table sqltext.Name, columns []dag.Column, rows Batches) (int64, error)
	// Unload runs a query whose columns Describe gave, and sends its rows in
	// batches, each from NewBatch and not touched again. An error from send ends
	// it, and is returned. A value that does not fit its column's type is an
	// error naming the column.
	Unload(ctx context.Context, query string, args []any, columns []dag.Column, send func(*Batch) error) error

	// Close rolls back any open transaction, and lets go of the database.
	Close() error
}

// An Archiver is a Conn that keeps tables in files, which DuckDB's alone do.
type Archiver interface {
	// Export writes a query's rows to a Parquet file from which Import loses nothing.
	Export(ctx context.Context, query string, args []any, file string) error
	// Import lets this connection alone read an exported file as a table.
	Import(ctx context.Context, table sqltext.Name, file string) error
}

// A ViewReplacer is a Conn on which dropping a view and making it again would not do.
type ViewReplacer interface {
	// ReplaceView makes a view of a query. Grants and views on any old one carry over. It runs in a transaction.
	ReplaceView(ctx context.Context, view sqltext.Name, query string) error
}

// ProvisionalNote is the comment on a table whose types no rows have settled.
const ProvisionalNote = "Pintail made this table from no rows. Its first rows settle its types."

// TableInfo describes a table.
type TableInfo struct {
	Exists bool
	// Provisional tells a table that a write made from no rows, such as from a
	// file with only a header, from an empty one whose types someone declared.
	Provisional bool
	// HasFixedTypes says that this connection cannot retype the columns.
	HasFixedTypes bool
}

// A StoredColumn is a column of a table.
type StoredColumn struct {
	dag.Column
	// Native is the type as the database spells it, such as varchar(10).
	Native string
}

// A RowSink receives a result: its columns once, and then each row, which it
// may keep. An error from it stops the query.
type RowSink interface {
	Columns(columns []dag.Column) error
	Row(values []any) error
}

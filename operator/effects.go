package operator

import (
	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
)

// A Declarer is an operator that says what it reads and writes. Pintail takes
// its asset events, lineage, table locks and choice of worker from that, and
// keeps runs that would replace each other's data from overlapping.
type Declarer interface {
	// Effects describes what Run would do, and must change nothing itself.
	//
	// It is also called where there is no run. Then the keys have not been
	// validated, the task has only its ids, and each template is a placeholder
	// in text and zero in any other type. Pass such text on as it is.
	Effects(task *Task) Effects
}

// Effects are what one task reads, writes and opens. Every field is optional.
type Effects struct {
	// Reads and Writes need not repeat what Queries and Script name.
	Reads  []Resource
	Writes []Write
	// Result is the table or path that Run returns, if that is known.
	Result Resource

	// Databases are those that Run opens. By default they are the ones that it
	// writes to, or else duckdb_default if it has SQL.
	Databases []Database
	// Queries and Script are the DAG's own SQL, which runs on the first database.
	// Queries only read, and each may be just a table's name. Script may write.
	Queries []database.SQL
	Script  database.SQL
	// Parameters are the values that are bound to that SQL.
	Parameters any
	// Shape describes the table that the task makes or checks.
	Shape Shape

	// Triggers is the id of a DAG that the task starts, with its key params.
	Triggers string
	// SendsThrough is the id of a connection through which the task sends people a
	// message. In an environment, the task runs only if that defines the connection.
	SendsThrough string
	// Deterministic says that how the task ends depends only on its keys, and on
	// the data that Reads, Queries and Shape.Conditions name. If all that it writes
	// is its Result, in place of any such table, it can then be reused.
	Deterministic bool
	// Incomplete says that the task runs code which may read and write more.
	// Any paths in its result count as written.
	Incomplete bool
	// WritesResult says that the task has written the tables in its result, which Writes may not have foreseen.
	WritesResult bool
}

// A Resource is a table, or else a file, folder or glob.
type Resource struct {
	Table dag.Table
	Path  dag.Path
}

// Table names a table. An empty connID means duckdb_default.
func Table(connID, name string) Resource {
	return Resource{Table: dag.Table{ConnID: connID, Name: name}}
}

// File names a file, a folder or a glob.
func File(path dag.Path) Resource { return Resource{Path: path} }

// A Write is a change to a table or a file.
type Write struct {
	Resource
	Mode WriteMode
}

// A WriteMode says what a write does to the data that is already there.
type WriteMode int

// The modes of a write.
const (
	Replace  WriteMode = iota // It makes the table or file anew.
	Append                    // It adds rows, again each time that it runs.
	Update                    // It changes the data in any other way, as a merge does.
	Delete                    // It removes the rows that meet a condition.
	Truncate                  // It removes all rows.
	Drop                      // It removes the table or file.
	Alter                     // It changes only the table's definition.
)

// A Database is one that a task opens.
type Database struct {
	// ConnID is duckdb_default if empty.
	ConnID string
	// HookParams override the connection's extras.
	HookParams *dag.Object
	// Connection, if set, is used in place of the one that ConnID names.
	Connection *connection.Connection
	// OnlyRead says that the task changes nothing there, even if it is Incomplete.
	OnlyRead bool
}

package dag

import (
	"cmp"
	"time"
)

// DefaultPool is the pool of tasks that name none, if the project defines it.
const DefaultPool = "default_pool"

// A Task is one step of a DAG.
type Task struct {
	// ID includes the task's groups, as in group.task.
	ID string
	At Position
	// Groups, unless nil, are the ids of the groups around it, outermost first,
	// whatever ID may suggest. Python DAGs can leave a group out of an id.
	Groups []string

	// Operator is the key that names the task's operator, such as "bash".
	Operator string
	// Class is the name of a Python task's operator, such as "BashOperator".
	Class string
	// Args are the operator's keys, the main argument first.
	Args []Arg
	// Expand, if set, gives a list. The task runs once for each item.
	Expand *Arg

	// Upstream has each task that depends_on or ref names, once.
	Upstream    []string
	TriggerRule TriggerRule
	// IsTeardown says that it runs however its upstream tasks ended, and again
	// when one of them does, and that it does not decide the run's state.
	IsTeardown bool

	// The rest of this block is for Airflow's Python DAGs. Setups are the setup
	// tasks that it needs beside those in Upstream, and Teardowns undo them.
	IsSetup           bool
	Setups, Teardowns []string
	// Incidental says that its failure does not fail the run.
	Incidental bool
	// MappedGroup, if set, makes each item depend only on the same item of that group's other tasks.
	MappedGroup string
	// IgnoresFirstPast lets the task's first instance pass depends_on_past, though the run before lacked it.
	IgnoresFirstPast bool

	Retries            int
	RetryDelay         time.Duration
	ExponentialBackoff bool
	MaxRetryDelay      time.Duration
	Timeout            time.Duration
	DependsOnPast      bool

	Pool           string
	PoolSlots      int
	PriorityWeight int
	Queue          string

	DocMD   string
	Outlets []string
}

// OperatorName is the task's operator, as its author knows it.
func (t *Task) OperatorName() string { return cmp.Or(t.Class, t.Operator) }

// An Arg is one key of a task, as written.
type Arg struct {
	Key string
	// Value is a value in which any string may be a Template.
	Value any
	At    Position
}

// A Template is text from a user's file that is rendered when its task runs.
type Template struct {
	Source string
	// At is where the first character of Source stands.
	At Position
	// Verbatim says that the lines of Source are lines of the file, each
	// starting at At.Column, as in a .sql file or a YAML | block.
	Verbatim bool
}

// PositionOf turns a line and column of Source, from 1, into a place in the
// user's file.
func (t Template) PositionOf(line, column int) Position {
	at := t.At
	if line == 1 || t.Verbatim && line > 1 {
		at.Line += line - 1
		at.Column += max(column, 1) - 1
	}
	return at
}

// A Piece is a stretch of a rendered template: either text that the DAG's
// author wrote, or a value that {{ … }} gave. Keeping the two apart lets SQL,
// shell and paths each escape a value for the place where it stands.
type Piece struct {
	// Text is the author's text, or the value as Jinja prints it.
	Text string
	// IsValue says that the piece is Value, which may be nil.
	IsValue bool
	// Value is a value, a time.Time, a Date, a time.Duration or an Ident.
	Value any
	// Literal is set if Value is text from the template's own source.
	Literal *Literal
}

// An Ident is text that the ident filter marked as an SQL identifier.
type Ident string

// A Date is a calendar day, as YYYY-MM-DD.
type Date string

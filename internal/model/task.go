package model

import (
	"cmp"
	"time"

	"github.com/pintail-data/pintail/dag"
)

// DefaultPool is the pool of tasks that name none, if the project defines it.
const DefaultPool = "default_pool"

// A Task is one step of a DAG.
type Task struct {
	// ID includes the task's groups, as in group.task.
	ID string
	At dag.Position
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
	TriggerRule dag.TriggerRule
	// IsTeardown says that it runs however its upstream tasks ended, and again
	// when one of them does, and that it does not decide the run's state.
	IsTeardown bool
	// BuildsOnPast says that it adds to what earlier runs wrote, so a later slot must not pass an earlier one.
	BuildsOnPast bool

	// The rest of this block is for Airflow's Python DAGs. Setups are the setup
	// tasks that it needs beside those in Upstream, and Teardowns undo them.
	IsSetup           bool
	Setups, Teardowns []string
	// IgnoreFailure says that its failure does not fail the run.
	IgnoreFailure bool
	// MappedGroup, if set, makes each item depend only on the same item of that group's other tasks.
	MappedGroup string
	// IgnoresFirstPast lets the task's first instance pass depends_on_past, though the run before lacked it.
	IgnoresFirstPast bool
	// WaitsForDownstream has depends_on_past look at the task's children too.
	WaitsForDownstream bool
	// Start and End, unless zero, bound the logical dates for which the task runs, outside backfills.
	Start, End time.Time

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

	// Description says in a line what the task makes. It is stored as the comment on its table.
	Description string
	DocMD       string
	Outlets     []string
	// Tags are words to select the task by.
	Tags []string
}

// OperatorName is the task's operator, as its author knows it.
func (t *Task) OperatorName() string { return cmp.Or(t.Class, t.Operator) }

// An Arg is one key of a task, as written.
type Arg struct {
	Key string
	// Value is a value in which any string may be a Template.
	Value any
	At    dag.Position
}

// A Template is text from a user's file that is rendered when its task runs.
type Template struct {
	Source string
	// At is where the first character of Source stands.
	At dag.Position
	// Verbatim says that the lines of Source are lines of the file, each
	// starting at At.Column, as in a .sql file or a YAML | block.
	Verbatim bool
	// Macros, if set, are those of the project that it calls.
	Macros *Macros
}

// Macros are some of a project's macros, and the files that define them.
type Macros struct {
	Names []string
	Files []Template
}

// PositionOf turns a line and column of Source, from 1, into a place in the
// user's file.
func (t Template) PositionOf(line, column int) dag.Position {
	at := t.At
	if line == 1 || t.Verbatim && line > 1 {
		at.Line += line - 1
		at.Column += max(column, 1) - 1
	}
	return at
}

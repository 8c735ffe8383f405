package operator

import (
	"context"
	"io"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/storage"
)

// A Task is what one attempt at a task may know and ask for.
type Task struct {
	DagID, RunID, TaskID string
	// RunType is what started the run, as dag_run.run_type gives it in templates.
	RunType string
	// MapIndex is the item's place in expand, or -1 without expand.
	MapIndex int
	// Item is the item of expand, if there is one.
	Item      any
	TryNumber int
	// Generation is 0 until someone clears the task to do its work anew, and
	// then counts up. Retries share one.
	Generation int
	// RetriesLeft is how many more tries a failure would get.
	RetriesLeft int
	// The data interval has no width unless the DAG's timetable is interval.
	LogicalDate, DataIntervalStart, DataIntervalEnd time.Time
	Params                                          *dag.Object
	// Description is the task key of that name.
	Description string
	// FullRefresh asks a task that goes on from where it was to start from
	// nothing, and replace its table. Other tasks take no notice.
	FullRefresh bool

	// Timezone is the DAG's. The times here are in UTC.
	Timezone *time.Location
	// DS is the logical date's day in that zone, as in templates. It is empty if there is no logical date.
	DS dag.Date
	// Started is when this try began, before any rescheduling.
	Started time.Time

	// RunKey tells this run from every other, in any home. It has only
	// lower-case letters and digits.
	RunKey string
	// Scratch is a folder on this machine for the run's working files. Whoever
	// needs it makes it.
	Scratch string
	// Home is the folder of the project's state, for what outlasts a run.
	Home string

	// Log is the attempt's log. It masks secrets, and is safe for concurrent use.
	Log io.Writer
	// ErrorLog is Log for a process's standard error, which must not cut into
	// a line or a secret of its output.
	ErrorLog io.Writer
	// Notify tells the person watching what the task is waiting for, and logs it.
	Notify func(message string)

	Connections *connection.Resolver
	Files       *storage.Client
	Runs        Runs

	// Env is for the built-in operators, which need it when yours calls their Run.
	Env any
}

// Runs lets a task start runs of other DAGs.
type Runs interface {
	// Trigger makes a run, unless the DAG has one of that id.
	Trigger(ctx context.Context, dagID, runID string, params *dag.Object) error
	State(ctx context.Context, dagID, runID string) (dag.State, error)
}

package model

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
)

// A Run is one execution of a DAG.
type Run struct {
	// Key tells this run from every other, in any home.
	Key string
	// DagID and ID together name the run to users.
	DagID, ID string
	// Type is one of Airflow's run types, below.
	Type  string
	State dag.State
	// Partial says that the run has only some of its DAG's tasks.
	Partial bool
	Params  *dag.Object
	Options RunOptions
	// Served says that the run is the server's, which takes it up again after a
	// crash. Any other run dies with its process.
	Served bool
	// Backfill is the id of the backfill that the run belongs to, or 0.
	Backfill int64
	// By is the user or the task that asked for the run, if any did.
	By string

	LogicalDate, DataIntervalStart, DataIntervalEnd time.Time
	RunAfter, Started, Ended                        time.Time
	// DefaultID and DefaultDate say that a new run has its id, or its logical date,
	// from the clock. Neither is stored.
	DefaultID, DefaultDate bool
	namedFor               time.Time

	// Error says why the run was stopped, if it was.
	Error string
}

// RunOptions say how a run is to do its work. They are kept with the run, so
// they hold for its retries and on every worker.
type RunOptions struct {
	FullRefresh bool `json:"full_refresh,omitempty" doc:"Tasks that go on from where they were start from nothing, and replace their table. Airflow has no such field."`

	Select  []string `json:"select,omitempty" doc:"Run only these: a task, task+, +task, a group, a glob or tag:name. Airflow has no such field."`
	Exclude []string `json:"exclude,omitempty" doc:"Leave these out, written as for select. Airflow has no such field."`
	Reuse   bool     `json:"reuse,omitempty" doc:"Do not run a task whose table is certain to come out the same. Airflow has no such field."`
	// Selection is nil if the run has all its DAG's tasks, as was asked. No request can set it.
	Selection *Selection `json:"-"`
}

// The run types.
const (
	ManualRun    = "manual"
	ScheduledRun = "scheduled"
	BackfillRun  = "backfill"
	AssetRun     = "asset_triggered"
)

// NewRun describes a run that is made just now, and named for the given time.
// A key starts with the time of its making, so keys sort by age.
func NewRun(dagID, runType string, namedFor time.Time) *Run {
	return &Run{
		Key:   fmt.Sprintf("%013x%s", time.Now().UnixMicro(), strings.ToLower(rand.Text()[:7])),
		DagID: dagID, ID: runID(runType, namedFor), Type: runType, State: dag.Queued,
		RunAfter: namedFor, LogicalDate: namedFor, DataIntervalStart: namedFor, DataIntervalEnd: namedFor,
	}
}

// NewRunNow describes a run that is named for the present moment, and dated then.
func NewRunNow(dagID, runType string) *Run {
	now := Now()
	run := NewRun(dagID, runType, now)
	run.DefaultID, run.DefaultDate, run.namedFor = true, true, now
	return run
}

// TakeNextMoment moves what a new run has from the clock on by a microsecond.
func (r *Run) TakeNextMoment() {
	next := r.namedFor.Add(time.Microsecond)
	if r.DefaultID {
		r.ID = runID(r.Type, next)
	}
	for _, date := range []*time.Time{&r.LogicalDate, &r.DataIntervalStart, &r.DataIntervalEnd} {
		if r.DefaultDate && date.Equal(r.namedFor) {
			*date = next
		}
	}
	r.namedFor = next
}

func runID(runType string, namedFor time.Time) string {
	layout := "2006-01-02T15:04:05+00:00"
	if namedFor.Nanosecond() != 0 {
		layout = "2006-01-02T15:04:05.000000+00:00"
	}
	return runType + "__" + namedFor.UTC().Format(layout)
}

// Made is when the run was made.
func (r *Run) Made() time.Time {
	micros, _ := strconv.ParseInt(r.Key[:min(len(r.Key), 13)], 16, 64)
	return time.UnixMicro(micros).UTC()
}

// Now is the time, as exactly as runs record it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// NotMapped is the map index of a task itself, as against one of its items.
const NotMapped = -1

// An Instance is a task within a run, or one item of a task with expand.
type Instance struct {
	TaskID   string
	MapIndex int
	Item     any

	State dag.State
	// TryNumber counts the attempts so far.
	TryNumber int
	// Generation counts the times that it was cleared to do its work anew.
	// Attempts of one generation write once, and trigger one run.
	Generation int
	// RetriesUsed counts against the task's retries.
	RetriesUsed    int
	Started, Ended time.Time
	// FirstStarted is when the first try began, once a retry has replaced it.
	// Clearing the task resets it.
	FirstStarted time.Time

	// Pool and PoolSlots are what the instance holds while it runs.
	Pool      string
	PoolSlots int

	Result any
	// Branched says that Result lists the only direct children that may run.
	Branched bool
	// Skips are later tasks that it has had skipped.
	Skips []string
	// Error is why the last attempt failed, with secrets masked.
	Error *Problem
}

// Name is the task's id, with an item's index in brackets.
func (i *Instance) Name() string {
	if i.MapIndex == NotMapped {
		return i.TaskID
	}
	return fmt.Sprintf("%s[%d]", i.TaskID, i.MapIndex)
}

// Duration is how long the last attempt took, or has taken so far.
func (i *Instance) Duration() time.Duration { return elapsed(i.Started, i.Ended) }

// FirstStart is when the first try since the task was last cleared began.
func (i *Instance) FirstStart() time.Time { return cmp.Or(i.FirstStarted, i.Started) }

// TotalDuration is Duration with the tries before it, and the waits between them.
func (i *Instance) TotalDuration() time.Duration { return elapsed(i.FirstStart(), i.Ended) }

// Duration is how long the run took, or has taken so far.
func (r *Run) Duration() time.Duration { return elapsed(r.Started, r.Ended) }

// elapsed cuts both times to the millisecond, as a browser does, so that every view agrees.
func elapsed(start, end time.Time) time.Duration {
	switch {
	case start.IsZero():
		return 0
	case end.IsZero():
		return time.Since(start)
	}
	return end.Truncate(time.Millisecond).Sub(start.Truncate(time.Millisecond))
}

// ResultsOf lists the results of a task's items, which is that task's result.
func ResultsOf(items []*Instance) []any {
	results := make([]any, len(items))
	for i, item := range items {
		results[i] = item.Result
	}
	return results
}

// A RepeatedAppend is an append that a run has committed, and that is to be made again.
type RepeatedAppend struct {
	RunID       string    `json:"dag_run_id"`
	LogicalDate time.Time `json:"logical_date"`
	TaskID      string    `json:"task_id"`
	MapIndex    int       `json:"map_index"`
	Table       string    `json:"table"`
}

// FailureMark starts the line that ends a failed attempt's log.
const FailureMark = "Task failed: "

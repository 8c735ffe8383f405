// Package model holds what every stage speaks of: DAGs, tasks, runs, assets, and
// problems in the user's files.
package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
)

// Limits on what a DAG may ask for. Input past one is refused at once.
const (
	MaxFileBytes   = 16 << 20
	MaxTasks       = 100_000
	MaxExpandItems = 100_000
	MaxResultBytes = 1 << 20
)

// A DAG is a checked pipeline: its tasks exist, and form no cycle.
type DAG struct {
	ID string
	// At is where a Python file makes it.
	At dag.Position
	// IDAt is where a YAML file gives the id, if it does.
	IDAt dag.Position

	Description string
	DocMD       string
	Tags        []string
	Schedule    Schedule
	Paused      bool
	// Reuse has every run spare the tasks whose tables are certain to come out the same.
	Reuse bool

	MaxActiveRuns  int
	MaxActiveTasks int
	RunTimeout     time.Duration
	// PauseAfter, unless 0, is how many runs in a row may fail before the DAG is paused.
	PauseAfter int
	// FailsFast stops the run's other tasks, but for teardowns, as soon as one has failed.
	FailsFast bool
	// Pools are the DAG's own, and their slots.
	Pools map[string]int

	OnFailure, OnSuccess, OnLate *Notification

	Params []Param
	// Tasks are in the order that they were written.
	Tasks []*Task
	// Callback, if set, runs once a run's state is decided, and cannot change it.
	Callback *Task
	// Source is the text that the DAG was read from.
	Source Source
	// Notes are what `check` says about the DAG, though it loads.
	Notes []string
	Options
	// FrontendData belongs to the front end that made the DAG, for its own operators.
	FrontendData any
}

// Options are the ways in which a front end's DAGs may behave differently. A
// YAML DAG has none of them.
type Options struct {
	// CountsItems has trigger rules count each item of an upstream task, not the task.
	CountsItems bool
	// UTCDates takes a run's date in UTC, whatever the schedule's time zone.
	UTCDates bool

	// ExternalTemplates says that another program renders the templates, as each
	// task runs, so Pintail can neither check nor show them.
	ExternalTemplates bool
	// PastesValues says that values are pasted into commands and SQL with no escaping.
	PastesValues bool
	// HidesImports keeps all but the DAG's own file from view, since the others may hold settings.
	HidesImports bool

	// ParamsAsGiven has a run keep only the params that it was given, with their
	// types. The tasks add the defaults themselves.
	ParamsAsGiven bool
	// UndeclaredParams lets --param name what the DAG does not declare.
	UndeclaredParams bool

	// AwaitsPools has a task wait for a pool that is not defined, since another task may add it.
	AwaitsPools bool

	// BackfillIgnoresPast lets the first run of a backfill pass depends_on_past.
	BackfillIgnoresPast bool
	// PastSkipsManualRuns has depends_on_past look past manual runs.
	PastSkipsManualRuns bool
	// PastNeedsTask has depends_on_past hold a task that the previous run lacks.
	PastNeedsTask bool
}

// A Schedule says when a DAG runs by itself. With no Cron, Every, Listed or
// Assets, it runs only when asked.
type Schedule struct {
	// Cron is a cron expression, or a preset such as @daily.
	Cron  string
	Every time.Duration
	// Listed has the slots of a timetable that only another program can work out.
	Listed *ListedSlots
	// Assets start a run once all have changed, or any one if AnyAsset is set.
	Assets   []string
	AnyAsset bool
	// AssetSets, if any, refine AnyAsset: all the assets of any one set must change.
	AssetSets [][]string
	// Interval makes each run cover the time since the slot before it.
	Interval   bool
	Location   *time.Location
	Start, End time.Time
	Catchup    bool
	// Drifts has Every count afresh from the run that follows missed slots, as in Airflow.
	Drifts bool
}

// ListedSlots are a schedule's slots, in the order of their logical dates.
type ListedSlots struct {
	Summary string
	Slots   []Slot
	// SkipsMissed says that without catch-up not even the latest missed slot is run.
	SkipsMissed bool
}

// A Slot is one run that a schedule calls for. Its times are in UTC.
type Slot struct {
	// Start and End bound the data interval.
	RunAfter, LogicalDate, Start, End time.Time
}

// IsMetBy reports whether changes to the given assets start a run.
func (s Schedule) IsMetBy(changed map[string]bool) bool {
	allChanged := func(uris []string) bool {
		return !slices.ContainsFunc(uris, func(uri string) bool { return !changed[uri] })
	}
	switch {
	case len(s.AssetSets) > 0:
		return slices.ContainsFunc(s.AssetSets, allChanged)
	case s.AnyAsset:
		return slices.ContainsFunc(s.Assets, func(uri string) bool { return changed[uri] })
	}
	return len(s.Assets) > 0 && allChanged(s.Assets)
}

// Summary is the schedule in a word or a cron expression, or "" if there is none.
func (s Schedule) Summary() string {
	switch {
	case s.Listed != nil:
		return s.Listed.Summary
	case s.Every > 0:
		return s.Every.String()
	case len(s.Assets) > 0:
		return cmp.Or(s.Cron, "Asset")
	}
	return s.Cron
}

// A Notification says whom to tell about a run.
type Notification struct {
	ConnID string
	To     []string
	After  time.Duration
}

// A Param is an input to a run.
type Param struct {
	Name string
	// Schema is a JSON Schema, with the default under "default" if there is one.
	Schema *dag.Object
	At     dag.Position
}

// Task returns the task with the given id, or nil.
func (d *DAG) Task(id string) *Task {
	for _, task := range d.Tasks {
		if task.ID == id {
			return task
		}
	}
	return nil
}

package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/timetable"
	"github.com/pintail-data/pintail/internal/store"
)

// A Trigger asks for a run. All but DagID may be zero.
type Trigger struct {
	DagID, RunID string
	// Params are texts as typed after --param, and Conf is values.
	Params  []string
	Conf    *dag.Object
	Options model.RunOptions
	// A LogicalDate that has a run already is a conflict. Without one, the run's date is now.
	LogicalDate, DataIntervalStart, DataIntervalEnd, RunAfter time.Time
	// By is the user who asks. One who is Confined may not choose where the run
	// reads and writes, or what code it runs.
	By       string
	Confined bool
}

// NewRun describes the run that a trigger asks for, and records nothing.
func NewRun(d *model.DAG, t Trigger) (*model.Run, error) {
	params, err := ParamsOf(d, t.Params, t.Conf)
	if err != nil {
		return nil, err
	}
	times, err := timetable.New(d.Schedule)
	if err != nil {
		return nil, err
	}
	run := model.NewRunNow(d.ID, model.ManualRun)
	run.DefaultID, run.DefaultDate = t.RunID == "", t.LogicalDate.IsZero()
	if !run.DefaultDate {
		run.LogicalDate = t.LogicalDate.UTC().Truncate(time.Microsecond)
	}
	slot := times.Manual(run.LogicalDate)
	run.DataIntervalStart, run.DataIntervalEnd = cmp.Or(t.DataIntervalStart, slot.Start), cmp.Or(t.DataIntervalEnd, slot.End)
	run.ID, run.By, run.RunAfter, run.Params = cmp.Or(t.RunID, run.ID), t.By, cmp.Or(t.RunAfter, run.RunAfter), params
	run.Options = t.Options
	return run, nil
}

// Trigger queues a run for the server. A paused DAG's run waits until it is unpaused.
func (d *Dispatcher) Trigger(ctx context.Context, t Trigger) (*model.Run, error) {
	definition, err := d.Project.FindDAG(t.DagID)
	if err = cmp.Or(err, t.validate()); err != nil {
		return nil, err
	}
	return d.queue(ctx, definition, t)
}

func (t Trigger) validate() error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.~:+-"
	kind, _, _ := strings.Cut(t.RunID, "__")
	switch {
	case len(t.RunID) > 250 || strings.Trim(t.RunID, allowed) != "" || t.RunID == "." || strings.Contains(t.RunID, ".."):
		return model.Invalidf("a run id may have up to 250 letters, digits and _.~:+-, and no ..")
	case kind != t.RunID && (kind == model.ScheduledRun || kind == model.BackfillRun || kind == model.AssetRun):
		return model.Invalidf("run ids that start with %s__ are the scheduler's own", kind)
	case t.DataIntervalStart.IsZero() != t.DataIntervalEnd.IsZero() || t.DataIntervalEnd.Before(t.DataIntervalStart):
		return model.Invalidf("a data interval needs a start, and an end that is not before it")
	}
	return nil
}

func (d *Dispatcher) queue(ctx context.Context, definition *model.DAG, t Trigger) (*model.Run, error) {
	run, err := NewRun(definition, t)
	if err == nil && t.Confined {
		err = d.Project.Confine(definition, run.Params, t.RunID)
	}
	if err != nil {
		return nil, err
	}
	d.Project.Protect(definition, run.Params)
	if err := d.Project.Select(ctx, definition, run); err != nil {
		return nil, err
	}
	defer d.Wake()
	return run, d.Store.Update(ctx, func(tx *store.Tx) error {
		if !t.LogicalDate.IsZero() && !run.Partial {
			if state, err := tx.StateOn(run.DagID, run.LogicalDate); err != nil {
				return err
			} else if state != dag.None {
				return fmt.Errorf("%w: %s already has a run for that logical date; clear it to run it again", model.ErrConflict, run.DagID)
			}
		}
		return engine.Queue(tx, definition, run)
	})
}

// IfExists says what a task's trigger does if a run has its id or its logical date.
type IfExists int

// The choices.
const (
	// Conflict fails with model.ErrConflict.
	Conflict IfExists = iota
	// Reuse takes that run for the one asked for.
	Reuse
	// Reset clears all of that run's tasks.
	Reset
)

// TriggerFromTask is Trigger for a task, which names its run. With no server, a
// command drives that run itself.
func (d *Dispatcher) TriggerFromTask(ctx context.Context, t Trigger, ifExists IfExists) error {
	run, err := d.existingRun(ctx, t)
	switch {
	case err != nil:
	case run == nil:
		var definition *model.DAG
		if definition, err = d.Project.FindDAG(t.DagID); err == nil {
			run, err = d.queue(ctx, definition, t)
		}
	case ifExists == Conflict:
		err = model.ErrConflict
	case run.ID != t.RunID:
		err = fmt.Errorf("%s has the run %s for that logical date; give its id as trigger_run_id to reset it", run.DagID, run.ID)
	case ifExists == Reset:
		_, err = d.Edit(ctx, run, Edit{})
	}
	if err != nil {
		return err
	}
	return d.hostUnlessServed(ctx, run)
}

// existingRun gives the run with a trigger's id, or else with its logical date, or nil.
func (d *Dispatcher) existingRun(ctx context.Context, t Trigger) (*model.Run, error) {
	runs, err := d.Store.Runs(ctx, store.RunFilter{DagID: t.DagID, RunID: t.RunID, Limit: 1})
	if len(runs) == 0 && err == nil && !t.LogicalDate.IsZero() {
		runs, err = d.Store.RunsBetween(ctx, t.DagID, t.LogicalDate, t.LogicalDate)
	}
	if len(runs) == 0 {
		return nil, err
	}
	return runs[0], nil
}

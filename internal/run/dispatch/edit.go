package dispatch

import (
	"context"
	"errors"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
)

// Select lists the instances of a run that a selection picks, as they stand now.
func (d *Dispatcher) Select(ctx context.Context, run *model.Run, selection plan.Selection) ([]*model.Instance, error) {
	definition, err := d.Definition(ctx, run)
	if err != nil {
		return nil, err
	}
	instances, err := d.Store.Instances(ctx, run.Key)
	return plan.NewGraph(definition).Pick(selection, instances), err
}

// An Edit is a change to a run's tasks. The zero value clears them all.
type Edit struct {
	engine.Change
	// Latest has the run take its DAG's present definition.
	Latest bool
}

// Edit clears or marks instances of a run, which then goes on from there. It
// returns what will run because of that, as a dry run does too.
func (d *Dispatcher) Edit(ctx context.Context, run *model.Run, edit Edit) ([]engine.Step, error) {
	if state := edit.State; state != dag.None && state != dag.Success && state != dag.Failed && state != dag.Skipped {
		return nil, model.Invalidf("a task can be marked success, failed or skipped, not %s", state)
	}
	if leader := d.Leader(); leader != nil {
		return leader.Edit(ctx, run, edit)
	}
	job, err := d.jobToReopen(ctx, run, edit.Latest, func(*model.DAG) (*model.DAG, error) { return d.Current(run.DagID) })
	if err != nil {
		return nil, err
	}
	steps, err := d.Engine.Edit(ctx, job, edit.Change)
	if err != nil || edit.DryRun {
		return steps, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unpark(run.DagID)
	d.Wake()
	return steps, nil
}

// jobToReopen describes a recorded run under its own definition or, if latest is
// set, under the one that present gives for it.
func (d *Dispatcher) jobToReopen(ctx context.Context, run *model.Run, latest bool, present func(own *model.DAG) (*model.DAG, error)) (job engine.Job, err error) {
	job = engine.Job{Run: run, Redefined: latest, Watcher: watcher{d, run}}
	if job.DAG, err = d.Definition(ctx, run); err != nil {
		return job, err
	}
	if current, err := present(job.DAG); latest {
		if err != nil {
			return job, err
		}
		job.DAG = current
		AddNewParams(run, current)
	}
	d.Project.Protect(job.DAG, run.Params)
	return job, nil
}

// SetRunState ends a run as Success or Failed, stopping its tasks, or with
// Queued has it go on with whatever has not finished.
func (d *Dispatcher) SetRunState(ctx context.Context, run *model.Run, state dag.State) error {
	if state == dag.Queued {
		_, err := d.Edit(ctx, run, Edit{Change: engine.Change{Selection: plan.Selection{Tasks: []string{}}, Retry: true, Reopen: true}})
		return err
	}
	if state != dag.Success && state != dag.Failed {
		return model.Invalidf("a run can be marked queued, success or failed, not %s", state)
	}
	if leader := d.Leader(); leader != nil {
		return leader.SetRunState(ctx, run, state)
	}
	defer d.Events.Publish(events.OfRun(run, state))
	err := d.markRun(ctx, run, engine.Marked(state))
	if errors.Is(err, model.ErrConflict) && state == dag.Failed { // Another process drives it.
		return d.Cancel(ctx, run)
	}
	return err
}

// Cancel stops an open run's tasks and fails it, whichever process drives it, and
// returns once it has ended.
func (d *Dispatcher) Cancel(ctx context.Context, run *model.Run) error {
	return d.Store.StopRun(ctx, run, engine.Marked(dag.Failed).Error())
}

func (d *Dispatcher) markRun(ctx context.Context, run *model.Run, cause engine.Marked) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for a := d.active[run.Key]; a != nil && !a.parked && !a.lost; a = d.active[run.Key] {
		a.stop(cause)
		d.mu.Unlock()
		<-a.ended
		d.mu.Lock()
	}
	d.unpark(run.DagID)
	defer d.Wake()
	return d.Store.Update(ctx, func(tx *store.Tx) error { return tx.MarkRun(run, dag.State(cause), cause.Error()) })
}

// ConfineToLatest refuses a run whose params or id a confined user could not
// give to its DAG's present definition.
func (d *Dispatcher) ConfineToLatest(ctx context.Context, run *model.Run) error {
	if _, err := d.Definition(ctx, run); err != nil {
		return err
	}
	current, err := d.Current(run.DagID)
	if err != nil {
		return err
	}
	return d.confine(current, run)
}

func (d *Dispatcher) confine(definition *model.DAG, run *model.Run) error {
	chosenID := run.ID
	if strings.HasPrefix(run.ID, run.Type+"__") {
		chosenID = ""
	}
	return d.Project.Confine(definition, run.Params, chosenID)
}

// RepeatedAppends lists the appends that a run's steps will repeat.
func RepeatedAppends(run *model.Run, steps []engine.Step) (repeats []model.RepeatedAppend) {
	for _, step := range steps {
		for _, table := range step.Repeats {
			repeats = append(repeats, model.RepeatedAppend{
				RunID: run.ID, LogicalDate: run.LogicalDate.UTC(), TaskID: step.TaskID, MapIndex: step.MapIndex, Table: table,
			})
		}
	}
	return repeats
}

package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
)

var errChangedByHand = errors.New("its state was changed by hand")

// A Change is what a person asks of a run's tasks.
type Change struct {
	plan.Selection
	// State is the final state to mark them with, or None to run them again.
	State dag.State
	// Retry goes on with a run: what a task did before it failed is not done
	// twice, and a failed run is queued again even if no task is at fault.
	Retry bool
	// Reopen queues the run again whatever is picked.
	Reopen bool
	DryRun bool
}

// Retry is the change that goes on with a run from what failed.
func Retry() Change { return Change{Selection: plan.Selection{OnlyFailed: true}, Retry: true} }

// An edit asks a runner to make a change.
type edit struct {
	Change
	job Job
	// steps is filled in before done is sent.
	steps *[]Step
	done  chan error
}

// Edit makes a change to a run, and returns what will run because of it. Attempts
// at the tasks that it picks are stopped. A run that is not under way here is
// queued for the server, under the job's definition.
func (e *Engine) Edit(ctx context.Context, job Job, change Change) ([]Step, error) {
	r := e.newRunner(job)
	for {
		found, taken := e.live.LoadOrStore(job.Run.Key, r)
		if !taken {
			break
		}
		other, request := found.(*runner), edit{change, job, new([]Step), make(chan error, 1)}
		select {
		case other.edits <- request:
			err := <-request.done
			return *request.steps, err
		case <-other.gone:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer e.letGo(r)
	reopening, err := r.planReopening(ctx, change)
	if err != nil || reopening == nil {
		return nil, err
	}
	if !change.DryRun {
		err = r.commit(ctx, reopening.reopen, nil)
	}
	return reopening.Steps, err
}

// A Reopening is a change to a run that is not under way, worked out but not yet saved.
type Reopening struct {
	Steps []Step

	run      *model.Run
	source   model.Source
	changed  []model.Instance
	obsolete []*model.Instance
}

// PlanRetry works out the retry of a failed run, for a caller that saves several in one transaction.
func (e *Engine) PlanRetry(ctx context.Context, job Job) (*Reopening, error) {
	r := e.newRunner(job)
	reopening, err := r.planReopening(ctx, Retry())
	if err != nil {
		return nil, err
	} else if reopening == nil {
		return nil, fmt.Errorf("%w: run %s has been changed meanwhile; try again", store.ErrConflict, job.Run.ID)
	}
	reopening.obsolete = r.obsolete
	for _, u := range r.unsaved {
		reopening.changed = append(reopening.changed, u.Instance)
	}
	return reopening, nil
}

// Save queues the run for the server. It fails if the run has changed since it was read.
func (o *Reopening) Save(tx *store.Tx) error {
	if err := o.reopen(tx); err != nil {
		return err
	}
	for _, instance := range o.obsolete {
		if err := tx.DeleteInstance(o.run.Key, instance); err != nil {
			return err
		}
	}
	return tx.SaveInstances(o.run.Key, o.changed...)
}

func (o *Reopening) reopen(tx *store.Tx) error { return tx.ReopenRun(o.run, o.source) }

// planReopening makes a change to the recorded units. It gives nil if that leaves the run alone.
func (r *runner) planReopening(ctx context.Context, change Change) (*Reopening, error) {
	current, err := r.Store.Runs(ctx, store.RunFilter{Key: r.Run.Key})
	if err != nil {
		return nil, err
	} else if len(current) == 0 {
		return nil, store.ErrNotFound
	}
	r.Run.State, r.Run.Ended, r.Run.Backfill = current[0].State, current[0].Ended, current[0].Backfill
	if !current[0].Served && !r.Run.State.Finished() {
		return nil, fmt.Errorf("%w: run %s is under way in another process", store.ErrConflict, r.Run.ID)
	}
	r.Run.Served = true
	added, err := r.restore(ctx)
	if err != nil {
		return nil, err
	}
	picked := r.pick(change.Selection)
	if len(picked) == 0 && !change.Retry && !change.Reopen {
		return nil, nil
	}
	steps, err := r.replan(ctx, change, picked, added)
	if err == nil && len(steps) > 0 && r.Run.State.Finished() {
		err = r.Store.RefuseSuperseded(ctx, r.Run)
	}
	if err != nil || len(picked)+len(steps) == 0 && !change.Reopen && r.Run.State != dag.Failed {
		return nil, err
	}
	return &Reopening{Steps: steps, run: r.Run, source: r.DAG.Source}, nil
}

// answer makes a change to the run that this runner drives. The error is the store's.
func (r *runner) answer(ctx context.Context, request edit) error {
	if asked := request.job; asked.Redefined && !r.DAG.Source.SameFiles(asked.DAG.Source) {
		request.done <- fmt.Errorf("%w: run %s is under way, so it cannot take the DAG as it is now; "+
			"cancel it or let it end, and then clear it", store.ErrConflict, r.Run.ID)
		return nil
	}
	// A change that is refused must leave no trace, so it is first made to a copy.
	trial := r.clone()
	picked := trial.pick(request.Selection)
	var err error
	if len(picked) > 0 {
		*request.steps, err = trial.replan(ctx, request.Change, picked, nil)
	}
	if err != nil || request.DryRun || len(picked) == 0 {
		request.done <- err
		return nil
	}
	picked = r.pick(request.Selection)
	r.stopPooled(ctx, picked)
	*request.steps, err = r.replan(ctx, request.Change, picked, nil)
	saveErr := r.commit(ctx, nil, nil)
	request.done <- errors.Join(err, saveErr)
	return saveErr
}

func (r *runner) pick(selection plan.Selection) (picked []*unit) {
	var instances []*model.Instance
	units := map[*model.Instance]*unit{}
	for u := range r.units() {
		instances, units[&u.Instance] = append(instances, &u.Instance), u
	}
	for _, instance := range r.graph.Pick(selection, instances) {
		picked = append(picked, units[instance])
	}
	return picked
}

// stopPooled ends the attempts that hold slots in this process, before their
// new states free those slots for other runs. The store counts a worker's itself.
func (r *runner) stopPooled(ctx context.Context, picked []*unit) {
	var stopping []*unit
	for _, u := range picked {
		if u.stop != nil && u.Pool != "" && r.Workers == nil {
			u.overrule()
			stopping = append(stopping, u)
		}
	}
	for _, u := range stopping {
		for u.stop != nil {
			r.handle(ctx, <-r.events)
		}
	}
}

func (u *unit) overrule() {
	u.overruled = true
	u.stop(errChangedByHand)
}

// interrupt stops a unit's attempt, or its wait for the next.
func (r *runner) interrupt(u *unit) {
	if u.stop != nil {
		u.overrule()
	}
	r.cancelRest(u)
}

func (r *runner) mark(u *unit, state dag.State) {
	if !u.State.Finished() {
		u.Ended = model.Now()
	}
	u.State, u.Error = state, nil
	if u.Started.IsZero() {
		u.Started = u.Ended
	}
	if state == dag.Failed {
		u.Error = &model.Problem{Message: "it was marked failed by hand"}
	}
	r.touch(u)
}

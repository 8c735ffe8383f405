package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	// Retry keeps the generation of failed tasks, so that what they wrote is not
	// written twice, and queues a failed run again even if no task failed.
	Retry bool
	// Reopen queues the run again whatever is picked.
	Reopen bool
	DryRun bool
}

// Retry is the change that goes on with a run from what failed.
func Retry() Change { return Change{Selection: plan.Selection{OnlyFailed: true}, Retry: true} }

// An editRequest asks a runner to make a change.
type editRequest struct {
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
		found, taken := e.runners.LoadOrStore(job.Run.Key, r)
		if !taken {
			break
		}
		other, request := found.(*runner), editRequest{change, job, new([]Step), make(chan error, 1)}
		select {
		case other.edits <- request:
			err := <-request.done
			return *request.steps, err
		case <-other.exited:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer e.unregister(r)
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

	run     *model.Run
	source  model.Source
	changes uncommitted
}

// PlanRetry works out the retry of a failed run, for a caller that saves several in one transaction.
func (e *Engine) PlanRetry(ctx context.Context, job Job) (*Reopening, error) {
	reopening, err := e.newRunner(job).planReopening(ctx, Retry())
	if err == nil && reopening == nil {
		err = fmt.Errorf("%w: run %s has been changed meanwhile; try again", store.ErrConflict, job.Run.ID)
	}
	return reopening, err
}

// Save queues the run for the server. It fails if the run has changed since it was read.
func (o *Reopening) Save(tx *store.Tx) error {
	if err := o.reopen(tx); err != nil {
		return err
	}
	return o.changes.write(tx, o.run.Key)
}

func (o *Reopening) reopen(tx *store.Tx) error { return tx.ReopenRun(o.run, o.source) }

// planReopening makes a change to the recorded instances. It gives nil if that leaves the run alone.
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
	return &Reopening{Steps: steps, run: r.Run, source: r.DAG.Source, changes: r.uncommitted}, nil
}

// applyEdit makes a change to the run that this runner drives. The error is the store's.
func (r *runner) applyEdit(ctx context.Context, request editRequest) error {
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

func (r *runner) pick(selection plan.Selection) (picked []*taskInstance) {
	var records []*model.Instance
	instances := map[*model.Instance]*taskInstance{}
	for ti := range r.instances() {
		records, instances[&ti.Instance] = append(records, &ti.Instance), ti
	}
	for _, instance := range r.graph.Pick(selection, records) {
		picked = append(picked, instances[instance])
	}
	return picked
}

// stopPooled stops the picked local attempts that hold pool slots, and waits for them, since
// their new states will free those slots. The store counts remote attempts until they end.
func (r *runner) stopPooled(ctx context.Context, picked []*taskInstance) {
	pooled := slices.DeleteFunc(slices.Clone(picked), func(ti *taskInstance) bool { return ti.stop == nil || ti.Pool == "" || r.Workers != nil })
	for _, ti := range pooled {
		r.interrupt(ti)
	}
	for _, ti := range pooled {
		for ti.stop != nil {
			r.handle(ctx, <-r.events)
		}
	}
}

// interrupt stops an instance's attempt, or its wait for the next.
func (r *runner) interrupt(ti *taskInstance) {
	if ti.stop != nil {
		ti.staleAttempt = true
		ti.stop(errChangedByHand)
	}
	r.stopTimer(ti)
}

func (r *runner) mark(ti *taskInstance, state dag.State) {
	if !ti.State.Finished() {
		ti.Ended = model.Now()
	}
	ti.State, ti.Error = state, nil
	if ti.Started.IsZero() {
		ti.Started = ti.Ended
	}
	if state == dag.Failed {
		ti.Error = &model.Problem{Message: "it was marked failed by hand"}
	}
	r.markDirty(ti)
}

package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// Marked is a cause of stopping a run, and the state in which it then ends.
type Marked dag.State

func (m Marked) Error() string { return "it was marked " + string(m) + " by hand" }

// awaitAttempts waits for the local attempts that are running, and starts no other.
// If record is set, each is committed as soon as it has ended.
func (r *runner) awaitAttempts(ctx context.Context, record bool) (err error) {
	r.releaseSpareSlot()
	for r.running > 0 {
		if r.handle(ctx, <-r.events); record && err == nil {
			err = r.commit(ctx, nil, nil)
		}
	}
	for ti := range r.instances() {
		r.stopTimer(ti)
	}
	return err
}

// setAside gives up an unfinished run, for Adopt to go on with.
func (r *runner) setAside(ctx context.Context) error {
	return cmp.Or(r.awaitAttempts(ctx, true), r.commit(ctx, nil, func(tx *store.Tx) error { return tx.DisownRun(r.Run) }), ErrSetAside)
}

// failUnfinished waits for the tasks of a stopped run, and fails those between attempts.
func (r *runner) failUnfinished(ctx context.Context) {
	_ = r.awaitAttempts(ctx, false) // It records nothing, so cannot fail.
	r.Run.Error = context.Cause(ctx).Error()
	for ti := range r.instances() {
		if ti.State != dag.None && !ti.State.Finished() {
			ti.State, ti.Ended = dag.Failed, model.Now()
			ti.Error = cmp.Or(ti.Error, &model.Problem{Message: r.Run.Error})
			r.markDirty(ti)
		}
	}
}

// finishRun records how the run ended. As in Airflow, its last tasks decide.
func (r *runner) finishRun(ctx context.Context) error {
	r.releaseSpareSlot()
	r.Run.State = dag.Success
	var results []any
	inRun := func(id string) bool { return r.byID[id] != nil }
	for _, n := range r.nodes {
		if r.Run.Error != "" || n.self.State.Unsuccessful() && r.graph.DecidesRun(n.task, inRun) {
			r.Run.State = dag.Failed
		}
		if n.self.Result != nil {
			results = append(results, n.self.Result)
		}
	}
	marked, isMarked := errors.AsType[Marked](context.Cause(ctx))
	if isMarked {
		r.Run.State = dag.State(marked)
	}
	if err := r.runCallback(ctx); err != nil {
		return err
	}
	if r.Run.State == dag.Success && !isMarked && len(results) > 0 && !r.KeepTemporary {
		// Commit first: a task that a crash made run again would need what is about to be dropped.
		if err := r.commit(ctx, nil, nil); err != nil {
			return err
		}
		if err := r.Executor.Release(ctx, r.Run, results); err != nil {
			r.Watcher.Notice("", "could not drop the run's temporary tables: "+err.Error())
		}
	}
	return r.commit(ctx, nil, func(tx *store.Tx) error { return End(tx, r.DAG, r.Run) })
}

// runCallback comes before the run's end is recorded, so that a crash repeats it rather than loses it.
func (r *runner) runCallback(ctx context.Context) error {
	task := r.DAG.Callback
	if task == nil {
		return nil
	}
	if err := r.commit(ctx, nil, nil); err != nil {
		return err
	}
	instance := model.Instance{TaskID: task.ID, MapIndex: model.NotMapped, TryNumber: 1, Started: model.Now()}
	run := *r.Run
	callback := execute.Attempt{DAG: r.DAG, Run: &run, Task: task, Instance: instance, Others: r.others}
	outcomes := make(chan execute.Outcome, 1)
	go r.Executor.Run(context.WithoutCancel(ctx), callback, func(outcome execute.Outcome) { outcomes <- outcome })
	if outcome := <-outcomes; outcome.Error != nil {
		r.Watcher.Notice("", "the run's callback failed: "+outcome.Error.Summary())
	}
	return nil
}

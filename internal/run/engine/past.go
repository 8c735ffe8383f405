package engine

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// checkPast reports whether the task did well in the previous run. If not, the
// task waits. Outside the server, it fails once the previous run has ended.
func (r *runner) checkPast(ctx context.Context, n *node) (bool, error) {
	ctx = context.WithoutCancel(ctx)
	previous, err := r.previousRun(ctx)
	if previous == nil {
		return err == nil, err
	}
	past, err := r.Store.Instance(ctx, previous.Key, n.task.ID)
	if err != nil {
		return false, err
	}
	if past == nil {
		if exempt, err := r.needsNoPast(ctx, n.task, previous); exempt || err != nil {
			return err == nil, err
		}
		past = &model.Instance{}
	}
	if n.task.WaitsForDownstream && didWell(past) {
		if past, err = r.pastChild(ctx, n, previous, past); err != nil {
			return false, err
		}
	}
	switch {
	case didWell(past):
		return true, nil
	case r.Run.Served, previous.State == dag.Running && !past.State.Finished(), previous.State == dag.Queued && r.MaxActiveRuns > 1:
		r.awaitingPast = append(r.awaitingPast, n)
		r.blockedBy(n.task.ID, "waiting for "+pastName(n, past, "the same task")+" in "+previous.ID+" (depends_on_past)")
	default:
		n.decided = true
		r.fail(n.self, fmt.Errorf("depends_on_past: %s did not succeed in the previous run; retry %s first", pastName(n, past, "the task"), previous.ID))
	}
	return false, nil
}

func didWell(past *model.Instance) bool {
	return past.State == dag.Success || past.State == dag.Skipped
}

// pastChild gives a child of the task that has not done well in the previous run, or else own.
func (r *runner) pastChild(ctx context.Context, n *node, previous *model.Run, own *model.Instance) (*model.Instance, error) {
	for _, id := range r.graph.Downstream(n.task.ID) {
		if child, err := r.Store.Instance(ctx, previous.Key, id); err != nil || child != nil && !didWell(child) {
			return child, err
		}
	}
	return own, nil
}

func pastName(n *node, past *model.Instance, own string) string {
	if past.TaskID == "" || past.TaskID == n.task.ID {
		return own
	}
	return "the downstream task " + past.TaskID
}

// previousRun gives the run that this one depends on, or nil.
func (r *runner) previousRun(ctx context.Context) (*model.Run, error) {
	if r.DAG.BackfillIgnoresPast {
		if first, err := r.Store.OpensBackfill(ctx, r.Run); first || err != nil {
			return nil, err
		}
	}
	return r.Store.PreviousRun(ctx, r.Run, r.DAG.PastSkipsManualRuns)
}

// needsNoPast reports whether a task that the previous run lacks may go ahead.
func (r *runner) needsNoPast(ctx context.Context, task *model.Task, previous *model.Run) (bool, error) {
	if s := r.DAG.Schedule; !r.DAG.PastNeedsTask || s.Catchup && previous.LogicalDate.Before(s.Start) {
		return true, nil
	}
	if !task.IgnoresFirstPast {
		return false, nil
	}
	had, err := r.Store.HadTask(ctx, r.Run, task.ID)
	return !had, err
}

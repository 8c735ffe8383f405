package engine

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/plan"
)

// recount resets the runner's counters and queues from the instances' states alone.
func (r *runner) recount() {
	r.unfinished, r.ready, r.undecided, r.awaitingPast = len(r.nodes), readyQueues{}, nil, nil
	r.edited, r.undecidedItems = false, nil
	for _, n := range r.nodes {
		n.inputs, n.decided, n.skippedByBranch = r.noInputs(n), n.self.State.Finished(), false
		n.countItems()
		for _, ti := range n.items {
			ti.undecided = false
		}
	}
	for _, n := range r.nodes {
		r.undecided = append(r.undecided, n)
		if n.decided {
			r.propagate(n)
		}
	}
}

// applyRules applies the trigger rule of each task whose upstream has changed. It calls
// admit for those that may run, and finishes those that never will.
func (r *runner) applyRules(admit func(*node) error) error {
	r.undecided, r.awaitingPast = append(r.undecided, r.awaitingPast...), nil
	for i := 0; i < len(r.undecided); i++ {
		n := r.undecided[i]
		// A cleared task may drop or replace its items, so it waits until their attempts have stopped.
		if n.decided || n.self.State == dag.None && slices.ContainsFunc(n.items, func(ti *taskInstance) bool { return ti.staleAttempt }) {
			continue
		}
		verdict := r.verdict(n)
		if n.self.State != dag.None {
			verdict = dag.Queued // It was under way before a restart or an edit.
		} else if n.skippedByBranch && !n.task.IsTeardown || r.isOutsideDates(n.task) {
			verdict = dag.Skipped
		}
		if verdict == dag.Queued {
			if err := admit(n); err != nil {
				return err
			}
		} else if verdict != dag.None {
			n.decided = true
			if !n.hasBegunItems() {
				r.dropItems(n, 0) // They were cleared, and will not run.
			}
			r.finish(n.self, execute.Outcome{State: verdict}, model.Now())
		}
	}
	r.undecided = r.undecided[:0]
	return nil
}

// isOutsideDates reports whether a task's own dates leave it out of this run.
func (r *runner) isOutsideDates(task *model.Task) bool {
	date := r.Run.LogicalDate
	return r.Run.Type != model.BackfillRun && (date.Before(task.Start) || !task.End.IsZero() && date.After(task.End))
}

// admit queues a task that its trigger rule lets run, or that task's items.
func (r *runner) admit(ctx context.Context, n *node) error {
	if n.task.DependsOnPast && n.self.State == dag.None {
		if pass, err := r.checkPast(ctx, n); !pass {
			return err
		}
	}
	n.decided = true
	if n.task.Expand != nil {
		r.expand(ctx, n)
	} else {
		r.enqueue(ctx, n.self)
	}
	return nil
}

// noInputs gives a task's tallies before any task that it waits for has finished.
func (r *runner) noInputs(n *node) (in plan.Inputs) {
	in.Upstream.Total, in.Setups.Total = len(n.task.Upstream), len(n.task.Setups)
	if n.task.TriggerRule == dag.AllDoneSetupSuccess {
		for _, parent := range r.parents(n) {
			if parent.task.IsSetup {
				in.DirectSetups.Total++
			}
		}
	}
	return in
}

// tallyOf counts a finished task, or its items if those are what trigger rules count.
func (r *runner) tallyOf(n *node) plan.Tally {
	if n.countItems(); r.DAG.CountsItems && len(n.items) > 0 && n.finishedItems.Done() {
		return n.finishedItems
	}
	return plan.TallyOf(n.self.State)
}

// verdict gives what plan.Decide does. In a mapped group, Queued may only mean that itemVerdict can now be asked.
func (r *runner) verdict(n *node) dag.State {
	// As in Airflow, one_success, one_failed and one_done count all items, even within the group.
	if n.task.MappedGroup != "" && !slices.Contains([]dag.TriggerRule{dag.OneSuccess, dag.OneFailed, dag.OneDone}, n.task.TriggerRule) {
		if verdict, applies := r.groupVerdict(n); applies {
			return verdict
		}
	}
	return n.inputs.Decide(n.task.TriggerRule)
}

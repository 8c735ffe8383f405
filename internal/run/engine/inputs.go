package engine

import (
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/plan"
)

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

// passOn tells those who wait for a finished task.
func (r *runner) passOn(n *node) {
	r.unfinished--
	r.results.Store(n.task.ID, n.self.Result)
	skipped := n.self.Skips
	if n.self.Branched {
		skipped = r.graph.PassedOver(n.task.ID, model.Leaves[string](n.self.Result))
	}
	for _, other := range r.inRun(skipped) {
		other.passedOver = true
		if !n.self.Branched { // A branch's are all children.
			r.undecided = append(r.undecided, other)
		}
	}
	n.tally = r.tallyOf(n)
	for _, child := range r.children(n) {
		child.inputs.AddUpstream(n.task, n.tally)
		r.undecided = append(r.undecided, child)
	}
	for _, other := range r.inRun(r.graph.SetUpBy(n.task.ID)) {
		other.inputs.Setups.Include(n.tally)
		r.undecided = append(r.undecided, other)
	}
}

// verdict says whether a task may run, or in a mapped group, whether its items can be judged.
func (r *runner) verdict(n *node) dag.State {
	// Airflow has the rules that need only one task look at every item of the group.
	if n.task.MappedGroup != "" && !slices.Contains([]dag.TriggerRule{dag.OneSuccess, dag.OneFailed, dag.OneDone}, n.task.TriggerRule) {
		fellows := slices.DeleteFunc(r.parents(n), func(parent *node) bool { return parent.task.MappedGroup != n.task.MappedGroup })
		if len(fellows) > 0 && (!n.inputs.Upstream.Done() || !n.inputs.Setups.Done()) {
			return dag.None
		}
		if n.inStep = slices.ContainsFunc(fellows, func(parent *node) bool { return len(parent.items) > 0 }); n.inStep {
			return dag.Queued
		}
	}
	return n.inputs.Decide(n.task.TriggerRule)
}

// itemVerdict judges an item in a mapped group by the same item of the group's other tasks.
func (r *runner) itemVerdict(n *node, index int) dag.State {
	in, skipped := r.noInputs(n), false
	tallyFor := func(other *node) plan.Tally {
		if other.task.MappedGroup != n.task.MappedGroup || index >= len(other.items) || !other.items[index].State.Finished() {
			return other.tally
		}
		skipped = skipped || slices.Contains(other.items[index].Skips, n.task.ID)
		return plan.TallyOf(other.items[index].State)
	}
	for _, parent := range r.parents(n) {
		in.AddUpstream(parent.task, tallyFor(parent))
	}
	for _, setup := range r.inRun(n.task.Setups) {
		in.Setups.Include(tallyFor(setup))
	}
	if skipped {
		return dag.Skipped
	}
	return in.Decide(n.task.TriggerRule)
}

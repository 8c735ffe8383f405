package engine

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/plan"
)

// In a mapped group, an item depends only on the same item of the group's other
// tasks, so one item may run through the whole group ahead of the rest.

func (n *node) sharesGroup(other *node) bool {
	return n.task.MappedGroup != "" && other.task.MappedGroup == n.task.MappedGroup
}

func (r *runner) childrenInGroup(n *node) []*node {
	if n.task.MappedGroup == "" {
		return nil
	}
	return slices.DeleteFunc(r.children(n), func(child *node) bool { return !n.sharesGroup(child) })
}

// groupVerdict lets a task be expanded once its parents in the group have been, and
// all else that it waits for has finished. It does not apply if those parents have no items.
func (r *runner) groupVerdict(n *node) (verdict dag.State, applies bool) {
	parents := r.parents(n)
	n.perItem = slices.ContainsFunc(parents, func(parent *node) bool { return n.sharesGroup(parent) && len(parent.items) > 0 })
	holdsBack := func(parent *node) bool {
		isExpanded := parent.self.State == dag.Running && len(parent.items) > 0
		return !parent.self.State.Finished() && (!n.sharesGroup(parent) || !isExpanded)
	}
	if slices.ContainsFunc(parents, n.sharesGroup) && (slices.ContainsFunc(parents, holdsBack) || !n.inputs.Setups.Done()) {
		return dag.None, true
	}
	return dag.Queued, n.perItem
}

// propagateItem has the rule applied again to the items that wait for one that has finished.
func (r *runner) propagateItem(ti *taskInstance) {
	for _, child := range r.childrenInGroup(ti.node) {
		if ti.MapIndex < len(child.items) {
			r.undecidedItems = append(r.undecidedItems, child.items[ti.MapIndex])
		}
	}
}

// decideItems queues the items that may now run, and finishes those that never will.
func (r *runner) decideItems(ctx context.Context) {
	for i := 0; i < len(r.undecidedItems); i++ {
		ti := r.undecidedItems[i]
		if !ti.undecided {
			continue
		}
		verdict := r.itemVerdict(ti.node, ti.MapIndex)
		if ti.undecided = verdict == dag.None; verdict == dag.Queued {
			r.enqueue(ctx, ti)
		} else if !ti.undecided {
			r.finish(ti, execute.Outcome{State: verdict}, model.Now())
		}
	}
	r.undecidedItems = nil
}

// itemVerdict applies the rule to an item. It gives None until all that the item waits for has finished.
func (r *runner) itemVerdict(n *node, index int) dag.State {
	in, skipped, waits := r.noInputs(n), false, false
	tallyFor := func(other *node) plan.Tally {
		if !n.sharesGroup(other) || index >= len(other.items) || !other.items[index].State.Finished() {
			waits = waits || !other.self.State.Finished()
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
	switch {
	case waits:
		return dag.None
	case skipped:
		return dag.Skipped
	}
	return in.Decide(n.task.TriggerRule)
}

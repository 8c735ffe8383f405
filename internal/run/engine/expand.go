package engine

import (
	"bytes"
	"context"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
)

// expand queues a task's items. A resumed run keeps the items that it had,
// unless they may differ now: under another definition, because the trigger
// rule let them be listed while an upstream task had not succeeded, or because
// all have been cleared.
func (r *runner) expand(ctx context.Context, n *node) {
	fresh := n.self.State == dag.None
	if fresh {
		n.self.State, n.self.Started = dag.Running, model.Now()
		n.self.TryNumber++
		r.markDirty(n.self)
	}
	if len(n.items) == 0 || fresh && (!n.hasBegunItems() || r.Redefined || n.task.TriggerRule != dag.AllSuccess) {
		if err := r.makeItems(ctx, n); err != nil {
			r.fail(n.self, err)
			return
		}
	}
	if n.countItems(); n.finishedItems.Done() {
		r.combine(n)
	}
	for _, ti := range n.items {
		if ti.undecided = n.perItem && ti.State == dag.None; !ti.undecided && !ti.State.Finished() {
			r.enqueue(ctx, ti)
		} else if ti.undecided {
			r.undecidedItems = append(r.undecidedItems, ti)
		}
	}
	r.undecided = append(r.undecided, r.childrenInGroup(n)...)
}

func (r *runner) makeItems(ctx context.Context, n *node) error {
	items, err := r.Executor.Items(ctx, r.attemptAt(n.self))
	if err != nil {
		return err
	}
	for index, ti := range n.items {
		same := index < len(items) && bytes.Equal(dag.AppendJSON(nil, ti.Item), dag.AppendJSON(nil, items[index]))
		if ti.State.Finished() && !same {
			return model.Problemf(n.task.Expand.At, "item %d has changed since it finished; put it back in its place, or start a new run", index)
		}
	}
	r.dropItems(n, len(items))
	for index, item := range items {
		if index == len(n.items) {
			n.items = append(n.items, &taskInstance{Instance: model.Instance{TaskID: n.task.ID, MapIndex: index, Generation: n.self.Generation}, node: n})
		}
		n.items[index].Item = item
		r.markDirty(n.items[index])
	}
	return nil
}

func (r *runner) dropItems(n *node, keep int) {
	for len(n.items) > keep {
		last := len(n.items) - 1
		r.obsolete, n.items = append(r.obsolete, &n.items[last].Instance), n.items[:last]
	}
}

// combine finishes a task from its items.
func (r *runner) combine(n *node) {
	outcome := execute.Outcome{State: n.finishedItems.Combined()}
	items := make([]*model.Instance, len(n.items))
	for i, ti := range n.items {
		items[i] = &ti.Instance
		outcome.Branched = outcome.Branched || ti.Branched && outcome.State == dag.Success
		if outcome.Error == nil && ti.Error != nil {
			problem := *ti.Error
			problem.Message = fmt.Sprintf("%d of %d items failed; %s: %s", n.finishedItems.Failed, len(items), ti.Name(), problem.Message)
			outcome.Error = &problem
		}
	}
	outcome.Result = model.ResultsOf(items)
	r.updateIsolation(n.self, Ending{Outcome: outcome})
	r.finish(n.self, outcome, model.Now())
}

package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/internal/analysis/lineage"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// Resume goes on with a run that has ended. Tasks that succeeded stay as they
// are, unless a temporary table of theirs is both read and gone.
func (e *Engine) Resume(ctx context.Context, job Job) ([]*model.Instance, error) {
	r := e.register(job)
	defer e.unregister(r)
	added, err := r.restore(ctx)
	if err != nil {
		return nil, err
	}
	change := Retry()
	steps, err := r.replan(ctx, change, r.pick(change.Selection), added)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		for _, table := range step.Repeats {
			r.Watcher.Notice(step.Name(), "it has appended to "+table+" before, and will again")
		}
	}
	for ti := range r.instances() {
		r.markDirty(ti)
	}
	return r.drive(ctx, func(tx *store.Tx) error { return tx.ReopenRun(job.Run, job.DAG.Source) })
}

// Adopt goes on with one of the server's runs from where it stands.
func (e *Engine) Adopt(ctx context.Context, job Job) ([]*model.Instance, error) {
	r := e.register(job)
	defer e.unregister(r)
	if _, err := r.restore(ctx); err != nil {
		return nil, err
	}
	runnable, _ := r.runnable()
	if _, err := r.clearLostInputs(ctx, runnable); err != nil {
		r.Watcher.Notice("", err.Error()) // The task that needs it will say more.
	}
	return r.drive(ctx, nil)
}

// restore loads the recorded instances, and returns the tasks that have none.
func (r *runner) restore(ctx context.Context) (added []*taskInstance, err error) {
	recorded, err := r.Store.Instances(ctx, r.Run.Key)
	if err != nil {
		return nil, err
	}
	if r.Run.Partial {
		r.Only = map[string]bool{}
		for _, instance := range recorded {
			r.Only[instance.TaskID] = true
		}
		if r.Run.Options.Selection == nil {
			r.Only = r.others.graph.WithUpstream(slices.Collect(maps.Keys(r.Only)))
		}
		r.makeNodes()
	}
	known := make(map[*node]bool, len(r.nodes))
	for _, instance := range recorded {
		switch n := r.byID[instance.TaskID]; {
		case n == nil, instance.MapIndex != model.NotMapped && n.task.Expand == nil:
			r.obsolete = append(r.obsolete, instance)
		case instance.MapIndex == model.NotMapped:
			n.self.Instance, known[n] = *instance, true
		default:
			n.items = append(n.items, &taskInstance{Instance: *instance, node: n})
		}
	}
	for _, n := range r.nodes {
		if !known[n] {
			added = append(added, n.self)
		}
	}
	return added, nil
}

// clearLostInputs clears and returns each instance whose temporary result is gone, if
// one of the given tasks reads it, or a task that is cleared for that.
func (r *runner) clearLostInputs(ctx context.Context, readers []*node) (lost []*taskInstance, err error) {
	unchecked := map[*node]bool{}
	for _, n := range r.nodes {
		if slices.ContainsFunc(n.workInstances(), func(ti *taskInstance) bool { return execute.HoldsTemporary(ti.Result) }) {
			unchecked[n] = true
		}
	}
	readers = slices.Clone(readers)
	for i := 0; i < len(readers) && len(unchecked) > 0; i++ {
		for _, input := range r.readBy(readers[i]) {
			if !unchecked[input] {
				continue
			}
			delete(unchecked, input)
			before := len(lost)
			for _, ti := range input.workInstances() {
				if gone, err := r.Executor.IsGone(ctx, ti.Result); err != nil {
					return lost, fmt.Errorf("looking for the result of %s: %w", input.task.ID, err)
				} else if gone {
					r.clear(ti)
					lost = append(lost, ti)
				}
			}
			if len(lost) > before {
				readers = append(readers, input)
			}
		}
	}
	return lost, nil
}

// readBy lists the tasks whose results a task may read.
func (r *runner) readBy(n *node) []*node {
	names, known := lineage.ResultsRead(n.task)
	if !known {
		return r.parents(n)
	}
	var ids []string
	for _, name := range names {
		if task, err := r.others.graph.Resolve(n.task.ID, name); err == nil {
			ids = append(ids, task.ID)
		}
	}
	return r.inRun(ids)
}

// clear takes an instance back to no state, with all its retries.
func (r *runner) clear(ti *taskInstance) {
	ti.Instance = model.Instance{TaskID: ti.TaskID, MapIndex: ti.MapIndex, Item: ti.Item, TryNumber: ti.TryNumber, Generation: ti.Generation}
	r.results.Delete(ti.Name())
	r.markDirty(ti)
	if whole := ti.node.self; whole.State.Finished() {
		r.clear(whole) // Its items decide its state.
	}
}

package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/internal/analysis/lineage"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// Resume goes on with a run that has ended. Tasks that succeeded stay as they
// are, unless a temporary table of theirs is both read and gone.
func (e *Engine) Resume(ctx context.Context, job Job) ([]*model.Instance, error) {
	r := e.newRunner(job)
	e.hold(r)
	defer e.letGo(r)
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
	for u := range r.units() {
		r.touch(u)
	}
	return r.drive(ctx, func(tx *store.Tx) error { return tx.ReopenRun(job.Run, job.DAG.Source) })
}

// Adopt goes on with one of the server's runs from where it stands.
func (e *Engine) Adopt(ctx context.Context, job Job) ([]*model.Instance, error) {
	r := e.newRunner(job)
	e.hold(r)
	defer e.letGo(r)
	if _, err := r.restore(ctx); err != nil {
		return nil, err
	}
	runnable, _ := r.runnable()
	if _, err := r.clearLostInputs(ctx, runnable); err != nil {
		r.Watcher.Notice("", err.Error()) // The task that needs it will say more.
	}
	return r.drive(ctx, nil)
}

// restore takes up the recorded instances, and returns the tasks that have none.
func (r *runner) restore(ctx context.Context) (added []*unit, err error) {
	recorded, err := r.Store.Instances(ctx, r.Run.Key)
	if err != nil {
		return nil, err
	}
	if r.Run.Partial {
		var ids []string
		for _, instance := range recorded {
			ids = append(ids, instance.TaskID)
		}
		r.Only = r.graph.WithUpstream(ids)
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
			n.items = append(n.items, &unit{Instance: *instance, node: n})
		}
	}
	for _, n := range r.nodes {
		if !known[n] {
			added = append(added, n.self)
		}
	}
	return added, nil
}

// clearLostInputs clears and returns each unit whose temporary result is gone, if
// one of the given tasks reads it, or a task that is cleared for that.
func (r *runner) clearLostInputs(ctx context.Context, readers []*node) (lost []*unit, err error) {
	unchecked := map[*node]bool{}
	for _, n := range r.nodes {
		if slices.ContainsFunc(n.workUnits(), func(u *unit) bool { return execute.HoldsTemporary(u.Result) }) {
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
			for _, u := range input.workUnits() {
				if gone, err := r.Executor.IsGone(ctx, u.Result); err != nil {
					return lost, fmt.Errorf("looking for the result of %s: %w", input.task.ID, err)
				} else if gone {
					r.clear(u)
					lost = append(lost, u)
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
		if task, err := r.graph.Resolve(n.task.ID, name); err == nil {
			ids = append(ids, task.ID)
		}
	}
	return r.inRun(ids)
}

// clear makes a unit ready to be decided afresh, with all its retries.
func (r *runner) clear(u *unit) {
	u.Instance = model.Instance{TaskID: u.TaskID, MapIndex: u.MapIndex, Item: u.Item, TryNumber: u.TryNumber, Generation: u.Generation}
	r.results.Delete(u.Name())
	r.touch(u)
	if whole := u.node.self; whole.State.Finished() {
		r.clear(whole) // Its items decide its state.
	}
}

package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

func (r *runner) fail(ti *taskInstance, err error) {
	r.finish(ti, r.Executor.Failure(r.attemptAt(ti), err), model.Now())
}

// finish gives an instance its final state.
func (r *runner) finish(ti *taskInstance, outcome execute.Outcome, at time.Time) {
	ti.State, ti.Result, ti.Error, ti.Ended = outcome.State, outcome.Result, outcome.Error, at
	ti.Branched, ti.Skips = outcome.Branched, outcome.Skips
	r.markDirty(ti)
	n := ti.node
	r.addAssetEvents(ti, outcome)
	r.failedFast = r.failedFast || r.DAG.FailsFast && ti.State == dag.Failed && !n.task.IsTeardown
	if ti == n.self {
		r.propagate(n)
		return
	}
	r.propagateItem(ti)
	if n.finishedItems.Add(ti.State); n.finishedItems.Done() && !n.self.State.Finished() {
		r.combine(n)
	}
}

// propagate counts a finished task in the inputs of the tasks that wait for it, and has their rules applied again.
func (r *runner) propagate(n *node) {
	r.unfinished--
	r.results.Store(n.task.ID, n.self.Result)
	skipped := n.self.Skips
	if n.self.Branched {
		followed := model.Leaves[string](n.self.Result)
		if r.Only != nil { // The way on may lead through tasks that are left out.
			followed = slices.Collect(maps.Keys(r.others.graph.WithDownstream(followed)))
		}
		skipped = r.graph.SkippedByBranch(n.task.ID, followed)
	}
	for _, other := range r.inRun(skipped) {
		other.skippedByBranch = true
		if !n.self.Branched { // What a branch skips are children, which are added below.
			r.undecided = append(r.undecided, other)
		}
	}
	n.tally = r.tallyOf(n)
	for _, child := range r.childrenInGroup(n) {
		r.undecidedItems = append(r.undecidedItems, child.items...)
	}
	for _, child := range r.children(n) {
		child.inputs.AddUpstream(n.task, n.tally)
		r.undecided = append(r.undecided, child)
	}
	for _, other := range r.inRun(r.graph.SetUpBy(n.task.ID)) {
		other.inputs.Setups.Include(n.tally)
		r.undecided = append(r.undecided, other)
	}
}

// addAssetEvents puts the assets that an instance has changed in the commit that records it.
func (r *runner) addAssetEvents(ti *taskInstance, outcome execute.Outcome) {
	if ti.State != dag.Success || model.IsReused(ti.Result) {
		return
	}
	events := outcome.Events
	for _, uri := range outcome.Outlets {
		events = append(events, execute.Event{URI: uri})
	}
	// In a Python DAG each item has made its own events.
	if ti == ti.node.self && (len(ti.node.items) == 0 || !r.DAG.CountsItems) {
		for _, declared := range ti.node.task.Outlets {
			if uri := model.CanonicalAsset(declared); !slices.ContainsFunc(events, func(e execute.Event) bool { return e.URI == uri }) {
				events = append(events, execute.Event{URI: uri})
			}
		}
	}
	for _, event := range events {
		parsed, _ := dag.ParseJSON([]byte(event.Extra)) // There may be none.
		extra, _ := parsed.(*dag.Object)
		r.assetEvents = append(r.assetEvents, store.AssetEvent{
			URI: event.URI, At: ti.Ended, DagID: r.DAG.ID, RunID: r.Run.ID, TaskID: ti.TaskID, MapIndex: ti.MapIndex, Extra: extra,
		})
	}
}

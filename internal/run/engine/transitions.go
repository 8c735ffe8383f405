package engine

import (
	"context"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// begin works out, from the units' states alone, where the run stands.
func (r *runner) begin() {
	r.unfinished, r.ready, r.undecided, r.held = len(r.nodes), readyQueues{}, nil, nil
	r.edited = false
	for _, n := range r.nodes {
		n.inputs, n.decided, n.passedOver = r.noInputs(n), n.self.State.Finished(), false
		n.countItems()
	}
	for _, n := range r.nodes {
		r.undecided = append(r.undecided, n)
		if n.decided {
			r.passOn(n)
		}
	}
}

// decide starts or rules out each task whose upstream has changed.
func (r *runner) decide(ctx context.Context) error {
	return r.judge(func(n *node) error { return r.admit(ctx, n) })
}

// judge applies those tasks' trigger rules, and calls admit for each that may run.
func (r *runner) judge(admit func(*node) error) error {
	r.undecided, r.held = append(r.undecided, r.held...), nil
	for i := 0; i < len(r.undecided); i++ {
		n := r.undecided[i]
		if n.decided {
			continue
		}
		verdict := r.verdict(n)
		if n.self.State != dag.None {
			verdict = dag.Queued // It was under way before a restart or an edit.
		} else if n.passedOver && !n.task.IsTeardown {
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

// admit takes in a task whose trigger rule lets it run.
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

func (r *runner) fail(u *unit, err error) {
	r.finish(u, r.Executor.Failure(r.attemptAt(u), err), model.Now())
}

// finish gives a unit its final state.
func (r *runner) finish(u *unit, outcome execute.Outcome, at time.Time) {
	u.State, u.Result, u.Error, u.Ended = outcome.State, outcome.Result, outcome.Error, at
	u.Branched, u.Skips = outcome.Branched, outcome.Skips
	r.touch(u)
	n := u.node
	r.noteOutlets(u, outcome)
	if u == n.self {
		r.passOn(n)
	} else if n.finishedItems.Add(u.State); n.finishedItems.Done() && !n.self.State.Finished() {
		r.combine(n)
	}
}

// noteOutlets puts the assets that a unit has changed in the commit that records it.
func (r *runner) noteOutlets(u *unit, outcome execute.Outcome) {
	if u.State != dag.Success {
		return
	}
	events := outcome.Events
	for _, uri := range outcome.Outlets {
		events = append(events, execute.Event{URI: uri})
	}
	// In a Python DAG each item has made its own events.
	if u == u.node.self && (len(u.node.items) == 0 || !r.DAG.CountsItems) {
		for _, declared := range u.node.task.Outlets {
			if uri := model.CanonicalAsset(declared); !slices.ContainsFunc(events, func(e execute.Event) bool { return e.URI == uri }) {
				events = append(events, execute.Event{URI: uri})
			}
		}
	}
	for _, event := range events {
		parsed, _ := dag.ParseJSON([]byte(event.Extra)) // There may be none.
		extra, _ := parsed.(*dag.Object)
		r.outlets = append(r.outlets, store.AssetEvent{
			URI: event.URI, At: u.Ended, DagID: r.DAG.ID, RunID: r.Run.ID, TaskID: u.TaskID, MapIndex: u.MapIndex, Extra: extra,
		})
	}
}

func (r *runner) children(n *node) []*node { return r.inRun(r.graph.Downstream(n.task.ID)) }

func (r *runner) parents(n *node) []*node { return r.inRun(n.task.Upstream) }

func (r *runner) inRun(ids []string) []*node {
	nodes := make([]*node, 0, len(ids))
	for _, id := range ids {
		if n := r.byID[id]; n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

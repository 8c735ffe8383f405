package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
)

// A runner drives one run. Only the loop's goroutine uses its fields, other than results and the channels.
type runner struct {
	*Engine
	Job
	graph *plan.Graph
	nodes []*node
	byID  map[string]*node
	// results maps the ids of finished tasks to their results, for attempts to read.
	results sync.Map
	others  others

	events chan event
	edits  chan editRequest
	// exited is closed when the runner no longer has its run.
	exited chan struct{}
	// poolFreed signals that a pool in whose waitlist the run is first may have room.
	poolFreed chan struct{}
	// undecided are tasks whose upstream has changed, and awaitingPast wait for the previous run.
	undecided, awaitingPast []*node
	// undecidedItems are items of mapped groups whose upstream has changed.
	undecidedItems []*taskInstance
	ready          readyQueues
	// failedFast says that a task has just failed, in a DAG whose other tasks then stop.
	failedFast bool

	pools, slotsHeld map[string]int
	// running counts attempts, timers the instances with a timer, and unfinished the nodes.
	running, timers, unfinished int
	// edited says that an edit has changed states, so the counters and queues are out of date.
	edited bool
	uncommitted
	waitState
	isolation
	remote
}

func (e *Engine) newRunner(job Job) *runner {
	r := &runner{
		Engine: e, Job: job, graph: plan.NewGraph(job.DAG),
		events: make(chan event, 64), edits: make(chan editRequest), exited: make(chan struct{}), poolFreed: make(chan struct{}, 1),
		ready: readyQueues{}, slotsHeld: map[string]int{}, waitState: waitState{noticed: map[string]bool{}},
	}
	r.others = others{e.Store, job.Run, r.graph, func(id string) (any, error) {
		result, _ := r.results.Load(id)
		return result, nil
	}}
	r.makeNodes()
	return r
}

// drive runs the run until it ends or is set aside. If open is set, it is part of the first commit.
func (r *runner) drive(ctx context.Context, open func(*store.Tx) error) (instances []*model.Instance, err error) {
	ctx, forget := r.stoppedOnRequest(ctx, r.Run.Key)
	defer forget()
	if r.isolated, err = r.Store.IsolatedTasks(context.WithoutCancel(ctx), r.DAG.ID); err != nil {
		return nil, err
	}
	if r.Workers != nil {
		defer r.watchRemote()()
	}
	if err := r.attachRemote(ctx); err != nil {
		return nil, err
	}
	r.pools = r.Pools()
	if err := r.awaitStart(ctx, open); err != nil {
		return nil, err
	}
	if limit := r.DAG.RunTimeout; limit > 0 && r.Run.State == dag.Running {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, r.Run.Started.Add(limit), fmt.Errorf("the run timed out after %s (dagrun_timeout)", limit))
		defer cancel()
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if r.Workers == nil {
		defer r.Store.OnCutOff(stop)()
	}
	defer func() {
		if errors.Is(err, store.ErrDiskFull) {
			r.saveDespiteFullDisk(ctx)
		}
	}()

	err = r.loop(ctx)
	r.waitForPools(nil)
	r.wakePoolWaiters()
	if !r.isOver() && err == nil && (ctx.Err() == nil || r.isDraining()) {
		return nil, r.setAside(ctx)
	}
	if !r.isOver() || err != nil {
		if stop(err); err == nil {
			err = r.stopRemote(ctx)
		}
		r.detachRemote()
		r.failUnfinished(ctx)
	}
	if err == nil {
		err = r.finishRun(ctx)
	}
	for ti := range r.instances() {
		instances = append(instances, &ti.Instance)
	}
	return instances, err
}

// awaitStart makes this process the owner of the run, and waits until max_active_runs lets it start.
func (r *runner) awaitStart(ctx context.Context, open func(*store.Tx) error) error {
	take := func(tx *store.Tx) error {
		if open != nil {
			if err := open(tx); err != nil {
				return err
			}
		}
		return tx.OwnRun(r.Run) // Each time, as a run that waits may be cancelled or deleted.
	}
	for ; ; open = nil {
		err := r.commit(ctx, take, func(tx *store.Tx) error {
			ahead, err := tx.RunsAhead(r.Run, r.Alone)
			if err != nil || ahead >= r.MaxActiveRuns || r.Run.State == dag.Running {
				return err
			}
			r.Run.State, r.Run.Started = dag.Running, model.Now()
			return tx.SaveRun(r.Run)
		})
		if err != nil || r.Run.State == dag.Running {
			return err
		}
		r.blockedBy("", fmt.Sprintf("waiting for another run of %s to end (at most %d at a time)", r.DAG.ID, r.MaxActiveRuns))
		if err := r.wait(ctx); err != nil || ctx.Err() != nil || r.isDraining() {
			return err
		}
	}
}

// loop runs tasks until all have finished, or the run cannot go on here. Each
// pass is one commit, which records what has ended together with what starts
// because of it.
func (r *runner) loop(ctx context.Context) error {
	r.recount()
	for ctx.Err() == nil && !r.isDraining() {
		if err := r.decide(ctx); err != nil || r.isOver() {
			return err
		}
		if r.Run.Served && r.running+r.timers+len(r.ready) == 0 {
			return nil // It waits only for the previous run, so is set aside.
		}
		err := r.startReady(ctx)
		if err == nil || r.canWaitForDisk(ctx, err) {
			err = r.wait(ctx)
		}
		if err != nil {
			return err
		}
		if r.edited {
			r.recount()
		}
	}
	return nil
}

// decide applies the rules until no task or item is left whose upstream has changed.
func (r *runner) decide(ctx context.Context) error {
	for {
		if err := r.applyRules(func(n *node) error { return r.admit(ctx, n) }); err != nil {
			return err
		}
		if r.decideItems(ctx); r.failedFast {
			r.stopTheRest(ctx)
		} else if len(r.undecided) == 0 {
			return nil
		}
	}
}

// isOver reports whether every task has finished, and no attempt at a marked one is still stopping.
func (r *runner) isOver() bool { return r.unfinished == 0 && r.running == 0 }

// startReady commits, and starts the instances that there is room for.
func (r *runner) startReady(ctx context.Context) error {
	var starting []claimed
	err := r.commit(ctx, nil, func(tx *store.Tx) (err error) {
		if starting, err = r.claim(tx); err == nil && r.Workers != nil {
			if err = r.send(tx, starting); err == nil {
				starting = nil
			}
		}
		return err
	})
	for _, c := range starting {
		if err != nil {
			r.unclaim(c)
		} else {
			r.launch(ctx, c.taskInstance)
		}
	}
	return err
}

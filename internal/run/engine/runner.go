package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/slot"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
)

// An event is the end of an attempt, or with no ending, of a wait to retry.
type event struct {
	unit   *unit
	ending *Ending
	at     time.Time
	// pool and slots are what the attempt held, and timer is the one that fired.
	pool  string
	slots int
	timer *time.Timer
	// place is its share of the engine's limit, if it ran here under one.
	place *slot.Slot
}

// A runner drives one run. One goroutine, the loop, owns all of it but results.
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
	edits  chan edit
	// gone is closed when the runner has let go of its run.
	gone chan struct{}
	// turn says that a pool for which the run is first in line may have room.
	turn chan struct{}
	// undecided are tasks whose upstream has changed; held wait on the run before.
	undecided, held []*node
	ready           readyQueues
	// These go into the next commit.
	unsaved  []*unit
	obsolete []*model.Instance
	outlets  []store.AssetEvent

	pools, slotsHeld map[string]int
	// running counts attempts, resting the units with a timer, and unfinished the nodes.
	running, resting, unfinished int
	// edited says that states have changed behind the tallies' back.
	edited bool
	waitState
	isolation
	remote
}

func (e *Engine) newRunner(job Job) *runner {
	r := &runner{
		Engine: e, Job: job, graph: plan.NewGraph(job.DAG),
		events: make(chan event, 64), edits: make(chan edit), gone: make(chan struct{}), turn: make(chan struct{}, 1),
		ready: readyQueues{}, slotsHeld: map[string]int{},
	}
	r.others = others{e.Store, job.Run, r.graph, func(id string) (any, error) {
		result, _ := r.results.Load(id)
		return result, nil
	}}
	r.makeNodes()
	return r
}

// drive takes the run from its first record, which open may write, to its last.
func (r *runner) drive(ctx context.Context, open func(*store.Tx) error) (instances []*model.Instance, err error) {
	ctx, forget := r.stoppedOnRequest(ctx, r.Run.Key)
	defer forget()
	if r.isolated, err = r.Store.IsolatedTasks(context.WithoutCancel(ctx), r.DAG.ID); err != nil {
		return nil, err
	}
	if r.Workers != nil {
		defer r.follow()()
	}
	if err := r.rejoin(ctx); err != nil {
		return nil, err
	}
	r.pools = r.Pools()
	if err := r.awaitTurn(ctx, open); err != nil {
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
	r.lineUp(nil)
	r.announceFreedSlots()
	if !r.isOver() && err == nil && (ctx.Err() == nil || r.isDraining()) {
		return nil, r.setAside(ctx)
	}
	if !r.isOver() || err != nil {
		if stop(err); err == nil {
			err = r.recall(ctx)
		}
		r.abandon()
		r.windDown(ctx)
	}
	if err == nil {
		err = r.conclude(ctx)
	}
	for u := range r.units() {
		instances = append(instances, &u.Instance)
	}
	return instances, err
}

// awaitTurn takes the run, and waits until max_active_runs lets it start.
func (r *runner) awaitTurn(ctx context.Context, open func(*store.Tx) error) error {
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
// turn is one commit, which records what has ended together with what starts
// because of it.
func (r *runner) loop(ctx context.Context) error {
	r.begin()
	for ctx.Err() == nil && !r.isDraining() {
		if err := r.decide(ctx); err != nil || r.isOver() {
			return err
		}
		if r.Run.Served && r.running+r.resting+len(r.ready) == 0 {
			return nil // Only the run before can move this one on.
		}
		err := r.startReady(ctx)
		if err == nil || r.waitsForRoom(ctx, err) {
			err = r.wait(ctx)
		}
		if err != nil {
			return err
		}
		if r.edited {
			r.begin()
		}
	}
	return nil
}

// isOver reports whether every task has finished, and no attempt at a marked one is still stopping.
func (r *runner) isOver() bool { return r.unfinished == 0 && r.running == 0 }

// startReady commits, and starts the units that there is room for.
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
			r.launch(ctx, c.unit)
		}
	}
	return err
}

func (r *runner) launch(ctx context.Context, u *unit) {
	attempt, name := r.attemptAt(u), u.Name()
	attempt.Notify = func(message string) { r.Watcher.Notice(name, message) }
	ctx, u.stop = context.WithCancelCause(ctx)
	r.running++
	ended := event{unit: u, pool: u.Pool, slots: u.PoolSlots}
	if r.places != nil {
		ended.place = r.limit.Hold(nil)
		ctx = slot.With(ctx, ended.place)
	}
	report := func(outcome execute.Outcome) {
		ended.ending, ended.at = &Ending{Outcome: outcome}, model.Now()
		r.events <- ended
	}
	if r.Isolate != nil && r.isIsolated(u) {
		go func() { report(r.Isolate(ctx, attempt)) }()
	} else {
		go r.Executor.Run(ctx, attempt, report)
	}
}

func (r *runner) attemptAt(u *unit) execute.Attempt {
	return execute.Attempt{DAG: r.DAG, Run: r.Run, Task: u.node.task, Instance: u.Instance, Others: r.others}
}

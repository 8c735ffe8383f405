package dispatch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/template/render"
)

// An activeRun is a queued run that this dispatcher has started.
type activeRun struct {
	run *model.Run
	// stop ends the run, and ended is closed once the engine has returned.
	stop  context.CancelCauseFunc
	ended chan struct{}
	// alone says that no other run of its DAG may overlap it.
	alone bool
	// parked says that it waits, in the store, for the run before it, and still
	// counts against the limit. stale says that that run may have changed since.
	parked, stale bool
	// lost says that the store could not be written, and still names us as its owner.
	lost bool
}

// A group is the runs that share one max_active_runs.
type group struct {
	// current is the DAG's present definition, or nil if it has none.
	current   *model.DAG
	limit     int
	backwards bool
	active    []*activeRun
	// workers is nil unless this server leads a cluster.
	workers engine.Workers
}

func (d *Dispatcher) groupOf(ctx context.Context, key store.ConcurrencyGroup, current *model.DAG) (group, error) {
	g := group{current: current, limit: 1}
	if current != nil {
		g.limit = current.MaxActiveRuns
	}
	if key.Backfill == 0 {
		return g, nil
	}
	ownLimit, backwards, err := d.Store.BackfillLimit(ctx, key.Backfill)
	if err != nil {
		return g, err
	}
	g.limit, g.backwards = cmp.Or(ownLimit, g.limit), backwards
	if current != nil && needsDateOrder(current) {
		g.limit = 1 // Runs that are admitted together start in any order.
	}
	return g, nil
}

func (d *Dispatcher) activeByGroup() map[store.ConcurrencyGroup][]*activeRun {
	groups := map[store.ConcurrencyGroup][]*activeRun{}
	for _, a := range d.active {
		key := store.ConcurrencyGroup{DagID: a.run.DagID, Backfill: a.run.Backfill}
		groups[key] = append(groups[key], a)
	}
	return groups
}

// admit starts, in order, the waiting runs that their group has room for.
func (d *Dispatcher) admit(ctx context.Context, g group, waiting []*model.Run) {
	room := g.limit - len(g.active)
	if slices.ContainsFunc(g.active, func(a *activeRun) bool { return a.alone }) {
		room = 0
	}
	for _, run := range waiting {
		// A parked run must not keep out the one that it waits for.
		awaited := slices.ContainsFunc(g.active, func(a *activeRun) bool { return a.parked && run.LogicalDate.Before(a.run.LogicalDate) })
		if (room > 0 || awaited) && d.active[run.Key] == nil && !run.RunAfter.After(time.Now()) {
			room--
			d.start(ctx, g, *run)
		}
	}
}

// start drives a run in a goroutine of its own. It takes a copy, which the engine changes.
func (d *Dispatcher) start(ctx context.Context, g group, run model.Run) {
	ctx, stop := context.WithCancelCause(ctx)
	named := run
	a := &activeRun{run: &named, stop: stop, ended: make(chan struct{})}
	d.active[run.Key] = a
	d.drivers.Go(func() {
		defer stop(nil)
		err := d.drive(ctx, g, a, &run)
		parked := errors.Is(err, engine.ErrSetAside) || g.workers != nil && errors.Is(err, process.ErrCutOff)
		lost := err != nil && !parked && !errors.Is(err, model.ErrConflict)
		if lost {
			d.Log.Error("a run cannot go on for now", "dag_id", run.DagID, "run_id", run.ID, "error", d.Masker.Error(err))
			time.Sleep(afterError)
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		// A command does not wait for a triggered run that cannot go on. That is left to a server.
		if a.parked, a.lost = parked, lost; !parked && !lost || d.triggered != nil {
			delete(d.active, run.Key)
			d.unpark(run.DagID)
		}
		close(a.ended)
		d.startTriggered(run.DagID)
		d.Wake()
	})
}

// unpark has a DAG's parked runs, and any that are about to park, look again.
func (d *Dispatcher) unpark(dagID string) {
	for _, a := range d.active {
		a.stale = a.stale || a.run.DagID == dagID
	}
}

func (d *Dispatcher) drive(ctx context.Context, g group, a *activeRun, run *model.Run) (err error) {
	job := engine.Job{Run: run, MaxActiveRuns: g.limit, Workers: g.workers, Watcher: watcher{d, a.run}}
	if job.DAG, err = d.Project.LoadDefinition(context.WithoutCancel(ctx), run, g.current); err == nil {
		err = d.prepare(context.WithoutCancel(ctx), &job)
	}
	switch {
	case errors.Is(err, store.ErrUnavailable):
	case err != nil:
		err = d.failUnstarted(ctx, cmp.Or(g.current, &model.DAG{}), run, err)
	default:
		if job.Alone {
			d.mu.Lock()
			a.alone = true
			d.mu.Unlock()
		}
		d.Events.Publish(events.OfRun(run, dag.Running))
		_, err = d.Engine.Adopt(ctx, job)
	}
	if err == nil {
		d.Log.Info("run ended", "dag_id", run.DagID, "run_id", run.ID, "state", run.State, "took", run.Duration())
		d.Events.Publish(events.OfRun(run, run.State))
	}
	return err
}

// prepare completes a job, and settles how many runs may overlap it.
func (d *Dispatcher) prepare(ctx context.Context, job *engine.Job) error {
	if err := d.Project.PrepareJob(ctx, job); err != nil {
		return err
	}
	// A queued run may overlap those of a backfill that has a limit of its own.
	mayOverlap := job.MaxActiveRuns > 1 || job.Run.Served
	if render.NeedsOrder(job.DAG, job.Run) || mayOverlap && d.Project.ReadsBackSharedData(ctx, job.DAG, job.Run) {
		job.Alone, job.MaxActiveRuns = true, 1
	}
	return nil
}

func (d *Dispatcher) failUnstarted(ctx context.Context, definition *model.DAG, run *model.Run, cause error) error {
	run.State, run.Error = dag.Failed, d.Masker.Mask(cause.Error())
	return d.Store.Update(ctx, func(tx *store.Tx) error {
		if err := tx.OwnRun(run); err != nil {
			return err
		}
		return cmp.Or(engine.End(tx, definition, run), tx.MarkRun(run, run.State, run.Error))
	})
}

package dispatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/store"
)

const (
	// longestSleep bounds how late a run can be when the clock jumps, which a
	// timer does not notice.
	longestSleep = 30 * time.Second
	afterError   = time.Second
)

// A Schedule creates the runs that nobody asks for.
type Schedule interface {
	// CreateDueRuns queues the runs that are due, and adds them to open, the count
	// of unfinished runs. It returns when the next is due, or zero.
	CreateDueRuns(ctx context.Context, open map[store.ConcurrencyGroup]int) (next time.Time, err error)
	// IsPaused reports whether a DAG's queued runs must wait.
	IsPaused(dagID string) bool
}

// Serve drives every queued run in this process until ctx ends. Running tasks then
// have drainTimeout to finish, and their runs stay in the store for the next start.
func (d *Dispatcher) Serve(ctx context.Context, schedule Schedule, drainTimeout func() time.Duration) {
	runs, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	d.repeat(ctx, func() (time.Time, error) { return d.pass(runs, schedule, nil) })
	d.Engine.Drain()
	d.Log.Info("stopping once running tasks have ended")
	defer time.AfterFunc(drainTimeout(), func() { abort(errors.New("the server is stopping")) }).Stop()
	d.drivers.Wait()
}

// Lead is Serve for one term as a cluster's leader. Tasks run on the workers, and
// go on under the next leader, so there is nothing to drain.
func (d *Dispatcher) Lead(ctx context.Context, schedule Schedule, workers engine.Workers) {
	d.repeat(ctx, func() (time.Time, error) { return d.pass(context.WithoutCancel(ctx), schedule, workers) })
	d.drivers.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.active) // The next leader finds them in the store.
}

// Work drives a backfill's runs in this process until they have all ended, or
// ctx does. It is for when there is no server.
func (d *Dispatcher) Work(ctx context.Context, backfill *store.Backfill) {
	passes, done := context.WithCancel(ctx)
	defer done()
	group := store.ConcurrencyGroup{DagID: backfill.DagID, Backfill: backfill.ID}
	d.repeat(passes, func() (time.Time, error) {
		open, err := d.Store.OpenInGroup(ctx, group, len(d.active)+1) // One more is enough to show that some wait.
		if err == nil {
			err = d.startOpenRuns(ctx, map[store.ConcurrencyGroup]int{group: open}, nil, nil)
		}
		if err == nil && (open == 0 || d.isStuck()) {
			done()
		}
		return time.Now().Add(time.Second), err // A server that starts meanwhile takes runs too.
	})
	d.drivers.Wait()
}

// Wake asks for another pass.
func (d *Dispatcher) Wake() {
	select {
	case d.woken <- struct{}{}:
	default:
	}
}

// StoreChanged says that some process has changed the store, perhaps the very run
// that a parked one waits for.
func (d *Dispatcher) StoreChanged() {
	d.Events.Publish(events.Event{Kind: events.StoreChanged})
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, a := range d.active {
		a.stale = true
	}
	d.Wake()
}

// repeat makes a pass, with mu held, whenever it is woken or the time that the
// last one gave has come.
func (d *Dispatcher) repeat(ctx context.Context, pass func() (next time.Time, err error)) {
	for ctx.Err() == nil {
		d.mu.Lock()
		next, err := pass()
		d.mu.Unlock()
		if err != nil {
			d.Log.Error("scheduling", "error", d.Masker.Error(err))
			next = time.Now().Add(afterError)
		}
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(min(time.Until(next), longestSleep))
		}
		select {
		case <-ctx.Done():
		case <-d.woken:
		case <-due:
		}
	}
}

// pass creates the runs that are due, and starts those that there is room for.
// It returns when the next will be due, or zero.
func (d *Dispatcher) pass(ctx context.Context, schedule Schedule, workers engine.Workers) (next time.Time, err error) {
	later, err := d.Store.NextRunAfter(ctx)
	if err != nil {
		return next, err
	}
	open, err := d.Store.OpenGroups(ctx)
	if err != nil {
		return next, err
	}
	if next, err = schedule.CreateDueRuns(ctx, open); err != nil {
		return next, err
	}
	if next.IsZero() || !later.IsZero() && later.Before(next) {
		next = later
	}
	return next, d.startOpenRuns(ctx, open, schedule, workers)
}

// startOpenRuns starts runs from the store in each group that has some waiting.
// Only a backfill's groups do without a schedule.
func (d *Dispatcher) startOpenRuns(ctx context.Context, open map[store.ConcurrencyGroup]int, schedule Schedule, workers engine.Workers) error {
	if err := d.releaseIdle(ctx); err != nil {
		return err
	}
	started := d.activeByGroup()
	for key, count := range open {
		if count <= len(started[key]) {
			continue
		}
		current, _ := d.Current(key.DagID) // Without its file, a run still has its own definition.
		g, err := d.groupOf(ctx, key, current)
		if err != nil {
			return err
		}
		g.active, g.workers = started[key], workers
		waiting, err := d.Store.UnownedRuns(ctx, key, g.backwards, g.limit+len(g.active))
		if err != nil {
			return err
		}
		if key.Backfill == 0 && schedule.IsPaused(key.DagID) {
			waiting = slices.DeleteFunc(waiting, func(run *model.Run) bool { return run.State == dag.Queued })
		}
		d.admit(ctx, g, waiting)
	}
	return nil
}

// releaseIdle forgets the runs that are to be started again from the store.
func (d *Dispatcher) releaseIdle(ctx context.Context) error {
	for key, a := range d.active {
		if a.lost {
			if err := d.Store.Update(ctx, func(tx *store.Tx) error { return tx.DisownRun(a.run) }); err != nil {
				return err
			}
		}
		if a.lost || a.parked && a.stale {
			delete(d.active, key)
		}
	}
	return nil
}

// isStuck reports whether every active run waits for one that is not active.
func (d *Dispatcher) isStuck() bool {
	for _, a := range d.active {
		if !a.parked || a.stale {
			return false
		}
	}
	return len(d.active) > 0
}

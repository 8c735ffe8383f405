package scheduler

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

const (
	// longestSleep bounds how late a slot can be when the clock jumps, which a
	// timer does not notice.
	longestSleep = 30 * time.Second
	afterError   = time.Second
)

// Claim makes this process the home's one server, until it ends, or one of a
// cluster's. Call it before Serve.
func (s *Scheduler) Claim(ctx context.Context) (release func(), err error) {
	if s.Store.IsShared() {
		s.follows.Store(true)
		return func() {}, nil
	}
	// Other commands take the lock for a moment, to see whether there is a server,
	// and one that has just been killed may still be ending.
	ctx, cancel := context.WithTimeout(ctx, restart.ExitTimeout)
	defer cancel()
	lock := s.workspace.ServerLock()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another pintail serve is already using %s; stop it, or set PINTAIL_HOME to another folder", s.workspace.Home)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, s.Store.FailAbandonedRuns(context.WithoutCancel(ctx))
}

// Options say how to serve.
type Options struct {
	Version string
	// BackgroundJobs run for as long as this server schedules, and until its runs have drained.
	BackgroundJobs []func(context.Context)
}

// Serve makes and drives runs until ctx ends. It then lets running tasks finish,
// for as long as drain_timeout allows, and leaves their runs for the next start.
func (s *Scheduler) Serve(ctx context.Context, options Options) error {
	ctx, stop := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop()
	watchers.Go(func() { s.Store.WatchChanges(ctx, s.rung) })
	watchers.Go(func() {
		err := s.Library.Watch(ctx, func() {
			s.workspace.LearnSecrets(ctx)
			s.feed.publish(Event{Kind: DAGsChanged})
			s.wake()
		})
		if err != nil && ctx.Err() == nil {
			s.log.Error("changes to files will not be noticed", "error", err)
		}
	})
	s.engine.Limit(s.workspace.Settings().Parallelism)
	if s.Store.IsShared() {
		return s.serveCluster(ctx, options)
	}
	defer beside(ctx, options.BackgroundJobs)()
	runs, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	s.repeat(ctx, func() (time.Time, error) { return s.pass(runs) })

	s.engine.Drain()
	defer time.AfterFunc(s.workspace.Settings().DrainTimeout, func() { abort(errors.New("the server is stopping")) }).Stop()
	s.drivers.Wait()
	return nil
}

// beside starts duties that outlast ctx, and returns a function that ends them.
func beside(ctx context.Context, backgroundJobs []func(context.Context)) (end func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, duty := range backgroundJobs {
		running.Go(func() { duty(ctx) })
	}
	return func() { cancel(); running.Wait() }
}

// repeat makes a pass whenever it is woken or the time that the last one gave has come.
func (s *Scheduler) repeat(ctx context.Context, pass func() (next time.Time, err error)) {
	for ctx.Err() == nil {
		next, err := pass()
		if err != nil {
			s.log.Error("scheduling", "error", s.workspace.Masker.Error(err))
			next = time.Now().Add(afterError)
		}
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(min(time.Until(next), longestSleep))
		}
		select {
		case <-ctx.Done():
		case <-s.woken:
		case <-due:
		}
	}
}

// rung wakes the scheduler, as some process has rung the store's bell.
func (s *Scheduler) rung() {
	s.feed.publish(Event{Kind: StoreChanged})
	// Another process may have mended the run that one has parked for, or is about to.
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.active {
		d.stale = true
	}
	s.wake()
}

// pass makes the runs that are due, and takes up those that there is room for.
// It returns when the next will be due, or zero.
func (s *Scheduler) pass(ctx context.Context) (next time.Time, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastPass = model.Now()
	if err := s.refresh(ctx); err != nil {
		return next, err
	}
	later, err := s.Store.NextRunAfter(ctx)
	if err != nil {
		return next, err
	}
	open, err := s.Store.OpenGroups(ctx)
	if err != nil {
		return next, err
	}
	if next, err = s.makeDueRuns(ctx, open); err != nil {
		return next, err
	}
	return earliest(next, later), s.dispatch(ctx, open)
}

// Work drives a backfill's runs in this process until they have all ended, or
// ctx does. It is for when there is no server.
func (s *Scheduler) Work(ctx context.Context, backfill *store.Backfill) {
	passes, done := context.WithCancel(ctx)
	defer done()
	group := store.ConcurrencyGroup{DagID: backfill.DagID, Backfill: backfill.ID}
	s.repeat(passes, func() (time.Time, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		open, err := s.Store.OpenGroups(ctx)
		if err == nil {
			err = s.dispatch(ctx, map[store.ConcurrencyGroup]int{group: open[group]})
		}
		if err == nil && (open[group] == 0 || s.isStuck()) {
			done()
		}
		return time.Now().Add(time.Second), err // A server that starts meanwhile takes runs too.
	})
	s.drivers.Wait()
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

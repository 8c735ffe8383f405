package workspace

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

// Scheduler loads all the project's DAGs, and starts nothing.
func (w *Workspace) Scheduler(ctx context.Context, log *slog.Logger) (*scheduler.Scheduler, error) {
	own, err := w.Dispatcher(ctx)
	if err != nil {
		return nil, err
	}
	w.LearnSecrets(ctx)
	index := dagindex.Open(w.Loader, w.Project)
	w.index.Store(index)
	config := own.Config
	config.Log, config.Current = log, index.Find
	return scheduler.New(dispatch.New(config), index, w.executor, w.Settings), nil
}

// ServerLock is held by the home's one server.
func (w *Workspace) ServerLock() *flock.Flock { return flock.New(filepath.Join(w.Home, "serve.lock")) }

// ServerIsUp reports whether some process is serving the home, or the cluster.
func (w *Workspace) ServerIsUp(ctx context.Context) bool {
	if w.IsClustered() {
		members, _ := reading(ctx, w, func(s *store.Store) ([]store.Member, error) {
			_ = s.FailAbandonedRuns(ctx) // The next call reports an outage.
			return s.Members(ctx)
		})
		return slices.ContainsFunc(members, func(m store.Member) bool { return m.Role == store.ServerRole })
	}
	lock := w.ServerLock()
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// BecomeServer makes this process the home's one server until release is called,
// or one of a cluster's. Call it before Schedule.
func (w *Workspace) BecomeServer(ctx context.Context, s *scheduler.Scheduler) (release func(), err error) {
	if w.IsClustered() {
		s.Follow(cluster.RemoteLeader{Store: s.Store})
		return func() {}, nil
	}
	// Other commands take the lock for a moment, to see whether there is a server,
	// and one that has just been killed may still be ending.
	ctx, cancel := context.WithTimeout(ctx, restart.ExitTimeout)
	defer cancel()
	lock := w.ServerLock()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another pintail serve is already using %s; stop it, or set PINTAIL_HOME to another folder", w.Home)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, s.Store.FailAbandonedRuns(context.WithoutCancel(ctx))
}

// Schedule creates and drives runs until ctx ends; in a cluster, whenever this
// server leads. The background jobs run while it does.
func (w *Workspace) Schedule(ctx context.Context, s *scheduler.Scheduler, version string, backgroundJobs ...func(context.Context)) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { s.Watch(ctx, w.LearnSecrets) })
	s.Engine.Limit(w.Settings().Parallelism)
	if w.IsClustered() {
		return cluster.Server{
			Store: s.Store, Log: s.Log, Version: version, QueueOf: w.Placement.QueueOf, Scheduler: s, BackgroundJobs: backgroundJobs,
		}.Run(ctx)
	}
	s.Serve(ctx, backgroundJobs...)
	return nil
}

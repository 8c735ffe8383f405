// Package scheduler creates the runs that schedules and assets call for, and
// keeps each DAG's progress. Its dispatcher drives them.
package scheduler

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/timetable"
)

// A Scheduler is safe for concurrent use. All but Watch, Serve and Lead works
// without a server too.
type Scheduler struct {
	*dispatch.Dispatcher
	Library  *dagindex.Index
	Executor *execute.Executor
	Settings func() *project.Settings

	// scheduling says that this process has looked for due runs.
	scheduling atomic.Bool

	// mu guards the rest. A pass takes it after the dispatcher's.
	mu        sync.Mutex
	snapshot  *dagindex.Snapshot
	scheduled map[string]*scheduledDAG
}

// New returns a scheduler that has started nothing.
func New(d *dispatch.Dispatcher, library *dagindex.Index, executor *execute.Executor, settings func() *project.Settings) *Scheduler {
	return &Scheduler{Dispatcher: d, Library: library, Executor: executor, Settings: settings, scheduled: map[string]*scheduledDAG{}}
}

// A Status is a DAG as the server has it.
type Status struct {
	*dagindex.Entry
	Paused bool
	// Next is the slot that will run next, or nil if there is none.
	Next *timetable.Slot
}

// DAGs lists the DAGs by id.
func (s *Scheduler) DAGs(ctx context.Context) ([]Status, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	all := make([]Status, 0, len(s.scheduled))
	for _, id := range slices.Sorted(maps.Keys(s.scheduled)) {
		all = append(all, s.scheduled[id].status())
	}
	return all, nil
}

// DAG returns one DAG.
func (s *Scheduler) DAG(ctx context.Context, id string) (Status, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(ctx); err != nil {
		return Status{}, err
	}
	if t := s.scheduled[id]; t != nil {
		return t.status(), nil
	}
	return Status{}, s.snapshot.NotFound(id)
}

// IsScheduling reports whether this server, or another of its cluster, creates runs.
func (s *Scheduler) IsScheduling(ctx context.Context) bool {
	// In a cluster, any server that is up takes the lead if no other has it.
	return s.Leads() && s.scheduling.Load() || s.Store.IsClustered() && s.Project.ServerIsUp(ctx)
}

// Leads reports whether this is the server of a cluster that schedules.
func (s *Scheduler) Leads() bool { return s.Leader() == nil }

// Watch wakes the scheduler for changes to the store and to the project's files,
// until ctx ends. It calls reloaded after each change to the files.
func (s *Scheduler) Watch(ctx context.Context, reloaded func(context.Context)) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { s.Store.WatchChanges(ctx, s.StoreChanged) })
	err := s.Library.Watch(ctx, func() {
		reloaded(ctx)
		s.Events.Publish(events.Event{Kind: events.DAGsChanged})
		s.Wake()
	})
	if err != nil && ctx.Err() == nil {
		s.Log.Error("changes to files will not be noticed", "error", err)
	}
}

// Serve creates and drives runs until ctx ends, and they have drained. The
// background jobs run for that long too.
func (s *Scheduler) Serve(ctx context.Context, backgroundJobs ...func(context.Context)) {
	defer runInBackground(ctx, backgroundJobs)()
	s.Dispatcher.Serve(ctx, s, func() time.Duration { return s.Settings().DrainTimeout })
}

// Lead is Serve for one term as the leader of a cluster.
func (s *Scheduler) Lead(ctx context.Context, workers engine.Workers, backgroundJobs ...func(context.Context)) {
	defer s.follow(s.Leader())
	s.follow(nil)
	defer runInBackground(ctx, backgroundJobs)()
	s.Dispatcher.Lead(ctx, s, workers)
}

// follow changes the leader. What the last one did is read from the store.
func (s *Scheduler) follow(leader dispatch.Leader) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Follow(leader)
	s.forgetProgress()
}

func (s *Scheduler) forgetProgress() { s.snapshot, s.scheduled = nil, map[string]*scheduledDAG{} }

// runInBackground starts jobs that outlast ctx, and returns a function that ends them.
func runInBackground(ctx context.Context, jobs []func(context.Context)) (end func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { job(ctx) })
	}
	return func() { cancel(); running.Wait() }
}

// Package scheduler is the heart of the server: it makes the runs that
// schedules and assets call for, drives every run that waits in the store, and
// carries out what people ask of them. All but Serve works without a server too.
package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/timetable"
	"github.com/pintail-data/pintail/internal/store"
)

// A Scheduler is safe for concurrent use. Its errors match store.ErrNotFound,
// store.ErrConflict or workspace.InvalidError where the asker is at fault.
type Scheduler struct {
	Store   *store.Store
	Library *dagindex.Index

	workspace *workspace.Workspace
	engine    *engine.Engine
	log       *slog.Logger
	// wake asks for another pass.
	woken chan struct{}
	feed  feed
	// follows says that this is a server, and that another one leads.
	follows atomic.Bool

	// mu guards the rest. A pass holds it throughout.
	mu        sync.Mutex
	snapshot  *dagindex.Snapshot
	scheduled map[string]*scheduledDAG
	active    map[string]*activeRun
	drivers   sync.WaitGroup
	// workers is nil unless this server leads a cluster.
	workers  engine.Workers
	lastPass time.Time
}

// New loads the project's DAGs, and starts nothing.
func New(ctx context.Context, w *workspace.Workspace, log *slog.Logger) (*Scheduler, error) {
	e, err := w.Engine(ctx)
	if err != nil {
		return nil, err
	}
	w.LearnSecrets(ctx)
	s := &Scheduler{
		Store: e.Store, Library: dagindex.Open(w.Loader, w.Project), workspace: w, engine: e, log: log,
		woken: make(chan struct{}, 1), scheduled: map[string]*scheduledDAG{}, active: map[string]*activeRun{},
	}
	w.FindDAG = s.awaitDefinition
	return s, nil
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
	return Status{}, s.noSuchDAG(id)
}

func (s *Scheduler) definitionOf(id string) (*model.DAG, error) {
	if entry := s.Library.Snapshot().DAGs[id]; entry != nil {
		return entry.DAG, nil
	}
	return nil, s.noSuchDAG(id)
}

// awaitDefinition is definitionOf, but gives Python files a while to be parsed.
func (s *Scheduler) awaitDefinition(id string) (*model.DAG, error) {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(50 * time.Millisecond) {
		if now := s.Library.Snapshot(); !now.Parsing || now.DAGs[id] != nil && !now.Outdated[id] {
			break
		}
	}
	return s.definitionOf(id)
}

func (s *Scheduler) noSuchDAG(id string) error {
	snapshot := s.Library.Snapshot()
	hint := suggest.Hint(id, slices.Sorted(maps.Keys(snapshot.DAGs)))
	if snapshot.Parsing {
		hint += " (Python files are still being parsed)"
	} else if len(snapshot.Errors) > 0 {
		hint += fmt.Sprintf(" (%s does not load)", snapshot.Errors[0].File)
	}
	return fmt.Errorf("DAG %q %w%s", id, store.ErrNotFound, hint)
}

// Run returns one run, without its params.
func (s *Scheduler) Run(ctx context.Context, dagID, runID string) (*model.Run, error) {
	runs, err := s.Store.Runs(ctx, store.RunFilter{DagID: dagID, RunID: runID})
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 || dagID == "" || runID == "" {
		return nil, fmt.Errorf("run %q of DAG %q %w", runID, dagID, store.ErrNotFound)
	}
	return runs[0], nil
}

// Definition loads the DAG as it is for a run, and fills in the run's params.
func (s *Scheduler) Definition(ctx context.Context, run *model.Run) (*model.DAG, error) {
	current, _ := s.definitionOf(run.DagID) // It only saves loading.
	return s.workspace.DefinitionUnless(ctx, run, current)
}

// IsScheduling reports whether this server, or another of its cluster, makes runs.
func (s *Scheduler) IsScheduling(ctx context.Context) bool {
	if s.follows.Load() {
		return s.workspace.ServerIsUp(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.lastPass.IsZero()
}

func (s *Scheduler) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

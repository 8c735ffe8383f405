// Package dispatch creates, starts and changes runs. Every process does so
// through a Dispatcher: a server, a backfill with no server, `pintail run`, and a
// task that triggers another DAG.
//
// It decides which runs start, and under what limit. The engine then drives each
// one, and checks that limit again as it commits the start, because other
// processes start runs too.
package dispatch

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/store"
)

// A Project is what a dispatcher needs of the open project.
type Project interface {
	// FindDAG gives a DAG's present definition. It may wait for files to be parsed.
	FindDAG(id string) (*model.DAG, error)
	// LoadDefinition gives the definition that a run has, and fills in its
	// params. If that is known, which may be nil, it is not loaded again.
	LoadDefinition(ctx context.Context, run *model.Run, known *model.DAG) (*model.DAG, error)
	// LoadLatest loads a DAG again from its file.
	LoadLatest(ctx context.Context, d *model.DAG) (*model.DAG, error)
	// Protect has the secrets in a DAG and its params masked, and encrypted in the store.
	Protect(d *model.DAG, params *dag.Object)
	// Confine refuses the params and the run id that only an admin may choose.
	Confine(d *model.DAG, params *dag.Object, runID string) error
	// Select settles which tasks a new run has, if its options choose among them.
	Select(ctx context.Context, d *model.DAG, run *model.Run) error
	// PrepareJob gives a job its pools, and fails if it could never finish.
	PrepareJob(ctx context.Context, job *engine.Job) error
	// ReadsBackSharedData reports whether a run reads data that any other run of its DAG would replace.
	ReadsBackSharedData(ctx context.Context, d *model.DAG, run *model.Run) bool
	// ServerIsUp reports whether some server takes the queued runs.
	ServerIsUp(ctx context.Context) bool
}

// A Config has a dispatcher's parts.
type Config struct {
	Store   *store.Store
	Engine  *engine.Engine
	Project Project
	Masker  *secret.Masker
	Log     *slog.Logger
	// Current gives a DAG's present definition without waiting. It is nil in a
	// process that does not keep all the DAGs loaded.
	Current func(id string) (*model.DAG, error)
}

// A Leader makes the changes that only the server which drives the runs can make.
type Leader interface {
	Edit(ctx context.Context, run *model.Run, edit Edit) ([]engine.Step, error)
	SetRunState(ctx context.Context, run *model.Run, state dag.State) error
	DeleteDAG(ctx context.Context, dagID string) error
}

// A Dispatcher is safe for concurrent use. Where the caller is at fault, its
// errors match model.ErrNotFound, model.ErrConflict or model.InvalidError.
type Dispatcher struct {
	Config
	// Events has each change to a run or a task, once it is on disk.
	Events events.Bus

	leader  atomic.Pointer[Leader]
	woken   chan struct{}
	drivers sync.WaitGroup

	// mu guards the rest. A pass holds it throughout.
	mu sync.Mutex
	// active has, by key, the runs that this dispatcher has started.
	active map[string]*activeRun
	// triggered is nil unless this process drives the runs that its tasks trigger.
	triggered *triggeredRuns
}

// New returns a dispatcher that has started nothing.
func New(config Config) *Dispatcher {
	if config.Current == nil {
		config.Current = func(string) (*model.DAG, error) { return nil, model.ErrNotFound }
	}
	return &Dispatcher{Config: config, woken: make(chan struct{}, 1), active: map[string]*activeRun{}}
}

// Follow sends changes to another server's runs there. With nil, they are made here.
func (d *Dispatcher) Follow(leader Leader) { d.leader.Store(&leader) }

// Leader gives the server that this one follows, or nil.
func (d *Dispatcher) Leader() Leader {
	if leader := d.leader.Load(); leader != nil {
		return *leader
	}
	return nil
}

// Run returns one run, without its params.
func (d *Dispatcher) Run(ctx context.Context, dagID, runID string) (*model.Run, error) {
	runs, err := d.Store.Runs(ctx, store.RunFilter{DagID: dagID, RunID: runID})
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 || dagID == "" || runID == "" {
		return nil, fmt.Errorf("run %q of DAG %q %w", runID, dagID, model.ErrNotFound)
	}
	return runs[0], nil
}

// Definition loads the DAG as it is for a run, and fills in the run's params.
func (d *Dispatcher) Definition(ctx context.Context, run *model.Run) (*model.DAG, error) {
	current, _ := d.Current(run.DagID) // It only saves loading.
	return d.Project.LoadDefinition(ctx, run, current)
}

// A watcher publishes and logs what happens in a run.
type watcher struct {
	*Dispatcher
	run *model.Run
}

func (w watcher) Changed(instances []model.Instance) {
	for i := range instances {
		task := &instances[i]
		w.Events.Publish(events.Event{Kind: events.TaskChanged, DagID: w.run.DagID, RunID: w.run.ID, State: task.State, Task: task})
		if task.Error != nil {
			w.Log.Warn("task failed", "dag_id", w.run.DagID, "run_id", w.run.ID, "task", task.Name(), "state", task.State, "error", task.Error.Summary())
		}
	}
}

func (w watcher) Notice(name, message string) {
	w.Log.Info(message, "dag_id", w.run.DagID, "run_id", w.run.ID, "task", name)
}

// Package engine drives runs. It starts the tasks that plan allows, and
// records each step before it takes the next.
package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/slot"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// An Engine runs DAGs in this process, any number at once.
type Engine struct {
	Store    *store.Store
	Executor Executor
	// Isolate is nil where every attempt must run in this process.
	Isolate Isolator

	// places, unless nil, holds a token for each task that is running. It is the limit's.
	places chan struct{}
	limit  slot.Limit
	// borrowed counts the tasks that were taken up, already running, when there was no place.
	borrowed atomic.Int64
	draining chan struct{}
	// live maps a run's key to the *runner that has it.
	live      sync.Map
	lines     lines
	stoppable stoppable
}

// New returns an engine with no limit on its tasks.
func New(s *store.Store, executor Executor) *Engine {
	return &Engine{Store: s, Executor: executor, draining: make(chan struct{})}
}

// Limit bounds the tasks that run at once, across runs. Call it before any run.
func (e *Engine) Limit(tasks int) {
	e.limit = slot.NewLimit(tasks)
	e.places = e.limit.Taken
}

// Drain has each of the server's runs start no more tasks, and return
// ErrSetAside once those that are running have ended.
func (e *Engine) Drain() { close(e.draining) }

// ErrSetAside says that a run has not ended, and waits in the store to be adopted.
var ErrSetAside = errors.New("the run was set aside")

// A Job is a run, with all that is needed to drive it.
type Job struct {
	DAG *model.DAG
	Run *model.Run
	// Only, if not nil, has the ids of the tasks that a new run is limited to.
	Only map[string]bool
	// Redefined says that a resumed run may have started with another definition.
	Redefined bool
	// KeepTemporary spares the temporary tables of a run that succeeds.
	KeepTemporary bool
	// Pools gives the slots of every pool.
	Pools func() map[string]int
	// MaxActiveRuns is how many of the DAG's runs may be running with this one.
	// Each backfill counts apart, unless the run must be Alone.
	MaxActiveRuns int
	Alone         bool
	Watcher       Watcher
	// Workers, unless nil, run the tasks in place of this process.
	Workers Workers
}

// A Watcher follows a run. Its methods may be called from any goroutine.
type Watcher interface {
	// Changed gets instances as they now stand on disk, starting with them all.
	Changed(instances []model.Instance)
	// Notice gets what an instance is waiting for, or the run if name is empty.
	Notice(name, message string)
}

// Start records a new run and drives it to its end. Cancelling ctx stops the
// run, which then fails. The error is for a store that cannot be written.
func (e *Engine) Start(ctx context.Context, job Job) ([]*model.Instance, error) {
	job.Run.Partial = job.Only != nil && len(job.Only) < len(job.DAG.Tasks)
	r := e.newRunner(job)
	e.hold(r)
	defer e.letGo(r)
	for _, n := range r.nodes {
		r.touch(n.self)
	}
	return r.drive(ctx, func(tx *store.Tx) error { return tx.CreateRun(job.Run, job.DAG.Source) })
}

// Queue records a new run for the server to adopt.
func Queue(tx *store.Tx, d *model.DAG, run *model.Run) error {
	run.Served = true
	if err := tx.CreateRun(run, d.Source); err != nil {
		return err
	}
	instances := make([]model.Instance, len(d.Tasks))
	for i, task := range d.Tasks {
		instances[i] = model.Instance{TaskID: task.ID, MapIndex: model.NotMapped}
	}
	if err := tx.SaveInstances(run.Key, instances...); err != nil {
		return err
	}
	if d.OnLate == nil || run.Backfill != 0 {
		return nil
	}
	// A run that is catching up is not late merely for being old.
	due := slices.MaxFunc([]time.Time{run.RunAfter, model.Now()}, time.Time.Compare).Add(d.OnLate.After)
	return tx.QueueNotification(run, "late", due)
}

// End records how a run ended, and has the server tell whoever d says to.
func End(tx *store.Tx, d *model.DAG, run *model.Run) error {
	run.Ended = model.Now()
	if err := tx.SaveRun(run); err != nil || !run.Served {
		return err
	}
	if run.State == dag.Success && d.OnSuccess != nil {
		return tx.QueueNotification(run, "success", run.Ended)
	}
	if run.State == dag.Failed && d.OnFailure != nil {
		return tx.QueueNotification(run, "failure", run.Ended)
	}
	return nil
}

// hold makes r the one runner of its run in this process, once any that came
// before has let go.
func (e *Engine) hold(r *runner) {
	for {
		other, taken := e.live.LoadOrStore(r.Run.Key, r)
		if !taken {
			return
		}
		<-other.(*runner).gone
	}
}

func (e *Engine) letGo(r *runner) {
	e.live.Delete(r.Run.Key)
	close(r.gone)
}

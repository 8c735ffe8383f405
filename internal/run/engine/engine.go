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

	// limit is the parallelism, and is zero if there is none.
	limit slot.Limit
	// overLimit counts the attempts on workers that run beyond the limit.
	overLimit atomic.Int64
	draining  chan struct{}
	// runners maps a run's key to the *runner that has it.
	runners    sync.Map
	waitlists  waitlists
	stopPoller stopPoller
}

// New returns an engine with no limit on its tasks.
func New(s *store.Store, executor Executor) *Engine {
	return &Engine{Store: s, Executor: executor, draining: make(chan struct{}), waitlists: waitlists{byPool: map[string][]waiter{}}}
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
	if selection := job.Run.Options.Selection; selection != nil {
		job.Only = selection.Tasks
	}
	job.Run.Partial = job.Only != nil && len(job.Only) < len(job.DAG.Tasks)
	r := e.register(job)
	defer e.unregister(r)
	for _, n := range r.nodes {
		r.markDirty(n.self)
	}
	return r.drive(ctx, func(tx *store.Tx) error { return tx.CreateRun(job.Run, job.DAG.Source) })
}

// Queue records a new run for the server to adopt.
func Queue(tx *store.Tx, d *model.DAG, run *model.Run) error {
	run.Served = true
	if err := tx.CreateRun(run, d.Source); err != nil {
		return err
	}
	instances := make([]model.Instance, 0, len(d.Tasks))
	for _, task := range d.Tasks {
		if selection := run.Options.Selection; selection == nil || selection.Tasks[task.ID] {
			instances = append(instances, model.Instance{TaskID: task.ID, MapIndex: model.NotMapped})
		}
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

// End records how a run ended. For a server's run it queues the notification that d asks for.
func End(tx *store.Tx, d *model.DAG, run *model.Run) error {
	run.Ended = model.Now()
	if err := tx.SaveRun(run); err != nil || !run.Served {
		return err
	}
	if run.State == dag.Failed && d.PauseAfter > 0 {
		if err := tx.PauseIfFailing(d.ID, d.PauseAfter); err != nil {
			return err
		}
	}
	if run.State == dag.Success && d.OnSuccess != nil {
		return tx.QueueNotification(run, "success", run.Ended)
	}
	if run.State == dag.Failed && d.OnFailure != nil {
		return tx.QueueNotification(run, "failure", run.Ended)
	}
	return nil
}

// register gives the job's runner. A run has one at a time in this process, so it waits for any other to end.
func (e *Engine) register(job Job) *runner {
	r := e.newRunner(job)
	for {
		other, taken := e.runners.LoadOrStore(r.Run.Key, r)
		if !taken {
			return r
		}
		<-other.(*runner).exited
	}
}

func (e *Engine) unregister(r *runner) {
	e.runners.Delete(r.Run.Key)
	close(r.exited)
}

package dispatch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/store"
)

// A Prepared run is ready to be driven in the foreground. It belongs to this
// process, so it fails if that ends, and no server takes it over.
type Prepared struct {
	engine.Job
	// Outdated says that the DAG's files have changed since the run started.
	Outdated bool

	dispatcher *Dispatcher
	drive      func(context.Context, engine.Job) ([]*model.Instance, error)
}

// Prepare gets a job with a new run ready to start.
func (d *Dispatcher) Prepare(ctx context.Context, job engine.Job) (*Prepared, error) {
	job.MaxActiveRuns = job.DAG.MaxActiveRuns
	p := &Prepared{Job: job, dispatcher: d, drive: d.Engine.Start}
	return p, d.prepare(ctx, &p.Job)
}

// PrepareRetry gets a run ready to go on from what failed: the change that Edit
// makes with engine.Retry, but driven here. The run keeps the definition that it
// started with, unless latest is set.
func (d *Dispatcher) PrepareRetry(ctx context.Context, run *model.Run, latest bool) (*Prepared, error) {
	if !run.State.Finished() {
		return nil, model.Invalidf("run %s is still %s in another process", run.ID, run.State)
	}
	if err := d.Store.RefuseSuperseded(ctx, run); errors.Is(err, model.ErrConflict) {
		return nil, model.Invalid(err)
	} else if err != nil {
		return nil, err
	}
	run.Served = false
	outdated := false
	job, err := d.jobToReopen(ctx, run, latest, func(own *model.DAG) (*model.DAG, error) {
		current, err := d.Project.LoadLatest(ctx, own)
		outdated = err != nil || !current.Source.SameFiles(own.Source)
		return current, model.Invalid(err)
	})
	if err != nil {
		return nil, err
	}
	p, err := d.Prepare(ctx, job)
	p.Outdated, p.drive = outdated && !latest, d.Engine.Resume
	return p, err
}

// Drive takes the run to its end, with any that it triggers, and returns its
// tasks. Whether they did well is in p.Run.State.
func (p *Prepared) Drive(ctx context.Context, watcher engine.Watcher) ([]*model.Instance, error) {
	defer p.dispatcher.HostTriggered(ctx)()
	p.Watcher = watcher
	return p.drive(ctx, p.Job)
}

// triggeredRuns are those that this process's tasks have queued, and that wait for room.
type triggeredRuns struct {
	ctx context.Context
	// These are by DAG id. Runs wait in the order in which the store gives them turns.
	definitions map[string]*model.DAG
	waiting     map[string][]*model.Run
}

// HostTriggered has this process drive the runs that its tasks trigger while
// there is no server. It returns a function that waits for them.
func (d *Dispatcher) HostTriggered(ctx context.Context) (wait func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.triggered = &triggeredRuns{ctx, map[string]*model.DAG{}, map[string][]*model.Run{}}
	return d.drivers.Wait
}

// hostUnlessServed starts a run that a task has queued, if no server will.
func (d *Dispatcher) hostUnlessServed(ctx context.Context, run *model.Run) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	t := d.triggered
	if t == nil || run.State.Finished() || d.active[run.Key] != nil || d.Project.ServerIsUp(ctx) {
		return nil
	}
	definition, err := d.Project.LoadDefinition(ctx, run, t.definitions[run.DagID])
	if err != nil {
		return err
	}
	t.definitions[run.DagID] = definition
	at, found := slices.BinarySearchFunc(t.waiting[run.DagID], run, func(a, b *model.Run) int {
		return cmp.Or(a.RunAfter.Compare(b.RunAfter), cmp.Compare(a.Key, b.Key))
	})
	if !found {
		t.waiting[run.DagID] = slices.Insert(t.waiting[run.DagID], at, run)
	}
	d.startTriggered(run.DagID)
	return nil
}

func (d *Dispatcher) startTriggered(dagID string) {
	t := d.triggered
	if t == nil || len(t.waiting[dagID]) == 0 {
		return
	}
	definition := t.definitions[dagID]
	g := group{current: definition, limit: definition.MaxActiveRuns, active: d.activeByGroup()[store.ConcurrencyGroup{DagID: dagID}]}
	d.admit(t.ctx, g, t.waiting[dagID])
	t.waiting[dagID] = slices.DeleteFunc(t.waiting[dagID], func(run *model.Run) bool { return d.active[run.Key] != nil })
}

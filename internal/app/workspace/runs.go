package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/check"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/run/timetable"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/template/render"
)

// A Request says how to run a DAG, as the user typed it.
type Request struct {
	// Params are name=value texts.
	Params      []string
	LogicalDate string
	// Tasks, if any, limit the run to themselves and what they need.
	Tasks []string
	// KeepTemporary spares the run's temporary tables, for a test to look at.
	KeepTemporary bool
}

// A Prepared run is ready to start, or to go on.
type Prepared struct {
	DAG *model.DAG
	Run *model.Run
	// Outdated says that the DAG's files have changed since the run started.
	Outdated bool
	// Alone says that the run may not overlap another of its DAG.
	Alone bool

	job   engine.Job
	drive func(context.Context, engine.Job) ([]*model.Instance, error)
}

// Drive takes the run to its end, and returns its tasks. Whether they did well
// is in p.Run.State.
func (p *Prepared) Drive(ctx context.Context, watcher engine.Watcher) ([]*model.Instance, error) {
	return p.DriveOn(ctx, nil, watcher)
}

// DriveOn is Drive with the tasks on workers, unless that is nil.
func (p *Prepared) DriveOn(ctx context.Context, workers engine.Workers, watcher engine.Watcher) ([]*model.Instance, error) {
	p.job.Workers, p.job.Watcher = workers, watcher
	return p.drive(ctx, p.job)
}

// PrepareRun checks a request for a new run of d.
func (w *Workspace) PrepareRun(ctx context.Context, d *model.DAG, request Request) (*Prepared, error) {
	run, err := newRun(d, request)
	if err != nil {
		return nil, err
	}
	job := engine.Job{DAG: d, Run: run, KeepTemporary: request.KeepTemporary}
	if len(request.Tasks) > 0 {
		if job.Only, err = plan.NewGraph(d).Select(request.Tasks); err != nil {
			return nil, Invalid(err)
		}
	}
	return w.prepare(ctx, job, (*engine.Engine).Start)
}

func newRun(d *model.DAG, request Request) (*model.Run, error) {
	params, err := load.Params(d, request.Params)
	if err != nil {
		return nil, Invalid(err)
	}
	var logicalDate time.Time
	if request.LogicalDate != "" {
		if logicalDate, err = load.ParseTime(request.LogicalDate, d.Schedule.Location); err != nil {
			return nil, Invalidf("logical date: %w", err)
		}
	}
	return NewManualRun(d, params, logicalDate)
}

// NewManualRun describes a run that someone has asked for just now. With no
// logical date, that moment is its date.
func NewManualRun(d *model.DAG, params *dag.Object, logicalDate time.Time) (*model.Run, error) {
	times, err := timetable.New(d.Schedule)
	if err != nil {
		return nil, err
	}
	run := model.NewRun(d.ID, model.ManualRun, model.Now())
	if !logicalDate.IsZero() {
		run.LogicalDate = logicalDate.UTC().Truncate(time.Microsecond)
	}
	slot := times.Manual(run.LogicalDate)
	run.Params, run.DataIntervalStart, run.DataIntervalEnd = params, slot.Start, slot.End
	return run, nil
}

// PrepareRetry gets a run ready to go on from what failed. It keeps the
// definition that it started with, unless latest is set.
func (w *Workspace) PrepareRetry(ctx context.Context, run *model.Run, latest bool) (*Prepared, error) {
	if !run.State.Finished() {
		return nil, Invalidf("run %s is still %s in another process", run.ID, run.State)
	}
	run.Served = false
	d, err := w.Definition(ctx, run)
	if err != nil {
		return nil, err
	}
	if err := w.store.RefuseSuperseded(ctx, run); errors.Is(err, store.ErrConflict) {
		return nil, Invalid(err)
	} else if err != nil {
		return nil, err
	}
	current, err := w.Loader.Pick(ctx, d.Source.File, d.ID)
	outdated := err != nil || !current.Source.SameFiles(d.Source)
	if latest {
		if err != nil {
			return nil, Invalid(err)
		}
		if current.ID != d.ID {
			return nil, Invalidf("%s now defines %s, not %s", d.Source.File, current.ID, d.ID)
		}
		d = current
		AddNewParams(run, d)
	}
	prepared, err := w.prepare(ctx, engine.Job{DAG: d, Run: run, Redefined: latest}, (*engine.Engine).Resume)
	if err == nil {
		prepared.Outdated = outdated && !latest
	}
	return prepared, err
}

// AddNewParams gives a run the defaults of params that its DAG has gained.
func AddNewParams(run *model.Run, d *model.DAG) {
	for _, param := range d.Params {
		_, known := run.Params.Get(param.Name)
		if value, hasDefault := param.Schema.Get("default"); hasDefault && !known && !d.ParamsAsGiven {
			run.Params.Set(param.Name, value)
		}
	}
}

type driver func(*engine.Engine, context.Context, engine.Job) ([]*model.Instance, error)

func (w *Workspace) prepare(ctx context.Context, job engine.Job, drive driver) (*Prepared, error) {
	e, err := w.Engine(ctx)
	if err != nil {
		return nil, err
	}
	slots, err := w.poolSlots(ctx)
	if err != nil {
		return nil, err
	}
	if problems := check.Pools(job.DAG, slots); len(problems) > 0 {
		return nil, Invalid(problems)
	}
	job.Pools = func() map[string]int {
		if now, err := w.poolSlots(ctx); err == nil {
			slots = now
		}
		maps.Copy(slots, job.DAG.Pools)
		return slots
	}
	w.LearnSecrets(ctx)
	w.Protect(job.DAG, job.Run.Params)
	job.MaxActiveRuns = cmp.Or(job.MaxActiveRuns, job.DAG.MaxActiveRuns)
	job.Alone = render.NeedsOrder(job.DAG, job.Run) ||
		(job.MaxActiveRuns > 1 || job.Run.Served) && w.readsBackSharedData(ctx, job.DAG, job.Run)
	if job.Alone {
		job.MaxActiveRuns = 1
	}
	if err := w.recordDatabases(ctx, job.DAG, job.Run); err != nil {
		return nil, err
	}
	return &Prepared{
		DAG: job.DAG, Run: job.Run, Alone: job.Alone, job: job,
		drive: func(ctx context.Context, job engine.Job) ([]*model.Instance, error) {
			if !job.Run.Served {
				defer w.hostTriggeredRuns(ctx)()
			}
			return drive(e, ctx, job)
		},
	}, nil
}

func (w *Workspace) learnSecretsOf(ctx context.Context, run *model.Run) {
	w.LearnSecrets(ctx)
	for name, value := range run.Params.All() {
		w.Connections.Mask(name, value)
	}
}

// Runs lists runs, newest first.
func (w *Workspace) Runs(ctx context.Context, filter store.RunFilter) ([]*model.Run, error) {
	return reading(ctx, w, func(s *store.Store) ([]*model.Run, error) { return s.Runs(ctx, filter) })
}

// Instances lists a recorded run's tasks in file order, each followed by its items.
func (w *Workspace) Instances(ctx context.Context, run *model.Run) ([]*model.Instance, error) {
	d, err := w.Definition(ctx, run)
	if err != nil {
		return nil, err
	}
	order := make(map[string]int, len(d.Tasks))
	for i, task := range d.Tasks {
		order[task.ID] = i
	}
	instances, err := w.store.Instances(ctx, run.Key)
	slices.SortStableFunc(instances, func(a, b *model.Instance) int { return order[a.TaskID] - order[b.TaskID] })
	return instances, err
}

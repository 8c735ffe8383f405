package workspace

import (
	"context"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/internal/analysis/check"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
)

// A Request says how to run a DAG, as the user typed it.
type Request struct {
	// Params are name=value texts.
	Params      []string
	LogicalDate string
	Options     model.RunOptions
	// Tasks, if any, limit the run to themselves and what they need.
	Tasks []string
	// KeepTemporary spares the run's temporary tables, for a test to look at.
	KeepTemporary bool
}

// PrepareRun checks a request for a new run of d.
func (w *Workspace) PrepareRun(ctx context.Context, d *model.DAG, request Request) (*dispatch.Prepared, error) {
	run, err := newRun(d, request)
	if err != nil {
		return nil, err
	}
	job := engine.Job{DAG: d, Run: run, KeepTemporary: request.KeepTemporary}
	if run.Options.Selects() {
		for _, name := range request.Tasks {
			run.Options.Select = append(run.Options.Select, "+"+name)
		}
		w.learnSecretsOf(ctx, run)
		if err := w.Select(ctx, d, run); err != nil {
			return nil, err
		}
	} else if len(request.Tasks) > 0 {
		if job.Only, err = plan.NewGraph(d).Select(request.Tasks); err != nil {
			return nil, model.Invalid(err)
		}
	}
	dispatcher, err := w.Dispatcher(ctx)
	if err != nil {
		return nil, err
	}
	return dispatcher.Prepare(ctx, job)
}

func newRun(d *model.DAG, request Request) (_ *model.Run, err error) {
	trigger := dispatch.Trigger{Params: request.Params, Options: request.Options}
	if request.LogicalDate != "" {
		if trigger.LogicalDate, err = model.ParseTime(request.LogicalDate, d.Schedule.Location); err != nil {
			return nil, model.Invalidf("logical date: %w", err)
		}
	}
	return dispatch.NewRun(d, trigger)
}

// PrepareJob gives a job its pools, and fails if a task would wait for ever on one.
func (w *Workspace) PrepareJob(ctx context.Context, job *engine.Job) error {
	slots, err := w.poolSlots(ctx)
	if err != nil {
		return err
	}
	if problems := check.Pools(job.DAG, slots); len(problems) > 0 {
		return model.Invalid(problems)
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
	return w.recordDatabases(ctx, job.DAG, job.Run)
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

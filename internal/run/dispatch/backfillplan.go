package dispatch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/run/timetable"
)

// A BackfillPlan is what a backfill does. A dry run shows it, and a real one saves it.
type BackfillPlan struct {
	Runs    []PlannedRun
	Repeats []model.RepeatedAppend
}

// A PlannedRun is the run that a backfill has for one date.
type PlannedRun struct {
	*model.Run
	// Resumes says that the run has failed before, and goes on from there.
	Resumes bool

	reopening *engine.Reopening
	// found is the state of the date's latest run when the plan was made.
	found dag.State
	// isRepeat says that the date has a run already, if only a partial one.
	isRepeat bool
}

// A backfillPlanner decides what each date of a backfill gets.
type backfillPlanner struct {
	*Dispatcher
	Backfill Backfill
	dag      *model.DAG
	// given are the params that the request sets, as against defaults.
	given []string
	plan  BackfillPlan
}

func (p *backfillPlanner) planSlots(ctx context.Context, slots []timetable.Slot) error {
	recorded, err := p.Store.RunsBetween(ctx, p.dag.ID, p.Backfill.From, p.Backfill.To)
	if err != nil {
		return err
	}
	byDate := map[time.Time][]*model.Run{}
	for _, run := range recorded {
		byDate[run.LogicalDate.UTC()] = append(byDate[run.LogicalDate.UTC()], run)
	}
	pruned, err := p.Store.PrunedDates(ctx, p.dag.ID, p.Backfill.From, p.Backfill.To)
	if err != nil {
		return err
	}
	appends := p.Engine.Executor.Appends(p.dag.Tasks)
	for _, slot := range slots {
		earlier := byDate[slot.LogicalDate.UTC()]
		latest := &model.Run{}
		if at := slices.IndexFunc(earlier, func(run *model.Run) bool { return !run.Partial }); at >= 0 {
			latest = earlier[at]
		}
		found, options := latest.State, p.Backfill.Options
		// A run of the same selection counts as the date's too.
		if at := slices.IndexFunc(earlier, func(run *model.Run) bool { return !run.Partial || options.Selects() && options.SelectsAs(run.Options) }); at >= 0 {
			latest = earlier[at]
		}
		state := cmp.Or(latest.State, pruned[slot.LogicalDate.UTC()])
		switch redo := p.Backfill.Redo; {
		case latest.State == dag.Failed && redo == "failed" && !options.Selects():
			err = p.planResumption(ctx, latest, earlier, appends)
		case state == dag.None, state.Finished() && redo == "completed", state == dag.Failed && redo == "failed":
			run := RunFor(p.dag.ID, model.BackfillRun, slot)
			run.Params, run.By, run.Options = p.Backfill.Params, p.Backfill.By, options
			p.plan.Runs = append(p.plan.Runs, PlannedRun{Run: run, found: found, isRepeat: len(earlier) > 0})
			if err = p.Project.Select(ctx, p.dag, run); err == nil {
				err = p.noteRepeats(ctx, earlier, selectedAppends(run, appends))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// selectedAppends leaves out the appends of tasks that a run does not have.
func selectedAppends(run *model.Run, appends map[string][]string) map[string][]string {
	if selection := run.Options.Selection; selection != nil {
		appends = maps.Clone(appends)
		maps.DeleteFunc(appends, func(id string, _ []string) bool { return !selection.Tasks[id] })
	}
	return appends
}

// planResumption goes on with a failed run, as a retry on the present definition would.
func (p *backfillPlanner) planResumption(ctx context.Context, run *model.Run, earlier []*model.Run, appends map[string][]string) (err error) {
	if _, run.Params, err = p.Store.Inputs(ctx, run.Key); err != nil {
		return err
	} else if run.Params == nil {
		run.Params = &dag.Object{}
	}
	AddNewParams(run, p.dag)
	for _, name := range p.given {
		value, _ := p.Backfill.Params.Get(name)
		run.Params.Set(name, value)
	}
	if p.Backfill.Confined {
		if err := p.confine(p.dag, run); err != nil {
			return err
		}
	}
	p.Project.Protect(p.dag, run.Params)
	reopening, err := p.Engine.PlanRetry(ctx, engine.Job{DAG: p.dag, Run: run, Redefined: true, Watcher: watcher{p.Dispatcher, run}})
	if err != nil {
		return err
	}
	p.plan.Runs = append(p.plan.Runs, PlannedRun{Run: run, Resumes: true, reopening: reopening, found: dag.Failed})
	p.plan.Repeats = append(p.plan.Repeats, RepeatedAppends(run, reopening.Steps)...)
	ahead := map[string][]string{}
	for _, step := range reopening.Steps {
		if tables := appends[step.TaskID]; tables != nil {
			ahead[step.TaskID] = tables
		}
	}
	return p.noteRepeats(ctx, slices.DeleteFunc(slices.Clone(earlier), func(other *model.Run) bool { return other == run }), ahead)
}

// noteRepeats lists which of some appends the earlier runs of a date have committed, each once.
func (p *backfillPlanner) noteRepeats(ctx context.Context, earlier []*model.Run, appends map[string][]string) error {
	if len(appends) == 0 || !p.Backfill.DryRun {
		return nil
	}
	seen := map[string]bool{}
	for _, run := range earlier {
		instances, err := p.Store.Instances(ctx, run.Key)
		if err != nil {
			return err
		}
		var steps []engine.Step
		for i, instance := range instances {
			hasItems := instance.MapIndex == model.NotMapped && i+1 < len(instances) && instances[i+1].TaskID == instance.TaskID
			if plan.Completed(instance) && !hasItems && !seen[instance.Name()] {
				seen[instance.Name()] = true
				steps = append(steps, engine.Step{TaskID: instance.TaskID, MapIndex: instance.MapIndex, Repeats: appends[instance.TaskID]})
			}
		}
		p.plan.Repeats = append(p.plan.Repeats, RepeatedAppends(run, steps)...)
	}
	return nil
}

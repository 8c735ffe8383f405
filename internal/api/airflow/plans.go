package airflow

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/store"
)

// A runEdit is what an edit sets going in one run.
type runEdit struct {
	run   *store.FoundRun
	steps []engine.Step
}

// edit changes runs. If one of them would refuse, it changes none.
func (a *dagAPI) edit(ctx context.Context, runs []*store.FoundRun, edit dispatch.Edit) ([]runEdit, error) {
	if edit.DryRun {
		route.Detail(ctx, "dry run")
	} else if edit.State != dag.None {
		route.Detail(ctx, "state %s", edit.State)
	}
	confined := edit.Latest && isConfined(ctx)
	if edit.DryRun || confined || len(runs) > 1 {
		dryRun := edit
		dryRun.DryRun = true
		edits, err := a.editEach(ctx, runs, dryRun)
		for i := 0; confined && i < len(edits) && err == nil; i++ {
			err = a.scheduler.ConfineToLatest(ctx, &edits[i].run.Run)
		}
		if err != nil || edit.DryRun {
			return edits, err
		}
	}
	return a.editEach(ctx, runs, edit)
}

func (a *dagAPI) editEach(ctx context.Context, runs []*store.FoundRun, edit dispatch.Edit) (edits []runEdit, err error) {
	for _, run := range runs {
		steps, err := a.scheduler.Edit(ctx, &run.Run, edit)
		if err != nil {
			return nil, err
		}
		edits = append(edits, runEdit{run, steps})
	}
	return edits, nil
}

// A clearPlan lists what a clear runs.
type clearPlan struct {
	Instances []taskInstanceResponse `json:"task_instances"`
	Total     int                    `json:"total_entries"`
	Repeats   []model.RepeatedAppend `json:"repeated_appends" doc:"The appends that were committed, and will be made again. Airflow has no such field."`
}

// showPlan lists the steps of a clear: as they stand, or once they have been cleared, with no state.
func (a *dagAPI) showPlan(ctx context.Context, edits []runEdit, edit dispatch.Edit) (shown clearPlan, err error) {
	var instances []*store.FoundInstance
	var reasons []engine.Reason
	shown.Repeats = []model.RepeatedAppend{}
	for _, e := range edits {
		if len(e.steps) == 0 {
			continue
		}
		found, err := a.instancesByName(ctx, e.run)
		if err != nil {
			return shown, err
		}
		for _, step := range e.steps {
			instance := found[step.Name()]
			if instance == nil {
				instance = &store.FoundInstance{Instance: model.Instance{TaskID: step.TaskID, MapIndex: step.MapIndex}, Run: *e.run}
			}
			if !edit.DryRun {
				instance.State, instance.Error = dag.None, nil
			}
			instances, reasons = append(instances, instance), append(reasons, step.Reason)
		}
		shown.Repeats = append(shown.Repeats, dispatch.RepeatedAppends(&e.run.Run, e.steps)...)
	}
	shown.Instances, err = a.instancesOf(ctx, instances)
	for i := range shown.Instances {
		shown.Instances[i].Reason = reasons[i]
	}
	shown.Total = len(shown.Instances)
	return shown, err
}

func (a *dagAPI) instancesByName(ctx context.Context, run *store.FoundRun) (map[string]*store.FoundInstance, error) {
	found, _, err := a.records.SearchInstances(ctx, store.Search{DagID: run.DagID, RunID: run.ID, Limit: -1})
	byName := make(map[string]*store.FoundInstance, len(found))
	for _, instance := range found {
		byName[instance.Name()] = instance
	}
	return byName, err
}

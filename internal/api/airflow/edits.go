package airflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
)

// Reach widens a change from some tasks of one run.
type Reach struct {
	Upstream   bool `json:"include_upstream,omitempty"`
	Downstream bool `json:"include_downstream,omitempty"`
	Future     bool `json:"include_future,omitempty"`
	Past       bool `json:"include_past,omitempty"`
}

// runsAround gives a run, and those before or after it that reach includes.
func (a *dagAPI) runsAround(ctx context.Context, dagID, runID string, reach Reach) ([]*store.FoundRun, error) {
	run, err := a.findRun(ctx, dagID, runID)
	if err != nil || !reach.Past && !reach.Future {
		return []*store.FoundRun{run}, err
	}
	from, to := moment{run.LogicalDate}, moment{run.LogicalDate}
	if reach.Past {
		from = moment{}
	}
	if reach.Future {
		to = moment{}
	}
	return a.runsBetween(ctx, dagID, from, to, false)
}

func (a *dagAPI) runsBetween(ctx context.Context, dagID string, from, to moment, onlyFailed bool) ([]*store.FoundRun, error) {
	if _, err := a.scheduler.DAG(ctx, dagID); err != nil {
		return nil, err
	}
	q := store.Search{DagID: dagID, Limit: -1}
	between(&q, store.LogicalDateField, from, moment{}, to, moment{})
	if onlyFailed {
		q.WithFailedTasks()
	}
	q.OrderBy(store.LogicalDateField, false)
	runs, _, err := a.records.SearchRuns(ctx, q)
	// A range means each date's own run, and not those that it has superseded.
	return slices.DeleteFunc(runs, func(run *store.FoundRun) bool {
		return run.State.Finished() && errors.Is(a.records.RefuseSuperseded(ctx, &run.Run), model.ErrConflict)
	}), err
}

// unlessFalse reads a field whose default is true.
func unlessFalse(field *bool) bool { return field == nil || *field }

type runClearInput struct {
	RunPath
	Body struct {
		DryRun     *bool `json:"dry_run,omitempty" default:"true"`
		OnlyFailed bool  `json:"only_failed,omitempty"`
		Latest     bool  `json:"run_on_latest_version,omitempty"`
		OnlyNew    bool  `json:"only_new,omitempty" enum:"false"`
	}
}

// clearRun answers a dry run with the plan, and a real one with the run.
func (a *dagAPI) clearRun(ctx context.Context, in *runClearInput) (*route.Reply[any], error) {
	run, err := a.findRun(ctx, in.DagID, in.RunID)
	if err != nil {
		return nil, err
	}
	edit := dispatch.Edit{Latest: in.Body.Latest}
	if in.Body.OnlyFailed {
		edit.Change = engine.Retry()
	}
	edit.DryRun = unlessFalse(in.Body.DryRun)
	edits, err := a.edit(ctx, []*store.FoundRun{run}, edit)
	if err != nil {
		return nil, err
	}
	if edit.DryRun {
		shown, err := a.showPlan(ctx, edits, edit)
		return replyWith[any](shown, err)
	}
	shown, err := a.afterEdit(ctx, &run.Run)
	return replyWith[any](shown, err)
}

// A taskName is a task's id, or an item as the pair [id, map index].
type taskName string

// UnmarshalJSON reads either form.
func (n *taskName) UnmarshalJSON(data []byte) error {
	item := model.Instance{MapIndex: model.NotMapped}
	pair := []any{&item.TaskID, &item.MapIndex}
	if json.Unmarshal(data, &item.TaskID) != nil && (json.Unmarshal(data, &pair) != nil || len(pair) != 2) {
		return errors.New("each of task_ids is a task's id, or a pair of id and map index")
	}
	*n = taskName(item.Name())
	return nil
}

// Schema describes both forms to huma.
func (taskName) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeArray, Items: &huma.Schema{}}}}
}

type clearInstancesBody struct {
	Reach
	DryRun       *bool      `json:"dry_run,omitempty" default:"true"`
	OnlyFailed   *bool      `json:"only_failed,omitempty" default:"true"`
	OnlyRunning  bool       `json:"only_running,omitempty"`
	SpareRunning bool       `json:"prevent_running_task,omitempty" doc:"Refuses the clear if it would stop a running task."`
	ResetRuns    *bool      `json:"reset_dag_runs,omitempty" default:"true"`
	Latest       bool       `json:"run_on_latest_version,omitempty"`
	TaskIDs      []taskName `json:"task_ids,omitempty" minItems:"1"`
	RunID        string     `json:"dag_run_id,omitempty" nullable:"true"`
	StartDate    moment     `json:"start_date" required:"false"`
	EndDate      moment     `json:"end_date" required:"false"`
}

func (b *clearInstancesBody) check() error {
	switch {
	case unlessFalse(b.OnlyFailed) && b.OnlyRunning:
		return route.Unprocessable("body", "only_failed, which is true by default, and only_running cannot both be true")
	case !b.EndDate.IsZero() && b.StartDate.After(b.EndDate.Time):
		return route.Unprocessable("body", "end_date is before start_date")
	case b.RunID != "" && !cmp.Or(b.StartDate, b.EndDate).IsZero():
		return route.Unprocessable("body", "give dag_run_id, or start_date and end_date, but not both")
	}
	return nil
}

type clearInstancesInput struct {
	DAGPath
	Body clearInstancesBody
}

func (a *dagAPI) clearInstances(ctx context.Context, in *clearInstancesInput) (*route.Reply[clearPlan], error) {
	body := &in.Body
	runs, err := a.runsToClear(ctx, in.DagID, body)
	if err != nil {
		return nil, err
	}
	edit := dispatch.Edit{Latest: body.Latest}
	edit.Selection = plan.Selection{
		Upstream: body.Upstream, Downstream: body.Downstream, OnlyFailed: unlessFalse(body.OnlyFailed), OnlyRunning: body.OnlyRunning,
	}
	for _, name := range body.TaskIDs {
		edit.Tasks = append(edit.Tasks, string(name))
	}
	if !unlessFalse(body.ResetRuns) && !unlessFalse(body.DryRun) {
		edit.DryRun = true
		if edits, err := a.editEach(ctx, runs, edit); err != nil {
			return nil, err
		} else if slices.ContainsFunc(edits, func(e runEdit) bool { return e.run.State.Finished() && len(e.steps) > 0 }) {
			return nil, route.Unprocessable("body.reset_dag_runs", "a run that has ended is always queued again when its tasks are cleared; leave this true")
		}
	}
	if body.SpareRunning && !unlessFalse(body.DryRun) {
		if err := a.refuseRunning(ctx, runs, edit); err != nil {
			return nil, err
		}
	}
	edit.DryRun = unlessFalse(body.DryRun)
	edits, err := a.edit(ctx, runs, edit)
	if err != nil {
		return nil, err
	}
	return replyWith(a.showPlan(ctx, edits, edit))
}

// refuseRunning fails if a clear would take in a task that is running.
func (a *dagAPI) refuseRunning(ctx context.Context, runs []*store.FoundRun, edit dispatch.Edit) error {
	edit.DryRun = true
	edits, err := a.editEach(ctx, runs, edit)
	if err != nil {
		return err
	}
	planned, err := a.showPlan(ctx, edits, edit)
	for _, i := range planned.Instances {
		if i.State != nil && *i.State == dag.Running {
			return model.Errorf(model.ErrConflict, "task %s of run %s is running, and prevent_running_task is set", i.TaskID, i.RunID)
		}
	}
	return err
}

func (a *dagAPI) runsToClear(ctx context.Context, dagID string, body *clearInstancesBody) ([]*store.FoundRun, error) {
	if err := body.check(); err != nil {
		return nil, err
	}
	if body.RunID != "" {
		return a.runsAround(ctx, dagID, body.RunID, body.Reach)
	}
	return a.runsBetween(ctx, dagID, body.StartDate, body.EndDate, unlessFalse(body.OnlyFailed))
}

// InstancePatchBody marks a task, or changes its note.
type InstancePatchBody struct {
	Reach
	NewState dag.State  `json:"new_state,omitempty" enum:"success,failed,skipped" nullable:"true"`
	Note     noteChange `json:"note" required:"false"`
}

// An instancePatchInput with no map index is for all of a mapped task's items.
type instancePatchInput struct {
	ItemQuery
	UpdateMask
	Body InstancePatchBody
}

type itemPatchInput struct {
	ItemPath
	UpdateMask
	Body InstancePatchBody
}

// patchingItem is forItem for a PATCH.
func patchingItem[Out any](handler func(context.Context, *instancePatchInput) (*Out, error)) func(context.Context, *itemPatchInput) (*Out, error) {
	return func(ctx context.Context, in *itemPatchInput) (*Out, error) {
		return handler(ctx, &instancePatchInput{ItemQuery(in.ItemPath), in.UpdateMask, in.Body})
	}
}

func selecting(taskID string, mapIndex int) plan.Selection {
	return plan.Selection{Tasks: []string{(&model.Instance{TaskID: taskID, MapIndex: mapIndex}).Name()}}
}

// pickInstances finds a task with all its items, or one item.
func (a *dagAPI) pickInstances(ctx context.Context, path InstancePath, mapIndex int) (*store.FoundRun, []*model.Instance, error) {
	run, err := a.findRun(ctx, path.DagID, path.RunID)
	if err != nil {
		return nil, nil, err
	}
	selection := selecting(path.TaskID, mapIndex)
	picked, err := a.scheduler.Select(ctx, &run.Run, selection)
	if err == nil && len(picked) == 0 {
		err = fmt.Errorf("task %q of run %q of DAG %q %w", selection.Tasks[0], path.RunID, path.DagID, model.ErrNotFound)
	}
	return run, picked, err
}

func (a *dagAPI) patchInstance(ctx context.Context, in *instancePatchInput) (*route.Reply[taskInstanceCollection], error) {
	return a.applyPatch(ctx, in, false)
}

// previewPatch lists the instances that patchInstance would, as they stand, and changes nothing.
func (a *dagAPI) previewPatch(ctx context.Context, in *instancePatchInput) (*route.Reply[taskInstanceCollection], error) {
	return a.applyPatch(ctx, in, true)
}

func (a *dagAPI) applyPatch(ctx context.Context, in *instancePatchInput, dryRun bool) (*route.Reply[taskInstanceCollection], error) {
	if err := in.check("new_state", "note"); err != nil {
		return nil, err
	}
	run, picked, err := a.pickInstances(ctx, in.InstancePath, in.MapIndex)
	runs, selection := []*store.FoundRun{run}, selecting(in.TaskID, in.MapIndex)
	if err == nil && in.Body.Note.given && in.covers("note") && !dryRun {
		err = a.service.SetNote(ctx, &run.Run, in.Body.Note.text, picked...)
	}
	if err == nil && in.Body.NewState != dag.None && in.covers("new_state") {
		selection.Upstream, selection.Downstream = in.Body.Upstream, in.Body.Downstream
		if runs, err = a.runsAround(ctx, in.DagID, in.RunID, in.Body.Reach); err == nil {
			_, err = a.edit(ctx, runs, dispatch.Edit{Change: engine.Change{Selection: selection, State: in.Body.NewState, DryRun: dryRun}})
		}
	}
	if err != nil {
		return nil, err
	}
	return replyWith(a.showSelection(ctx, runs, selection))
}

// showSelection lists the instances that a selection picks, as they stand now.
func (a *dagAPI) showSelection(ctx context.Context, runs []*store.FoundRun, selection plan.Selection) (none taskInstanceCollection, _ error) {
	var shown []*store.FoundInstance
	for _, run := range runs {
		picked, err := a.scheduler.Select(ctx, &run.Run, selection)
		if err != nil {
			return none, err
		}
		found, err := a.instancesByName(ctx, run)
		if err != nil {
			return none, err
		}
		for _, instance := range picked {
			if one := found[instance.Name()]; one != nil { // A task with items is shown as those.
				shown = append(shown, one)
			}
		}
	}
	views, err := a.instancesOf(ctx, shown)
	return taskInstanceCollection{views, len(views)}, err
}

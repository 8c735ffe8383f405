package native

import (
	"cmp"
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// A document is a JSON object that keeps its keys' order and its numbers' digits.
type document struct{ *dag.Object }

// Schema describes a document to huma.
func (document) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

// RunPath names a run. It is exported because huma sees no other embedded input.
type RunPath struct {
	DagID string `path:"dag_id"`
	RunID string `path:"run_id"`
}

type runSummary struct {
	DagID       string    `json:"dag_id"`
	RunID       string    `json:"run_id"`
	State       dag.State `json:"state"`
	LogicalDate time.Time `json:"logical_date"`
	Started     time.Time `json:"start_date,omitzero"`
	Ended       time.Time `json:"end_date,omitzero"`
}

func (x *server) listRuns(ctx context.Context, in *struct {
	DagID string `query:"dag_id"`
	RunID string `query:"run_id"`
	State string `query:"state" enum:"queued,running,success,failed"`
	Limit int    `query:"limit" minimum:"0" doc:"The default, 0, lists them all."`
}) (*route.Reply[[]runSummary], error) {
	runs, err := x.scheduler.Store.Runs(ctx, store.RunFilter{DagID: in.DagID, RunID: in.RunID, State: dag.State(in.State), Limit: in.Limit})
	return &route.Reply[[]runSummary]{Body: summarise(runs)}, err
}

func summarise(runs []*model.Run) []runSummary {
	summaries := make([]runSummary, len(runs))
	for i, run := range runs {
		summaries[i] = runSummary{run.DagID, run.ID, run.State, run.LogicalDate, run.Started, run.Ended}
	}
	return summaries
}

// openRun finds a run with its definition, and tells the masker their secrets.
func (x *server) openRun(ctx context.Context, path RunPath) (*model.Run, *model.DAG, error) {
	run, err := x.scheduler.Run(ctx, path.DagID, path.RunID)
	if err != nil {
		return nil, nil, err
	}
	d, err := x.scheduler.Definition(ctx, run)
	if err != nil {
		return nil, nil, err
	}
	x.workspace.LearnSecrets(ctx)
	x.workspace.Protect(d, run.Params)
	return run, d, nil
}

func (x *server) getRun(ctx context.Context, in *struct {
	RunPath
	Results string `query:"results" enum:"full,brief" doc:"brief keeps only results that are a table or a path, counts items without listing them, and adds the run's params and each task's earlier tries."`
}) (*route.Reply[document], error) {
	run, d, err := x.openRun(ctx, in.RunPath)
	if err != nil {
		return nil, err
	}
	body := new(dag.Object).
		Set("dag_id", run.DagID).Set("run_id", run.ID).Set("state", string(run.State)).Set("logical_date", timeOrNull(run.LogicalDate)).
		Set("start_date", timeOrNull(run.Started)).Set("end_date", timeOrNull(run.Ended)).
		Set("error", textOrNull(x.workspace.Masker.Mask(run.Error))).Set("can_cancel", !run.State.Finished())
	describeTasks := x.describeInFull
	if in.Results == "brief" {
		describeTasks = x.describeBriefly
		body.Set("run_type", run.Type).Set("triggered_by", textOrNull(run.By)).Set("served", run.Served).
			Set("params", x.workspace.Masker.Value(run.Params))
	}
	described, err := describeTasks(ctx, run)
	tasks := &dag.Object{}
	for _, task := range d.Tasks {
		if fields := described[task.ID]; fields != nil {
			tasks.Set(task.ID, fields)
		} else if !run.Partial {
			tasks.Set(task.ID, x.describe(&model.Instance{}).Set("result", nil))
		}
	}
	return &route.Reply[document]{Body: document{body.Set("tasks", tasks)}}, err
}

func (x *server) describeInFull(ctx context.Context, run *model.Run) (map[string]*dag.Object, error) {
	instances, err := x.scheduler.Store.Instances(ctx, run.Key)
	described, items := map[string]*dag.Object{}, map[string][]any{}
	for _, instance := range instances {
		fields := x.describe(instance).Set("result", x.workspace.Masker.Value(instance.Result))
		if instance.MapIndex == model.NotMapped {
			described[instance.TaskID] = fields
		} else {
			fields.Set("map_index", int64(instance.MapIndex)).Set("item", x.workspace.Masker.Value(instance.Item))
			items[instance.TaskID] = append(items[instance.TaskID], fields)
		}
	}
	for id, fields := range described {
		if len(items[id]) > 0 {
			fields.Set("items", items[id])
		}
	}
	return described, err
}

func (x *server) describeBriefly(ctx context.Context, run *model.Run) (map[string]*dag.Object, error) {
	instances, counts, err := x.scheduler.Store.Outline(ctx, run.Key)
	if err != nil {
		return nil, err
	}
	tries, err := x.scheduler.Store.EarlierTries(ctx, run.Key, "", model.NotMapped, model.NotMapped)
	earlier := groupTries(tries)
	byState := map[string]*dag.Object{}
	for _, count := range counts {
		byState[count.TaskID] = cmp.Or(byState[count.TaskID], &dag.Object{}).Set(cmp.Or(string(count.State), "none"), count.Total)
	}
	described := map[string]*dag.Object{}
	for _, instance := range instances {
		fields := earlier.addTo(x.describe(instance), instance).Set("result", nil)
		switch instance.Result.(type) {
		case dag.Table, dag.Path:
			fields.Set("result", x.workspace.Masker.Value(instance.Result))
		}
		if items := byState[instance.TaskID]; items != nil {
			fields.Set("item_counts", items)
		}
		described[instance.TaskID] = fields
	}
	return described, err
}

// describe says where an instance stands.
func (x *server) describe(instance *model.Instance) *dag.Object {
	var cause any
	if instance.Error != nil {
		cause = x.workspace.Masker.Mask(instance.Error.Summary())
	}
	return new(dag.Object).Set("state", textOrNull(string(instance.State))).Set("try_number", int64(instance.TryNumber)).
		Set("first_start_date", timeOrNull(instance.FirstStart())).
		Set("start_date", timeOrNull(instance.Started)).Set("end_date", timeOrNull(instance.Ended)).Set("error", cause)
}

func textOrNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func timeOrNull(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339Nano)
}

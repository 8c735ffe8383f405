package native

import (
	"cmp"
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
)

type definitionInput struct {
	DagID string `path:"dag_id"`
	RunID string `query:"run_id" doc:"The run whose DAG is wanted. The default is the DAG as it is now."`
}

type dagDefinition struct {
	DagID       string           `json:"dag_id"`
	Description string           `json:"description"`
	DocMD       string           `json:"doc_md"`
	Tags        []string         `json:"tags"`
	Schedule    string           `json:"schedule" doc:"Empty if the DAG runs only when asked."`
	File        string           `json:"file"`
	Tasks       []taskDefinition `json:"tasks"`
}

type taskDefinition struct {
	TaskID      string          `json:"task_id"`
	Operator    string          `json:"operator"`
	Upstream    []string        `json:"upstream"`
	Groups      []string        `json:"groups,omitzero" doc:"The groups around the task, outermost first. Absent where the dots in its id tell them."`
	Mapped      bool            `json:"mapped"`
	DocMD       string          `json:"doc_md"`
	TriggerRule dag.TriggerRule `json:"trigger_rule"`
	Retries     int             `json:"retries"`
	Pool        string          `json:"pool"`
	Queue       string          `json:"queue"`
	Line        int             `json:"line" doc:"Where the task starts in the DAG's file, or 0 if it was written elsewhere."`
}

// openDAG finds a DAG as it is now or as a run had it, and tells the masker its secrets.
func (x *server) openDAG(ctx context.Context, dagID, runID string) (*model.DAG, error) {
	if runID != "" {
		_, d, err := x.openRun(ctx, RunPath{dagID, runID})
		return d, err
	}
	status, err := x.scheduler.DAG(ctx, dagID)
	if err != nil {
		return nil, err
	}
	x.workspace.LearnSecrets(ctx)
	x.workspace.Protect(status.DAG, nil)
	return status.DAG, nil
}

func (x *server) getDefinition(ctx context.Context, in *definitionInput) (*route.Reply[dagDefinition], error) {
	d, err := x.openDAG(ctx, in.DagID, in.RunID)
	if err != nil {
		return nil, err
	}
	mask := x.workspace.Masker.Mask
	definition := dagDefinition{
		DagID: d.ID, Description: mask(d.Description), DocMD: mask(d.DocMD), Tags: append([]string{}, d.Tags...),
		Schedule: d.Schedule.Summary(), File: d.Source.File, Tasks: make([]taskDefinition, len(d.Tasks)),
	}
	for i, t := range d.Tasks {
		definition.Tasks[i] = taskDefinition{
			TaskID: t.ID, Operator: t.OperatorName(), Upstream: append([]string{}, t.Upstream...), Mapped: t.Expand != nil,
			Groups: t.Groups, DocMD: mask(t.DocMD), TriggerRule: cmp.Or(t.TriggerRule, dag.AllSuccess), Retries: t.Retries, Pool: t.Pool, Queue: t.Queue,
		}
		if t.At.File == d.Source.File {
			definition.Tasks[i].Line = t.At.Line
		}
	}
	return &route.Reply[dagDefinition]{Body: definition}, nil
}

type dagSource struct {
	File  string            `json:"file" doc:"The DAG file's key in files."`
	Files map[string]string `json:"files"`
}

func (x *server) getSource(ctx context.Context, in *RunPath) (*route.Reply[dagSource], error) {
	return x.sourceOf(x.openDAG(ctx, in.DagID, in.RunID))
}

func (x *server) getCurrentSource(ctx context.Context, in *struct {
	DagID string `path:"dag_id"`
}) (*route.Reply[dagSource], error) {
	return x.sourceOf(x.openDAG(ctx, in.DagID, ""))
}

func (x *server) sourceOf(d *model.DAG, err error) (*route.Reply[dagSource], error) {
	if err != nil {
		return nil, err
	}
	source := dagSource{d.Source.File, map[string]string{}}
	for name, text := range d.Source.Files {
		if !d.HidesImports || name == d.Source.File {
			source.Files[name] = x.workspace.Masker.Mask(text)
		}
	}
	return &route.Reply[dagSource]{Body: source}, nil
}

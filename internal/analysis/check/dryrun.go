package check

import (
	"context"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/template/render"
)

// A DryRun renders a DAG's tasks without running any. It stands in for the
// results that a run would have given them.
type DryRun struct {
	Graph *plan.Graph
	// History, if set, gives real results in place of placeholders.
	History History

	ctx      context.Context
	executor *execute.Executor
	dag      *model.DAG
	run      *model.Run

	// unknown lists the tasks for whose results there was only a placeholder.
	unknown []string
	// tables has the results of the tasks that are known to give a table, or one for each item.
	tables map[string]any
	// naming is set while the name of another task's table is worked out.
	naming bool
	// listing is set while items are worked out, for which a table would be read.
	listing bool
}

// NewDryRun starts a dry run of d, with the dates and params of run.
func NewDryRun(ctx context.Context, executor *execute.Executor, d *model.DAG, run *model.Run) *DryRun {
	return &DryRun{Graph: plan.NewGraph(d), ctx: ctx, executor: executor, dag: d, run: run}
}

// Attempt gives a task's first attempt. A task with expand has a placeholder for its item.
func (r *DryRun) Attempt(task *model.Task) execute.Attempt {
	instance := model.Instance{TaskID: task.ID, MapIndex: model.NotMapped, TryNumber: 1, Started: r.run.RunAfter}
	if task.Expand != nil {
		instance.MapIndex, instance.Item = 0, render.Unknown{}
	}
	return execute.Attempt{DAG: r.dag, Run: r.run, Task: task, Instance: instance, Others: r}
}

// Result gives what is known of a task's result, or else a placeholder.
func (r *DryRun) Result(from *model.Task, name string) (any, error) {
	task, err := r.Graph.Resolve(from.ID, name)
	if err != nil {
		return nil, err
	}
	instance, err := r.recorded(task)
	if err != nil {
		return nil, err
	}
	if instance != nil && instance.State.Finished() {
		return instance.Result, nil
	}
	if selection := r.run.Options.Selection; selection != nil && selection.Tables[task.ID].Name != "" {
		return selection.Tables[task.ID], nil
	}
	if known := r.tables[task.ID]; known != nil && !r.listing {
		return known, nil
	}
	declared := r.effectsOf(task)
	if table := declared.Result.Table; table.Name != "" && !r.listing {
		if task.Expand != nil {
			return []any{table}, nil
		}
		return table, nil
	}
	r.unknown = append(r.unknown, task.ID)
	if verb := statusVerbOf(task, declared.Script.String()); verb != "" && r.History == nil {
		return &dag.Rows{Columns: []dag.Column{{Name: "Count", Type: "BIGINT"}}, Values: [][]any{{int64(0)}}, Statement: verb}, nil
	}
	return render.Unknown{}, nil
}

// recorded gives the task's instance in the run, if history has one.
func (r *DryRun) recorded(task *model.Task) (*model.Instance, error) {
	if r.History == nil {
		return nil, nil
	}
	s, err := r.History(r.ctx)
	if s == nil || err != nil {
		return nil, err
	}
	return s.Instance(r.ctx, r.run.Key, task.ID)
}

// effectsOf gives another task's effects, or none if it cannot be rendered.
func (r *DryRun) effectsOf(task *model.Task) (found effects.Effects) {
	if !r.naming {
		aside := *r
		aside.naming, aside.unknown = true, nil
		found, _ = r.executor.Effects(r.ctx, aside.Attempt(task))
	}
	return found
}

// statusVerbOf gives the verb of a script's last statement, if that is sure to give no rows.
func statusVerbOf(task *model.Task, script string) string {
	template, isTemplate := task.Args[0].Value.(model.Template)
	if script == "" || !isTemplate || task.Expand != nil || strings.Contains(template.Source, "{%") {
		return ""
	}
	return sqlbuild.StatusVerb(sqlbuild.Text(script))
}

// LastResult gives a task's result in an earlier run, or a placeholder if there is no history.
func (r *DryRun) LastResult(ctx context.Context, from *model.Task, name string) (result any, found bool, err error) {
	task, err := r.Graph.Resolve(from.ID, name)
	if err != nil {
		return nil, false, err
	}
	if r.History == nil {
		r.unknown = append(r.unknown, task.ID)
		return render.Unknown{}, true, nil
	}
	s, err := r.History(ctx)
	if s == nil || err != nil {
		return nil, false, err
	}
	return s.LatestResult(ctx, r.dag.ID, task.ID, r.executor.DatabasesOf(ctx, r.dag, r.run.Params))
}

// Branch resolves the names that a branch task chose.
func (r *DryRun) Branch(from *model.Task, names []string) ([]string, error) {
	return r.Graph.Branch(from.ID, names)
}

package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/bind"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
)

// NewBinder returns a binder for a project's DAGs, as a run now would render them. The caller closes it.
func NewBinder(ctx context.Context, executor *execute.Executor, dags func() []*model.DAG, trace bool) *bind.Binder {
	return bind.New(bind.Project{
		Databases: executor.Databases, Connections: executor.Connections, DAGs: dags, Trace: trace,
		Steps: func(d *model.DAG) []bind.Step { return steps(ctx, executor, d) },
	})
}

// Bindable loads the project's DAGs, but for some files and for Airflow's, which do not say what they write.
func Bindable(ctx context.Context, loader load.Loader, except ...string) (dags []*model.DAG, problems model.Problems, _ error) {
	files, err := loader.All()
	files = slices.DeleteFunc(files, func(file string) bool { return load.IsPython(file) || slices.Contains(except, file) })
	for _, outcome := range slices.Concat(loader.Every(ctx, files...)...) {
		if problems = append(problems, outcome.Problems...); outcome.DAG != nil {
			dags = append(dags, outcome.DAG)
		}
	}
	return dags, problems, err
}

// steps renders a DAG's tasks, each after those that it depends on.
func steps(ctx context.Context, executor *execute.Executor, d *model.DAG) (all []bind.Step) {
	if d.ExternalTemplates {
		return nil
	}
	executor.Masker.Add(frontend.Secrets(d)...)
	run, required := runWithDefaults(d)
	r := NewDryRun(ctx, executor, d, run)
	r.tables = map[string]any{}
	tasks := make(map[string]*model.Task, len(d.Tasks))
	for _, task := range d.Tasks {
		tasks[task.ID] = task
	}
	var visit func(task *model.Task)
	visit = func(task *model.Task) {
		if task == nil || tasks[task.ID] == nil {
			return
		}
		delete(tasks, task.ID)
		for _, id := range task.Upstream {
			visit(tasks[id])
		}
		all = append(all, r.steps(task, required)...)
	}
	for _, task := range d.Tasks {
		visit(task)
	}
	return all
}

// steps renders a task, or each of its items.
func (r *DryRun) steps(task *model.Task, paramsUnknown bool) (all []bind.Step) {
	if kind := r.executor.Catalog.Kind(task.Operator); !effects.Declares(kind) {
		step := bind.Step{Task: task, Branches: !r.executor.IsInert(task)}
		_, onlyBranches := kind.Prototype.(operator.Brancher)
		step.Incomplete = step.Branches && !onlyBranches
		return []bind.Step{step}
	}
	r.unknown = nil
	attempts, err := r.attempts(r.Attempt(task))
	var tables []any
	for i := 0; i < len(attempts) && err == nil; i++ {
		step := bind.Step{Task: task}
		step.Effects, err = r.executor.Effects(r.ctx, attempts[i])
		if len(r.unknown) > 0 {
			step.Doubt = fmt.Sprintf("%s uses the result of %s, which only a run gives", task.ID, r.unknown[0])
		} else if paramsUnknown && render.Mentions(task, "params", "dag_run") {
			step.Doubt = task.ID + " may use a param that has no default"
		}
		if step.Doubt != "" {
			// A placeholder may have hidden a write, or named one.
			step.Incomplete = step.Incomplete || step.Script.String() != "" || !r.writesAsWritten(task, step.Effects)
		}
		if table := step.Result.Table; table.Name != "" {
			if location, _ := step.RequestFor(table).HookParams.Get("database"); location != nil {
				table.Database = fmt.Sprint(location)
			}
			tables = append(tables, table)
		}
		all = append(all, step)
	}
	switch {
	case err != nil || len(all) == 0:
		return []bind.Step{r.unrendered(task)}
	case task.Expand != nil && len(tables) == len(all):
		r.tables[task.ID] = tables
	case task.Expand == nil && len(tables) == 1:
		r.tables[task.ID] = tables[0]
	}
	return all
}

// writesAsWritten reports whether no template names what a task writes.
func (r *DryRun) writesAsWritten(task *model.Task, rendered effects.Effects) bool {
	return slices.EqualFunc(rendered.DeclaredWrites(), effects.AsWritten(r.executor.Catalog, task).DeclaredWrites(),
		func(a, b effects.Write) bool { return a.Target == b.Target })
}

// unrendered stands for a task whose templates fail, with the tables that it names outright.
func (r *DryRun) unrendered(task *model.Task) bind.Step {
	written := effects.AsWritten(r.executor.Catalog, task)
	step := bind.Step{Task: task, Doubt: fmt.Sprintf("the templates of %s cannot be rendered here", task.ID)}
	step.Incomplete = true
	for _, write := range written.AllWrites() {
		if write.Table != (dag.Table{}) && !effects.HasPlaceholder(write.Target.String()) {
			step.Writes = append(step.Writes, write.Write)
		}
	}
	step.HidesSQL = len(written.SQL()) > 0
	return step
}

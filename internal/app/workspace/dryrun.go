package workspace

import (
	"context"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
)

// A dryRun renders a DAG's tasks without running any. It stands in for the
// results that a run would have given them.
type dryRun struct {
	ctx       context.Context
	workspace *Workspace
	dag       *model.DAG
	graph     *plan.Graph
	run       *model.Run
	// history says to use results from the store where it has them.
	history bool

	// unknown lists the tasks for whose results there was only a placeholder.
	unknown []string
	// naming is set while the name of another task's table is worked out.
	naming bool
	// listing is set while items are worked out, for which a table would be read.
	listing bool
}

func (w *Workspace) dryRunOf(ctx context.Context, d *model.DAG, run *model.Run) *dryRun {
	return &dryRun{ctx: ctx, workspace: w, dag: d, graph: plan.NewGraph(d), run: run}
}

func (r *dryRun) attempt(task *model.Task) execute.Attempt {
	instance := model.Instance{TaskID: task.ID, MapIndex: model.NotMapped, TryNumber: 1, Started: r.run.RunAfter}
	if task.Expand != nil {
		instance.MapIndex, instance.Item = 0, render.Unknown{}
	}
	return execute.Attempt{DAG: r.dag, Run: r.run, Task: task, Instance: instance, Others: r}
}

func (r *dryRun) Result(from *model.Task, name string) (any, error) {
	task, err := r.graph.Resolve(from.ID, name)
	if err != nil {
		return nil, err
	}
	if r.history {
		instance, err := reading(r.ctx, r.workspace, func(s *store.Store) (*model.Instance, error) {
			return s.Instance(r.ctx, r.run.Key, task.ID)
		})
		if err != nil {
			return nil, err
		}
		if instance != nil && instance.State.Finished() {
			return instance.Result, nil
		}
	}
	if table, known := r.tableOf(task); known && !r.listing {
		return table, nil
	}
	r.unknown = append(r.unknown, task.ID)
	if verb := r.statusVerbOf(task); verb != "" && !r.history {
		return &dag.Rows{Columns: []dag.Column{{Name: "Count", Type: "BIGINT"}}, Values: [][]any{{int64(0)}}, Statement: verb}, nil
	}
	return render.Unknown{}, nil
}

// statusVerbOf gives the verb of a sql task's last statement, if that is sure to give no rows.
func (r *dryRun) statusVerbOf(task *model.Task) string {
	template, isTemplate := task.Args[0].Value.(model.Template)
	if task.Operator != "sql" || !isTemplate || task.Expand != nil || r.naming || strings.Contains(template.Source, "{%") {
		return ""
	}
	aside := *r
	aside.naming, aside.unknown = true, nil
	text, _ := r.workspace.executor.MainArgument(r.ctx, aside.attempt(task))
	return sqlbuild.Text(text).StatusVerb()
}

// tableOf gives the table that a task would make, or a list of one if it expands.
func (r *dryRun) tableOf(task *model.Task) (any, bool) {
	executor := r.workspace.executor
	if _, makesTable := executor.Catalog.Kind(task.Operator).Prototype.(operator.Tabler); !makesTable || r.naming {
		return nil, false
	}
	aside := *r
	aside.naming, aside.unknown = true, nil
	attempt := aside.attempt(task)
	op, err := executor.Build(r.ctx, attempt)
	if err != nil {
		return nil, false
	}
	table := op.(operator.Tabler).Table(executor.Describe(attempt))
	if task.Expand != nil {
		return []any{table}, table.Name != ""
	}
	return table, table.Name != ""
}

func (r *dryRun) LastResult(ctx context.Context, from *model.Task, name string) (result any, found bool, err error) {
	task, err := r.graph.Resolve(from.ID, name)
	if err != nil {
		return nil, false, err
	}
	if !r.history {
		r.unknown = append(r.unknown, task.ID)
		return render.Unknown{}, true, nil
	}
	databases := r.workspace.executor.DatabasesOf(ctx, r.dag, r.run.Params)
	result, err = reading(ctx, r.workspace, func(s *store.Store) (result any, err error) {
		result, found, err = s.LatestResult(ctx, r.dag.ID, task.ID, databases)
		return result, err
	})
	return result, found, err
}

func (r *dryRun) Branch(from *model.Task, names []string) ([]string, error) {
	return r.graph.Branch(from.ID, names)
}

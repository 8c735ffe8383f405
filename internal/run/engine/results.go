package engine

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
)

// others is an execute.Others: it gives a run's tasks each other's results.
type others struct {
	store    *store.Store
	run      *model.Run
	graph    *plan.Graph
	resultOf func(taskID string) (any, error)
}

// StoredOthers serves the tasks of a run that another process drives.
func StoredOthers(ctx context.Context, s *store.Store, d *model.DAG, run *model.Run) execute.Others {
	return others{s, run, plan.NewGraph(d), func(id string) (any, error) {
		instance, err := s.Instance(ctx, run.Key, id)
		if instance == nil || !instance.State.Finished() {
			return nil, err
		}
		return instance.Result, err
	}}
}

// Result gives an upstream task's result, which is nil if it has none yet.
func (o others) Result(from *model.Task, name string) (any, error) {
	other, err := o.graph.Resolve(from.ID, name)
	if err != nil {
		return nil, err
	}
	if !o.graph.Needs(from.ID, other.ID) {
		return nil, fmt.Errorf("%s may not have run yet; add it to the depends_on of %s", other.ID, from.ID)
	}
	if selection := o.run.Options.Selection; selection != nil {
		if table, isLeftOut := selection.Tables[other.ID]; isLeftOut {
			return table, nil
		}
	}
	return o.resultOf(other.ID)
}

// LastResult gives a task's result in the latest successful run on this run's databases.
func (o others) LastResult(ctx context.Context, from *model.Task, name string) (any, bool, error) {
	other, err := o.graph.Resolve(from.ID, name)
	if err != nil {
		return nil, false, err
	}
	databases, err := o.store.Databases(ctx, o.run.Key)
	if err != nil {
		return nil, false, err
	}
	return o.store.LatestResult(ctx, o.run.DagID, other.ID, databases)
}

// Branch gives the ids of the children that a branch named.
func (o others) Branch(from *model.Task, names []string) ([]string, error) {
	return o.graph.Branch(from.ID, names)
}

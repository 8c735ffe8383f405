package workspace

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/airflow"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/store"
)

// StartRun does what Airflow's TriggerDagRunOperator asks.
func (w *Workspace) StartRun(ctx context.Context, request airflow.RunRequest) error {
	ifExists := dispatch.Conflict
	if request.Reset {
		ifExists = dispatch.Reset
	}
	trigger := dispatch.Trigger{DagID: request.DagID, RunID: request.RunID, Conf: request.Conf, LogicalDate: request.LogicalDate}
	return w.dispatcher.TriggerFromTask(ctx, trigger, ifExists)
}

// taskRuns is the operator.Runs of the workspace's tasks.
type taskRuns struct{ *Workspace }

func (w taskRuns) Trigger(ctx context.Context, dagID, runID string, values *dag.Object) error {
	d, err := w.Dispatcher(ctx)
	if err != nil {
		return err
	}
	return d.TriggerFromTask(ctx, dispatch.Trigger{DagID: dagID, RunID: runID, Conf: values}, dispatch.Reuse)
}

func (w taskRuns) State(ctx context.Context, dagID, runID string) (dag.State, error) {
	runs, err := w.Runs(ctx, store.RunFilter{DagID: dagID, RunID: runID})
	if len(runs) == 0 {
		return dag.None, errors.Join(err, fmt.Errorf("%s has no run %s", dagID, runID))
	}
	return runs[0].State, nil
}

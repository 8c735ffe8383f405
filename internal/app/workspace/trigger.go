package workspace

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/internal/frontend/airflow"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/store"
)

// StartRun does what Airflow's TriggerDagRunOperator asks. As there, a run
// exists already if it has the same id or the same logical date.
func (w *Workspace) StartRun(ctx context.Context, request airflow.RunRequest) error {
	run, err := w.rivalOf(ctx, request)
	switch {
	case err != nil:
		return err
	case run == nil:
		run, err = taskRuns{w}.queue(ctx, request.DagID, request.RunID, request.Conf, request.LogicalDate)
	case !request.Reset:
		return store.ErrConflict
	case run.ID != request.RunID:
		return fmt.Errorf("%s has the run %s for that logical date; give its id as trigger_run_id to reset it", run.DagID, run.ID)
	default:
		err = w.reset(ctx, run)
	}
	if err == nil {
		w.hostUnlessServed(ctx, run)
	}
	return err
}

func (w *Workspace) rivalOf(ctx context.Context, request airflow.RunRequest) (*model.Run, error) {
	searches := []store.Search{{DagID: request.DagID, RunID: request.RunID, Limit: 1}}
	if !request.LogicalDate.IsZero() {
		byDate := store.Search{DagID: request.DagID, Limit: 1}
		byDate.Where(store.LogicalDateField, "=", request.LogicalDate)
		searches = append(searches, byDate)
	}
	for _, search := range searches {
		if runs, _, err := w.store.SearchRuns(ctx, search); len(runs) > 0 {
			return &runs[0].Run, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// reset clears every task of a run.
func (w *Workspace) reset(ctx context.Context, run *model.Run) error {
	d, err := w.Definition(ctx, run)
	if err != nil {
		return err
	}
	_, err = w.engine.Edit(ctx, engine.Job{DAG: d, Run: run, Watcher: Unwatched{}}, engine.Change{})
	return err
}

// hostUnlessServed has this process drive a run that a task has queued, if no server will.
func (w *Workspace) hostUnlessServed(ctx context.Context, run *model.Run) {
	if w.host != nil && !run.State.Finished() && !w.ServerIsUp(ctx) {
		if _, hosted := w.hosting.LoadOrStore(run.Key, true); !hosted {
			w.host(run)
		}
	}
}

// PythonDAGs lets a Python task find what another file defines.
func (w *Workspace) PythonDAGs(ctx context.Context) ([]*model.DAG, error) {
	return w.Loader.PythonDAGs(ctx)
}

package client

import (
	"context"
	"net/http"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
)

func runPath(run *model.Run) string { return path("/api/v2/dags/%s/dagRuns/%s", run.DagID, run.ID) }

func ownRunPath(run *model.Run) string {
	return path("/api/pintail/dags/%s/runs/%s", run.DagID, run.ID)
}

// Runs lists runs, newest first.
func (c *Client) Runs(ctx context.Context, filter wire.RunFilter) ([]*model.Run, error) {
	query := path("/api/pintail/runs?dag_id=%s&run_id=%s&limit=%s", filter.DagID, filter.RunID, max(filter.Limit, 0))
	if filter.State != dag.None {
		query += path("&state=%s", filter.State)
	}
	var records []wire.RunSummary
	err := c.get(ctx, query, &records)
	runs := make([]*model.Run, len(records))
	for i, record := range records {
		runs[i] = record.Model()
	}
	return runs, err
}

// Retry has the server go on with a run from what failed.
func (c *Client) Retry(ctx context.Context, run *model.Run, latest bool) (wire.Execution, error) {
	if !run.State.Finished() {
		return wire.Execution{}, model.Invalidf("run %s is still %s", run.ID, run.State)
	}
	var cleared wire.RunSummary
	err := c.call(ctx, http.MethodPost, runPath(run)+"/clear", fields{"dry_run": false, "only_failed": true, "run_on_latest_version": latest}, &cleared)
	if err == nil && cleared.State == dag.Failed && cleared.Ended.Equal(run.Ended) { // It was stopped with no task at fault.
		err = c.call(ctx, http.MethodPatch, runPath(run), fields{"state": dag.Queued}, nil)
	}
	return wire.Execution{Run: run}, err
}

// Refresh brings a run up to date, and lists its tasks.
func (c *Client) Refresh(ctx context.Context, run *model.Run) ([]*model.Instance, error) {
	var record wire.Run
	if err := c.get(ctx, ownRunPath(run), &record); err != nil {
		return nil, err
	}
	fresh, instances := record.Model()
	*run = *fresh
	return instances, nil
}

// Cancel has the server stop a run's tasks and fail it.
func (c *Client) Cancel(ctx context.Context, run *model.Run) error {
	return c.call(ctx, http.MethodPatch, runPath(run), fields{"state": dag.Failed}, nil)
}

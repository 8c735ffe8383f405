package airflow

import (
	"cmp"
	"context"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// A dagRunAssetReference is a run that an asset event started.
type dagRunAssetReference struct {
	RunID             string    `json:"run_id"`
	DagID             string    `json:"dag_id"`
	LogicalDate       moment    `json:"logical_date"`
	StartDate         moment    `json:"start_date" doc:"Airflow allows no null, so a run that has not started has the time when it was queued."`
	EndDate           moment    `json:"end_date"`
	State             dag.State `json:"state"`
	DataIntervalStart moment    `json:"data_interval_start"`
	DataIntervalEnd   moment    `json:"data_interval_end"`
}

// runsStartedBy lists the runs that an event started. awaited remembers the
// assets in each definition's schedule, by its hash.
func (res *resources) runsStartedBy(ctx context.Context, e *store.AssetEvent, awaited map[string][]string) ([]dagRunAssetReference, error) {
	q := store.Search{Limit: -1}
	q.SpanningEvent(e.ID)
	q.Where(store.RunDagField, "<>", e.DagID) // A DAG does not start itself.
	runs, _, err := res.records.SearchRuns(ctx, q)
	started := []dagRunAssetReference{}
	for _, run := range runs {
		if _, known := awaited[run.Version.Hash]; !known {
			awaited[run.Version.Hash] = nil // A definition that cannot be loaded must not hide the events.
			if d, err := res.scheduler.Definition(ctx, &run.Run); err == nil {
				awaited[run.Version.Hash] = d.Schedule.Assets
			}
		}
		if slices.ContainsFunc(awaited[run.Version.Hash], func(uri string) bool { return model.CanonicalAsset(uri) == e.URI }) {
			started = append(started, dagRunAssetReference{
				RunID: run.ID, DagID: run.DagID, LogicalDate: moment{run.LogicalDate}, State: run.State,
				StartDate: moment{cmp.Or(run.Started, run.Made())}, EndDate: moment{run.Ended},
				DataIntervalStart: moment{run.DataIntervalStart}, DataIntervalEnd: moment{run.DataIntervalEnd},
			})
		}
	}
	return started, err
}

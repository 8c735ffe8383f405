package airflow

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/scheduler"
)

// bundleName is what Airflow calls the one folder of DAGs that it starts with.
const bundleName = "dags-folder"

// DAGPath names a DAG in a route's path.
type DAGPath struct {
	DagID string `path:"dag_id"`
}

// DAGResponse is a DAG as lists show it, and the first part of its details.
type DAGResponse struct {
	DagID                    string        `json:"dag_id"`
	DisplayName              string        `json:"dag_display_name"`
	IsPaused                 bool          `json:"is_paused"`
	IsStale                  bool          `json:"is_stale"`
	LastParsedTime           moment        `json:"last_parsed_time"`
	LastParseDuration        *float64      `json:"last_parse_duration"`
	LastExpired              moment        `json:"last_expired"`
	BundleName               string        `json:"bundle_name"`
	BundleVersion            *string       `json:"bundle_version"`
	RelativeFileloc          string        `json:"relative_fileloc"`
	Fileloc                  string        `json:"fileloc"`
	FileToken                string        `json:"file_token"`
	Description              *string       `json:"description"`
	TimetableSummary         *string       `json:"timetable_summary"`
	TimetableDescription     *string       `json:"timetable_description"`
	TimetablePartitioned     bool          `json:"timetable_partitioned"`
	TimetablePeriodic        bool          `json:"timetable_periodic"`
	IsBackfillable           bool          `json:"is_backfillable"`
	AllowedRunTypes          []string      `json:"allowed_run_types"`
	Tags                     []tagResponse `json:"tags"`
	Owners                   []string      `json:"owners"`
	MaxActiveTasks           int           `json:"max_active_tasks"`
	MaxActiveRuns            *int          `json:"max_active_runs"`
	MaxConsecutiveFailedRuns int           `json:"max_consecutive_failed_dag_runs"`
	HasTaskConcurrencyLimits bool          `json:"has_task_concurrency_limits"`
	HasImportErrors          bool          `json:"has_import_errors"`
	NextLogicalDate          moment        `json:"next_dagrun_logical_date"`
	NextIntervalStart        moment        `json:"next_dagrun_data_interval_start"`
	NextIntervalEnd          moment        `json:"next_dagrun_data_interval_end"`
	NextRunAfter             moment        `json:"next_dagrun_run_after"`
}

type tagResponse struct {
	Name        string `json:"name"`
	DagID       string `json:"dag_id"`
	DisplayName string `json:"dag_display_name"`
}

func (a *dagAPI) dagOf(status scheduler.Status) DAGResponse {
	d := status.DAG
	a.workspace.Protect(d, nil)
	view := DAGResponse{
		DagID: d.ID, DisplayName: d.ID, IsPaused: status.Paused, LastParsedTime: moment{status.Loaded},
		BundleName: bundleName, RelativeFileloc: d.Source.File, Fileloc: filepath.Join(a.workspace.Dir, d.Source.File),
		FileToken: fileToken(d.Source.File), Description: a.maskedText(d.Description),
		TimetableSummary: wire.OrNull(d.Schedule.Summary()), Tags: []tagResponse{}, Owners: []string{},
		MaxActiveTasks: d.MaxActiveTasks, MaxActiveRuns: wire.OrNull(d.MaxActiveRuns),
	}
	view.TimetablePeriodic = d.Schedule.Every > 0 || !slices.Contains([]string{"", "@once", "@continuous"}, d.Schedule.Cron)
	view.IsBackfillable = view.TimetablePeriodic
	for _, tag := range d.Tags {
		view.Tags = append(view.Tags, tagResponse{tag, d.ID, d.ID})
	}
	if next := status.Next; next != nil {
		view.NextLogicalDate, view.NextRunAfter = moment{next.LogicalDate}, moment{next.RunAfter}
		view.NextIntervalStart, view.NextIntervalEnd = moment{next.Start}, moment{next.End}
	}
	return view
}

type dagCollection struct {
	DAGs  []DAGResponse `json:"dags"`
	Total int           `json:"total_entries"`
}

// DAGFilter picks a page of DAGs.
type DAGFilter struct {
	Paging
	Tags               []string  `query:"tags,explode"`
	TagsMatchMode      string    `query:"tags_match_mode" enum:"any,all"`
	IDPattern          string    `query:"dag_id_pattern" maxLength:"1000"`
	DisplayNamePattern string    `query:"dag_display_name_pattern" maxLength:"1000"`
	ExcludeStale       bool      `query:"exclude_stale" doc:"No DAG is ever stale: one goes when its file does."`
	Paused             either    `query:"paused"`
	HasAssetSchedule   either    `query:"has_asset_schedule"`
	LastRunState       dag.State `query:"last_dag_run_state" enum:"queued,running,success,failed"`
}

func (in *DAGFilter) matchesTags(tags []string) bool {
	if in.TagsMatchMode == "all" || len(in.Tags) == 0 {
		return !slices.ContainsFunc(in.Tags, func(tag string) bool { return !slices.Contains(tags, tag) })
	}
	return slices.ContainsFunc(in.Tags, func(tag string) bool { return slices.Contains(tags, tag) })
}

// A listedDAG has its last run only if the list is filtered or ordered by that.
type listedDAG struct {
	scheduler.Status
	last model.Run
}

func (d listedDAG) nextRun() time.Time {
	if d.Next == nil {
		return time.Time{}
	}
	return d.Next.LogicalDate
}

func (a *dagAPI) listDAGs(ctx context.Context, in *DAGFilter) (*route.Reply[dagCollection], error) {
	all, err := a.filterDAGs(ctx, in)
	if err != nil {
		return nil, err
	}
	byID := func(a, b listedDAG) int { return cmp.Compare(a.DAG.ID, b.DAG.ID) }
	shown, err := page(all, in.Paging, orders[listedDAG]{
		"dag_id": byID, "dag_display_name": byID,
		"next_dagrun":         func(a, b listedDAG) int { return a.nextRun().Compare(b.nextRun()) },
		"last_run_state":      func(a, b listedDAG) int { return cmp.Compare(a.last.State, b.last.State) },
		"last_run_start_date": func(a, b listedDAG) int { return a.last.Started.Compare(b.last.Started) },
	})
	views := make([]DAGResponse, len(shown))
	for i, d := range shown {
		views[i] = a.dagOf(d.Status)
	}
	return replyWith(dagCollection{views, len(all)}, err)
}

func (a *dagAPI) filterDAGs(ctx context.Context, in *DAGFilter) (kept []listedDAG, err error) {
	statuses, err := a.scheduler.DAGs(ctx)
	if err != nil {
		return nil, err
	}
	hasID, hasName := like(in.IDPattern), like(in.DisplayNamePattern)
	needsLast := in.LastRunState != dag.None || slices.ContainsFunc(in.OrderBy, like("last_run"))
	for _, status := range statuses {
		d, listed := status.DAG, listedDAG{Status: status}
		if !hasID(d.ID) || !hasName(d.ID) || !in.matchesTags(d.Tags) ||
			!in.Paused.matches(status.Paused) || !in.HasAssetSchedule.matches(len(d.Schedule.Assets) > 0) {
			continue
		}
		if needsLast {
			if runs, err := a.records.LatestRuns(ctx, d.ID, 1); err != nil {
				return nil, err
			} else if len(runs) > 0 {
				listed.last = *runs[0]
			}
		}
		if in.LastRunState == dag.None || in.LastRunState == listed.last.State {
			kept = append(kept, listed)
		}
	}
	return kept, nil
}

func (a *dagAPI) getDAG(ctx context.Context, in *DAGPath) (*route.Reply[DAGResponse], error) {
	status, err := a.scheduler.DAG(ctx, in.DagID)
	if err != nil {
		return nil, err
	}
	return replyWith(a.dagOf(status), nil)
}

// UpdateMask limits a PATCH to some of the fields in its body.
type UpdateMask struct {
	Fields []string `query:"update_mask,explode"`
}

func (m UpdateMask) covers(field string) bool {
	return len(m.Fields) == 0 || slices.Contains(m.Fields, field)
}

func (m UpdateMask) check(known ...string) error {
	for _, field := range m.Fields {
		if !slices.Contains(known, field) {
			return route.Errorf(http.StatusBadRequest, "update_mask has %q, but may have only %q", field, known)
		}
	}
	return nil
}

type dagPatchInput struct {
	DAGPath
	UpdateMask
	Body dagPatchBody
}

type dagPatchBody struct {
	IsPaused bool `json:"is_paused"`
}

// patchDAGs changes a page of the DAGs that a filter picks. As in Airflow, it picks none without a pattern.
func (a *dagAPI) patchDAGs(ctx context.Context, in *struct {
	DAGFilter
	UpdateMask
	Body dagPatchBody
}) (*route.Reply[dagCollection], error) {
	if err := in.check("is_paused"); err != nil || in.IDPattern == "" {
		return replyWith(dagCollection{DAGs: []DAGResponse{}}, err)
	}
	listed, err := a.listDAGs(ctx, &in.DAGFilter)
	for i := 0; err == nil && i < len(listed.Body.DAGs); i++ {
		d := &listed.Body.DAGs[i]
		route.Detail(ctx, "DAG %s", d.DagID)
		var patched *route.Reply[DAGResponse]
		if patched, err = a.patchDAG(ctx, &dagPatchInput{DAGPath: DAGPath{d.DagID}, Body: in.Body}); err == nil {
			*d = patched.Body
		}
	}
	return listed, err
}

func (a *dagAPI) patchDAG(ctx context.Context, in *dagPatchInput) (*route.Reply[DAGResponse], error) {
	if err := in.check("is_paused"); err != nil {
		return nil, err
	}
	if err := a.scheduler.SetPaused(ctx, in.DagID, in.Body.IsPaused); err != nil {
		return nil, err
	}
	return a.getDAG(ctx, &in.DAGPath)
}

// deleteDAG answers 204, as Airflow does although its OpenAPI says 200.
func (a *dagAPI) deleteDAG(ctx context.Context, in *DAGPath) (*struct{}, error) {
	return nil, a.scheduler.DeleteDAG(ctx, in.DagID)
}

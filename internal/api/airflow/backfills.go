package airflow

import (
	"cmp"
	"context"
	"net/http"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

// BackfillPostBody asks for a backfill.
type BackfillPostBody struct {
	DagID              string `json:"dag_id"`
	FromDate           moment `json:"from_date"`
	ToDate             moment `json:"to_date"`
	RunBackwards       bool   `json:"run_backwards,omitempty"`
	DagRunConf         object `json:"dag_run_conf,omitempty"`
	ReprocessBehavior  string `json:"reprocess_behavior,omitempty" enum:"none,failed,completed" default:"none"`
	MaxActiveRuns      int    `json:"max_active_runs,omitempty" minimum:"1" doc:"Without it, the backfill shares the DAG's own max_active_runs."`
	RunOnLatestVersion *bool  `json:"run_on_latest_version,omitempty"`
	model.RunOptions
}

// Submit makes the backfill or, for a dry run, only says which runs it would have.
func (b BackfillPostBody) Submit(ctx context.Context, s *scheduler.Scheduler, dryRun bool) (*store.Backfill, *dispatch.BackfillPlan, error) {
	route.About(ctx, b.DagID, "")
	if b.FromDate.IsZero() || b.ToDate.IsZero() {
		return nil, nil, route.Unprocessable("body", "a backfill needs both from_date and to_date")
	}
	if b.RunOnLatestVersion != nil && !*b.RunOnLatestVersion && b.ReprocessBehavior != "none" {
		return nil, nil, route.Unprocessable("body.run_on_latest_version", "a backfill always runs the DAG as it is now; to use a run's own definition, clear the run")
	}
	backfill, plan, err := s.Backfill(ctx, dispatch.Backfill{By: route.User(ctx).Name, Confined: isConfined(ctx), DryRun: dryRun, Options: b.RunOptions, Backfill: store.Backfill{
		DagID: b.DagID, From: b.FromDate.Time, To: b.ToDate.Time, Redo: b.ReprocessBehavior,
		MaxActiveRuns: b.MaxActiveRuns, Backwards: b.RunBackwards, Params: b.DagRunConf.value,
	}})
	if model.IsInvalid(err) {
		err = route.Unprocessable("body", "%w", err)
	}
	return backfill, plan, err
}

type backfillResponse struct {
	ID                int64  `json:"id"`
	DagID             string `json:"dag_id"`
	DagDisplayName    string `json:"dag_display_name"`
	FromDate          moment `json:"from_date"`
	ToDate            moment `json:"to_date"`
	DagRunConf        object `json:"dag_run_conf"`
	IsPaused          bool   `json:"is_paused"`
	ReprocessBehavior string `json:"reprocess_behavior"`
	MaxActiveRuns     int    `json:"max_active_runs"`
	CreatedAt         moment `json:"created_at"`
	CompletedAt       moment `json:"completed_at"`
	UpdatedAt         moment `json:"updated_at"`
}

type backfillCollectionResponse struct {
	Backfills    []backfillResponse `json:"backfills"`
	TotalEntries int                `json:"total_entries"`
}

type backfillPath struct {
	ID int64 `path:"backfill_id" minimum:"0"`
}

func (res *resources) addBackfills(r *route.Router) {
	const all, one = "/api/v2/backfills", "/api/v2/backfills/{backfill_id}"
	route.Add(r, route.Spec{Method: "GET", Path: all, Summary: "List backfills", Role: route.Viewer}, res.listBackfills)
	route.Add(r, route.Spec{Method: "POST", Path: all, Summary: "Start a backfill", Role: route.Operator}, res.startBackfill)
	route.Add(r, route.Spec{Method: "GET", Path: one, Summary: "Get a backfill", Role: route.Viewer}, res.getBackfill)
	route.Add(r, route.Spec{Method: "PUT", Path: one + "/cancel", Summary: "Cancel a backfill", Role: route.Operator}, res.cancelBackfill)
	// airflowctl cancels with POST.
	route.Add(r, route.Spec{Method: "POST", Path: one + "/cancel", Summary: "Cancel a backfill", Role: route.Operator}, res.cancelBackfill)
	route.Add(r, route.Spec{Method: "POST", Path: all + "/dry_run", Summary: "List the dates of a backfill", Role: route.Operator}, res.planBackfill)
}

type plannedDate struct {
	LogicalDate   moment  `json:"logical_date"`
	PartitionKey  *string `json:"partition_key"`
	PartitionDate moment  `json:"partition_date"`
}

type plannedDateCollection struct {
	Dates []plannedDate `json:"backfills"`
	Total int           `json:"total_entries"`
}

func (res *resources) planBackfill(ctx context.Context, in *struct{ Body BackfillPostBody }) (*route.Reply[plannedDateCollection], error) {
	_, plan, err := in.Body.Submit(ctx, res.scheduler, true)
	if err != nil {
		return nil, err
	}
	dates := make([]plannedDate, len(plan.Runs))
	for i, run := range plan.Runs {
		dates[i].LogicalDate = moment{run.LogicalDate}
	}
	return replyWith(plannedDateCollection{dates, len(dates)}, nil)
}

func (res *resources) getBackfill(ctx context.Context, in *backfillPath) (*route.Reply[backfillResponse], error) {
	b, err := res.records.Backfill(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return &route.Reply[backfillResponse]{Body: backfillResponse{
		ID: b.ID, DagID: b.DagID, DagDisplayName: b.DagID, FromDate: moment{b.From}, ToDate: moment{b.To},
		DagRunConf: object{res.redacted(b.Params)}, ReprocessBehavior: b.Redo, MaxActiveRuns: b.MaxActiveRuns,
		CreatedAt: moment{b.Created}, CompletedAt: moment{b.Ended}, UpdatedAt: moment{cmp.Or(b.Ended, b.Created)},
	}}, nil
}

func (res *resources) listBackfills(ctx context.Context, in *struct {
	Paging
	DagID string `query:"dag_id" required:"true"`
}) (*route.Reply[backfillCollectionResponse], error) {
	ids, err := res.service.BackfillIDs(ctx, in.DagID)
	if err != nil {
		return nil, err
	}
	picked, err := page(ids, in.Paging, orders[int64]{"id": cmp.Compare[int64]})
	body := backfillCollectionResponse{[]backfillResponse{}, len(ids)}
	for _, id := range picked {
		backfill, err := res.getBackfill(ctx, &backfillPath{id})
		if err != nil {
			return nil, err
		}
		body.Backfills = append(body.Backfills, backfill.Body)
	}
	return &route.Reply[backfillCollectionResponse]{Body: body}, err
}

func (res *resources) startBackfill(ctx context.Context, in *struct{ Body BackfillPostBody }) (*route.Reply[backfillResponse], error) {
	res.changing.Lock()
	defer res.changing.Unlock()
	groups, err := res.records.OpenGroups(ctx)
	if err != nil {
		return nil, err
	}
	for group := range groups {
		if group.DagID == in.Body.DagID && group.Backfill != 0 {
			return nil, route.Errorf(http.StatusConflict, "backfill %d of %s is still under way; wait for it, or cancel it", group.Backfill, group.DagID)
		}
	}
	backfill, _, err := in.Body.Submit(ctx, res.scheduler, false)
	if err != nil {
		return nil, err
	}
	route.Detail(ctx, "backfill %d of %s", backfill.ID, backfill.DagID)
	return res.getBackfill(ctx, &backfillPath{backfill.ID})
}

func (res *resources) cancelBackfill(ctx context.Context, in *backfillPath) (*route.Reply[backfillResponse], error) {
	backfill, err := res.records.Backfill(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if !backfill.Ended.IsZero() {
		return nil, route.Errorf(http.StatusConflict, "backfill %d has ended already", in.ID)
	}
	if err := res.scheduler.CancelBackfill(ctx, in.ID); err != nil {
		return nil, err
	}
	return res.getBackfill(ctx, in)
}

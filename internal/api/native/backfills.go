package native

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/airflow"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

func (x *server) addBackfills(r *route.Router, root string) {
	all, one := root+"/backfills", root+"/backfills/{backfill_id}"
	route.Add(r, route.Spec{Method: "GET", Path: one, Summary: "Get a backfill's progress", Role: route.Viewer}, x.getBackfill)
	route.Add(r, route.Spec{Method: "PUT", Path: one + "/resume", Summary: "Resume a cancelled backfill", Role: route.Operator}, x.resumeBackfill)
	route.Add(r, route.Spec{Method: "POST", Path: all + "/dry_run", Summary: "List the dates of a backfill", Role: route.Operator}, x.dryRun)
}

type backfillDate struct {
	LogicalDate time.Time `json:"logical_date"`
	Day         dag.Date  `json:"ds" doc:"What the run's templates get as ds."`
	RunID       string    `json:"dag_run_id,omitempty" doc:"The failed run that goes on, if one does."`
	Resumes     bool      `json:"resumes"`
}

type backfillDates struct {
	Backfills     []backfillDate             `json:"backfills"`
	TotalEntries  int                        `json:"total_entries"`
	MaxActiveRuns int                        `json:"max_active_runs"`
	Repeats       []scheduler.RepeatedAppend `json:"repeated_appends"`
}

func (x *server) dryRun(ctx context.Context, in *struct{ Body airflow.BackfillPostBody }) (*route.Reply[backfillDates], error) {
	b, plan, err := in.Body.Submit(ctx, x.scheduler, true)
	if err != nil {
		return nil, err
	}
	status, err := x.scheduler.DAG(ctx, b.DagID)
	if err != nil {
		return nil, err
	}
	dates := backfillDates{make([]backfillDate, len(plan.Runs)), len(plan.Runs), b.MaxActiveRuns, append([]scheduler.RepeatedAppend{}, plan.Repeats...)}
	for i, run := range plan.Runs {
		dates.Backfills[i] = backfillDate{LogicalDate: run.LogicalDate.UTC(), Day: status.DAG.DayOf(run.Run)}
		if run.Resumes {
			dates.Backfills[i].RunID, dates.Backfills[i].Resumes = run.ID, true
		}
	}
	return &route.Reply[backfillDates]{Body: dates}, nil
}

type backfillProgress struct {
	ID          int64             `json:"id"`
	DagID       string            `json:"dag_id"`
	State       dag.State         `json:"state" enum:"running,success,failed,cancelled"`
	FromDate    time.Time         `json:"from_date"`
	ToDate      time.Time         `json:"to_date"`
	CreatedAt   time.Time         `json:"created_at"`
	CompletedAt *time.Time        `json:"completed_at"`
	Runs        map[dag.State]int `json:"runs"`
	CanCancel   bool              `json:"can_cancel"`
	CanResume   bool              `json:"can_resume"`
}

type backfillPath struct {
	ID int64 `path:"backfill_id"`
}

func (x *server) getBackfill(ctx context.Context, in *backfillPath) (*route.Reply[backfillProgress], error) {
	b, err := x.scheduler.Store.Backfill(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	progress := backfillProgress{
		ID: b.ID, DagID: b.DagID, State: b.State(), FromDate: b.From, ToDate: b.To, CreatedAt: b.Created,
		Runs: map[dag.State]int{}, CanCancel: b.Runs[dag.Queued] > 0,
	}
	for _, state := range store.BackfillRunStates() {
		progress.Runs[state] = b.Runs[state]
	}
	if !b.Ended.IsZero() {
		progress.CompletedAt = &b.Ended
	}
	if b.State() == store.Cancelled {
		progress.CanResume, err = x.scheduler.Store.CanResumeBackfill(ctx, b.ID)
	}
	return &route.Reply[backfillProgress]{Body: progress}, err
}

func (x *server) resumeBackfill(ctx context.Context, in *backfillPath) (*route.Reply[backfillProgress], error) {
	if err := x.scheduler.ResumeBackfill(ctx, in.ID); err != nil {
		return nil, err
	}
	reply, err := x.getBackfill(ctx, in)
	if err == nil {
		route.Detail(ctx, "backfill %d of %s", in.ID, reply.Body.DagID)
	}
	return reply, err
}

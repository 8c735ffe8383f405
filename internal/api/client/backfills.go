package client

import (
	"context"
	"net/http"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

type backfillRecord struct {
	ID      int64
	DagID   string    `json:"dag_id"`
	From    time.Time `json:"from_date"`
	To      time.Time `json:"to_date"`
	Created time.Time `json:"created_at"`
	Ended   time.Time `json:"completed_at"`
	Runs    map[dag.State]int
}

// Backfill starts a backfill and returns it or, for a dry run, returns its plan,
// whose runs have only their logical dates.
func (c *Client) Backfill(ctx context.Context, request scheduler.Backfill) (b *store.Backfill, plan *scheduler.BackfillPlan, err error) {
	conf, err := c.conf(ctx, request.DagID, request.ParamTexts)
	if err != nil {
		return nil, nil, err
	}
	body := fields{
		"dag_id": request.DagID, "from_date": request.From, "to_date": request.To, "dag_run_conf": conf,
		"run_backwards": request.Backwards, "reprocess_behavior": request.Redo,
	}
	if request.MaxActiveRuns != 0 {
		body["max_active_runs"] = request.MaxActiveRuns
	}
	if request.DryRun {
		var planned struct {
			Backfills []struct {
				runRecord
				Resumes bool
			}
			Repeats []scheduler.RepeatedAppend `json:"repeated_appends"`
		}
		err = c.call(ctx, http.MethodPost, "/api/pintail/backfills/dry_run", body, &planned)
		plan = &scheduler.BackfillPlan{Repeats: planned.Repeats}
		for _, record := range planned.Backfills {
			plan.Runs = append(plan.Runs, scheduler.PlannedRun{Run: record.run(), Resumes: record.Resumes})
		}
		return nil, plan, err
	}
	// Once it is made, the caller must hear of it to be able to cancel it.
	ctx = context.WithoutCancel(ctx)
	var made backfillRecord
	if err = c.call(ctx, http.MethodPost, "/api/v2/backfills", body, &made); err == nil {
		b, err = c.BackfillByID(ctx, made.ID)
	}
	return b, nil, err
}

// BackfillByID returns a backfill, with how far it has got.
func (c *Client) BackfillByID(ctx context.Context, id int64) (*store.Backfill, error) {
	var r backfillRecord
	err := c.get(ctx, path("/api/pintail/backfills/%s", id), &r)
	return &store.Backfill{ID: r.ID, DagID: r.DagID, From: r.From, To: r.To, Created: r.Created, Ended: r.Ended, Runs: r.Runs}, err
}

// BackfillIDs lists a DAG's backfills, oldest first.
func (c *Client) BackfillIDs(ctx context.Context, dagID string) (ids []int64, err error) {
	records, err := list[backfillRecord](ctx, c, path("/api/v2/backfills?dag_id=%s", dagID), "backfills")
	for _, record := range records {
		ids = append(ids, record.ID)
	}
	return ids, err
}

// CancelBackfill fails the runs that have not started.
func (c *Client) CancelBackfill(ctx context.Context, id int64) error {
	return c.call(ctx, http.MethodPut, path("/api/v2/backfills/%s/cancel", id), nil, nil)
}

// ResumeBackfill queues a cancelled backfill's runs again.
func (c *Client) ResumeBackfill(ctx context.Context, id int64) error {
	return c.call(ctx, http.MethodPut, path("/api/pintail/backfills/%s/resume", id), nil, nil)
}

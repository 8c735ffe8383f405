package client

import (
	"context"
	"net/http"

	"github.com/pintail-data/pintail/internal/api/wire"
)

// submitBackfill posts a request, with its params as the run's conf.
func (c *Client) submitBackfill(ctx context.Context, path string, request wire.Backfill, reply any) error {
	conf, err := c.conf(ctx, request.DagID, request.Params)
	if err != nil {
		return err
	}
	return c.call(ctx, http.MethodPost, path, struct {
		wire.Backfill
		Conf fields `json:"dag_run_conf"`
	}{request, conf}, reply)
}

// PlanBackfill says what StartBackfill would do.
func (c *Client) PlanBackfill(ctx context.Context, request wire.Backfill) (*wire.BackfillDates, error) {
	dates := &wire.BackfillDates{}
	return dates, c.submitBackfill(ctx, "/api/pintail/backfills/dry_run", request, dates)
}

type backfillID struct{ ID int64 }

// StartBackfill queues a backfill's runs.
func (c *Client) StartBackfill(ctx context.Context, request wire.Backfill) (*wire.BackfillProgress, error) {
	ctx = context.WithoutCancel(ctx) // Once it is made, the caller must learn its id to be able to cancel it.
	var made backfillID
	if err := c.submitBackfill(ctx, "/api/v2/backfills", request, &made); err != nil {
		return nil, err
	}
	return c.Backfill(ctx, made.ID)
}

// Backfill says how far a backfill has got.
func (c *Client) Backfill(ctx context.Context, id int64) (*wire.BackfillProgress, error) {
	b := &wire.BackfillProgress{}
	return b, c.get(ctx, path("/api/pintail/backfills/%s", id), b)
}

// BackfillIDs lists a DAG's backfills, oldest first.
func (c *Client) BackfillIDs(ctx context.Context, dagID string) (ids []int64, err error) {
	records, err := list[backfillID](ctx, c, path("/api/v2/backfills?dag_id=%s", dagID), "backfills")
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
func (c *Client) ResumeBackfill(ctx context.Context, id int64) (*wire.BackfillProgress, error) {
	b := &wire.BackfillProgress{}
	return b, c.call(ctx, http.MethodPut, path("/api/pintail/backfills/%s/resume", id), nil, b)
}

package client

import (
	"context"
	"net/http"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// Cancel has the server stop a run's tasks and fail it.
func (c *Client) Cancel(ctx context.Context, run *model.Run) error {
	return c.call(ctx, http.MethodPatch, runPath(run), fields{"state": dag.Failed}, nil)
}

package airflow

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
)

type connectionTest struct {
	Path       string          `json:"path,omitempty" doc:"A bucket or URL, for a connection that reaches files."`
	Connection *ConnectionBody `json:"connection,omitempty" doc:"Tests what a POST or PATCH of this would save, and saves nothing."`
}

type connectionTestResult struct {
	Status  bool   `json:"status"`
	Message string `json:"message"`
}

// testConnection is Pintail's own route. It lives here so that a draft obeys
// the rules of a PATCH, above all on where a kept secret may go.
func (res *resources) testConnection(ctx context.Context, in *struct {
	ID   string `path:"connection_id"`
	Body *connectionTest
}) (*route.Reply[connectionTestResult], error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var test connectionTest
	if in.Body != nil {
		test = *in.Body
	}
	c, err := res.connectionToTest(ctx, in.ID, test.Connection)
	if err != nil {
		return nil, err
	}
	if err := res.workspace.TryConnection(ctx, c, test.Path); err != nil {
		return nil, model.Invalid(err)
	}
	return replyWith(connectionTestResult{true, "Connection " + in.ID + " works."}, nil)
}

func (res *resources) connectionToTest(ctx context.Context, id string, draft *ConnectionBody) (none connection.Connection, _ error) {
	if draft == nil {
		c, err := res.workspace.Connections.Get(ctx, id)
		if errors.Is(err, connection.ErrNotFound) {
			return none, route.Errorf(http.StatusNotFound, "%w", err)
		}
		return c, model.Invalid(err)
	}
	if draft.ConnectionID != id {
		return none, route.Errorf(http.StatusBadRequest, "the body's connection_id is not the one in the path")
	}
	entry, err := res.lookUp(ctx, connection.Connections, id)
	if err != nil {
		return none, err
	}
	if err := res.checkStorable("connection", id, entry.Source); err != nil {
		return none, err
	}
	return res.changedConnection(connectionOf(entry), *draft, FieldMask{})
}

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

type connectionTestInput struct {
	ID   string `path:"connection_id"`
	Body *connectionTest
}

// testConnection is Pintail's own route. It lives here so that a draft obeys
// the rules of a PATCH, above all on where a kept secret may go.
func (res *resources) testConnection(ctx context.Context, in *connectionTestInput) (*route.Reply[connectionTestResult], error) {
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

// testDraft is Airflow's route, which answers 200 whether or not the connection works.
func (res *resources) testDraft(ctx context.Context, in *struct{ Body ConnectionBody }) (*route.Reply[connectionTestResult], error) {
	route.Detail(ctx, "connection %s", in.Body.ConnectionID)
	reply, err := res.testConnection(ctx, &connectionTestInput{in.Body.ConnectionID, &connectionTest{Connection: &in.Body}})
	if model.IsInvalid(err) {
		return replyWith(connectionTestResult{false, res.workspace.Masker.Mask(err.Error())}, nil)
	}
	return reply, err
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

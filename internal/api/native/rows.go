package native

import (
	"context"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/db"
)

func (x *server) query(ctx context.Context, in *struct{ Body wire.QueryBody }) (_ *huma.StreamResponse, err error) {
	if in.Body.AsReader, err = x.asReader(ctx, in.Body.ConnID); err != nil {
		return nil, err
	}
	reader := route.User(ctx).Name + " on the Query page"
	return x.streamRows(func(ctx context.Context, out *rowWriter) (wire.RowsEnd, error) {
		ctx = db.WithReader(ctx, reader)
		if in.Body.Progress {
			return x.service.Query(ctx, in.Body, out.wait, out)
		}
		return x.service.Query(ctx, in.Body, nil, out)
	}), nil
}

func (x *server) preview(ctx context.Context, in *struct {
	wire.ResultPath
	Limit int `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}) (*huma.StreamResponse, error) {
	t, err := x.service.OpenTask(ctx, in.TaskPath)
	return x.streamRows(func(ctx context.Context, out *rowWriter) (wire.RowsEnd, error) {
		return x.service.PreviewResult(ctx, t, in.Sheet, in.Limit, out)
	}), err
}

func (x *server) streamRows(produce func(context.Context, *rowWriter) (wire.RowsEnd, error)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(exchange huma.Context) {
		req, w := humago.Unwrap(exchange)
		out := &rowWriter{w: w}
		if end, err := produce(req.Context(), out); err != nil {
			out.fail(req, err)
		} else {
			out.end(end)
		}
	}}
}

// heldBytes of a response are held back, so that most failures still get a status.
const heldBytes = 256 << 10

// A rowWriter writes rows as {"columns", "rows", "truncated"}.
type rowWriter struct {
	w       http.ResponseWriter
	held    []byte
	hasRows bool

	// mu guards w, sent and waited, since a driver may notify from another goroutine.
	mu           sync.Mutex
	sent, waited bool
}

// wait sends a line ahead of the rows, to say what the query waits for. An empty message ends the wait.
func (r *rowWriter) wait(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sent || message == "" && !r.waited {
		return
	}
	r.waited = true
	r.w.Header().Set("Content-Type", "application/x-ndjson")
	_ = push(r.w, append(dag.AppendJSON(nil, new(dag.Object).Set("waiting", message)), '\n')) // The query ends if the caller has gone.
}

func (r *rowWriter) Columns(columns []dag.Column) error {
	list := make([]any, len(columns))
	for i, column := range columns {
		list[i] = new(dag.Object).Set("name", column.Name).Set("type", column.Type)
	}
	r.held = append(dag.AppendJSON([]byte(`{"columns":`), list), `,"rows":[`...)
	return nil
}

func (r *rowWriter) Row(values []any) error {
	if r.hasRows {
		r.held = append(r.held, ',')
	}
	if r.held, r.hasRows = dag.AppendJSON(r.held, values), true; len(r.held) < heldBytes {
		return nil
	}
	return r.send()
}

func (r *rowWriter) send() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.w.Header().Set("Content-Type", "application/json")
	err := push(r.w, r.held)
	r.held, r.sent = r.held[:0], true
	return err
}

func (r *rowWriter) end(end wire.RowsEnd) {
	if r.held == nil {
		_ = r.Columns(nil) // It never fails.
	}
	fields, _ := wire.Marshal(end) // Nor does this.
	r.held = append(append(append(r.held, "],"...), fields[1:]...), '\n')
	_ = r.send() // The caller has gone.
}

func (r *rowWriter) fail(req *http.Request, err error) {
	switch {
	case r.sent:
		// The JSON is left broken, so that no client takes a part for the whole.
		r.held = dag.AppendJSON(append(r.held, `],"error":`...), err.Error())
		_ = r.send()
		panic(http.ErrAbortHandler)
	case r.waited:
		r.held = append(dag.AppendJSON(nil, new(dag.Object).Set("error", err.Error())), '\n')
		_ = r.send()
	default:
		route.Fail(r.w, req, service.UserError(err))
	}
}

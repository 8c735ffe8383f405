// Package native serves what Pintail has and Airflow's API does not: the event
// stream, previews, queries, runs as the command line shows them, and metrics.
package native

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/internal/api/airflow"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/run/scheduler"
)

type server struct {
	service   *service.Server
	scheduler *scheduler.Scheduler
	masker    *secret.Masker
	databases *db.Manager
}

// Register adds the routes, and starts counting the runs and tasks that end.
func Register(r *route.Router, w *workspace.Workspace, s *scheduler.Scheduler, svc *service.Server, version string) {
	const (
		root     = "/api/pintail"
		oneDAG   = root + "/dags/{dag_id}"
		run      = oneDAG + "/runs/{run_id}"
		task     = run + "/tasks/{task_id}"
		try      = task + "/tries/{try_number}"
		backfill = root + "/backfills/{backfill_id}"
	)
	x := &server{svc, s, w.Masker, w.Databases}
	at := func(role route.Role, method, path, summary string) route.Spec {
		return route.Spec{Method: method, Path: path, Summary: summary, Role: role}
	}
	read := func(path, summary string) route.Spec { return at(route.Viewer, "GET", path, summary) }
	add(r, read(root+"/dags", "List DAGs with their latest runs"), svc.Overviews)
	add(r, read(root+"/problems", "List what pintail check finds in some DAGs"), svc.Problems)
	add(r, read(oneDAG+"/definition", "Get a DAG's tasks, now or as a run had them"), svc.Definition)
	add(r, read(oneDAG+"/source", "Get a DAG's files"), svc.Source)
	add(r, read(oneDAG+"/history", "List a DAG's runs with their tasks' states"), x.getHistory)
	add(r, read(root+"/assets/lineage", "List what makes and reads each asset"), svc.Lineage)
	add(r, read(root+"/assets/table", "Get a table's columns, checks and lineage"), svc.TableGraph)
	add(r, read(root+"/workers", "List servers, workers and queues"), svc.Workers)

	add(r, read(root+"/runs", "List runs"), svc.Summaries)
	add(r, read(run, "Get a run with its tasks"), asDocument(svc.Run))
	add(r, read(run+"/source", "Get the files that a run ran"), svc.RunSource)
	add(r, read(task, "Get a task with its tries and result"), asDocument(svc.Task))
	add(r, read(task+"/items", "List the items of a task with expand"), asDocument(svc.Items))
	add(r, read(task+"/queues", "List the queues in which a task waits for a worker"), svc.AwaitedQueues)
	add(r, read(task+"/count", "Count the rows of a task's file"), svc.CountRows)
	route.Add(r, read(task+"/preview", "Preview a task's table or file"), x.preview)
	add(r, read(try+"/rendered", "Get the SQL or script that a try ran"), svc.Rendered)
	route.Add(r, read(try+"/log", "Read some lines of a log"), x.readLog)
	route.Add(r, read(try+"/log/search", "Search a log"), x.searchLog)
	route.Add(r, read(try+"/log/download", "Download a log"), x.downloadLog)

	add(r, read(backfill, "Get a backfill's progress"), x.getBackfill)
	add(r, at(route.Operator, "PUT", backfill+"/resume", "Resume a cancelled backfill"), x.resumeBackfill)
	add(r, at(route.Operator, "POST", root+"/backfills/dry_run", "List the dates of a backfill"), x.planBackfill)

	// These also need the role admin, or the right to read the connection.
	route.Add(r, at(route.Viewer, "POST", root+"/query", "Run SQL"), x.query)
	add(r, at(route.Viewer, "GET", root+"/query/tables", "List a connection's tables"), x.listTables)
	route.Add(r, at(route.Viewer, "POST", root+"/query/csv", "Turn rows into CSV for a spreadsheet"), x.toCSV)

	events := read(root+"/events", "Follow changes as server-sent events")
	events.Query = []string{"dag_id", "run_id"}
	route.Raw(r, events, newEventStream(x).ServeHTTP)
	route.Raw(r, read("/metrics", "Get metrics for Prometheus"), newMeter(x, version).ServeHTTP)
}

// add registers a route that replies with what a function returns.
func add[In, Out any](r *route.Router, spec route.Spec, get func(context.Context, *In) (Out, error)) {
	route.Add(r, spec, func(ctx context.Context, in *In) (*route.Reply[Out], error) {
		body, err := get(ctx, in)
		return &route.Reply[Out]{Body: body}, err
	})
}

// A document is a reply that holds users' values, and that OpenAPI describes as any object.
type document struct{ body any }

// MarshalJSON writes the body.
func (d document) MarshalJSON() ([]byte, error) { return wire.Marshal(d.body) }

// Schema describes a document to huma.
func (document) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

func asDocument[In, Out any](get func(context.Context, *In) (Out, error)) func(context.Context, *In) (document, error) {
	return func(ctx context.Context, in *In) (document, error) {
		body, err := get(ctx, in)
		return document{body}, err
	}
}

func (x *server) getHistory(ctx context.Context, in *wire.HistoryFilter) (*wire.History, error) {
	page, err := x.service.History(ctx, in)
	if errors.Is(err, service.ErrBadCursor) {
		err = route.Unprocessable("query.before", "%w", err)
	}
	return page, err
}

type backfillPath struct {
	ID int64 `path:"backfill_id"`
}

func (x *server) getBackfill(ctx context.Context, in *backfillPath) (*wire.BackfillProgress, error) {
	return x.service.Backfill(ctx, in.ID)
}

func (x *server) resumeBackfill(ctx context.Context, in *backfillPath) (*wire.BackfillProgress, error) {
	b, err := x.service.ResumeBackfill(ctx, in.ID)
	if err == nil {
		route.Detail(ctx, "backfill %d of %s", b.ID, b.DagID)
	}
	return b, err
}

func (x *server) planBackfill(ctx context.Context, in *struct{ Body airflow.BackfillPostBody }) (*wire.BackfillDates, error) {
	b, plan, err := in.Body.Submit(ctx, x.scheduler, true)
	if err != nil {
		return nil, err
	}
	return x.service.DescribePlan(ctx, b, plan)
}

// push sends part of a stream at once, and gives up on a client that has stopped reading.
func push(w http.ResponseWriter, part []byte) error {
	controller := http.NewResponseController(w)
	_ = controller.SetWriteDeadline(time.Now().Add(30 * time.Second)) // Not every writer has deadlines.
	defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
	if _, err := w.Write(part); err != nil {
		return err
	}
	return controller.Flush()
}

// Package native serves what Pintail has and Airflow's API does not: the event
// stream, previews, queries, runs as the command line shows them, and metrics.
package native

import (
	"errors"
	"net/http"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/scheduler"
)

type server struct {
	workspace *workspace.Workspace
	scheduler *scheduler.Scheduler
}

// Register adds the routes, and starts counting the runs and tasks that end.
func Register(r *route.Router, w *workspace.Workspace, s *scheduler.Scheduler, version string) {
	const root = "/api/pintail"
	const run = root + "/dags/{dag_id}/runs/{run_id}"
	x := &server{w, s}
	read := func(path, summary string) route.Spec {
		return route.Spec{Method: "GET", Path: path, Summary: summary, Role: route.Viewer}
	}
	post := func(path, summary string, role route.Role) route.Spec {
		return route.Spec{Method: "POST", Path: path, Summary: summary, Role: role}
	}
	route.Add(r, read(root+"/dags", "List DAGs with their latest runs"), x.listDAGs)
	route.Add(r, read(root+"/problems", "List what pintail check finds in some DAGs"), x.listProblems)
	route.Add(r, read(root+"/runs", "List runs"), x.listRuns)
	route.Add(r, read(run, "Get a run with its tasks"), x.getRun)
	route.Add(r, read(root+"/dags/{dag_id}/definition", "Get a DAG's tasks, now or as a run had them"), x.getDefinition)
	route.Add(r, read(root+"/dags/{dag_id}/source", "Get a DAG's files"), x.getCurrentSource)
	route.Add(r, read(run+"/source", "Get the files that a run ran"), x.getSource)
	route.Add(r, read(run+"/tasks/{task_id}/preview", "Preview a task's table or file"), x.preview)
	route.Add(r, read(root+"/dags/{dag_id}/history", "List a DAG's runs with their tasks' states"), x.getHistory)
	route.Add(r, read(root+"/assets/lineage", "List what makes and reads each asset"), (&lineageServer{server: x}).list)
	x.registerTasks(r, run)
	route.Add(r, read(root+"/workers", "List servers, workers and queues"), x.listWorkers)
	x.addBackfills(r, root)
	route.Add(r, post(root+"/query", "Run SQL", route.Admin), x.query)
	x.addWorkbench(r, root)

	events := read(root+"/events", "Follow changes as server-sent events")
	events.Query = []string{"dag_id", "run_id"}
	route.Raw(r, events, newEventStream(x).ServeHTTP)
	route.Raw(r, read("/metrics", "Get metrics for Prometheus"), newMeter(x, version).ServeHTTP)
}

// refusal reports a failure of the user's SQL, files or connection, which is no fault of the server's.
func refusal(err error) error {
	if errors.Is(err, connection.ErrNotFound) {
		return route.Errorf(http.StatusNotFound, "%w", err)
	}
	return model.Invalid(err)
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

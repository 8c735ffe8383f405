// Package airflow serves version 2 of Apache Airflow's REST API, with its
// paths, fields and status codes.
package airflow

import (
	"net/http"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/run/scheduler"
)

// A dagAPI has the routes of DAGs, their runs and their tasks.
type dagAPI struct {
	workspace *workspace.Workspace
	scheduler *scheduler.Scheduler
	service   *service.Server
	records   service.Records
	version   string
}

// Register adds every route under /api/v2.
func Register(r *route.Router, w *workspace.Workspace, s *scheduler.Scheduler, svc *service.Server, version string) {
	const (
		oneDAG      = "/dags/{dag_id}"
		oneRun      = oneDAG + "/dagRuns/{dag_run_id}"
		oneInstance = oneRun + "/taskInstances/{task_id}"
	)
	a := &dagAPI{w, s, svc, svc.Records(), version}
	at := func(role route.Role, method, path, summary string) route.Spec {
		return route.Spec{Method: method, Path: "/api/v2" + path, Summary: summary, Role: role}
	}
	route.Add(r, at(route.Public, http.MethodGet, "/monitor/health", "Check the server's health"), a.getHealth)
	route.Add(r, at(route.Public, http.MethodGet, "/version", "Get the version"), a.getVersion)
	route.Add(r, at(route.Viewer, http.MethodGet, "/importErrors", "List the files that do not load"), a.listImportErrors)

	route.Add(r, at(route.Viewer, http.MethodGet, "/dags", "List DAGs"), a.listDAGs)
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG, "Get a DAG"), a.getDAG)
	route.Add(r, at(route.Operator, http.MethodPatch, oneDAG, "Pause or unpause a DAG"), a.patchDAG)
	route.Add(r, at(route.Admin, http.MethodDelete, oneDAG, "Delete a DAG's history"), a.deleteDAG)
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG+"/details", "Get a DAG's details"), a.getDetails)
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG+"/tasks", "List a DAG's tasks"), a.listTasks)
	route.Add(r, at(route.Operator, http.MethodPost, oneDAG+"/clearTaskInstances", "Clear tasks"), a.clearInstances)

	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG+"/dagRuns", "List runs"), a.listRuns)
	route.Add(r, at(route.Operator, http.MethodPost, oneDAG+"/dagRuns", "Trigger a run"), a.triggerRun)
	route.Add(r, at(route.Viewer, http.MethodGet, oneRun, "Get a run"), a.getRun)
	route.Add(r, at(route.Operator, http.MethodPatch, oneRun, "Mark a run, or change its note"), a.patchRun)
	route.Add(r, at(route.Operator, http.MethodDelete, oneRun, "Delete a run"), a.deleteRun)
	route.Add(r, at(route.Operator, http.MethodPost, oneRun+"/clear", "Clear a run"), a.clearRun)

	route.Add(r, at(route.Viewer, http.MethodGet, oneRun+"/taskInstances", "List task instances"), a.listInstances)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance, "Get a task instance"), a.getInstance)
	route.Add(r, at(route.Operator, http.MethodPatch, oneInstance, "Mark a task, or change its note"), a.patchInstance)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/logs/{try_number}", "Read a log"), a.getLog)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/xcomEntries", "List results"), a.listXComs)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/xcomEntries/{xcom_key}", "Get a result"), a.getXCom)

	registerResources(r, a)
}

// replyWith makes a handler's return values of a body and an error.
func replyWith[T any](body T, err error) (*route.Reply[T], error) {
	return &route.Reply[T]{Body: body}, err
}

// maskedText hides secrets in text, and gives nil for none.
func (a *dagAPI) maskedText(text string) *string { return wire.OrNull(a.workspace.Masker.Mask(text)) }

func (a *dagAPI) maskedObject(value *dag.Object) object {
	masked, _ := a.workspace.Masker.Value(value).(*dag.Object)
	return object{masked}
}

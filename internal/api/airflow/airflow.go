// Package airflow serves version 2 of Apache Airflow's REST API, with its
// paths, fields and status codes.
package airflow

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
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

const (
	oneDAG      = "/dags/{dag_id}"
	oneRun      = oneDAG + "/dagRuns/{dag_run_id}"
	oneInstance = oneRun + "/taskInstances/{task_id}"
	oneItem     = oneInstance + "/{map_index}"
	oneAsset    = "/assets/{asset_id}"
)

// at describes a route under /api/v2. A map index yields to the words that may stand in its place.
func at(role route.Role, method, path, summary string) route.Spec {
	return route.Spec{Method: method, Path: "/api/v2" + path, Summary: summary, Role: role, Yields: strings.HasPrefix(path, oneItem+"/")}
}

// Register adds every route under /api/v2.
func Register(r *route.Router, w *workspace.Workspace, s *scheduler.Scheduler, svc *service.Server, version string) {
	a := &dagAPI{w, s, svc, svc.Records(), version}
	a.addMonitoring(r)
	a.addDAGs(r)
	a.addRuns(r)
	a.addInstances(r)
	registerResources(r, a)
}

func (a *dagAPI) addMonitoring(r *route.Router) {
	route.Add(r, at(route.Public, http.MethodGet, "/monitor/health", "Check the server's health"), a.getHealth)
	route.Add(r, at(route.Public, http.MethodGet, "/version", "Get the version"), a.getVersion)
	route.Add(r, at(route.Viewer, http.MethodGet, "/importErrors", "List the files that do not load"), a.listImportErrors)
	route.Add(r, at(route.Viewer, http.MethodGet, "/importErrors/{import_error_id}", "Get a file that does not load"), a.getImportError)
	route.Add(r, at(route.Admin, http.MethodGet, "/eventLogs", "List changes"), a.listEventLogs)
	route.Add(r, at(route.Admin, http.MethodGet, "/eventLogs/{event_log_id}", "Get a change"), a.getEventLog)
}

func (a *dagAPI) addDAGs(r *route.Router) {
	route.Add(r, at(route.Operator, http.MethodPatch, "/dags", "Pause or unpause many DAGs"), a.patchDAGs)
	route.Add(r, at(route.Viewer, http.MethodGet, "/dags", "List DAGs"), a.listDAGs)
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG, "Get a DAG"), a.getDAG)
	route.Add(r, at(route.Operator, http.MethodPatch, oneDAG, "Pause or unpause a DAG"), a.patchDAG)
	route.Add(r, at(route.Admin, http.MethodDelete, oneDAG, "Delete a DAG's history"), a.deleteDAG)
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG+"/details", "Get a DAG's details"), a.getDetails)
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG+"/tasks", "List a DAG's tasks"), a.listTasks)
	route.Add(r, at(route.Operator, http.MethodPost, oneDAG+"/clearTaskInstances", "Clear tasks"), a.clearInstances)
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG+"/tasks/{task_id}", "Get a task"), a.getTask)
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG+"/dagVersions", "List a DAG's versions"), a.listVersions)
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG+"/dagVersions/{version_number}", "Get a DAG's version"), a.getDAGVersion)
	route.Add(r, at(route.Viewer, http.MethodGet, "/dagSources/{dag_id}", "Get a DAG's file"), a.getSource)
	route.Add(r, at(route.Viewer, http.MethodGet, "/dagTags", "List tags"), a.listTags)
	route.Add(r, at(route.Viewer, http.MethodGet, "/dagStats", "Count runs by state"), a.listStats)
	reparse := at(route.Operator, http.MethodPut, "/parseDagFile/{file_token}", "Ask for a file to be loaded again")
	reparse.Status = http.StatusCreated
	route.Add(r, reparse, a.reparseFile)
}

func (a *dagAPI) addRuns(r *route.Router) {
	route.Add(r, at(route.Viewer, http.MethodGet, oneDAG+"/dagRuns", "List runs"), a.listRuns)
	route.Add(r, at(route.Operator, http.MethodPost, oneDAG+"/dagRuns", "Trigger a run"), a.triggerRun)
	route.Add(r, at(route.Viewer, http.MethodGet, oneRun, "Get a run"), a.getRun)
	route.Add(r, at(route.Operator, http.MethodPatch, oneRun, "Mark a run, or change its note"), a.patchRun)
	route.Add(r, at(route.Operator, http.MethodDelete, oneRun, "Delete a run"), a.deleteRun)
	route.Add(r, at(route.Operator, http.MethodPost, oneRun+"/clear", "Clear a run"), a.clearRun)
	route.Add(r, at(route.Viewer, http.MethodGet, oneRun+"/wait", "Wait for a run to end"), a.waitForRun)
	route.Add(r, searching(oneDAG+"/dagRuns/list", "List runs by a body of filters"), a.listRunsInBatch)
}

func (a *dagAPI) addInstances(r *route.Router) {
	route.Add(r, at(route.Viewer, http.MethodGet, oneRun+"/taskInstances", "List task instances"), a.listInstances)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance, "Get a task instance"), a.getInstance)
	route.Add(r, at(route.Operator, http.MethodPatch, oneInstance, "Mark a task, or change its note"), a.patchInstance)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/logs/{try_number}", "Read a log"), a.getLog)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/xcomEntries", "List results"), a.listXComs)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/xcomEntries/{xcom_key}", "Get a result"), a.getXCom)
	route.Add(r, searching(oneRun+"/taskInstances/list", "List task instances by a body of filters"), a.listInstancesInBatch)
	route.Add(r, at(route.Operator, http.MethodPatch, oneInstance+"/dry_run", "Show what marking a task would change"), a.previewPatch)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/listMapped", "List a task's items"), a.listItems)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/tries", "List a task's tries"), a.listTries)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/tries/{task_try_number}", "Get a task's try"), a.getTry)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/dependencies", "List what a task waits for"), a.listDependencies)
	route.Add(r, at(route.Viewer, http.MethodGet, oneInstance+"/links", "List a task's links"), a.listLinks)

	route.Add(r, at(route.Viewer, http.MethodGet, oneItem, "Get an item"), forItem(a.getInstance))
	route.Add(r, at(route.Operator, http.MethodPatch, oneItem, "Mark an item, or change its note"), patchingItem(a.patchInstance))
	route.Add(r, at(route.Operator, http.MethodPatch, oneItem+"/dry_run", "Show what marking an item would change"), patchingItem(a.previewPatch))
	route.Add(r, at(route.Viewer, http.MethodGet, oneItem+"/tries", "List an item's tries"), forItem(a.listTries))
	route.Add(r, at(route.Viewer, http.MethodGet, oneItem+"/tries/{task_try_number}", "Get an item's try"), a.getItemTry)
	route.Add(r, at(route.Viewer, http.MethodGet, oneItem+"/dependencies", "List what an item waits for"), forItem(a.listDependencies))
}

// searching describes a POST that only reads.
func searching(path, summary string) route.Spec {
	spec := at(route.Viewer, http.MethodPost, path, summary)
	spec.ReadOnly = true
	return spec
}

// pick replies with the first of all that is wanted, or says that what the format names was not found.
func pick[T any](all []T, wanted func(T) bool, format string, args ...any) (*route.Reply[T], error) {
	if i := slices.IndexFunc(all, wanted); i >= 0 {
		return replyWith(all[i], nil)
	}
	return nil, fmt.Errorf("%s %w", fmt.Sprintf(format, args...), model.ErrNotFound)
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

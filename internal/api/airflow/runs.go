package airflow

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/store"
)

// RunPath names a run in a route's path.
type RunPath struct {
	DAGPath
	RunID string `path:"dag_run_id"`
}

type dagRunResponse struct {
	RunID             string             `json:"dag_run_id"`
	DagID             string             `json:"dag_id"`
	DisplayName       string             `json:"dag_display_name"`
	LogicalDate       moment             `json:"logical_date"`
	QueuedAt          moment             `json:"queued_at"`
	StartDate         moment             `json:"start_date"`
	EndDate           moment             `json:"end_date"`
	Duration          *float64           `json:"duration"`
	DataIntervalStart moment             `json:"data_interval_start"`
	DataIntervalEnd   moment             `json:"data_interval_end"`
	RunAfter          moment             `json:"run_after"`
	LastDecision      moment             `json:"last_scheduling_decision"`
	RunType           string             `json:"run_type"`
	State             dag.State          `json:"state"`
	TriggeredBy       *string            `json:"triggered_by"`
	TriggeringUser    *string            `json:"triggering_user_name"`
	Conf              object             `json:"conf"`
	Note              *string            `json:"note"`
	Versions          []dagVersionRecord `json:"dag_versions"`
	BundleVersion     *string            `json:"bundle_version"`
	PartitionKey      *string            `json:"partition_key"`
	PartitionDate     moment             `json:"partition_date"`
	Error             *string            `json:"error,omitempty" doc:"Why the run was stopped. Airflow has no such field."`
}

func (a *dagAPI) runOf(r *store.FoundRun) dagRunResponse {
	return dagRunResponse{
		RunID: r.ID, DagID: r.DagID, DisplayName: r.DagID, LogicalDate: moment{r.LogicalDate}, QueuedAt: moment{r.Made()},
		StartDate: moment{r.Started}, EndDate: moment{r.Ended}, Duration: secondsBetween(r.Started, r.Ended),
		DataIntervalStart: moment{r.DataIntervalStart}, DataIntervalEnd: moment{r.DataIntervalEnd}, RunAfter: moment{r.RunAfter},
		RunType: r.Type, State: r.State, TriggeredBy: wire.OrNull(triggeredBy(&r.Run)), TriggeringUser: wire.OrNull(r.By),
		Conf: a.maskedObject(r.Params), Note: a.maskedText(r.Note), Error: a.maskedText(r.Error),
		Versions: []dagVersionRecord{versionOf(r.DagID, r.Version)},
	}
}

func secondsBetween(start, end time.Time) *float64 {
	if start.IsZero() || end.IsZero() {
		return nil
	}
	return new(float64(end.Sub(start).Microseconds()) / 1e6)
}

// triggeredBy is empty where a run's record does not tell.
func triggeredBy(r *model.Run) string {
	switch {
	case r.Type == model.ScheduledRun:
		return "timetable"
	case r.Type == model.BackfillRun:
		return "backfill"
	case r.Type == model.AssetRun:
		return "asset"
	case !r.Served:
		return "cli"
	case r.By != "":
		return "rest_api"
	}
	return ""
}

type dagRunCollection struct {
	Runs  []dagRunResponse `json:"dag_runs"`
	Total int              `json:"total_entries"`
}

type runsInput struct {
	DAGPath
	Paging
	RunDates
	Timings
	Durations
	DagPattern  string   `query:"dag_id_pattern" maxLength:"1000"`
	StartDate   moment   `query:"start_date" doc:"What airflowctl sends for start_date_gte."`
	EndDate     moment   `query:"end_date" doc:"What airflowctl sends for end_date_lte."`
	Types       []string `query:"run_type,explode" maxItems:"100" enum:"backfill,scheduled,manual,asset_triggered,asset_materialization"`
	States      []string `query:"state,explode" maxItems:"100" enum:"queued,running,success,failed"`
	Versions    []int    `query:"dag_version,explode" maxItems:"100"`
	IDPattern   string   `query:"run_id_pattern" maxLength:"1000"`
	UserPattern string   `query:"triggering_user_name_pattern" maxLength:"1000"`
}

func (in *runsInput) narrow(q *store.Search) error {
	in.RunDates.narrow(q)
	in.Timings.narrow(q, store.RunStartField, store.RunEndField)
	Timings{StartGTE: in.StartDate, EndLTE: in.EndDate}.narrow(q, store.RunStartField, store.RunEndField)
	in.Durations.narrow(q, store.RunSecondsField)
	containing(q, store.RunDagField, in.DagPattern)
	q.States = statesOf(in.States)
	store.Among(q, store.RunTypeField, in.Types)
	store.Among(q, store.RunVersionField, in.Versions)
	containing(q, store.RunIDField, in.IDPattern)
	containing(q, store.RunUserField, in.UserPattern)
	return orderSearch(q, in.OrderBy, map[string]store.Field{
		"id": store.RunKeyField, "state": store.RunStateField, "dag_id": store.RunDagField,
		"run_id": store.RunIDField, "dag_run_id": store.RunIDField, "logical_date": store.LogicalDateField,
		"run_after": store.RunAfterField, "start_date": store.RunStartField, "end_date": store.RunEndField,
		"duration": store.RunSecondsField,
	})
}

func statesOf(names []string) (states []dag.State) {
	for _, name := range names {
		if name == "none" || name == "no_status" {
			name = ""
		}
		states = append(states, dag.State(name))
	}
	return states
}

func (a *dagAPI) listRuns(ctx context.Context, in *runsInput) (*route.Reply[dagRunCollection], error) {
	return a.searchRuns(ctx, in, nil)
}

func (a *dagAPI) searchRuns(ctx context.Context, in *runsInput, dagIDs []string) (*route.Reply[dagRunCollection], error) {
	q, err := a.searchIn(ctx, in.DagID, wildcard, in.Window)
	if err == nil {
		among(&q, store.RunDagField, dagIDs, &q.DagID)
		err = in.narrow(&q)
	}
	if err != nil {
		return nil, err
	}
	runs, total, err := a.records.SearchRuns(ctx, q)
	views := make([]dagRunResponse, len(runs))
	for i, run := range runs {
		views[i] = a.runOf(run)
	}
	return replyWith(dagRunCollection{views, total}, err)
}

func (a *dagAPI) findRun(ctx context.Context, dagID, runID string) (*store.FoundRun, error) {
	runs, _, err := a.records.SearchRuns(ctx, store.Search{DagID: dagID, RunID: runID, Limit: -1})
	if err != nil {
		return nil, err
	} else if len(runs) == 0 {
		return nil, fmt.Errorf("run %q of DAG %q %w", runID, dagID, model.ErrNotFound)
	}
	return runs[0], nil
}

func (a *dagAPI) getRun(ctx context.Context, in *RunPath) (*route.Reply[dagRunResponse], error) {
	run, err := a.findRun(ctx, in.DagID, in.RunID)
	if err != nil {
		return nil, err
	}
	return replyWith(a.runOf(run), nil)
}

// A noteChange tells a note that is null, and so removed, from one not given.
type noteChange struct {
	given bool
	text  string
}

// UnmarshalJSON reads a string or null.
func (n *noteChange) UnmarshalJSON(data []byte) error {
	n.given = true
	return json.Unmarshal(data, &n.text)
}

// Schema describes a note to huma.
func (noteChange) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Nullable: true, MaxLength: new(1000)}
}

// TriggerBody is a new run, but for its logical date.
type TriggerBody struct {
	RunID             string     `json:"dag_run_id,omitempty" nullable:"true"`
	DataIntervalStart moment     `json:"data_interval_start" required:"false"`
	DataIntervalEnd   moment     `json:"data_interval_end" required:"false"`
	RunAfter          moment     `json:"run_after" required:"false"`
	Conf              object     `json:"conf" required:"false"`
	Note              noteChange `json:"note" required:"false"`
	model.RunOptions
}

type triggerInput struct {
	DAGPath
	Body struct {
		TriggerBody
		LogicalDate moment `json:"logical_date" doc:"Null means the moment of the trigger."`
	}
}

// isConfined reports whether the caller's params are kept from choosing places and code.
func isConfined(ctx context.Context) bool { return !route.User(ctx).Role.Covers(route.Admin) }

func (a *dagAPI) triggerRun(ctx context.Context, in *triggerInput) (*route.Reply[dagRunResponse], error) {
	body := in.Body
	if body.DataIntervalStart.IsZero() != body.DataIntervalEnd.IsZero() {
		return nil, route.Unprocessable("body", "give both data_interval_start and data_interval_end, or neither")
	}
	run, err := a.scheduler.Trigger(ctx, dispatch.Trigger{
		DagID: in.DagID, RunID: body.RunID, Conf: body.Conf.value, LogicalDate: body.LogicalDate.Time, RunAfter: body.RunAfter.Time,
		DataIntervalStart: body.DataIntervalStart.Time, DataIntervalEnd: body.DataIntervalEnd.Time, By: route.User(ctx).Name,
		Confined: isConfined(ctx), Options: body.RunOptions,
	})
	if err != nil {
		return nil, err
	}
	route.Detail(ctx, "run %s", run.ID)
	route.About(ctx, run.DagID, run.ID)
	if body.Note.text != "" {
		if err := a.service.SetNote(ctx, run, body.Note.text); err != nil {
			return nil, err
		}
	}
	return replyWith(a.afterEdit(ctx, run))
}

// afterEdit reads a run again. One that has just been queued is shown so, as
// callers expect, although a quick run may have ended already.
func (a *dagAPI) afterEdit(ctx context.Context, run *model.Run) (dagRunResponse, error) {
	found, err := a.findRun(ctx, run.DagID, run.ID)
	if err != nil {
		return dagRunResponse{}, err
	}
	if run.State == dag.Queued {
		found.State, found.Started, found.Ended, found.Error = dag.Queued, time.Time{}, time.Time{}, ""
	}
	return a.runOf(found), nil
}

type runPatchInput struct {
	RunPath
	UpdateMask
	Body struct {
		State dag.State  `json:"state,omitempty" enum:"queued,success,failed" nullable:"true"`
		Note  noteChange `json:"note" required:"false"`
	}
}

func (a *dagAPI) patchRun(ctx context.Context, in *runPatchInput) (*route.Reply[dagRunResponse], error) {
	if err := in.check("state", "note"); err != nil {
		return nil, err
	}
	run, err := a.scheduler.Run(ctx, in.DagID, in.RunID)
	marks := in.Body.State != dag.None && in.covers("state")
	if err == nil && marks {
		route.Detail(ctx, "state %s", in.Body.State)
		err = a.scheduler.SetRunState(ctx, run, in.Body.State)
	}
	if err == nil && in.Body.Note.given && in.covers("note") {
		err = a.service.SetNote(ctx, run, in.Body.Note.text)
	}
	if err != nil {
		return nil, err
	}
	if marks && in.Body.State == dag.Queued {
		return replyWith(a.afterEdit(ctx, run))
	}
	return a.getRun(ctx, &in.RunPath)
}

func (a *dagAPI) deleteRun(ctx context.Context, in *RunPath) (*struct{}, error) {
	run, err := a.scheduler.Run(ctx, in.DagID, in.RunID)
	if err != nil {
		return nil, err
	}
	return nil, a.scheduler.DeleteRun(ctx, run)
}

package airflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

type dagDetailsResponse struct {
	DAGResponse
	Catchup              bool             `json:"catchup"`
	RunTimeout           *string          `json:"dag_run_timeout"`
	AssetExpression      object           `json:"asset_expression"`
	DocMD                *string          `json:"doc_md"`
	StartDate            moment           `json:"start_date"`
	EndDate              moment           `json:"end_date"`
	IsPausedUponCreation bool             `json:"is_paused_upon_creation"`
	Params               object           `json:"params"`
	RenderAsNative       bool             `json:"render_template_as_native_obj"`
	TemplateSearchPath   []string         `json:"template_search_path"`
	Timezone             string           `json:"timezone"`
	LastParsed           moment           `json:"last_parsed"`
	DefaultArgs          object           `json:"default_args"`
	OwnerLinks           object           `json:"owner_links"`
	IsFavorite           bool             `json:"is_favorite"`
	RerunWithLatest      *bool            `json:"rerun_with_latest_version"`
	ActiveRuns           int              `json:"active_runs_count"`
	Concurrency          int              `json:"concurrency"`
	LatestVersion        dagVersionRecord `json:"latest_dag_version"`
}

func (a *dagAPI) getDetails(ctx context.Context, in *DAGPath) (*route.Reply[dagDetailsResponse], error) {
	status, err := a.scheduler.DAG(ctx, in.DagID)
	if err != nil {
		return nil, err
	}
	d, summary := status.DAG, a.dagOf(status)
	version, err := a.records.VersionOf(ctx, d)
	version.Since = cmp.Or(version.Since, status.Loaded)
	details := dagDetailsResponse{
		DAGResponse: summary, Catchup: d.Schedule.Catchup, AssetExpression: a.assetExpression(d.Schedule),
		DocMD: a.maskedText(d.DocMD), StartDate: moment{d.Schedule.Start}, EndDate: moment{d.Schedule.End},
		IsPausedUponCreation: d.Paused, Params: a.paramsOf(d), Timezone: d.Schedule.Location.String(),
		LastParsed: summary.LastParsedTime, Concurrency: d.MaxActiveTasks, LatestVersion: versionOf(d.ID, version),
	}
	if err == nil {
		details.ActiveRuns, err = a.countRuns(ctx, d.ID, dag.Queued, dag.Running)
	}
	if d.RunTimeout > 0 {
		details.RunTimeout = new("PT" + strconv.FormatFloat(d.RunTimeout.Seconds(), 'f', -1, 64) + "S")
	}
	return replyWith(details, err)
}

func (a *dagAPI) assetExpression(schedule model.Schedule) object {
	if len(schedule.Assets) == 0 {
		return object{}
	}
	describe := func(uris []string) (assets []any) {
		for _, uri := range uris {
			assets = append(assets, new(dag.Object).Set("asset", new(dag.Object).Set("uri", uri).Set("name", uri).Set("group", "asset")))
		}
		return assets
	}
	var assets []any
	for _, set := range schedule.AssetSets {
		assets = append(assets, new(dag.Object).Set("all", describe(set)))
	}
	if assets == nil {
		assets = describe(schedule.Assets)
	}
	condition := "all"
	if schedule.AnyAsset {
		condition = "any"
	}
	return a.maskedObject(new(dag.Object).Set(condition, assets))
}

func (a *dagAPI) paramsOf(d *model.DAG) object {
	params := &dag.Object{}
	for _, param := range d.Params {
		value, _ := param.Schema.Get("default")
		description, _ := param.Schema.Get("description")
		params.Set(param.Name, new(dag.Object).Set("value", value).Set("description", description).Set("schema", param.Schema))
	}
	return a.maskedObject(params)
}

type dagVersionRecord struct {
	ID            string  `json:"id" format:"uuid"`
	Number        int     `json:"version_number"`
	DagID         string  `json:"dag_id"`
	DisplayName   string  `json:"dag_display_name"`
	BundleName    string  `json:"bundle_name"`
	BundleVersion *string `json:"bundle_version"`
	BundleURL     *string `json:"bundle_url"`
	CreatedAt     moment  `json:"created_at"`
}

func versionOf(dagID string, v store.Version) dagVersionRecord {
	return dagVersionRecord{
		ID: uuidOf(v.Hash), Number: v.Number, DagID: dagID, DisplayName: dagID, BundleName: bundleName, CreatedAt: moment{v.Since},
	}
}

// uuidOf gives the same UUID for the same name.
func uuidOf(name string) string { return uuid.NewSHA1(uuid.NameSpaceOID, []byte(name)).String() }

type taskResponse struct {
	TaskID             string          `json:"task_id"`
	DisplayName        string          `json:"task_display_name"`
	Owner              *string         `json:"owner"`
	StartDate          moment          `json:"start_date"`
	EndDate            moment          `json:"end_date"`
	TriggerRule        dag.TriggerRule `json:"trigger_rule"`
	DependsOnPast      bool            `json:"depends_on_past"`
	WaitForDownstream  bool            `json:"wait_for_downstream"`
	Retries            int             `json:"retries"`
	Queue              string          `json:"queue"`
	Pool               string          `json:"pool"`
	PoolSlots          int             `json:"pool_slots"`
	ExecutionTimeout   *timeDelta      `json:"execution_timeout"`
	RetryDelay         *timeDelta      `json:"retry_delay"`
	ExponentialBackoff any             `json:"retry_exponential_backoff" doc:"True or false. For Airflow's Python client from 3.2 on, it is the factor: 2 or 0."`
	PriorityWeight     int             `json:"priority_weight"`
	WeightRule         *string         `json:"weight_rule"`
	UIColor            *string         `json:"ui_color"`
	UIForeground       *string         `json:"ui_fgcolor"`
	TemplateFields     []string        `json:"template_fields"`
	Downstream         []string        `json:"downstream_task_ids"`
	DocMD              *string         `json:"doc_md"`
	OperatorName       string          `json:"operator_name"`
	Params             object          `json:"params"`
	ClassRef           object          `json:"class_ref"`
	IsMapped           bool            `json:"is_mapped"`
	ExtraLinks         []string        `json:"extra_links"`
}

type timeDelta struct {
	Type         string `json:"__type"`
	Days         int64  `json:"days"`
	Seconds      int64  `json:"seconds"`
	Microseconds int64  `json:"microseconds"`
}

func deltaOf(d time.Duration) *timeDelta {
	const day = 24 * time.Hour
	return &timeDelta{"TimeDelta", int64(d / day), int64(d % day / time.Second), (d % time.Second).Microseconds()}
}

func poolOfTask(t *model.Task) string  { return cmp.Or(t.Pool, "default_pool") }
func queueOfTask(t *model.Task) string { return cmp.Or(t.Queue, "default") }

type taskCollection struct {
	Tasks []taskResponse `json:"tasks"`
	Total int            `json:"total_entries"`
}

type tasksInput struct {
	DAGPath
	OrderBy string `query:"order_by" default:"task_id"`
}

func (a *dagAPI) listTasks(ctx context.Context, in *tasksInput) (*route.Reply[taskCollection], error) {
	status, err := a.scheduler.DAG(ctx, in.DagID)
	if err != nil {
		return nil, err
	}
	tasks := a.tasksOf(ctx, status.DAG)
	byID := func(a, b taskResponse) int { return cmp.Compare(a.TaskID, b.TaskID) }
	err = arrange(tasks, []string{in.OrderBy}, orders[taskResponse]{
		"task_id": byID, "task_display_name": byID,
		"retries":         func(a, b taskResponse) int { return cmp.Compare(a.Retries, b.Retries) },
		"priority_weight": func(a, b taskResponse) int { return cmp.Compare(a.PriorityWeight, b.PriorityWeight) },
		"operator_name":   func(a, b taskResponse) int { return cmp.Compare(a.OperatorName, b.OperatorName) },
	})
	return replyWith(taskCollection{tasks, len(tasks)}, err)
}

func (a *dagAPI) getTask(ctx context.Context, in *struct {
	DAGPath
	TaskID string `path:"task_id"`
}) (*route.Reply[taskResponse], error) {
	status, err := a.scheduler.DAG(ctx, in.DagID)
	if err != nil {
		return nil, err
	}
	return pick(a.tasksOf(ctx, status.DAG), func(t taskResponse) bool { return t.TaskID == in.TaskID }, "task %q of DAG %q", in.TaskID, in.DagID)
}

// backoffFor gives retry_exponential_backoff in the one type that the caller accepts. Airflow 3.2
// changed it from a boolean to a number, and each release of the Python client refuses the other.
func backoffFor(ctx context.Context, doubles bool) any {
	var major, minor int
	_, _ = fmt.Sscanf(route.Request(ctx).UserAgent(), "OpenAPI-Generator/%d.%d", &major, &minor) // Other callers leave them 0.
	switch {
	case major < 3 || major == 3 && minor < 2:
		return doubles
	case doubles:
		return 2
	}
	return 0
}

func (a *dagAPI) tasksOf(ctx context.Context, d *model.DAG) []taskResponse {
	a.workspace.Protect(d, nil)
	downstream := map[string][]string{}
	for _, t := range d.Tasks {
		for _, id := range t.Upstream {
			downstream[id] = append(downstream[id], t.ID)
		}
	}
	params, views := a.paramsOf(d), make([]taskResponse, len(d.Tasks))
	for i, t := range d.Tasks {
		slices.Sort(downstream[t.ID])
		views[i] = taskResponse{
			TaskID: t.ID, DisplayName: t.ID, StartDate: moment{d.Schedule.Start}, EndDate: moment{d.Schedule.End},
			TriggerRule: cmp.Or(t.TriggerRule, dag.AllSuccess), DependsOnPast: t.DependsOnPast, Retries: t.Retries,
			Queue: queueOfTask(t), Pool: poolOfTask(t), PoolSlots: max(t.PoolSlots, 1), RetryDelay: deltaOf(t.RetryDelay),
			ExponentialBackoff: backoffFor(ctx, t.ExponentialBackoff), PriorityWeight: t.PriorityWeight, TemplateFields: []string{},
			Downstream: append([]string{}, downstream[t.ID]...), DocMD: a.maskedText(t.DocMD), OperatorName: t.OperatorName(),
			Params: params, IsMapped: t.Expand != nil, ExtraLinks: []string{},
		}
		if t.Timeout > 0 {
			views[i].ExecutionTimeout = deltaOf(t.Timeout)
		}
		for _, arg := range t.Args {
			views[i].TemplateFields = append(views[i].TemplateFields, arg.Key)
		}
	}
	return views
}

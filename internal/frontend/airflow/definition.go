package airflow

import (
	"encoding/json"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

const (
	// OperatorName is the operator of every task that needs Python.
	OperatorName = "airflow"
	// CallbackID is the id, and the first Arg, of the task that runs a DAG's callbacks.
	CallbackID = "<dag callbacks>"
	// aliasPrefix makes an asset's URI of an alias's name.
	aliasPrefix = "alias:"
)

// A Definition is one Python DAG, as program/pintail_parse.py describes it. It
// is kept with each run, so that the DAG can be rebuilt with no Python.
type Definition struct {
	ID   string `json:"dag_id"`
	Line int    `json:"line"`
	// Refusals are why the DAG cannot run here. With any, the rest may be missing.
	Refusals []Refusal `json:"refusals"`

	// Version is the Airflow whose meaning the file has. It is 0, for 3, in older runs.
	Version       int      `json:"airflow_version"`
	VersionReason string   `json:"version_reason"`
	Notes         []string `json:"notes"`

	FailFast       bool               `json:"fail_fast"`
	PauseAfter     int                `json:"max_consecutive_failed_dag_runs"`
	Description    string             `json:"description"`
	DocMD          string             `json:"doc_md"`
	Tags           []string           `json:"tags"`
	Paused         bool               `json:"paused"`
	MaxActiveRuns  int                `json:"max_active_runs"`
	MaxActiveTasks int                `json:"max_active_tasks"`
	RunTimeout     seconds            `json:"dagrun_timeout"`
	Schedule       ScheduleDefinition `json:"schedule"`
	// Params map names to JSON Schemas, in the order that they were written.
	Params json.RawMessage `json:"params"`

	HasSuccessCallback bool `json:"has_on_success_callback"`
	HasFailureCallback bool `json:"has_on_failure_callback"`

	Tasks []*TaskDefinition `json:"tasks"`
	// Groups are by their full ids.
	Groups map[string]GroupDefinition `json:"groups"`

	byID map[string]*TaskDefinition
	// digest stands for the DAG's source.
	digest func() string
}

// definitionOf returns what a Python DAG was built from, or nil for any other DAG.
func definitionOf(d *model.DAG) *Definition {
	definition, _ := d.FrontendData.(*Definition)
	return definition
}

// Task returns the task with the given id, or nil.
func (d *Definition) Task(id string) *TaskDefinition { return d.byID[id] }

// A Refusal is a fault in a file, or a feature that is not supported.
type Refusal struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// A ScheduleDefinition is a timetable, in the terms of dag.Schedule.
type ScheduleDefinition struct {
	Cron     string  `json:"cron"`
	Every    seconds `json:"every"`
	Interval bool    `json:"interval"`
	// Timezone is a name, or else Offset is seconds east of UTC.
	Timezone string    `json:"timezone"`
	Offset   int       `json:"offset"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	Catchup  bool      `json:"catchup"`
	// Listed has the slots of any other timetable, each as its run_after and its interval.
	Listed *struct {
		Summary     string         `json:"summary"`
		SkipsMissed bool           `json:"skips_missed"`
		Slots       [][3]time.Time `json:"slots"`
	} `json:"listed"`
	// Assets start a run once all the assets of any one of these lists have changed.
	Assets [][]AssetDefinition `json:"assets"`
}

// A TaskDefinition is one operator of a DAG.
type TaskDefinition struct {
	ID   string `json:"task_id"`
	Line int    `json:"line"`
	// Class is the operator's name as Airflow shows it, such as BashOperator or @task.
	Class string `json:"class"`
	// Empty says that the task succeeds with no process.
	Empty bool `json:"empty"`
	// Groups are the ids of the groups around the task, outermost first.
	Groups      []string        `json:"groups"`
	Upstream    []string        `json:"upstream"`
	TriggerRule dag.TriggerRule `json:"trigger_rule"`

	Retries            int     `json:"retries"`
	RetryDelay         seconds `json:"retry_delay"`
	ExponentialBackoff bool    `json:"retry_exponential_backoff"`
	MaxRetryDelay      seconds `json:"max_retry_delay"`
	Timeout            seconds `json:"execution_timeout"`
	DependsOnPast      bool    `json:"depends_on_past"`
	IgnoresFirstPast   bool    `json:"ignore_first_depends_on_past"`
	WaitsForDownstream bool    `json:"wait_for_downstream"`
	// Start and End are set where they are narrower than the DAG's.
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`

	Pool      string `json:"pool"`
	PoolSlots int    `json:"pool_slots"`
	// MaxActive, unless 0, limits the task's instances that run at once, across runs.
	MaxActive int `json:"max_active"`
	// PriorityWeight has the weight rule applied.
	PriorityWeight int    `json:"priority_weight"`
	Queue          string `json:"queue"`
	DocMD          string `json:"doc_md"`

	IsSetup       bool     `json:"is_setup"`
	IsTeardown    bool     `json:"is_teardown"`
	IgnoreFailure bool     `json:"incidental"`
	Setups        []string `json:"setups"`
	Teardowns     []string `json:"teardowns"`

	// Expand is set if the task itself is mapped, and MappedGroup if a group
	// around it is. Never both: such a DAG is refused.
	Expand      *Length `json:"expand"`
	MappedGroup string  `json:"mapped_group"`
	// Feeds says that some Length counts this task's return value.
	Feeds bool `json:"feeds"`

	Inlets  []AssetDefinition `json:"inlets"`
	Outlets []AssetDefinition `json:"outlets"`
}

// A GroupDefinition is a task group.
type GroupDefinition struct {
	// Tasks are its members at any depth.
	Tasks  []string `json:"tasks"`
	Expand *Length  `json:"expand"`
}

// A Length says how many items a mapped task or group has.
type Length struct {
	// Kind is one of:
	//   - "literal": Count
	//   - "xcom": the length of TaskID's return value or, if that task is
	//     mapped or in a mapped group, how many of its items returned a value
	//   - "product", "sum", "min" or "max": that of the lengths in Of
	Kind   string   `json:"kind"`
	Count  int      `json:"count"`
	TaskID string   `json:"task_id"`
	Of     []Length `json:"of"`
}

// An AssetDefinition is an asset, an alias, or a reference to an asset.
type AssetDefinition struct {
	// Kind is "asset", "alias" (with no URI), "name_ref" or "uri_ref".
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	URI   string `json:"uri"`
	Group string `json:"group"`
	// Extra is a JSON object, or missing.
	Extra json.RawMessage `json:"extra"`
}

// seconds are a duration as Python gives it.
type seconds float64

func (s seconds) duration() time.Duration {
	const longest = 290 * 365 * 24 * 60 * 60 // Just within a Duration.
	return time.Duration(min(float64(s), longest) * float64(time.Second)).Round(time.Microsecond)
}

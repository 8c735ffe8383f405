package yaml

import (
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/project/registry"
)

// These structs list and describe the keys that are no operator's. A field of
// type any has a schema of its own in FileSchema.

type keysOfDAG struct {
	ID             string         `key:"dag_id" doc:"The DAG's id. By default, the file's name."`
	Description    string         `key:"description" doc:"A line about the DAG."`
	DocMD          string         `key:"doc_md" doc:"Notes for readers, in Markdown."`
	Tags           []string       `key:"tags" doc:"Words to find the DAG by."`
	Schedule       any            `key:"schedule" doc:"Cron, a preset such as @daily, a duration, or assets. Without one, runs are manual."`
	Timetable      string         `key:"timetable" default:"trigger" enum:"trigger,interval" doc:"With interval, each run covers the time since the one before."`
	Timezone       string         `key:"timezone" default:"UTC" doc:"The zone of the schedule and of dates, such as Europe/Paris."`
	Start          string         `key:"start_date" doc:"The first logical date: a date or an ISO 8601 time."`
	End            string         `key:"end_date" doc:"The last logical date: a date or an ISO 8601 time."`
	Catchup        bool           `key:"catchup" doc:"Run every slot since start_date, and not only the latest."`
	Paused         bool           `key:"paused" doc:"Start paused."`
	Reuse          bool           `key:"reuse" doc:"Do not run a task whose table is certain to come out the same."`
	MaxActiveRuns  int            `key:"max_active_runs" default:"1" doc:"Runs at once."`
	MaxActiveTasks int            `key:"max_active_tasks" default:"16" doc:"Tasks at once."`
	Timeout        time.Duration  `key:"dagrun_timeout" doc:"The longest that a run may take."`
	Params         map[string]any `key:"params" doc:"Inputs to a run, each a default or a JSON Schema."`
	DefaultArgs    any            `key:"default_args" doc:"Task keys, given to every task that accepts them."`
	OnFailure      recipients     `key:"on_failure" doc:"Whom to tell when a run fails."`
	OnSuccess      recipients     `key:"on_success" doc:"Whom to tell when a run succeeds."`
	OnLate         lateRecipients `key:"on_late" doc:"Whom to tell when a run is late."`
	Tasks          any            `key:"tasks" doc:"A map from id to task or group."`
}

type keysOfGroup struct {
	Tasks       any      `key:"tasks" doc:"The tasks of a group, by id."`
	DependsOn   []string `key:"depends_on" doc:"Tasks or groups that come before the group's first tasks."`
	DefaultArgs any      `key:"default_args" doc:"Task keys, given to every task of the group that accepts them."`
	DocMD       string   `key:"doc_md" doc:"Notes for readers, in Markdown."`
}

type keysOfTask struct {
	DependsOn      []string      `key:"depends_on" doc:"Upstream tasks or groups. ref('task') in a template adds one too."`
	TriggerRule    any           `key:"trigger_rule" default:"all_success" doc:"How the upstream tasks must have ended for this one to run."`
	Teardown       bool          `key:"teardown" doc:"Run once the upstream tasks are done, however they ended, and do not decide the run's state."`
	Retries        int           `key:"retries" default:"0" doc:"Tries after the first."`
	RetryDelay     time.Duration `key:"retry_delay" default:"5m" doc:"The wait before a retry."`
	Backoff        bool          `key:"retry_exponential_backoff" doc:"Double the delay with each try."`
	MaxRetryDelay  time.Duration `key:"max_retry_delay" doc:"The longest delay."`
	Timeout        time.Duration `key:"execution_timeout" doc:"The longest that one try may take."`
	DependsOnPast  bool          `key:"depends_on_past" doc:"Hold the task until it succeeded or was skipped in the previous run."`
	Pool           string        `key:"pool" doc:"The pool whose slots the task holds while it runs."`
	PoolSlots      int           `key:"pool_slots" default:"1" doc:"How many slots it holds."`
	PriorityWeight int           `key:"priority_weight" default:"1" doc:"Higher starts first."`
	Queue          string        `key:"queue" doc:"With several machines, the queue of the workers that may run it."`
	Description    string        `key:"description" doc:"A line about what the task makes. It is stored as the comment on its table."`
	DocMD          string        `key:"doc_md" doc:"Notes for readers, in Markdown."`
	Outlets        []string      `key:"outlets" doc:"The URIs of assets that the task changes."`
	Tags           []string      `key:"tags" doc:"Words to select the task by, as in --select tag:name."`
	Expand         any           `key:"expand" doc:"A list, or a template that gives one. The task runs once for each {{ item }}."`
}

type recipients struct {
	ConnID string   `key:"conn_id" required:"true" doc:"A webhook, Slack or SMTP connection."`
	To     []string `key:"to" doc:"Channels or addresses."`
}

type lateRecipients struct {
	recipients
	After time.Duration `key:"after" required:"true" doc:"How long after it was due a run is late."`
}

type assetSchedule struct {
	All []string `key:"assets" doc:"Run once all of these have changed."`
	Any []string `key:"any_asset" doc:"Run when any of these changes."`
}

var (
	dagKeys   = sync.OnceValue(keyNames[keysOfDAG])
	groupKeys = sync.OnceValue(keyNames[keysOfGroup])
)

func keyNames[T any]() []string { return (&registry.Kind{Keys: registry.KeysOf[T]()}).KeyNames() }

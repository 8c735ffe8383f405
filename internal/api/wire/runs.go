package wire

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// RunPath names a run.
type RunPath struct {
	DagID string `path:"dag_id"`
	RunID string `path:"run_id"`
}

// RunSummary is a run in a list.
type RunSummary struct {
	DagID       string    `json:"dag_id"`
	RunID       string    `json:"run_id"`
	State       dag.State `json:"state"`
	LogicalDate time.Time `json:"logical_date"`
	Started     time.Time `json:"start_date,omitzero"`
	Ended       time.Time `json:"end_date,omitzero"`
}

// HistoryRun is a run with the states of its tasks.
type HistoryRun struct {
	runSummary
	Type     string      `json:"run_type"`
	RunAfter time.Time   `json:"run_after"`
	States   []dag.State `json:"states" ts:"(State | \"\")[]" doc:"One for each of tasks, and empty for a task with no state. Those at the end may be left out."`
	Seconds  []*float64  `json:"seconds" doc:"One for each of states, from the first try to the end of the last, and null for a task that has not both started and ended."`
}

// History is a page of a DAG's runs.
type History struct {
	Tasks []string     `json:"tasks"`
	Runs  []HistoryRun `json:"runs"`
	Older string       `json:"older,omitempty" doc:"The value of before that gives the next page, if there is one."`
	Newer *string      `json:"newer,omitempty" doc:"The same for the page of later runs. It is empty for the first page."`
}

// HistoryFilter picks a page of a DAG's runs.
type HistoryFilter struct {
	DagID    string   `path:"dag_id"`
	RunID    string   `query:"run_id"`
	State    string   `query:"state" enum:"queued,running,success,failed"`
	Before   string   `query:"before"`
	Through  string   `query:"through" doc:"In place of before, the id of a run with which to start the page."`
	Limit    int      `query:"limit" default:"25" minimum:"1" maximum:"500"`
	TaskIDs  []string `query:"task_id,explode" maxItems:"100" doc:"The default is every task."`
	OnlyRuns bool     `query:"only_runs" doc:"Leaves out the tasks."`
}

// RunInput names a run, and says how much of it is wanted.
type RunInput struct {
	RunPath
	Results string `query:"results" enum:"full,brief" doc:"brief keeps only results that are a table or a path, counts items without listing them, and adds the run's params and each task's earlier tries."`
}

// Embedded under this name, the fields are left out of the OpenAPI document of a HistoryRun.
type runSummary = RunSummary

// NewHistoryRun describes a run with room for so many tasks.
func NewHistoryRun(run *model.Run, tasks int) HistoryRun {
	return HistoryRun{Summarize(run), run.Type, run.RunAfter, make([]dag.State, tasks), make([]*float64, tasks)}
}

// Summarize describes a run for a list.
func Summarize(run *model.Run) RunSummary {
	return RunSummary{run.DagID, run.ID, run.State, run.LogicalDate, run.Started, run.Ended}
}

// Model undoes Summarize.
func (r RunSummary) Model() *model.Run {
	return &model.Run{DagID: r.DagID, ID: r.RunID, State: r.State, LogicalDate: r.LogicalDate, Started: r.Started, Ended: r.Ended}
}

// A RunFilter picks runs. A zero field picks them all.
type RunFilter struct {
	DagID string    `query:"dag_id"`
	RunID string    `query:"run_id"`
	State dag.State `query:"state" enum:"queued,running,success,failed"`
	Limit int       `query:"limit" minimum:"0" doc:"The default, 0, lists them all."`
}

// A Run is a run with its tasks. Unlike a summary, it has null for a time that is yet to come.
type Run struct {
	RunSummary
	Started   *time.Time `json:"start_date"`
	Ended     *time.Time `json:"end_date"`
	Error     *string    `json:"error"`
	CanCancel bool       `json:"can_cancel"`
	*RunOrigin
	Tasks TaskRuns `json:"tasks" ts:"Record<string, TaskRun>" doc:"A partial run has only some of its DAG's tasks."`
}

// A RunOrigin says what started a run. It is sent only with brief results.
type RunOrigin struct {
	Type   string  `json:"run_type"`
	By     *string `json:"triggered_by"`
	Served bool    `json:"served"`
	Params Value   `json:"params" ts:"Record<string, unknown>"`
}

// Model gives the run, and its tasks in file order, each followed by its items.
func (r Run) Model() (run *model.Run, instances []*model.Instance) {
	run = r.RunSummary.Model()
	run.Started, run.Ended, run.Error = orZero(r.Started), orZero(r.Ended), orZero(r.Error)
	for _, task := range r.Tasks {
		instances = append(instances, task.instance(task.ID))
		for _, item := range task.Items {
			instances = append(instances, item.instance(task.ID))
		}
	}
	return run, instances
}

// A Trigger asks for a run. All but DagID may be zero.
type Trigger struct {
	DagID, RunID string
	// Params are name=value texts.
	Params      []string
	LogicalDate time.Time
	Options     model.RunOptions
}

// An Execution is a run that is about to start or to go on.
type Execution struct {
	Run *model.Run
	// ChangedFile names the DAG's file, if that has changed since the run started.
	ChangedFile string
	// Drive takes the run to its end in this process. It is nil if a server does that.
	Drive func(context.Context, Watcher) ([]*model.Instance, error)
}

// A Watcher is told of a run's progress.
type Watcher interface {
	Changed(instances []model.Instance)
	// Notice gets what an instance is waiting for, or the run if name is empty.
	Notice(name, message string)
}

// A ServerEvent says that something has changed.
type ServerEvent struct {
	Kind  string `json:"kind" enum:"run,task,dags,store"`
	DagID string `json:"dag_id,omitempty"`
	RunID string `json:"run_id,omitempty"`
	// State is that of the task, or else of the run. It is absent with no run, and null with no state.
	State      *Value `json:"state,omitempty" ts:"State"`
	*TaskEvent `ts:"-"`
}

// A TaskEvent is the part of a ServerEvent that names a task.
type TaskEvent struct {
	TaskID   string `json:"task_id"`
	MapIndex int    `json:"map_index"`
	Status
}

package airflow

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/store"
)

// InstancePath names a task of a run in a route's path.
type InstancePath struct {
	RunPath
	TaskID string `path:"task_id"`
}

type taskInstanceResponse struct {
	ID               string           `json:"id"`
	TaskID           string           `json:"task_id"`
	DagID            string           `json:"dag_id"`
	RunID            string           `json:"dag_run_id"`
	MapIndex         int              `json:"map_index"`
	LogicalDate      moment           `json:"logical_date"`
	RunAfter         moment           `json:"run_after"`
	StartDate        moment           `json:"start_date"`
	EndDate          moment           `json:"end_date"`
	Duration         *float64         `json:"duration"`
	State            *dag.State       `json:"state"`
	TryNumber        int              `json:"try_number"`
	MaxTries         int              `json:"max_tries"`
	TaskDisplayName  string           `json:"task_display_name"`
	DagDisplayName   string           `json:"dag_display_name"`
	Hostname         *string          `json:"hostname"`
	Unixname         *string          `json:"unixname"`
	Pool             string           `json:"pool"`
	PoolSlots        int              `json:"pool_slots"`
	Queue            string           `json:"queue"`
	PriorityWeight   int              `json:"priority_weight"`
	Operator         *string          `json:"operator"`
	OperatorName     *string          `json:"operator_name"`
	QueuedWhen       moment           `json:"queued_when"`
	ScheduledWhen    moment           `json:"scheduled_when"`
	PID              *int             `json:"pid"`
	Executor         *string          `json:"executor"`
	ExecutorConfig   string           `json:"executor_config"`
	Note             *string          `json:"note"`
	RenderedMapIndex *string          `json:"rendered_map_index"`
	RenderedFields   struct{}         `json:"rendered_fields"`
	Trigger          object           `json:"trigger"`
	TriggererJob     object           `json:"triggerer_job"`
	Version          dagVersionRecord `json:"dag_version"`
	Reason           engine.Reason    `json:"reason,omitempty" enum:"selected,waiting,new,input,setup,teardown" doc:"In the answer to a clear, why the task will run. Airflow has no such field."`
	Error            *string          `json:"error,omitempty" doc:"Why the last attempt failed. Airflow has no such field."`
}

type taskInstanceCollection struct {
	Instances []taskInstanceResponse `json:"task_instances"`
	Total     int                    `json:"total_entries"`
}

// instancesOf shows instances with the definitions that their runs have.
func (a *dagAPI) instancesOf(ctx context.Context, found []*store.FoundInstance) ([]taskInstanceResponse, error) {
	definitions := map[string]map[string]*model.Task{}
	views := make([]taskInstanceResponse, len(found))
	for i, instance := range found {
		tasks, loaded := definitions[instance.Run.Version.Hash]
		if !loaded {
			var err error
			if tasks, err = a.tasksOfRun(ctx, instance.Run.Run); err != nil {
				return nil, err
			}
			definitions[instance.Run.Version.Hash] = tasks
		}
		task := tasks[instance.TaskID]
		if task == nil {
			task = &model.Task{}
		}
		views[i] = a.instanceOf(instance, task)
	}
	return views, nil
}

// tasksOfRun gives none if the definition needs an operator that this program
// lacks, so that the run's history can still be read.
func (a *dagAPI) tasksOfRun(ctx context.Context, run model.Run) (map[string]*model.Task, error) {
	tasks := map[string]*model.Task{}
	d, err := a.scheduler.Definition(ctx, &run)
	if _, unloadable := errors.AsType[model.Problems](err); unloadable {
		return tasks, nil
	} else if err != nil {
		return nil, err
	}
	for _, task := range d.Tasks {
		tasks[task.ID] = task
	}
	return tasks, nil
}

func (a *dagAPI) instanceOf(i *store.FoundInstance, task *model.Task) taskInstanceResponse {
	run := &i.Run
	view := taskInstanceResponse{
		ID: uuidOf(run.Key + i.Name()), TaskID: i.TaskID, DagID: run.DagID, RunID: run.ID, MapIndex: i.MapIndex,
		LogicalDate: moment{run.LogicalDate}, RunAfter: moment{run.RunAfter}, StartDate: moment{i.Started}, EndDate: moment{i.Ended},
		Duration: secondsBetween(i.Started, i.Ended), State: wire.OrNull(i.State), TryNumber: i.TryNumber, MaxTries: task.Retries,
		TaskDisplayName: i.TaskID, DagDisplayName: run.DagID, Pool: poolOfTask(task), PoolSlots: max(task.PoolSlots, 1),
		Queue: queueOfTask(task), PriorityWeight: task.PriorityWeight, Operator: wire.OrNull(task.OperatorName()), OperatorName: wire.OrNull(task.OperatorName()),
		ExecutorConfig: "{}", Note: a.maskedText(i.Note), Version: versionOf(run.DagID, run.Version),
	}
	if i.MapIndex != model.NotMapped {
		view.RenderedMapIndex = new(strconv.Itoa(i.MapIndex))
	}
	if i.Error != nil {
		view.Error = a.maskedText(i.Error.Summary())
	}
	return view
}

// InstanceFilter picks a page of task instances.
type InstanceFilter struct {
	Paging
	RunDates
	Timings
	Durations
	NamePattern string   `query:"task_display_name_pattern" maxLength:"1000"`
	Group       string   `query:"task_group_id"`
	States      []string `query:"state,explode" maxItems:"100" enum:"none,no_status,removed,scheduled,queued,running,success,restarting,failed,up_for_retry,up_for_reschedule,upstream_failed,skipped,deferred"`
	Versions    []int    `query:"version_number,explode" maxItems:"100"`
	Tries       []int    `query:"try_number,explode" maxItems:"100"`
	MapIndexes  []int    `query:"map_index,explode" maxItems:"100"`
	DagPattern  string   `query:"dag_id_pattern" maxLength:"1000"`
	RunPattern  string   `query:"run_id_pattern" maxLength:"1000"`
}

func (in *InstanceFilter) narrow(q *store.Search) error {
	in.RunDates.narrow(q)
	in.Timings.narrow(q, store.TaskStartField, store.TaskEndField)
	in.Durations.narrow(q, store.TaskSecondsField)
	containing(q, store.RunDagField, in.DagPattern)
	containing(q, store.RunIDField, in.RunPattern)
	q.States = statesOf(in.States)
	store.Among(q, store.RunVersionField, in.Versions)
	store.Among(q, store.TryNumberField, in.Tries)
	store.Among(q, store.MapIndexField, in.MapIndexes)
	containing(q, store.TaskIDField, in.NamePattern)
	if in.Group != "" {
		q.Where(store.TaskIDField, ">", in.Group+".")
		q.Where(store.TaskIDField, "<", in.Group+"/") // The character after the dot.
	}
	// Across runs, Airflow's default order would mean sorting the whole history.
	if len(in.OrderBy) == 0 && q.RunID != "" {
		q.OrderBy(store.MapIndexField, false)
	}
	return orderSearch(q, in.OrderBy, map[string]store.Field{
		"id": store.RunKeyField, "task_id": store.TaskIDField, "state": store.TaskStateField, "try_number": store.TryNumberField,
		"map_index": store.MapIndexField, "rendered_map_index": store.MapIndexField, "duration": store.TaskSecondsField,
		"start_date": store.TaskStartField, "end_date": store.TaskEndField, "run_after": store.RunAfterField,
		"logical_date": store.LogicalDateField, "data_interval_start": store.IntervalStartField, "data_interval_end": store.IntervalEndField,
	})
}

func (a *dagAPI) listInstances(ctx context.Context, in *struct {
	RunPath
	InstanceFilter
	Only string `query:"task_id"`
}) (*route.Reply[taskInstanceCollection], error) {
	return a.searchInstances(ctx, in.RunPath, &in.InstanceFilter, func(q *store.Search) { q.TaskID = in.Only })
}

func (a *dagAPI) searchInstances(ctx context.Context, path RunPath, in *InstanceFilter, more func(*store.Search)) (*route.Reply[taskInstanceCollection], error) {
	q, err := a.searchIn(ctx, path.DagID, path.RunID, in.Window)
	if err == nil {
		more(&q)
		err = in.narrow(&q)
	}
	if err != nil {
		return nil, err
	}
	found, total, err := a.records.SearchInstances(ctx, q)
	if err != nil {
		return nil, err
	}
	views, err := a.instancesOf(ctx, found)
	return replyWith(taskInstanceCollection{views, total}, err)
}

func (a *dagAPI) findInstance(ctx context.Context, path InstancePath, mapIndex int) (*store.FoundInstance, error) {
	q := store.Search{DagID: path.DagID, RunID: path.RunID, Limit: 1}
	q.Where(store.TaskIDField, "=", path.TaskID)
	q.Where(store.MapIndexField, ">=", mapIndex)
	found, _, err := a.records.SearchInstances(ctx, q)
	if err != nil {
		return nil, err
	}
	if len(found) > 0 && found[0].MapIndex == mapIndex {
		return found[0], nil
	}
	name := (&model.Instance{TaskID: path.TaskID, MapIndex: mapIndex}).Name()
	err = fmt.Errorf("task %q of run %q of DAG %q %w", name, path.RunID, path.DagID, model.ErrNotFound)
	if len(found) > 0 && mapIndex == model.NotMapped {
		err = fmt.Errorf("%w; it is mapped, so ask for its items by map_index", err)
	}
	return nil, err
}

func (a *dagAPI) getInstance(ctx context.Context, in *ItemQuery) (*route.Reply[taskInstanceResponse], error) {
	found, err := a.findInstance(ctx, in.InstancePath, in.MapIndex)
	if err != nil {
		return nil, err
	}
	views, err := a.instancesOf(ctx, []*store.FoundInstance{found})
	if err != nil {
		return nil, err
	}
	return replyWith(views[0], nil)
}

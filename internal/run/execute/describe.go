package execute

import (
	"context"

	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// Describe gives what an operator may know of the attempt, all but its log.
func (e *Executor) Describe(a Attempt) *operator.Task {
	task := e.Env()
	if scoped, ok := a.Others.(scopedOthers); ok {
		task.Connections, task.Runs = e.Connections.Within(scoped.masker), scopedRuns{e.Runs, scoped.masker}
	}
	task.DagID, task.RunID, task.RunType, task.TaskID = a.Run.DagID, a.Run.ID, a.Run.Type, a.Task.ID
	task.MapIndex, task.Item, task.TryNumber = a.Instance.MapIndex, a.Instance.Item, a.Instance.TryNumber
	task.Generation, task.FullRefresh = a.Instance.Generation, a.Run.Options.FullRefresh
	task.RetriesLeft = max(a.Task.Retries-a.Instance.RetriesUsed, 0)
	task.LogicalDate, task.Params = a.Run.LogicalDate, a.Run.Params
	task.DataIntervalStart, task.DataIntervalEnd = a.Run.DataIntervalStart, a.Run.DataIntervalEnd
	task.Started, task.Timezone = a.Instance.Started, a.DAG.Schedule.Location
	task.DS = a.DAG.DayOf(a.Run)
	task.Description = a.Task.Description
	task.RunKey, task.Scratch = a.Run.Key, e.Scratch(a.Run)
	return task
}

// Env gives the part of a task that is the same for all.
func (e *Executor) Env() *operator.Task {
	return &operator.Task{
		Home: e.Home, Connections: e.Connections, Files: e.Files, Runs: e.Runs,
		Env: &taskenv.Env{Databases: e.Databases, Processes: e.Processes, CloudQueryURL: e.CloudQueryURL},
	}
}

// IsRepeatable reports whether an attempt that a crash cut off may simply start again.
func (e *Executor) IsRepeatable(ctx context.Context, a Attempt) bool {
	op, _ := e.Build(ctx, a)
	if waiter, waits := op.(interface {
		IsWaiting(context.Context, Attempt) bool
	}); waits {
		return waiter.IsWaiting(ctx, a)
	}
	repeater, knows := op.(operator.Repeater)
	return knows && repeater.Repeatable()
}

// keepsTime reports whether a task's operator applies the timeout itself.
func (e *Executor) keepsTime(task *model.Task) bool {
	_, keeps := e.Catalog.Kind(task.Operator).Prototype.(interface{ KeepsTime() })
	return keeps
}

// IsInert reports whether running the task would do nothing.
func (e *Executor) IsInert(task *model.Task) bool {
	_, inert := e.Catalog.Kind(task.Operator).Prototype.(operator.Inert)
	return inert
}

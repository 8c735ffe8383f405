package airflow

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/operator"
)

// An Operator runs a task of a Python DAG.
type Operator struct {
	TaskID  string `key:"airflow" doc:"The id of a task in a Python DAG."`
	Runtime *Runtime
}

// Run makes an attempt at the task, or runs the DAG's callbacks.
func (o *Operator) Run(ctx context.Context, task *operator.Task) (any, error) {
	a, err := o.attemptOf(ctx, task)
	if err != nil {
		return nil, err
	}
	if o.TaskID == CallbackID {
		return nil, a.runCallbacks(ctx)
	}
	return a.run(ctx)
}

// KeepsTime says that the SDK applies execution_timeout, so that on_kill and the callbacks run.
func (*Operator) KeepsTime() {}

// IsWaiting reports whether a try has been rescheduled or deferred, and has not yet resumed.
func (o *Operator) IsWaiting(ctx context.Context, at execute.Attempt) bool {
	a, err := o.Runtime.newAttempt(ctx, at, nil)
	return err == nil && a.loadProgress(ctx) == nil && a.progress.Waiting
}

// Items gives the indexes of a mapped task. The child works out what each one stands for.
func (o *Operator) Items(ctx context.Context, task *operator.Task) ([]any, error) {
	a, err := o.attemptOf(ctx, task)
	if err != nil {
		return nil, err
	}
	count, err := a.count(ctx, a.lengthOf(o.TaskID))
	if err != nil {
		return nil, err
	} else if count > model.MaxExpandItems {
		return nil, errors.New("expand has more items than the limit of 100,000")
	}
	return indexes(count), nil
}

func (o *Operator) attemptOf(ctx context.Context, task *operator.Task) (*attempt, error) {
	at, _ := execute.AttemptOf(ctx)
	return o.Runtime.newAttempt(ctx, at, task)
}

func indexes(count int) []any {
	all := make([]any, count)
	for i := range all {
		all[i] = int64(i)
	}
	return all
}

// lengthOf gives nil for a task that is neither mapped nor in a mapped group.
func (a *attempt) lengthOf(taskID string) *Length {
	task := a.definition.Task(taskID)
	if task.MappedGroup != "" {
		return a.definition.Groups[task.MappedGroup].Expand
	}
	return task.Expand
}

// count stops just past the limit on items, so that a product cannot overflow.
func (a *attempt) count(ctx context.Context, length *Length) (total int, err error) {
	switch length.Kind {
	case "literal":
		return length.Count, nil
	case "xcom":
		return a.countOutput(ctx, length.TaskID)
	case "product":
		total = 1
	}
	for i := range length.Of {
		part, err := a.count(ctx, &length.Of[i])
		switch {
		case err != nil:
			return 0, err
		case length.Kind == "product":
			total *= part
		case length.Kind == "sum" || i == 0:
			total += part
		case length.Kind == "min":
			total = min(total, part)
		default:
			total = max(total, part)
		}
		total = min(total, model.MaxExpandItems+1)
	}
	return total, nil
}

func (a *attempt) countOutput(ctx context.Context, taskID string) (int, error) {
	query := store.XComQuery{DagID: a.Run.DagID, RunID: a.Run.ID, TaskID: taskID, Key: store.ResultKey}
	if a.lengthOf(taskID) != nil {
		return a.store.CountXComs(ctx, query)
	}
	length, found, err := a.store.XComLength(ctx, query)
	if err == nil && !found {
		err = fmt.Errorf("cannot expand over %s, which has returned no list or dict", taskID)
	}
	return length, err
}

// upstreamIndexes says which items of tasks in mapped groups this one reads.
func (a *attempt) upstreamIndexes(ctx context.Context) fields {
	chosen := fields{}
	for _, id := range a.Task.Upstream {
		switch group := a.definition.Task(id).MappedGroup; group {
		case "":
			chosen[id] = nil
		case a.Task.MappedGroup:
			chosen[id] = a.Instance.MapIndex
		default:
			chosen[id] = nil // A group that could not be expanded has given nothing.
			if count, err := a.count(ctx, a.lengthOf(id)); err == nil {
				chosen[id] = indexes(count)
			}
		}
	}
	return chosen
}

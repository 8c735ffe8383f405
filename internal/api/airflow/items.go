package airflow

import (
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// ItemPath names an item of a mapped task, or with -1 a task, in a route's path.
type ItemPath struct {
	InstancePath
	MapIndex int `path:"map_index" minimum:"-1"`
}

// ItemQuery is ItemPath with the index in the query.
type ItemQuery struct {
	InstancePath
	MapIndex int `query:"map_index" default:"-1" minimum:"-1"`
}

// forItem serves a handler at the path that has the map index in it.
func forItem[Out any](handler func(context.Context, *ItemQuery) (*Out, error)) func(context.Context, *ItemPath) (*Out, error) {
	return func(ctx context.Context, in *ItemPath) (*Out, error) { return handler(ctx, (*ItemQuery)(in)) }
}

type itemsInput struct {
	InstancePath
	InstanceFilter
}

func (a *dagAPI) listItems(ctx context.Context, in *itemsInput) (*route.Reply[taskInstanceCollection], error) {
	task, err := a.service.Task(ctx, &wire.TaskPath{RunPath: wire.RunPath{DagID: in.DagID, RunID: in.RunID}, TaskID: in.TaskID, MapIndex: model.NotMapped})
	if err != nil {
		return nil, err
	} else if !task.Mapped {
		return nil, model.Errorf(model.ErrNotFound, "task %q is not mapped", in.TaskID)
	}
	return a.searchInstances(ctx, in.RunPath, &in.InstanceFilter, func(q *store.Search) {
		q.TaskID = in.TaskID
		q.Where(store.MapIndexField, ">=", 0)
	})
}

func (a *dagAPI) listTries(ctx context.Context, in *ItemQuery) (*route.Reply[taskInstanceCollection], error) {
	latest, err := a.findInstance(ctx, in.InstancePath, in.MapIndex)
	if err != nil {
		return nil, err
	}
	attempts, err := a.service.Attempts(ctx, &latest.Run.Run, &latest.Instance)
	if err != nil {
		return nil, err
	}
	tries := make([]*store.FoundInstance, len(attempts))
	for i, attempt := range attempts {
		tries[i] = &store.FoundInstance{Instance: *attempt, Run: latest.Run}
	}
	if latest.TryNumber == 0 { // Airflow lists a task that has not run as its try 0.
		tries = append(tries, latest)
	}
	views, err := a.instancesOf(ctx, tries)
	return replyWith(taskInstanceCollection{views, len(views)}, err)
}

// TryPath names a try in a route's path.
type TryPath struct {
	Try int `path:"task_try_number" minimum:"0"`
}

type tryInput struct {
	ItemQuery
	TryPath
}

func (a *dagAPI) getTry(ctx context.Context, in *tryInput) (*route.Reply[taskInstanceResponse], error) {
	tries, err := a.listTries(ctx, &in.ItemQuery)
	if err != nil {
		return nil, err
	}
	return pick(tries.Body.Instances, func(try taskInstanceResponse) bool { return try.TryNumber == in.Try }, "try %d of task %q", in.Try, in.TaskID)
}

func (a *dagAPI) getItemTry(ctx context.Context, in *struct {
	ItemPath
	TryPath
}) (*route.Reply[taskInstanceResponse], error) {
	return a.getTry(ctx, &tryInput{ItemQuery(in.ItemPath), in.TryPath})
}

type unmetDependency struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

type dependencyCollection struct {
	Dependencies []unmetDependency `json:"dependencies"`
}

// listDependencies says what keeps a task from starting, as far as the records show.
func (a *dagAPI) listDependencies(ctx context.Context, in *ItemQuery) (*route.Reply[dependencyCollection], error) {
	i, err := a.findInstance(ctx, in.InstancePath, in.MapIndex)
	if err != nil {
		return nil, err
	}
	unmet := []unmetDependency{}
	if i.State == dag.UpForRetry {
		unmet = append(unmet, unmetDependency{"Not In Retry Period", "The task is waiting out its retry delay."})
	}
	if i.State != dag.None {
		return replyWith(dependencyCollection{unmet}, nil)
	}
	if i.Run.State != dag.Running {
		unmet = append(unmet, unmetDependency{"Dagrun Running", fmt.Sprintf("The run's state is %s, and not running.", i.Run.State)})
	}
	tasks, err := a.tasksOfRun(ctx, i.Run.Run)
	if task := tasks[i.TaskID]; task != nil && len(task.Upstream) > 0 {
		q := store.Search{DagID: in.DagID, RunID: in.RunID, Limit: -1}
		store.Among(&q, store.TaskIDField, task.Upstream)
		var upstream []*store.FoundInstance
		upstream, _, err = a.records.SearchInstances(ctx, q)
		if waiting := slices.DeleteFunc(upstream, func(u *store.FoundInstance) bool { return u.State.Finished() }); len(waiting) > 0 {
			reason := fmt.Sprintf("%d upstream task instances have yet to end, such as %s.", len(waiting), waiting[0].Name())
			unmet = append(unmet, unmetDependency{"Trigger Rule", reason})
		}
	}
	return replyWith(dependencyCollection{unmet}, err)
}

type extraLinkCollection struct {
	Links struct{} `json:"extra_links"`
	Total int      `json:"total_entries"`
}

// listLinks agrees with a task's extra_links, which are always empty.
func (a *dagAPI) listLinks(ctx context.Context, in *ItemQuery) (*route.Reply[extraLinkCollection], error) {
	_, err := a.findInstance(ctx, in.InstancePath, in.MapIndex)
	return replyWith(extraLinkCollection{}, err)
}

package airflow

import (
	"context"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/store"
)

// BatchBody is what the two lists that take their filters in a body have in common.
type BatchBody struct {
	RunDates
	Timings
	Durations
	DagIDs  []string `json:"dag_ids,omitempty" maxItems:"1000"`
	OrderBy string   `json:"order_by,omitempty"`
	Limit   *int     `json:"page_limit,omitempty" minimum:"0" default:"100"`
	Offset  int      `json:"page_offset,omitempty" minimum:"0"`
}

func (b *BatchBody) paging() Paging {
	p := Paging{Window: Window{maxPageSize, b.Offset}}
	if b.Limit != nil {
		p.Limit = *b.Limit
	}
	if b.OrderBy != "" {
		p.OrderBy = []string{b.OrderBy}
	}
	return p
}

// among is store.Among, but puts a lone value where the store can pick an index for it.
func among(q *store.Search, field store.Field, values []string, lone *string) {
	if len(values) == 1 && values[0] != "" && *lone == "" {
		*lone = values[0]
	} else {
		store.Among(q, field, values)
	}
}

type runsBatchInput struct {
	DAGPath
	Body struct {
		BatchBody
		States []stateFilter `json:"states,omitempty" maxItems:"100"`
	}
}

func (a *dagAPI) listRunsInBatch(ctx context.Context, in *runsBatchInput) (*route.Reply[dagRunCollection], error) {
	b := &in.Body
	return a.searchRuns(ctx, &runsInput{
		DAGPath: in.DAGPath, Paging: b.paging(), RunDates: b.RunDates, Timings: b.Timings, Durations: b.Durations, States: namesOf(b.States),
	}, b.DagIDs)
}

type instancesBatchInput struct {
	RunPath
	Body struct {
		BatchBody
		RunIDs  []string      `json:"dag_run_ids,omitempty" maxItems:"1000"`
		TaskIDs []string      `json:"task_ids,omitempty" maxItems:"1000"`
		States  []stateFilter `json:"state,omitempty" maxItems:"100"`
	}
}

func (a *dagAPI) listInstancesInBatch(ctx context.Context, in *instancesBatchInput) (*route.Reply[taskInstanceCollection], error) {
	b := &in.Body
	filter := InstanceFilter{Paging: b.paging(), RunDates: b.RunDates, Timings: b.Timings, Durations: b.Durations, States: namesOf(b.States)}
	return a.searchInstances(ctx, in.RunPath, &filter, func(q *store.Search) {
		among(q, store.RunDagField, b.DagIDs, &q.DagID)
		among(q, store.RunIDField, b.RunIDs, &q.RunID)
		among(q, store.TaskIDField, b.TaskIDs, &q.TaskID)
	})
}

package airflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
)

func (res *resources) addBulkChanges(r *route.Router) {
	route.Add(r, at(route.Admin, http.MethodPatch, "/connections", "Change many connections"), res.manyConnections().serve)
	route.Add(r, at(route.Admin, http.MethodPatch, "/variables", "Change many variables"), res.manyVariables().serve)
	route.Add(r, at(route.Admin, http.MethodPatch, "/pools", "Change many pools"), res.manyPools().serve)
	route.Add(r, at(route.Operator, http.MethodPatch, oneRun+"/taskInstances", "Mark many tasks, or change their notes"), res.patchInstances)
}

// manyDefinitions has what connections and variables have in common.
func manyDefinitions[T any](res *resources, kind connection.Kind) bulkTarget[T] {
	return bulkTarget[T]{
		exists: func(ctx context.Context, e entity[T]) (bool, error) {
			entry, err := res.lookUp(ctx, kind, e.name)
			return entry.Source != "", err
		},
		remove: func(ctx context.Context, key string) error { return errorOf(res.deleteDefinition(ctx, kind, key)) },
	}
}

func (res *resources) manyConnections() bulkTarget[ConnectionBody] {
	t := manyDefinitions[ConnectionBody](res, connection.Connections)
	t.nameOf = func(b *ConnectionBody) string { return b.ConnectionID }
	t.create = func(ctx context.Context, b *ConnectionBody) error {
		return errorOf(res.addConnection(ctx, &struct{ Body ConnectionBody }{*b}))
	}
	t.update = func(ctx context.Context, b *ConnectionBody, mask []string) error {
		return errorOf(res.patchConnection(ctx, &connectionPatchInput{b.ConnectionID, FieldMask{mask}, connectionPatchBody{ConnectionBody: *b}}))
	}
	t.overwrite = func(ctx context.Context, b *ConnectionBody) error {
		for _, sent := range []*bool{&b.Description.sent, &b.Host.sent, &b.Login.sent, &b.Schema.sent, &b.Port.sent, &b.Password.sent, &b.Extra.sent} {
			*sent = true
		}
		return t.update(ctx, b, nil)
	}
	return t
}

func (res *resources) manyVariables() bulkTarget[VariableBody] {
	t := manyDefinitions[VariableBody](res, connection.Variables)
	t.nameOf = func(b *VariableBody) string { return b.Key }
	t.create = func(ctx context.Context, b *VariableBody) error {
		return errorOf(res.addVariable(ctx, &struct{ Body VariableBody }{*b}))
	}
	t.update = func(ctx context.Context, b *VariableBody, mask []string) error {
		return errorOf(res.patchVariable(ctx, &variablePatchInput{b.Key, FieldMask{mask}, variablePatchBody{VariableBody: *b}}))
	}
	t.overwrite = func(ctx context.Context, b *VariableBody) error {
		b.Description.sent = true
		return t.update(ctx, b, nil)
	}
	return t
}

func (res *resources) manyPools() bulkTarget[poolBody] {
	update := func(ctx context.Context, b *poolBody, mask []string) error {
		body := poolPatchBody{Slots: &b.Slots, Description: b.Description, IncludeDeferred: omittable[bool]{true, b.IncludeDeferred}}
		return errorOf(res.patchPool(ctx, &poolPatchInput{b.Name, FieldMask{mask}, body}))
	}
	return bulkTarget[poolBody]{
		nameOf: func(b *poolBody) string { return b.Name },
		exists: func(ctx context.Context, e entity[poolBody]) (bool, error) {
			all, err := res.allPools(ctx)
			return slices.ContainsFunc(all, func(pool poolResponse) bool { return pool.Name == e.name }), err
		},
		create: func(ctx context.Context, b *poolBody) error {
			return errorOf(res.addPool(ctx, &struct{ Body poolBody }{*b}))
		},
		update: update,
		overwrite: func(ctx context.Context, b *poolBody) error {
			b.Description.sent = true
			return update(ctx, b, nil)
		},
		remove: func(ctx context.Context, name string) error { return errorOf(res.deletePool(ctx, &poolPath{name})) },
	}
}

type bulkInstanceBody struct {
	InstancePatchBody
	DagID    string `json:"dag_id,omitempty"`
	RunID    string `json:"dag_run_id,omitempty"`
	TaskID   string `json:"task_id"`
	MapIndex *int   `json:"map_index,omitempty" minimum:"-1"`
}

func (res *resources) patchInstances(ctx context.Context, in *struct {
	RunPath
	Body bulkBody[bulkInstanceBody]
}) (*route.Reply[bulkResponse], error) {
	if slices.ContainsFunc(in.Body.Actions, func(a bulkAction[bulkInstanceBody]) bool { return a.Action != "update" }) {
		return nil, route.Unprocessable("body.actions", "a run has the task instances that its DAG gives it, so they can only be updated; to run one again, clear it")
	}
	pathOf := func(b *bulkInstanceBody) InstancePath {
		return InstancePath{RunPath{DAGPath{cmp.Or(b.DagID, in.DagID)}, cmp.Or(b.RunID, in.RunID)}, b.TaskID}
	}
	return bulkTarget[bulkInstanceBody]{
		nameOf: func(b *bulkInstanceBody) string {
			return fmt.Sprintf("%s.%s.%s[%d]", pathOf(b).DagID, pathOf(b).RunID, b.TaskID, indexOr(b.MapIndex))
		},
		exists: func(ctx context.Context, e entity[bulkInstanceBody]) (bool, error) {
			_, _, err := res.pickInstances(ctx, pathOf(e.body), indexOr(e.body.MapIndex))
			if errors.Is(err, model.ErrNotFound) {
				return false, nil
			}
			return true, err
		},
		update: func(ctx context.Context, b *bulkInstanceBody, mask []string) error {
			return errorOf(res.patchInstance(ctx, &instancePatchInput{ItemQuery{pathOf(b), indexOr(b.MapIndex)}, UpdateMask{mask}, b.InstancePatchBody}))
		},
	}.serve(ctx, &struct{ Body bulkBody[bulkInstanceBody] }{in.Body})
}

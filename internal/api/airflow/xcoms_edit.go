package airflow

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// XComBody is an XCom's value, and which item of its task it belongs to.
type XComBody struct {
	Value    json.RawMessage `json:"value"`
	MapIndex *int            `json:"map_index,omitempty" default:"-1" minimum:"-1"`
}

// addXComWrites is for admins only: tasks trust an XCom as they trust the DAG's
// own text, so one could choose a path or code that an operator's params may not.
func (res *resources) addXComWrites(r *route.Router) {
	const all, one = oneInstance + "/xcomEntries", oneInstance + "/xcomEntries/{xcom_key}"
	create := at(route.Admin, "POST", all, "Add an XCom")
	create.Status = 201
	route.Add(r, create, func(ctx context.Context, in *struct {
		InstancePath
		Body struct {
			XComBody
			Key string `json:"key" minLength:"1" maxLength:"512"`
		}
	}) (*route.Reply[xcomResponse], error) {
		route.Detail(ctx, "key %s", in.Body.Key)
		return res.writeXCom(ctx, in.InstancePath, in.Body.Key, in.Body.XComBody, true)
	})
	route.Add(r, at(route.Admin, "PATCH", one, "Change an XCom"), func(ctx context.Context, in *struct {
		InstancePath
		Key  string `path:"xcom_key"`
		Body XComBody
	}) (*route.Reply[xcomResponse], error) {
		return res.writeXCom(ctx, in.InstancePath, in.Key, in.Body, false)
	})
	route.Add(r, at(route.Admin, "DELETE", one, "Delete an XCom"), res.deleteXCom)
}

func (res *resources) writeXCom(ctx context.Context, path InstancePath, key string, body XComBody, isNew bool) (*route.Reply[xcomResponse], error) {
	value, err := dag.ParseJSON(body.Value)
	if err != nil {
		return nil, route.Unprocessable("body.value", "%w", err)
	}
	res.changing.Lock()
	defer res.changing.Unlock()
	instance, err := res.findInstance(ctx, path, indexOr(body.MapIndex))
	if err != nil {
		return nil, err
	}
	switch _, err := res.findXCom(ctx, instance, key); {
	case isNew && err == nil:
		return nil, model.Errorf(model.ErrConflict, "XCom %q of %s exists already", key, instance.Name())
	case isNew && errors.Is(err, model.ErrNotFound):
	case err != nil:
		return nil, err
	}
	if err := res.service.SetXCom(ctx, instance, key, value); err != nil {
		return nil, err
	}
	return replyWith(res.showXCom(instance, key, value), nil)
}

func (a *dagAPI) showXCom(i *store.FoundInstance, key string, value any) xcomResponse {
	view := xcomOf(i, key)
	view.Value = dag.AppendJSON(nil, a.workspace.Masker.Value(value))
	return view
}

func (res *resources) deleteXCom(ctx context.Context, in *struct {
	ItemQuery
	Key string `path:"xcom_key"`
}) (*struct{}, error) {
	res.changing.Lock()
	defer res.changing.Unlock()
	instance, err := res.findInstance(ctx, in.InstancePath, in.MapIndex)
	if err == nil {
		_, err = res.findXCom(ctx, instance, in.Key)
	}
	if err != nil {
		return nil, err
	}
	return nil, res.service.DeleteXCom(ctx, instance, in.Key)
}

// indexOr reads a map index that may be left out.
func indexOr(mapIndex *int) int {
	if mapIndex == nil {
		return model.NotMapped
	}
	return *mapIndex
}

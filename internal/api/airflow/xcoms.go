package airflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

type xcomResponse struct {
	Key             string          `json:"key"`
	Timestamp       moment          `json:"timestamp"`
	LogicalDate     moment          `json:"logical_date"`
	RunAfter        moment          `json:"run_after"`
	MapIndex        int             `json:"map_index"`
	TaskID          string          `json:"task_id"`
	DagID           string          `json:"dag_id"`
	RunID           string          `json:"run_id"`
	DagDisplayName  string          `json:"dag_display_name"`
	TaskDisplayName string          `json:"task_display_name"`
	Value           json.RawMessage `json:"value,omitempty" doc:"Lists leave it out."`
}

func xcomOf(i *store.FoundInstance, key string) xcomResponse {
	run := &i.Run
	return xcomResponse{
		Key: key, Timestamp: moment{cmp.Or(i.Ended, i.Started, run.Made())}, LogicalDate: moment{run.LogicalDate},
		RunAfter: moment{run.RunAfter}, MapIndex: i.MapIndex, TaskID: i.TaskID, DagID: run.DagID, RunID: run.ID,
		DagDisplayName: run.DagID, TaskDisplayName: i.TaskID,
	}
}

type xcomCollection struct {
	Entries []xcomResponse `json:"xcom_entries"`
	Total   int            `json:"total_entries"`
}

type xcomsInput struct {
	InstancePath
	Window
	RunDates
	Key            string `query:"xcom_key"`
	KeyPattern     string `query:"xcom_key_pattern" maxLength:"1000"`
	DagPattern     string `query:"dag_display_name_pattern" maxLength:"1000"`
	RunPattern     string `query:"run_id_pattern" maxLength:"1000"`
	TaskPattern    string `query:"task_id_pattern" maxLength:"1000"`
	MapIndex       []int  `query:"map_index,explode" maxItems:"1"`
	MapIndexFilter []int  `query:"map_index_filter,explode" maxItems:"1"`
}

func (a *dagAPI) listXComs(ctx context.Context, in *xcomsInput) (*route.Reply[xcomCollection], error) {
	q, err := a.searchIn(ctx, in.DagID, in.RunID, in.Window)
	if err != nil {
		return replyWith(xcomCollection{Entries: []xcomResponse{}}, err)
	}
	in.narrow(&q)
	if in.Key != "" {
		q.Where(store.XComKeyField, "=", in.Key)
	}
	containing(&q, store.XComKeyField, in.KeyPattern)
	if in.TaskID != wildcard {
		q.Where(store.TaskIDField, "=", in.TaskID)
	}
	store.Among(&q, store.MapIndexField, in.MapIndex)
	store.Among(&q, store.MapIndexField, in.MapIndexFilter)
	containing(&q, store.RunDagField, in.DagPattern)
	containing(&q, store.RunIDField, in.RunPattern)
	containing(&q, store.TaskIDField, in.TaskPattern)
	found, total, err := a.records.SearchXComs(ctx, q)
	views := make([]xcomResponse, len(found))
	for i, xcom := range found {
		views[i] = xcomOf(&xcom.FoundInstance, xcom.Key)
	}
	return replyWith(xcomCollection{views, total}, err)
}

type xcomInput struct {
	InstancePath
	Key         string `path:"xcom_key"`
	MapIndex    int    `query:"map_index" default:"-1" minimum:"-1"`
	Deserialize bool   `query:"deserialize" doc:"A result is the same either way."`
	Stringify   bool   `query:"stringify" doc:"Gives a result that is not text as JSON text."`
}

func (a *dagAPI) getXCom(ctx context.Context, in *xcomInput) (*route.Reply[xcomResponse], error) {
	instance, err := a.findInstance(ctx, in.InstancePath, in.MapIndex)
	if err != nil {
		return nil, err
	}
	result, err := a.findXCom(ctx, instance, in.Key)
	if err != nil {
		return nil, err
	}
	view := a.showXCom(instance, in.Key, result)
	if in.Stringify && view.Value[0] != '"' {
		view.Value = dag.AppendJSON(nil, string(view.Value))
	}
	return replyWith(view, nil)
}

func (a *dagAPI) findXCom(ctx context.Context, i *store.FoundInstance, key string) (any, error) {
	if key == store.ResultKey {
		if result, err := a.records.ResultOf(ctx, i); result != nil || err != nil {
			return result, err
		}
	} else if key != store.ProgressKey {
		query := store.XComQuery{DagID: i.Run.DagID, RunID: i.Run.ID, TaskID: i.TaskID, MapIndex: &i.MapIndex, Key: key}
		if found, err := a.records.XComs(ctx, query); err != nil {
			return nil, err
		} else if len(found) > 0 {
			return found[0].Value, nil
		}
	}
	return nil, fmt.Errorf("XCom %q of %s %w", key, i.Name(), model.ErrNotFound)
}

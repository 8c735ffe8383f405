package airflow

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// dagIDsOr gives the ids that are not empty or, if there are none, those of all DAGs.
func (a *dagAPI) dagIDsOr(ids ...string) []string {
	if ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" }); len(ids) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(ids)))
	}
	return slices.Sorted(maps.Keys(a.scheduler.Library.Snapshot().DAGs))
}

type dagTagCollection struct {
	Tags  []string `json:"tags"`
	Total int      `json:"total_entries"`
}

func (a *dagAPI) listTags(_ context.Context, in *struct {
	Paging
	Pattern string `query:"tag_name_pattern" maxLength:"1000"`
}) (*route.Reply[dagTagCollection], error) {
	var all []string
	for _, entry := range a.scheduler.Library.Snapshot().DAGs {
		all = append(all, entry.DAG.Tags...)
	}
	slices.Sort(all)
	matches := like(in.Pattern)
	all = slices.DeleteFunc(slices.Compact(all), func(tag string) bool { return !matches(tag) })
	shown, err := page(all, in.Paging, orders[string]{"name": strings.Compare})
	return replyWith(dagTagCollection{shown, len(all)}, err)
}

type stateCount struct {
	State dag.State `json:"state"`
	Count int       `json:"count"`
}

type dagStatsResponse struct {
	DagID       string       `json:"dag_id"`
	DisplayName string       `json:"dag_display_name"`
	Stats       []stateCount `json:"stats"`
}

type dagStatsCollection struct {
	DAGs  []dagStatsResponse `json:"dags"`
	Total int                `json:"total_entries"`
}

func (a *dagAPI) countRuns(ctx context.Context, dagID string, states ...dag.State) (int, error) {
	_, total, err := a.records.SearchRuns(ctx, store.Search{DagID: dagID, States: states})
	return total, err
}

// listStats leaves out the DAGs that have no runs, as Airflow does.
func (a *dagAPI) listStats(ctx context.Context, in *struct {
	DagIDs []string `query:"dag_ids,explode" maxItems:"1000"`
}) (*route.Reply[dagStatsCollection], error) {
	all := []dagStatsResponse{}
	for _, id := range a.dagIDsOr(in.DagIDs...) {
		stats, total := dagStatsResponse{DagID: id, DisplayName: id}, 0
		for _, state := range []dag.State{dag.Queued, dag.Running, dag.Success, dag.Failed} {
			count, err := a.countRuns(ctx, id, state)
			if err != nil {
				return nil, err
			}
			stats.Stats, total = append(stats.Stats, stateCount{state, count}), total+count
		}
		if total > 0 {
			all = append(all, stats)
		}
	}
	return replyWith(dagStatsCollection{all, len(all)}, nil)
}

func fileToken(file string) string { return base64.RawURLEncoding.EncodeToString([]byte(file)) }

// reparseFile has nothing to do for a file that it knows, since files are loaded again as they change.
func (a *dagAPI) reparseFile(_ context.Context, in *struct {
	Token string `path:"file_token"`
}) (*route.Reply[object], error) {
	for _, entry := range a.scheduler.Library.Snapshot().DAGs {
		if fileToken(entry.DAG.Source.File) == in.Token {
			return replyWith(object{}, nil)
		}
	}
	return nil, model.Errorf(model.ErrNotFound, "no DAG has that file_token")
}

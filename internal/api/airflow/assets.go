package airflow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

const assetGroup = "asset"

// An assetReference is a DAG that waits for an asset, or a task that changes it.
type assetReference struct {
	DagID     string `json:"dag_id"`
	TaskID    string `json:"task_id,omitempty"`
	CreatedAt moment `json:"created_at"`
	UpdatedAt moment `json:"updated_at"`
}

type lastAssetEventResponse struct {
	ID        *int64 `json:"id"`
	Timestamp moment `json:"timestamp"`
}

type assetResponse struct {
	ID             int64                  `json:"id"`
	Name           string                 `json:"name"`
	URI            string                 `json:"uri"`
	Group          string                 `json:"group"`
	Extra          struct{}               `json:"extra"`
	CreatedAt      moment                 `json:"created_at"`
	UpdatedAt      moment                 `json:"updated_at"`
	ScheduledDAGs  []assetReference       `json:"scheduled_dags"`
	ProducingTasks []assetReference       `json:"producing_tasks"`
	ConsumingTasks [0]assetReference      `json:"consuming_tasks"`
	Aliases        [0]string              `json:"aliases"`
	Watchers       [0]string              `json:"watchers"`
	LastAssetEvent lastAssetEventResponse `json:"last_asset_event"`
}

type assetCollectionResponse struct {
	Assets       []assetResponse `json:"assets"`
	TotalEntries int             `json:"total_entries"`
}

type assetEventResponse struct {
	ID             int64                  `json:"id"`
	AssetID        int64                  `json:"asset_id"`
	URI            string                 `json:"uri"`
	Name           string                 `json:"name"`
	Group          string                 `json:"group"`
	Extra          object                 `json:"extra"`
	SourceTaskID   *string                `json:"source_task_id"`
	SourceDagID    *string                `json:"source_dag_id"`
	SourceRunID    *string                `json:"source_run_id"`
	SourceMapIndex int                    `json:"source_map_index"`
	CreatedDagRuns []dagRunAssetReference `json:"created_dagruns"`
	PartitionKey   *string                `json:"partition_key"`
	Timestamp      moment                 `json:"timestamp"`
}

type assetEventCollectionResponse struct {
	AssetEvents  []assetEventResponse `json:"asset_events"`
	TotalEntries int                  `json:"total_entries"`
}

type createAssetEventsBody struct {
	AssetID int64  `json:"asset_id"`
	Extra   object `json:"extra,omitempty"`
}

type assetEventByURIBody struct {
	URI   string `json:"uri" minLength:"1" maxLength:"3000"`
	Extra object `json:"extra,omitempty"`
}

func (res *resources) addAssets(r *route.Router) {
	const events = "/api/v2/assets/events"
	route.Add(r, route.Spec{Method: "GET", Path: "/api/v2/assets", Summary: "List assets", Role: route.Viewer}, res.listAssets)
	route.Add(r, at(route.Viewer, "GET", oneAsset, "Get an asset"), res.getAsset)
	route.Add(r, at(route.Operator, "POST", oneAsset+"/materialize", "Trigger the DAG that changes an asset"), res.materialize)
	route.Add(r, at(route.Viewer, "GET", oneRun+"/upstreamAssetEvents", "List the asset events that started a run"), res.listEventsBehind)
	route.Add(r, route.Spec{Method: "GET", Path: events, Summary: "List asset events", Role: route.Viewer}, res.listAssetEvents)
	route.Add(r, route.Spec{Method: "POST", Path: events, Summary: "Post an asset event", Role: route.Operator}, res.postEventByID)
	route.Add(r, route.Spec{Method: "POST", Path: "/api/pintail/assets/events", Summary: "Post an asset event by URI", Role: route.Operator},
		func(ctx context.Context, in *struct{ Body assetEventByURIBody }) (*route.Reply[assetEventResponse], error) {
			return res.postAssetEvent(ctx, in.Body.URI, in.Body.Extra)
		})
}

// assetReferences finds, by URI, the DAGs that wait for assets and the tasks that declare them.
func (res *resources) assetReferences() (waiting, declaring map[string][]assetReference) {
	waiting, declaring = map[string][]assetReference{}, map[string][]assetReference{}
	entries := res.scheduler.Library.Snapshot().DAGs
	for _, id := range slices.Sorted(maps.Keys(entries)) {
		add := func(references map[string][]assetReference, uris []string, taskID string) {
			for _, uri := range uris {
				uri, loaded := model.CanonicalAsset(uri), moment{entries[id].Loaded}
				references[uri] = append(references[uri], assetReference{id, taskID, loaded, loaded})
			}
		}
		add(waiting, entries[id].DAG.Schedule.Assets, "")
		for _, task := range entries[id].DAG.Tasks {
			add(declaring, task.Outlets, task.ID)
		}
	}
	return waiting, declaring
}

func (res *resources) allAssets(ctx context.Context) ([]assetResponse, error) {
	assets, err := res.records.Assets(ctx)
	waiting, declaring := res.assetReferences()
	entries := res.scheduler.Library.Snapshot().DAGs
	all := make([]assetResponse, len(assets))
	for i, a := range assets {
		producers := append([]assetReference{}, declaring[a.URI]...)
		// A table or path needs no declaring, so only its events show who writes it.
		wroteLast := func(task assetReference) bool { return task.DagID == a.Last.DagID && task.TaskID == a.Last.TaskID }
		if entries[a.Last.DagID] != nil && !slices.ContainsFunc(producers, wroteLast) {
			producers = append(producers, assetReference{a.Last.DagID, a.Last.TaskID, moment{a.Created}, moment{a.Last.At}})
		}
		uri := res.workspace.Masker.Mask(a.URI)
		all[i] = assetResponse{
			ID: a.ID, Name: uri, URI: uri, Group: assetGroup, CreatedAt: moment{a.Created}, UpdatedAt: moment{cmp.Or(a.Last.At, a.Created)},
			ScheduledDAGs: append([]assetReference{}, waiting[a.URI]...), ProducingTasks: producers,
			LastAssetEvent: lastAssetEventResponse{wire.OrNull(a.Last.ID), moment{a.Last.At}},
		}
	}
	return all, err
}

// AssetPath names an asset in a route's path.
type AssetPath struct {
	AssetID int64 `path:"asset_id"`
}

func (res *resources) getAsset(ctx context.Context, in *AssetPath) (*route.Reply[assetResponse], error) {
	all, err := res.allAssets(ctx)
	if err != nil {
		return nil, err
	}
	return pick(all, func(a assetResponse) bool { return a.ID == in.AssetID }, "asset %d", in.AssetID)
}

func (res *resources) listAssets(ctx context.Context, in *struct {
	Paging
	NamePattern string   `query:"name_pattern"`
	URIPattern  string   `query:"uri_pattern"`
	DagIDs      []string `query:"dag_ids,explode"`
	OnlyActive  bool     `query:"only_active" default:"true" doc:"Leaves out assets that no DAG waits for or changes."`
}) (*route.Reply[assetCollectionResponse], error) {
	all, err := res.allAssets(ctx)
	if err != nil {
		return nil, err
	}
	named, located := like(in.NamePattern), like(in.URIPattern)
	dagIDs := strings.FieldsFunc(strings.Join(in.DagIDs, ","), func(r rune) bool { return r == ',' })
	asked := func(user assetReference) bool { return len(dagIDs) == 0 || slices.Contains(dagIDs, user.DagID) }
	all = slices.DeleteFunc(all, func(a assetResponse) bool {
		used := slices.ContainsFunc(a.ScheduledDAGs, asked) || slices.ContainsFunc(a.ProducingTasks, asked)
		return !named(a.Name) || !located(a.URI) || !used && (in.OnlyActive || len(dagIDs) > 0)
	})
	byURI := func(a, b assetResponse) int { return strings.Compare(a.URI, b.URI) }
	picked, err := page(all, in.Paging, orders[assetResponse]{
		"id": func(a, b assetResponse) int { return cmp.Compare(a.ID, b.ID) }, "name": byURI, "uri": byURI,
		"created_at": func(a, b assetResponse) int { return a.CreatedAt.Compare(b.CreatedAt.Time) },
		"updated_at": func(a, b assetResponse) int { return a.UpdatedAt.Compare(b.UpdatedAt.Time) },
	})
	return &route.Reply[assetCollectionResponse]{Body: assetCollectionResponse{picked, len(all)}}, err
}

func (res *resources) showAssetEvent(e *store.AssetEvent, started []dagRunAssetReference) assetEventResponse {
	uri := res.workspace.Masker.Mask(e.URI)
	return assetEventResponse{
		ID: e.ID, AssetID: e.AssetID, URI: uri, Name: uri, Group: assetGroup, Extra: object{res.redacted(e.Extra)},
		SourceTaskID: wire.OrNull(e.TaskID), SourceDagID: wire.OrNull(e.DagID), SourceRunID: wire.OrNull(e.RunID), SourceMapIndex: e.MapIndex,
		CreatedDagRuns: started, Timestamp: moment{e.At},
	}
}

func (res *resources) listAssetEvents(ctx context.Context, in *struct {
	Paging
	AssetID  int64  `query:"asset_id"`
	DagID    string `query:"source_dag_id"`
	TaskID   string `query:"source_task_id"`
	RunID    string `query:"source_run_id"`
	MapIndex int64  `query:"source_map_index"`
	From     moment `query:"timestamp_gte"`
	After    moment `query:"timestamp_gt"`
	Until    moment `query:"timestamp_lte"`
	Before   moment `query:"timestamp_lt"`
}) (*route.Reply[assetEventCollectionResponse], error) {
	filter := store.EventFilter{
		DagID: in.DagID, TaskID: in.TaskID, RunID: in.RunID, Limit: in.size(), Offset: in.Offset,
		From: in.From.Time, After: in.After.Time, Until: in.Until.Time, Before: in.Before.Time,
	}
	query := route.Request(ctx).URL.Query() // Only it can tell 0 from no filter.
	if query.Get("asset_id") != "" {
		filter.AssetID = &in.AssetID
	}
	if query.Get("source_map_index") != "" {
		filter.MapIndex = &in.MapIndex
	}
	var err error
	if filter.OrderBy, err = assetEventOrder(in.OrderBy); err != nil {
		return nil, err
	}
	events, total, err := res.records.AssetEvents(ctx, filter)
	if err != nil {
		return nil, err
	}
	return res.showAssetEvents(ctx, events, total)
}

func (res *resources) showAssetEvents(ctx context.Context, events []*store.AssetEvent, total int) (*route.Reply[assetEventCollectionResponse], error) {
	body := assetEventCollectionResponse{make([]assetEventResponse, len(events)), total}
	awaited := map[string][]string{}
	for i, event := range events {
		started, err := res.runsStartedBy(ctx, event, awaited)
		if err != nil {
			return nil, err
		}
		body.AssetEvents[i] = res.showAssetEvent(event, started)
	}
	return replyWith(body, nil)
}

func assetEventOrder(keys []string) (columns []string, err error) {
	for _, key := range append(keys, "timestamp") {
		column, descending, err := orderOf(key, map[string]string{
			"id": "id", "timestamp": "at", "source_dag_id": "dag_id", "source_run_id": "run_id",
			"source_task_id": "task_id", "source_map_index": "map_index",
		})
		if err != nil {
			return nil, err
		} else if descending {
			column += " DESC"
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (res *resources) postEventByID(ctx context.Context, in *struct{ Body createAssetEventsBody }) (*route.Reply[assetEventResponse], error) {
	uri, err := res.records.AssetURI(ctx, in.Body.AssetID)
	if err != nil {
		return nil, err
	}
	return res.postAssetEvent(ctx, uri, in.Body.Extra)
}

func (res *resources) postAssetEvent(ctx context.Context, uri string, extra object) (*route.Reply[assetEventResponse], error) {
	route.Detail(ctx, "asset %s", uri)
	if isConfined(ctx) && res.anyDAGPastesValues() { // Any of them may read the asset's events.
		if err := res.workspace.ConfineExtra(extra.value); err != nil {
			return nil, err
		}
	}
	event, err := res.scheduler.PostAssetEvent(ctx, uri, extra.value)
	if err != nil {
		return nil, err
	}
	return &route.Reply[assetEventResponse]{Body: res.showAssetEvent(event, []dagRunAssetReference{})}, nil
}

func (res *resources) anyDAGPastesValues() bool {
	for _, entry := range res.scheduler.Library.Snapshot().DAGs {
		if entry.DAG.PastesValues {
			return true
		}
	}
	return false
}

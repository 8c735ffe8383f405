package airflow

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// A queuedEventResponse is an asset that has changed, and a DAG that has yet to run for that.
type queuedEventResponse struct {
	DagID       string `json:"dag_id"`
	DisplayName string `json:"dag_display_name"`
	AssetID     int64  `json:"asset_id"`
	CreatedAt   moment `json:"created_at"`
}

type queuedEventCollection struct {
	Events []queuedEventResponse `json:"queued_events"`
	Total  int                   `json:"total_entries"`
}

// QueuedBefore is the filter of queued events.
type QueuedBefore struct {
	Before moment `query:"before"`
}

func (b QueuedBefore) picks(q service.QueuedAsset) bool {
	return b.Before.IsZero() || q.First.At.Before(b.Before.Time)
}

type assetQueueInput struct {
	AssetPath
	QueuedBefore
}

func (in assetQueueInput) picks(q service.QueuedAsset) bool {
	return q.First.AssetID == in.AssetID && in.QueuedBefore.picks(q)
}

type dagQueueInput struct {
	DAGPath
	QueuedBefore
}

func (in dagQueueInput) picks(q service.QueuedAsset) bool {
	return q.DagID == in.DagID && in.QueuedBefore.picks(q)
}

type queuedEventInput struct {
	DAGPath
	AssetPath
	QueuedBefore
}

func (in queuedEventInput) picks(q service.QueuedAsset) bool {
	return q.DagID == in.DagID && assetQueueInput{in.AssetPath, in.QueuedBefore}.picks(q)
}

type queueFilter interface {
	picks(service.QueuedAsset) bool
}

func (res *resources) addQueuedEvents(r *route.Router) {
	const ofAsset, ofDAG, ofBoth = oneAsset + "/queuedEvents", oneDAG + "/assets/queuedEvents", oneDAG + oneAsset + "/queuedEvents"
	route.Add(r, at(route.Viewer, http.MethodGet, ofAsset, "List an asset's queued events"), listingQueued[assetQueueInput](res))
	route.Add(r, at(route.Viewer, http.MethodGet, ofDAG, "List a DAG's queued events"), listingQueued[dagQueueInput](res))
	route.Add(r, at(route.Viewer, http.MethodGet, ofBoth, "Get a queued event"), res.getQueued)
	route.Add(r, at(route.Operator, http.MethodDelete, ofAsset, "Drop an asset's queued events"), droppingQueued[assetQueueInput](res))
	route.Add(r, at(route.Operator, http.MethodDelete, ofDAG, "Drop a DAG's queued events"), droppingQueued[dagQueueInput](res))
	route.Add(r, at(route.Operator, http.MethodDelete, ofBoth, "Drop a queued event"), droppingQueued[queuedEventInput](res))
}

func (res *resources) queued(ctx context.Context, filter queueFilter) ([]service.QueuedAsset, error) {
	all, err := res.service.QueuedAssets(ctx)
	return slices.DeleteFunc(all, func(q service.QueuedAsset) bool { return !filter.picks(q) }), err
}

func queuedEventOf(q service.QueuedAsset) queuedEventResponse {
	return queuedEventResponse{q.DagID, q.DagID, q.First.AssetID, moment{q.First.At}}
}

func listingQueued[In queueFilter](res *resources) func(context.Context, *In) (*route.Reply[queuedEventCollection], error) {
	return func(ctx context.Context, in *In) (*route.Reply[queuedEventCollection], error) {
		queued, err := res.queued(ctx, *in)
		views := make([]queuedEventResponse, len(queued))
		for i, q := range queued {
			views[i] = queuedEventOf(q)
		}
		return replyWith(queuedEventCollection{views, len(views)}, err)
	}
}

var errNoneQueued = model.Errorf(model.ErrNotFound, "no such event is queued")

func (res *resources) getQueued(ctx context.Context, in *queuedEventInput) (*route.Reply[queuedEventResponse], error) {
	queued, err := res.queued(ctx, in)
	if err != nil || len(queued) == 0 {
		return nil, cmp.Or(err, errNoneQueued)
	}
	return replyWith(queuedEventOf(queued[0]), nil)
}

func droppingQueued[In queueFilter](res *resources) func(context.Context, *In) (*struct{}, error) {
	return func(ctx context.Context, in *In) (*struct{}, error) {
		queued, err := res.queued(ctx, *in)
		if err != nil || len(queued) == 0 {
			return nil, cmp.Or(err, errNoneQueued)
		}
		return nil, res.service.DropQueued(ctx, queued)
	}
}

func (res *resources) listEventsBehind(ctx context.Context, in *RunPath) (*route.Reply[assetEventCollectionResponse], error) {
	run, err := res.findRun(ctx, in.DagID, in.RunID)
	var events []*store.AssetEvent
	if err == nil {
		events, err = res.service.EventsBehind(ctx, &run.Run)
	}
	if err != nil {
		return nil, err
	}
	return res.showAssetEvents(ctx, events, len(events))
}

// materialize triggers the DAG that changes an asset.
func (res *resources) materialize(ctx context.Context, in *struct {
	AssetPath
	Body *struct {
		TriggerBody
		LogicalDate moment `json:"logical_date" required:"false"`
	}
}) (*route.Reply[dagRunResponse], error) {
	asset, err := res.getAsset(ctx, &in.AssetPath)
	if err != nil {
		return nil, err
	}
	producers := map[string]bool{}
	for _, task := range asset.Body.ProducingTasks {
		producers[task.DagID] = true
	}
	if len(producers) == 0 {
		return nil, model.Errorf(model.ErrNotFound, "no DAG is known to change asset %d", in.AssetID)
	} else if len(producers) > 1 {
		return nil, model.Errorf(model.ErrConflict, "the DAGs %q all change asset %d; trigger one of them", slices.Sorted(maps.Keys(producers)), in.AssetID)
	}
	trigger := triggerInput{DAGPath: DAGPath{asset.Body.ProducingTasks[0].DagID}}
	if in.Body != nil {
		trigger.Body.TriggerBody, trigger.Body.LogicalDate = in.Body.TriggerBody, in.Body.LogicalDate
	}
	return res.triggerRun(ctx, &trigger)
}

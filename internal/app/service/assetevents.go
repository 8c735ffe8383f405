package service

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// EventsBehind lists the asset events that started a run. They are not masked.
func (s *Server) EventsBehind(ctx context.Context, run *model.Run) ([]*store.AssetEvent, error) {
	after, upTo, err := s.store.EventsOfRun(ctx, run.Key)
	if err != nil || upTo == 0 {
		return nil, err
	}
	d, err := s.scheduler.Definition(ctx, run)
	if err != nil {
		return nil, err
	}
	return s.awaitedEvents(ctx, d, after, upTo)
}

// A QueuedAsset has changed, and a DAG has yet to run for that.
type QueuedAsset struct {
	DagID string
	// First and Last are the events that wait. They are not masked.
	First, Last *store.AssetEvent
}

// QueuedAssets lists what DAGs have yet to run for, by DAG.
func (s *Server) QueuedAssets(ctx context.Context) (all []QueuedAsset, _ error) {
	progress, err := s.store.Progress(ctx)
	if err != nil {
		return nil, err
	}
	dags := s.scheduler.Library.Snapshot().DAGs
	for _, id := range slices.Sorted(maps.Keys(progress)) {
		if dags[id] == nil {
			continue
		}
		events, err := s.awaitedEvents(ctx, dags[id].DAG, progress[id].LastEvent, math.MaxInt64)
		if err != nil {
			return nil, err
		}
		places := map[int64]int{}
		for _, e := range events {
			if _, listed := places[e.AssetID]; !listed {
				places[e.AssetID], all = len(all), append(all, QueuedAsset{DagID: id, First: e})
			}
			all[places[e.AssetID]].Last = e
		}
	}
	return all, nil
}

// DropQueued has DAGs pass over the events that wait. The events stay on record.
func (s *Server) DropQueued(ctx context.Context, queued []QueuedAsset) error {
	return s.store.Update(ctx, func(tx *store.Tx) error {
		for _, q := range queued {
			if err := tx.DropEvents(q.DagID, q.First, q.Last); err != nil {
				return err
			}
		}
		return nil
	})
}

// awaitedEvents lists the events, after one id and up to another, that count for a DAG's schedule.
func (s *Server) awaitedEvents(ctx context.Context, d *model.DAG, after, upTo int64) (all []*store.AssetEvent, _ error) {
	for _, uri := range d.Schedule.Assets {
		events, err := s.store.EventsFor(ctx, model.CanonicalAsset(uri), d.ID, after, upTo)
		if err != nil {
			return nil, err
		}
		all = append(all, events...)
	}
	slices.SortFunc(all, func(a, b *store.AssetEvent) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(all, func(e *store.AssetEvent) bool { return e.DagID == d.ID }), nil
}

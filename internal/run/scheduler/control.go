package scheduler

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/store"
)

// SetPaused pauses a DAG, or lets it go on. Runs that have started are not affected.
func (s *Scheduler) SetPaused(ctx context.Context, dagID string, paused bool) error {
	d, err := s.Library.Await(dagID)
	if err != nil {
		return err
	}
	defer s.Events.Publish(events.Event{Kind: events.DAGsChanged, DagID: dagID})
	return s.Store.Update(ctx, func(tx *store.Tx) error { return cmp.Or(tx.RegisterDAG(d), tx.SetPaused(dagID, paused)) })
}

// DeleteRun removes a run that has not started or has ended, with its logs,
// scratch files and temporary tables.
func (s *Scheduler) DeleteRun(ctx context.Context, run *model.Run) error {
	if run.State == dag.Running {
		return fmt.Errorf("%w: run %s is running; mark it failed first", model.ErrConflict, run.ID)
	}
	// Tables go first, since only the records lead to them. A run that is cleared
	// meanwhile makes them again, and one that succeeded by itself has none.
	if run.State != dag.Success || run.Error != "" {
		instances, err := s.Store.Instances(ctx, run.Key)
		if err == nil {
			err = s.Executor.Databases.Discard(ctx, run.Key, model.Leaves[dag.Table](model.ResultsOf(instances)))
		}
		if err != nil {
			return err
		}
	}
	if err := s.Store.Update(ctx, func(tx *store.Tx) error { return tx.DeleteRun(run) }); err != nil {
		return err
	}
	s.Store.NotifyChange(ctx) // Another run may have been waiting for this one.
	s.Events.Publish(events.OfRun(run, dag.None))
	return s.Executor.RemoveFiles(context.WithoutCancel(ctx), run)
}

// DeleteDAG removes a DAG's history. While its file is there, it starts afresh.
func (s *Scheduler) DeleteDAG(ctx context.Context, dagID string) error {
	if leader := s.Leader(); leader != nil {
		return leader.DeleteDAG(ctx, dagID)
	}
	runs, err := s.Store.Runs(ctx, store.RunFilter{DagID: dagID})
	if err != nil {
		return err
	}
	if _, err := s.Library.Find(dagID); err != nil && (len(runs) == 0 || dagID == "") {
		return err
	}
	for _, run := range runs {
		if run.State == dag.Running {
			return fmt.Errorf("%w: %s has a run that is running", model.ErrConflict, dagID)
		}
	}
	for _, run := range runs {
		if err := s.DeleteRun(ctx, run); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.scheduled, dagID)
	s.snapshot = nil
	return s.Store.Update(ctx, func(tx *store.Tx) error { return tx.ForgetDAG(dagID) })
}

// PostAssetEvent says that something outside Pintail has changed an asset.
func (s *Scheduler) PostAssetEvent(ctx context.Context, uri string, extra *dag.Object) (*store.AssetEvent, error) {
	event := &store.AssetEvent{URI: model.CanonicalAsset(uri), At: model.Now(), MapIndex: model.NotMapped, Extra: extra}
	s.Executor.Connections.Mask("", extra)
	return event, s.Store.Update(ctx, func(tx *store.Tx) error { return tx.AddAssetEvent(event) })
}

package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
)

// A Trigger asks for a run. All but DagID may be zero.
type Trigger struct {
	DagID, RunID string
	// Params are texts as typed after --param, and Conf is values.
	Params []string
	Conf   *dag.Object
	// A LogicalDate that has a run already is a conflict.
	LogicalDate, DataIntervalStart, DataIntervalEnd, RunAfter time.Time
	// By is the user who asks. One who is Confined may not choose where the run
	// reads and writes, or what code it runs.
	By       string
	Confined bool
}

// Trigger queues a run for the server. A paused DAG's run waits until it is unpaused.
func (s *Scheduler) Trigger(ctx context.Context, t Trigger) (*model.Run, error) {
	d, err := s.awaitDefinition(t.DagID)
	if err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	params, err := workspace.ParamsOf(d, t.Params, t.Conf)
	if err == nil && t.Confined {
		err = s.workspace.Confine(d, params, t.RunID)
	}
	if err != nil {
		return nil, err
	}
	run, err := workspace.NewManualRun(d, params, t.LogicalDate)
	if err != nil {
		return nil, err
	}
	run.ID, run.By, run.RunAfter = cmp.Or(t.RunID, run.ID), t.By, cmp.Or(t.RunAfter, run.RunAfter)
	if !t.DataIntervalStart.IsZero() {
		run.DataIntervalStart, run.DataIntervalEnd = t.DataIntervalStart, t.DataIntervalEnd
	}
	s.workspace.Protect(d, params)
	defer s.wake()
	return run, s.Store.Update(ctx, func(tx *store.Tx) error {
		if state, err := tx.StateOn(d.ID, run.LogicalDate); err != nil {
			return err
		} else if state != dag.None && !t.LogicalDate.IsZero() {
			return fmt.Errorf("%w: %s already has a run for that logical date; clear it to run it again", store.ErrConflict, d.ID)
		}
		return engine.Queue(tx, d, run)
	})
}

func (t Trigger) check() error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.~:+-"
	kind, _, _ := strings.Cut(t.RunID, "__")
	switch {
	case len(t.RunID) > 250 || strings.Trim(t.RunID, allowed) != "" || t.RunID == "." || strings.Contains(t.RunID, ".."):
		return workspace.Invalidf("a run id may have up to 250 letters, digits and _.~:+-, and no ..")
	case kind != t.RunID && (kind == model.ScheduledRun || kind == model.BackfillRun || kind == model.AssetRun):
		return workspace.Invalidf("run ids that start with %s__ are the scheduler's own", kind)
	case t.DataIntervalStart.IsZero() != t.DataIntervalEnd.IsZero() || t.DataIntervalEnd.Before(t.DataIntervalStart):
		return workspace.Invalidf("a data interval needs a start, and an end that is not before it")
	}
	return nil
}

// SetPaused pauses a DAG, or lets it go on. Runs that have started are not affected.
func (s *Scheduler) SetPaused(ctx context.Context, dagID string, paused bool) error {
	d, err := s.awaitDefinition(dagID)
	if err != nil {
		return err
	}
	defer s.feed.publish(Event{Kind: DAGsChanged, DagID: dagID})
	return s.Store.Update(ctx, func(tx *store.Tx) error { return cmp.Or(tx.RegisterDAG(d), tx.SetPaused(dagID, paused)) })
}

// SetRunState ends a run as Success or Failed, stopping its tasks, or with
// Queued has it go on with whatever has not finished.
func (s *Scheduler) SetRunState(ctx context.Context, run *model.Run, state dag.State) error {
	if state == dag.Queued {
		_, err := s.Edit(ctx, run, Edit{Change: engine.Change{Selection: plan.Selection{Tasks: []string{}}, Retry: true, Reopen: true}})
		return err
	}
	if state != dag.Success && state != dag.Failed {
		return workspace.Invalidf("a run can be marked queued, success or failed, not %s", state)
	}
	if s.follows.Load() {
		return s.tellLeader(ctx, "mark", change{DagID: run.DagID, RunID: run.ID, State: state})
	}
	cause := engine.Marked(state)
	defer s.feed.publish(Event{Kind: RunChanged, DagID: run.DagID, RunID: run.ID, State: state})
	err := s.markRun(ctx, run, cause)
	if errors.Is(err, store.ErrConflict) && state == dag.Failed { // Another process drives it.
		return s.Store.StopRun(ctx, run, cause.Error())
	}
	return err
}

func (s *Scheduler) markRun(ctx context.Context, run *model.Run, cause engine.Marked) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for d := s.active[run.Key]; d != nil && !d.parked && !d.lost; d = s.active[run.Key] {
		d.stop(cause)
		s.mu.Unlock()
		<-d.ended
		s.mu.Lock()
	}
	s.unpark(run.DagID)
	defer s.wake()
	return s.Store.Update(ctx, func(tx *store.Tx) error { return tx.MarkRun(run, dag.State(cause), cause.Error()) })
}

// DeleteRun removes a run that has not started or has ended, with its logs,
// scratch files and temporary tables.
func (s *Scheduler) DeleteRun(ctx context.Context, run *model.Run) error {
	if run.State == dag.Running {
		return fmt.Errorf("%w: run %s is running; mark it failed first", store.ErrConflict, run.ID)
	}
	// Tables go first, since only the records lead to them. A run that is cleared
	// meanwhile makes them again, and one that succeeded by itself has none.
	if run.State != dag.Success || run.Error != "" {
		instances, err := s.Store.Instances(ctx, run.Key)
		if err == nil {
			err = s.workspace.Databases.Discard(ctx, run.Key, model.Leaves[dag.Table](model.ResultsOf(instances)))
		}
		if err != nil {
			return err
		}
	}
	if err := s.Store.Update(ctx, func(tx *store.Tx) error { return tx.DeleteRun(run) }); err != nil {
		return err
	}
	s.Store.NotifyChange(ctx) // Another run may have been waiting for this one.
	s.feed.publish(Event{Kind: RunChanged, DagID: run.DagID, RunID: run.ID})
	return s.workspace.Executor().RemoveFiles(context.WithoutCancel(ctx), run)
}

// DeleteDAG removes a DAG's history. While its file is there, it starts afresh.
func (s *Scheduler) DeleteDAG(ctx context.Context, dagID string) error {
	if s.follows.Load() {
		return s.tellLeader(ctx, "delete DAG", change{DagID: dagID})
	}
	runs, err := s.Store.Runs(ctx, store.RunFilter{DagID: dagID})
	if err != nil {
		return err
	}
	if _, err := s.definitionOf(dagID); err != nil && (len(runs) == 0 || dagID == "") {
		return err
	}
	for _, run := range runs {
		if run.State == dag.Running {
			return fmt.Errorf("%w: %s has a run that is running", store.ErrConflict, dagID)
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
	s.workspace.Connections.Mask("", extra)
	return event, s.Store.Update(ctx, func(tx *store.Tx) error { return tx.AddAssetEvent(event) })
}

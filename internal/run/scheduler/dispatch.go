package scheduler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/store"
)

// A activeRun run is one that this process has taken up.
type activeRun struct {
	run *model.Run
	// stop ends the run, and ended is closed once it has let go.
	stop  context.CancelCauseFunc
	ended chan struct{}
	// alone says that no other run of its DAG may overlap it.
	alone bool
	// parked says that it waits, in the store, for the run before it. It keeps
	// its place meanwhile. stale says that that run may have moved on.
	parked, stale bool
	// lost says that the store could not be written, and still has it as ours.
	lost bool
}

func groupOf(run *model.Run) store.ConcurrencyGroup {
	return store.ConcurrencyGroup{DagID: run.DagID, Backfill: run.Backfill}
}

// dispatch takes up the open runs that their lanes have room for.
func (s *Scheduler) dispatch(ctx context.Context, open map[store.ConcurrencyGroup]int) error {
	taken := map[store.ConcurrencyGroup][]*activeRun{}
	for key, d := range s.active {
		if d.lost {
			if err := s.Store.Update(ctx, func(tx *store.Tx) error { return tx.DisownRun(d.run) }); err != nil {
				return err
			}
		}
		if d.lost || d.parked && d.stale {
			delete(s.active, key)
		} else {
			taken[groupOf(d.run)] = append(taken[groupOf(d.run)], d)
		}
	}
	for group, count := range open {
		if count > len(taken[group]) {
			if err := s.fill(ctx, group, taken[group]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Scheduler) fill(ctx context.Context, group store.ConcurrencyGroup, taken []*activeRun) error {
	current, _ := s.definitionOf(group.DagID) // Without its file, a run still has its own definition.
	limit, backwards := 1, false
	if current != nil {
		limit = current.MaxActiveRuns
	}
	if group.Backfill != 0 {
		backfill, err := s.Store.Backfill(ctx, group.Backfill)
		if err != nil {
			return err
		}
		if backwards = backfill.Backwards; backfill.OwnLimit {
			limit = backfill.MaxActiveRuns
		}
		if current != nil && needsDateOrder(current) {
			limit = 1 // Runs that are taken up together start in any order.
		}
	}
	room := limit - len(taken)
	if slices.ContainsFunc(taken, func(d *activeRun) bool { return d.alone }) {
		room = 0
	}
	waiting, err := s.Store.UnownedRuns(ctx, group, backwards, limit+len(taken))
	paused := group.Backfill == 0 && s.scheduled[group.DagID] != nil && s.scheduled[group.DagID].progress.Paused
	for _, run := range waiting {
		// A parked run must not keep out the one that it waits for.
		awaited := slices.ContainsFunc(taken, func(d *activeRun) bool { return d.parked && run.LogicalDate.Before(d.run.LogicalDate) })
		switch {
		case s.active[run.Key] != nil, paused && run.State == dag.Queued, room <= 0 && !awaited, run.RunAfter.After(time.Now()):
		default:
			room--
			s.start(ctx, run, current, limit)
		}
	}
	return err
}

func (s *Scheduler) start(ctx context.Context, run *model.Run, current *model.DAG, limit int) {
	ctx, stop := context.WithCancelCause(ctx)
	named := *run // The engine changes the run itself.
	d := &activeRun{run: &named, stop: stop, ended: make(chan struct{})}
	s.active[run.Key] = d
	workers := s.workers
	s.drivers.Go(func() {
		defer stop(nil)
		err := s.drive(ctx, d, run, current, limit, workers)
		setAside := errors.Is(err, engine.ErrSetAside) || workers != nil && errors.Is(err, process.ErrCutOff)
		lost := err != nil && !setAside && !errors.Is(err, store.ErrConflict)
		if lost {
			s.log.Error("a run cannot go on for now", "dag_id", run.DagID, "run_id", run.ID, "error", s.workspace.Masker.Error(err))
			time.Sleep(afterError)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if d.parked, d.lost = setAside, lost; !setAside && !lost {
			delete(s.active, run.Key)
			s.unpark(run.DagID)
		}
		close(d.ended)
		s.wake()
	})
}

// unpark has a DAG's parked runs, and any that are about to park, look again.
func (s *Scheduler) unpark(dagID string) {
	for _, d := range s.active {
		d.stale = d.stale || d.run.DagID == dagID
	}
}

// isStuck reports whether every run that was taken up waits for one that was not.
func (s *Scheduler) isStuck() bool {
	for _, d := range s.active {
		if !d.parked || d.stale {
			return false
		}
	}
	return len(s.active) > 0
}

func (s *Scheduler) drive(ctx context.Context, d *activeRun, run *model.Run, current *model.DAG, limit int, workers engine.Workers) error {
	prepared, err := s.workspace.PrepareAdoption(context.WithoutCancel(ctx), run, current, limit)
	if errors.Is(err, store.ErrUnavailable) {
		return err
	}
	if err != nil {
		run.State, run.Error = dag.Failed, s.workspace.Masker.Mask(err.Error())
		err = s.Store.Update(ctx, func(tx *store.Tx) error {
			if err := tx.OwnRun(run); err != nil {
				return err
			}
			return cmp.Or(engine.End(tx, cmp.Or(current, &model.DAG{}), run), tx.MarkRun(run, run.State, run.Error))
		})
	} else {
		if prepared.Alone {
			s.mu.Lock()
			d.alone = true
			s.mu.Unlock()
		}
		s.feed.publish(Event{Kind: RunChanged, DagID: run.DagID, RunID: run.ID, State: dag.Running})
		_, err = prepared.DriveOn(ctx, workers, watcher{s, d.run})
	}
	if err == nil {
		s.log.Info("run ended", "dag_id", run.DagID, "run_id", run.ID, "state", run.State, "took", run.Duration())
		s.feed.publish(Event{Kind: RunChanged, DagID: run.DagID, RunID: run.ID, State: run.State})
	}
	return err
}

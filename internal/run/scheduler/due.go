package scheduler

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/timetable"
	"github.com/pintail-data/pintail/internal/store"
)

// A scheduledDAG is a DAG, and how far its schedule has got.
type scheduledDAG struct {
	entry    *dagindex.Entry
	times    *timetable.Timetable
	progress store.Progress
	// next is nil if the schedule has no more slots.
	next *timetable.Slot
	// eventsSeen is the latest asset event that has been looked at for this DAG.
	eventsSeen int64
}

func (t *scheduledDAG) status() Status { return Status{t.entry, t.progress.Paused, t.next} }

func (t *scheduledDAG) plan(now time.Time) {
	t.next = nil
	if slot, found := t.times.Next(t.progress.Last, now); found {
		t.next = &slot
	}
}

// refresh brings the scheduled DAGs up to date with the files and the store.
func (s *Scheduler) refresh(ctx context.Context) error {
	if snapshot := s.Library.Snapshot(); snapshot != s.snapshot {
		if err := s.register(ctx, snapshot); err != nil {
			return err
		}
		s.snapshot = snapshot
	}
	if !s.Leads() {
		return s.followProgress(ctx)
	}
	paused, err := s.Store.PausedDAGs(ctx)
	if err != nil {
		return err
	}
	for _, t := range s.scheduled {
		t.progress.Paused = false
	}
	for _, id := range paused {
		if t := s.scheduled[id]; t != nil {
			t.progress.Paused = true
		}
	}
	return nil
}

// followProgress takes in how far the leader has got with each DAG.
func (s *Scheduler) followProgress(ctx context.Context) error {
	progress, err := s.Store.Progress(ctx)
	for id, t := range s.scheduled {
		if now := progress[id]; now != nil && *now != t.progress {
			t.progress = *now
			t.plan(model.Now())
		}
	}
	return err
}

// IsPaused reports whether a DAG was paused when the scheduler last looked.
func (s *Scheduler) IsPaused(dagID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scheduled[dagID] != nil && s.scheduled[dagID].progress.Paused
}

func (s *Scheduler) register(ctx context.Context, snapshot *dagindex.Snapshot) error {
	maps.DeleteFunc(s.scheduled, func(id string, t *scheduledDAG) bool { return snapshot.DAGs[id] != t.entry })
	var fresh []*dagindex.Entry
	err := s.Store.Update(ctx, func(tx *store.Tx) (err error) {
		for id, entry := range snapshot.DAGs {
			if s.scheduled[id] == nil && err == nil {
				fresh = append(fresh, entry)
				err = declare(tx, entry.DAG)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	progress, err := s.Store.Progress(ctx)
	if err != nil {
		return err
	}
	for _, entry := range fresh {
		times, err := timetable.New(entry.DAG.Schedule)
		if err != nil || progress[entry.DAG.ID] == nil {
			return errors.Join(err, errors.New("cannot schedule "+entry.DAG.ID))
		}
		t := &scheduledDAG{entry: entry, times: times, progress: *progress[entry.DAG.ID]}
		t.plan(model.Now())
		s.scheduled[entry.DAG.ID] = t
	}
	for _, broken := range snapshot.Errors {
		s.Log.Warn("a file does not load", "error", s.Masker.Mask(broken.Problems[0].Summary()))
	}
	return nil
}

// declare makes a DAG known to the store, with the assets that it names.
func declare(tx *store.Tx, d *model.DAG) error {
	err := tx.RegisterDAG(d)
	add := func(uris []string) {
		for i := 0; i < len(uris) && err == nil; i++ {
			err = tx.AddAsset(model.CanonicalAsset(uris[i]))
		}
	}
	add(d.Schedule.Assets)
	for _, task := range d.Tasks {
		add(task.Outlets)
	}
	return err
}

// A step is a run to make, and how far its DAG has got once it is made. The two
// go in one commit, which is why a slot makes exactly one run.
type step struct {
	dag      *model.DAG
	run      *model.Run
	progress store.Progress
}

// CreateDueRuns queues runs for the slots that have come and the assets that have
// changed, as far as max_active_runs allows. It returns when the next slot is due.
func (s *Scheduler) CreateDueRuns(ctx context.Context, open map[store.ConcurrencyGroup]int) (next time.Time, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scheduling.Store(true)
	if err := s.refresh(ctx); err != nil {
		return next, err
	}
	now := model.Now()
	latest, err := s.Store.LatestEvent(ctx)
	if err != nil {
		return next, err
	}
	var steps []step
	for id, t := range s.scheduled {
		if s.snapshot.Outdated[id] {
			continue // Its runs are made from the file as it is now, once that is parsed.
		}
		group := store.ConcurrencyGroup{DagID: id}
		for !t.progress.Paused && open[group] < t.entry.DAG.MaxActiveRuns && err == nil {
			run := t.dueSlot(now)
			if run == nil {
				run, err = s.dueOnAssets(ctx, t, latest)
			}
			if run == nil {
				if t.next != nil && (next.IsZero() || t.next.RunAfter.Before(next)) {
					next = t.next.RunAfter
				}
				break
			}
			steps = append(steps, step{t.entry.DAG, run, t.progress})
			open[group]++
		}
	}
	if len(steps) > 0 && err == nil {
		err = s.Store.Update(ctx, func(tx *store.Tx) (err error) {
			for i := 0; i < len(steps) && err == nil; i++ {
				err = s.saveStep(tx, steps[i])
			}
			return err
		})
	}
	if err != nil {
		s.forgetProgress() // Memory has got ahead of the store.
	} else if len(steps) > 0 {
		s.Wake() // A slot that was passed over leaves room for another.
	}
	return next, err
}

// dueSlot gives the run for a slot that has come, and moves past it.
func (t *scheduledDAG) dueSlot(now time.Time) *model.Run {
	if t.next == nil || t.next.RunAfter.After(now) {
		return nil
	}
	// Without catch-up, a later slot may have taken this one's place.
	if t.plan(now); t.next == nil || t.next.RunAfter.After(now) {
		return nil
	}
	run := dispatch.RunFor(t.entry.DAG.ID, model.ScheduledRun, *t.next)
	t.progress.Last = *t.next
	t.plan(now)
	return run
}

// dueOnAssets gives a run if the assets that the DAG waits for have changed
// since its last one. Changes that pile up meanwhile share that run.
func (s *Scheduler) dueOnAssets(ctx context.Context, t *scheduledDAG, latest int64) (*model.Run, error) {
	d := t.entry.DAG
	if len(d.Schedule.Assets) == 0 || t.eventsSeen == latest {
		return nil, nil
	}
	t.eventsSeen = latest
	changes := map[string]bool{}
	for _, uri := range d.Schedule.Assets {
		changed, err := s.Store.HasChanged(ctx, model.CanonicalAsset(uri), d.ID, t.progress.LastEvent, latest)
		if err != nil {
			return nil, err
		}
		changes[uri] = changed
	}
	if !d.Schedule.IsMetBy(changes) {
		return nil, nil
	}
	t.progress.LastEvent = latest
	return model.NewRunNow(d.ID, model.AssetRun), nil
}

func (s *Scheduler) saveStep(tx *store.Tx, step step) error {
	if step.run.Type == model.AssetRun {
		if err := tx.ConsumeEvents(step.run, step.progress.LastEvent); err != nil {
			return err
		}
	}
	if err := tx.SaveProgress(&step.progress); err != nil {
		return err
	}
	d, run := step.dag, step.run
	if backfilled, err := tx.HasRun(d.ID, model.BackfillRun, run.LogicalDate); err != nil || backfilled {
		return err
	}
	params, paramsErr := dispatch.ParamsOf(d, nil, nil)
	s.Project.Protect(d, params)
	run.Params = params
	if err := engine.Queue(tx, d, run); errors.Is(err, store.ErrConflict) {
		return nil
	} else if err != nil || paramsErr == nil {
		return err
	}
	run.State, run.Error = dag.Failed, paramsErr.Error()
	return engine.End(tx, d, run)
}

package store_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

func errOf[T any](_ T, err error) error { return err }

// BenchmarkALongHistory times what the scheduler asks, beside a million task instances.
func BenchmarkALongHistory(b *testing.B) {
	ctx, at := b.Context(), newAddress(b)
	s, made := mustOpen(b, at), 0
	add := func(tx *store.Tx, instances int) error {
		made++
		run := &model.Run{Key: fmt.Sprintf("%013x", 1<<50+made), DagID: "d", ID: fmt.Sprint("new", made), State: dag.Failed, RunAfter: model.Now()}
		if made == 1 {
			run.ID = "r1"
		}
		tasks := make([]model.Instance, instances)
		for i := range tasks {
			tasks[i] = model.Instance{TaskID: fmt.Sprint("t", i), MapIndex: model.NotMapped}
		}
		return errors.Join(tx.CreateRun(run, model.Source{}), tx.SaveInstances(run.Key, tasks...))
	}
	change := func(do func(*store.Tx) error) func() error { return func() error { return s.Update(ctx, do) } }
	check(b, change(func(tx *store.Tx) error { return add(tx, 10) })())
	storetest.Multiply(b, at, 100_000)
	old, err := s.Runs(ctx, store.RunFilter{RunID: "r50000"})
	check(b, err)
	run, hour := old[0], time.Unix(3600, 0)
	asks := map[string]func() error{
		"OpenGroups":        func() error { return errOf(s.OpenGroups(ctx)) },
		"NextRunAfter":      func() error { return errOf(s.NextRunAfter(ctx)) },
		"UnownedRuns":       func() error { return errOf(s.UnownedRuns(ctx, store.ConcurrencyGroup{DagID: "d"}, false, 16)) },
		"SlotsInUse":        func() error { return errOf(s.SlotsInUse(ctx)) },
		"UnpooledTasks":     func() error { return errOf(s.UnpooledTasks(ctx)) },
		"FailedDAGs":        func() error { return errOf(s.FailedDAGs(ctx)) },
		"FailAbandonedRuns": func() error { return s.FailAbandonedRuns(ctx) },
		"Instances":         func() error { return errOf(s.Instances(ctx, run.Key)) },
		"PreviousRun":       func() error { return errOf(s.PreviousRun(ctx, run, false)) },
		"LatestResult":      func() error { _, _, err := s.LatestResult(ctx, "d", "t3", nil); return err },
		"Runs":              func() error { return errOf(s.Runs(ctx, store.RunFilter{DagID: "d", Limit: 20})) },
		"History": func() error {
			return errOf(s.History(ctx, store.HistoryFilter{DagID: "d", State: dag.Failed, Limit: 20}))
		},
		"OldestKeptRun":    func() error { return errOf(s.OldestKeptRun(ctx, "d", 100)) },
		"RunsEndedBefore":  func() error { return errOf(s.RunsEndedBefore(ctx, time.Now(), "", 100)) },
		"IsNeeded":         func() error { return errOf(s.IsNeeded(ctx, run)) },
		"PruneDefinitions": func() error { return s.PruneDefinitions(ctx) },
		"RunsAhead":        change(func(tx *store.Tx) error { return errOf(tx.RunsAhead(run, false)) }),
		"HasRun":           change(func(tx *store.Tx) error { return errOf(tx.HasRun("d", "scheduled", hour)) }),
		"StateOn":          change(func(tx *store.Tx) error { return errOf(tx.StateOn("d", hour)) }),
		"SaveRun":          change(func(tx *store.Tx) error { return errors.Join(tx.SaveRun(run), tx.DisownRun(run)) }),
		"Write1000Tasks":   change(func(tx *store.Tx) error { return add(tx, 1000) }),
		"Write10000Tasks":  change(func(tx *store.Tx) error { return add(tx, 10_000) }),
		"Write10000Runs": change(func(tx *store.Tx) (err error) {
			for i := 0; i < 10_000 && err == nil; i++ {
				err = add(tx, 0)
			}
			return err
		}),
	}
	for _, name := range slices.Sorted(maps.Keys(asks)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(b, asks[name]())
			}
		})
	}
}

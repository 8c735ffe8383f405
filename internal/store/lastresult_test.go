package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

func TestLatestResultKeepsToItsDatabases(t *testing.T) {
	s := mustOpen(t, newAddress(t))
	a, b := store.Databases{"t": "a"}, store.Databases{"t": "b"}
	var runs []*model.Run
	succeed := func(result string, databases store.Databases) {
		t.Helper()
		ended := time.Date(2026, 1, 1+len(runs), 0, 0, 0, 0, time.UTC)
		run := &model.Run{Key: fmt.Sprint(len(runs)), DagID: "d", ID: result, State: dag.Success, RunAfter: ended, Ended: ended}
		runs = append(runs, run)
		check(t, s.Update(t.Context(), func(tx *store.Tx) error {
			check(t, tx.CreateRun(run, model.Source{}),
				tx.SaveInstances(run.Key, model.Instance{TaskID: "t", MapIndex: model.NotMapped, State: dag.Success, Ended: ended, Result: result}))
			if databases == nil {
				return nil
			}
			return tx.SaveDatabases(run.Key, databases)
		}))
	}
	expect := func(databases store.Databases, want any) {
		t.Helper()
		if got, found, err := s.LatestResult(t.Context(), "d", "t", databases); got != want || found != (want != nil) || err != nil {
			t.Errorf("on %v the result is %v, %v, %v; want %v", databases, got, found, err, want)
		}
	}
	succeed("before the upgrade", nil)
	expect(a, "before the upgrade")
	succeed("first on a", a)
	expect(b, nil)
	succeed("second on a", a)
	succeed("on b", b)
	expect(a, "second on a")
	expect(store.Databases{"t": "a", "added": "c"}, "second on a")
	expect(b, "on b")

	for i, want := range []bool{false, false, true, true} {
		if needed, err := s.IsNeeded(t.Context(), runs[i]); needed != want || err != nil {
			t.Errorf("the run %q is needed: %v, %v", runs[i].ID, needed, err)
		}
	}
}

package store_test

import (
	"errors"
	"testing"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

func TestAWorkerThatWasGivenUpOnChangesNoAttempt(t *testing.T) {
	s, ctx := mustOpen(t, newAddress(t)), t.Context()
	if !s.IsClustered() {
		return // Only PostgreSQL has workers.
	}
	worker, err := s.Join(ctx, store.Member{Role: store.WorkerRole}, nil)
	if err != nil {
		t.Fatal(err)
	}
	queued := s.Update(ctx, func(tx *store.Tx) error {
		return tx.AddAttempts(store.Sender{RunKey: "run"}, []*store.Attempt{{ID: 1}, {ID: 2}})
	})
	inTime, err := worker.ClaimAttempts(ctx, []int64{1})
	if err := errors.Join(queued, err, worker.Leave(ctx)); err != nil {
		t.Fatal(err)
	}
	late, err := worker.ClaimAttempts(ctx, []int64{2})
	reported := worker.ReportAttempts(ctx, []*store.Attempt{{ID: 1, Instance: model.Instance{Ended: model.Now()}, Outcome: "stale"}})
	moved, listed := s.MovedAttempts(ctx, "run", 0)
	if err := errors.Join(err, reported, listed); err != nil {
		t.Fatal(err)
	}
	if len(inTime) != 1 || len(late) != 0 || len(moved) != 1 || moved[0].Ended.IsZero() || moved[0].Outcome != nil {
		t.Errorf("it claimed %d in time and %d late, and left %+v", len(inTime), len(late), moved)
	}
}

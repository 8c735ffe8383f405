package store_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// Were the params read for each item, this would copy a terabyte.
func TestLargeParamsDoNotSlowItems(t *testing.T) {
	s := mustOpen(t, newAddress(t))
	run := &model.Run{Key: "run", DagID: "d", ID: "r", State: dag.Running, RunAfter: model.Now(), Params: new(dag.Object).Set("p", strings.Repeat("x", 32<<20))}
	items := make([]model.Instance, 20_000)
	for i := range items {
		items[i] = model.Instance{TaskID: "t", MapIndex: i}
	}
	err := s.Update(t.Context(), func(tx *store.Tx) error {
		return errors.Join(tx.CreateRun(run, model.Source{}), tx.SaveInstances(run.Key, items...))
	})
	if err != nil {
		t.Fatal(err)
	}
	if saved, err := s.Instances(t.Context(), run.Key); err != nil || len(saved) != len(items) {
		t.Errorf("got %d items, %v", len(saved), err)
	}
}

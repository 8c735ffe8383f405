package store_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

func TestXComsAreSealedFencedAndRemovedWithTheirRun(t *testing.T) {
	ctx, at, masker := t.Context(), newAddress(t), &secret.Masker{}
	masker.Add("hunter2-password")
	s, err := store.Open(ctx, at, secret.NewCipher(filepath.Join(at.Home, "secret.key"), "one key"), masker)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	run := model.NewRun("d", model.ManualRun, model.Now())
	err = s.Update(ctx, func(tx *store.Tx) error {
		return errors.Join(tx.CreateRun(run, model.Source{}), tx.SaveInstances(run.Key, model.Instance{TaskID: "t", State: dag.Running, TryNumber: 2}))
	})
	current, stale := store.Author{RunKey: run.Key, TaskID: "t", TryNumber: 2}, store.Author{RunKey: run.Key, TaskID: "t", TryNumber: 1}
	place := store.XComQuery{DagID: "d", RunID: run.ID, TaskID: "t", Key: "k", MapIndex: new(0)}
	if err := errors.Join(err, s.SetXCom(ctx, current, place, store.XCom{Value: "hunter2-password"})); err != nil {
		t.Fatal(err)
	}

	if err := s.SetXCom(ctx, stale, place, store.XCom{Value: "late"}); !errors.Is(err, store.ErrStale) {
		t.Errorf("a stale try's write gives %v", err)
	}
	if err := errors.Join(s.DeleteXCom(ctx, stale, place), s.ClearXComs(ctx, stale)); err != nil {
		t.Fatal(err)
	}
	place.PriorDates = true
	if found, err := s.XComs(ctx, place); len(found) != 1 || found[0].Value != "hunter2-password" {
		t.Errorf("after a stale try there is %v, %v", found, err)
	}

	db := storetest.Connect(t, at)
	var blob []byte
	if err := db.QueryRow("SELECT value FROM xcoms").Scan(&blob); err != nil || bytes.Contains(blob, []byte("hunter2")) {
		t.Errorf("the store has %q, %v", blob, err)
	}
	left := -1
	err = s.Update(ctx, func(tx *store.Tx) error { return tx.DeleteRun(run) })
	if err := errors.Join(err, db.QueryRow("SELECT count(*) FROM xcoms").Scan(&left)); left != 0 {
		t.Errorf("%d XComs outlive their run, %v", left, err)
	}
}

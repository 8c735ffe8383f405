package store_test

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func newAddress(t testing.TB) store.Address {
	return store.Address{Home: filepath.Join(t.TempDir(), "odd ?#% name"), URL: storetest.URL(t)}
}

func open(t testing.TB, at store.Address) (*store.Store, error) {
	return store.Open(t.Context(), at, secret.NewCipher(filepath.Join(at.Home, "secret.key"), ""), &secret.Masker{})
}

func mustOpen(t testing.TB, at store.Address) *store.Store {
	t.Helper()
	s, err := open(t, at)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func save(t *testing.T, s *store.Store, instance model.Instance) error {
	instance.MapIndex = model.NotMapped
	return s.Update(t.Context(), func(tx *store.Tx) error { return tx.SaveInstances("run", instance) })
}

func values(depth int) *rapid.Generator[any] {
	huge := new(big.Int).Lsh(big.NewInt(1), 100)
	leaves := rapid.OneOf(
		rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(),
		rapid.SampledFrom([]any{
			nil, true, huge, math.Inf(-1), 2.0, dag.Decimal("1.50"), dag.Path{URL: "/a b"},
			dag.Table{ConnID: "c", Name: "t", Rows: 3, Temporary: true},
			&dag.Rows{Columns: []dag.Column{{Name: "a", Type: "DATE"}}, Values: [][]any{}},
			&dag.Rows{Columns: []dag.Column{{Name: "a", Type: "DECIMAL(3,2)"}}, Values: [][]any{{dag.Decimal("0.10")}}},
		}))
	if depth == 0 {
		return leaves
	}
	return rapid.OneOf(leaves, rapid.Custom(func(t *rapid.T) any {
		items := append([]any{}, rapid.SliceOfN(values(depth-1), 0, 3).Draw(t, "items")...)
		if rapid.Bool().Draw(t, "list") {
			return items
		}
		object := &dag.Object{}
		for _, item := range items {
			object.Set(rapid.SampledFrom([]string{"table", "object", "type", "z", "a"}).Draw(t, "key"), item)
		}
		return object
	}))
}

func TestResultsComeBackExactly(t *testing.T) {
	s := mustOpen(t, newAddress(t))
	rapid.Check(t, func(r *rapid.T) {
		result := values(3).Draw(r, "result")
		if err := save(t, s, model.Instance{TaskID: "t", Result: result}); err != nil {
			r.Fatal(err)
		}
		got, err := s.Instance(t.Context(), "run", "t")
		if err != nil || !reflect.DeepEqual(got.Result, result) {
			r.Fatalf("got %#v, %v", got, err)
		}
	})
}

func TestALateReportIsRefused(t *testing.T) {
	s := mustOpen(t, newAddress(t))
	if err := save(t, s, model.Instance{TaskID: "t", State: dag.Running, TryNumber: 2}); err != nil {
		t.Fatal(err)
	}
	err := save(t, s, model.Instance{TaskID: "t", State: dag.Success, TryNumber: 1})
	got, _ := s.Instance(t.Context(), "run", "t")
	if !errors.Is(err, store.ErrStale) || got.State != dag.Running {
		t.Errorf("got %v and state %s, want ErrStale and running", err, got.State)
	}
}

func TestOnlyRunsWithNoLivingOwnerAreFailed(t *testing.T) {
	at := newAddress(t)
	owner, other := mustOpen(t, at), mustOpen(t, at)
	run := &model.Run{Key: "run", DagID: "d", ID: "r", State: dag.Running, RunAfter: time.Now()}
	if err := owner.Update(t.Context(), func(tx *store.Tx) error { return errors.Join(tx.CreateRun(run, model.Source{}), tx.OwnRun(run)) }); err != nil {
		t.Fatal(err)
	}
	if err := save(t, owner, model.Instance{TaskID: "t", State: dag.Running, TryNumber: 1, Pool: "p", PoolSlots: 2}); err != nil {
		t.Fatal(err)
	}
	expect := func(state dag.State, slots int) {
		t.Helper()
		if err := other.FailAbandonedRuns(t.Context()); err != nil {
			t.Fatal(err)
		}
		runs, _ := other.Runs(t.Context(), store.RunFilter{})
		inUse, _ := other.SlotsInUse(t.Context())
		if runs[0].State != state || inUse["p"] != slots {
			t.Errorf("the run is %s with %d slots, want %s with %d", runs[0].State, inUse["p"], state, slots)
		}
	}
	expect(dag.Running, 2)
	_ = owner.Close()
	expect(dag.Failed, 0)
}

func TestProcessesThatReadOneTimeRecordRunsOfTheirOwn(t *testing.T) {
	at := newAddress(t)
	asked := model.NewRunNow("d", model.ManualRun)
	keys := []string{"a", "b", "c", "d"}
	var processes sync.WaitGroup
	for _, key := range keys {
		s, run := mustOpen(t, at), *asked
		run.Key = key
		processes.Go(func() {
			if err := s.Update(t.Context(), func(tx *store.Tx) error { return tx.CreateRun(&run, model.Source{}) }); err != nil {
				t.Error(err)
			}
		})
	}
	processes.Wait()
	s := mustOpen(t, at)
	for n := range keys {
		want := model.NewRun("d", model.ManualRun, asked.LogicalDate.Add(time.Duration(n)*time.Microsecond))
		runs, err := s.RunsBetween(t.Context(), "d", want.LogicalDate, want.LogicalDate)
		if err != nil || len(runs) != 1 || runs[0].ID != want.ID {
			t.Errorf("%s has the runs %+v, want only %s: %v", want.LogicalDate, runs, want.ID, err)
		}
	}
}

func TestChangesTakeTurnsWhateverTheDatabasesIsolation(t *testing.T) {
	at := newAddress(t)
	if at.URL != "" {
		db := storetest.Connect(t, at)
		defer func() { _ = db.Close() }()
		if _, err := db.Exec(`DO $$ BEGIN
			EXECUTE format('ALTER DATABASE %I SET default_transaction_isolation = %L', current_database(), 'repeatable read'); END $$`); err != nil {
			t.Fatal(err)
		}
	}
	const slots = 40
	var processes sync.WaitGroup
	stores := []*store.Store{mustOpen(t, at), mustOpen(t, at), mustOpen(t, at)}
	if err := stores[0].Update(t.Context(), func(tx *store.Tx) error {
		return tx.CreateRun(&model.Run{Key: "run", DagID: "d", ID: "r", State: dag.Running, RunAfter: time.Now()}, model.Source{})
	}); err != nil {
		t.Fatal(err)
	}
	for n, s := range stores {
		processes.Go(func() {
			for item := range slots {
				if err := s.Update(t.Context(), func(tx *store.Tx) error {
					used, err := tx.SlotsInUse("p")
					if err != nil {
						return err
					}
					// Each takes the item that the count says is next, so a stale count takes one twice.
					return tx.SaveInstances("run", model.Instance{TaskID: "t", MapIndex: used, State: dag.Running, Pool: "p", PoolSlots: 1})
				}); err != nil {
					t.Errorf("change %d of process %d: %v", item, n, err)
					return
				}
			}
		})
	}
	processes.Wait()
	if inUse, err := stores[0].SlotsInUse(t.Context()); inUse["p"] != slots*len(stores) {
		t.Errorf("%d slots are in use, want %d: %v", inUse["p"], slots*len(stores), err)
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	at := newAddress(t)
	_ = mustOpen(t, at).Close()
	file := filepath.Join(at.Home, "pintail.db")
	db := storetest.Connect(t, at)
	if _, err := db.Exec("UPDATE pintail_version SET version = 9999"); err != nil {
		t.Fatal(err)
	}
	_ = db.Close()
	before, _ := os.ReadFile(file)
	_, err := open(t, at)
	after, _ := os.ReadFile(file)
	if err == nil || !strings.Contains(err.Error(), "newer Pintail") || !bytes.Equal(before, after) {
		t.Errorf("got %v, and the file is unchanged: %t", err, bytes.Equal(before, after))
	}
}

func TestManyMayMakeOneStoreAtOnce(t *testing.T) {
	at := newAddress(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			s, err := open(t, at)
			if err == nil {
				err = errors.Join(s.SetPool(t.Context(), "p", 1), s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if _, err := os.Stat(filepath.Join(at.Home, "pintail.db")); (err == nil) != (at.URL == "") {
		t.Errorf("the store at %v is in the wrong place (%v)", at, err)
	}
}

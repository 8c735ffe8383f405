package store_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// These tests are about the places where the two databases differ.

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func addRun(t *testing.T, s *store.Store, run *model.Run, version string, items int) {
	t.Helper()
	run.Key, run.DagID, run.RunAfter = fmt.Sprintf("%013x", time.Now().UnixMicro()), "d", model.Now()
	check(t, s.Update(t.Context(), func(tx *store.Tx) error {
		err := tx.CreateRun(run, model.Source{Files: map[string]string{"d.yaml": version}})
		for i := model.NotMapped; i < items; i++ {
			err = errors.Join(err, tx.SaveInstances(run.Key, model.Instance{TaskID: "t", MapIndex: i}))
		}
		return err
	}))
}

func foundRuns(t *testing.T, s *store.Store, q store.Search) string {
	t.Helper()
	q.Limit = -1
	runs, _, err := s.SearchRuns(t.Context(), q)
	check(t, err)
	var ids []string
	for _, run := range runs {
		ids = append(ids, fmt.Sprint(run.ID, "@", run.Version.Number))
	}
	return strings.Join(ids, " ")
}

func TestTotalsAndVersionsFollowTheRuns(t *testing.T) {
	s, ctx := mustOpen(t, newAddress(t)), t.Context()
	expect := func(queued, instances int, versions string) {
		t.Helper()
		// An empty page leaves only the counters to give the totals.
		_, gotQueued, runsErr := s.SearchRuns(ctx, store.Search{States: []dag.State{dag.Queued}})
		_, gotInstances, err := s.SearchInstances(ctx, store.Search{DagID: "d"})
		check(t, runsErr, err)
		if got := foundRuns(t, s, store.Search{}); gotQueued != queued || gotInstances != instances || got != versions {
			t.Errorf("got %d queued, %d instances and %s; want %d, %d and %s", gotQueued, gotInstances, got, queued, instances, versions)
		}
		expectCountersAgree(t, s)
	}
	a, b, c := &model.Run{ID: "a", State: dag.Queued}, &model.Run{ID: "b", State: dag.Queued, Backfill: 1}, &model.Run{ID: "c", State: dag.Queued, Backfill: 1}
	addRun(t, s, a, "first", 3)
	addRun(t, s, b, "second", 0)
	addRun(t, s, c, "first", 1)
	expect(3, 5, "a@1 b@2 c@1")
	check(t, s.Update(ctx, func(tx *store.Tx) error {
		return errors.Join(tx.CancelBackfill(1), tx.ReopenRun(a, model.Source{}),
			tx.SaveInstances(a.Key, model.Instance{TaskID: "t", MapIndex: 1, State: dag.Success}),
			tx.DeleteInstance(a.Key, &model.Instance{TaskID: "t", MapIndex: 2}))
	}))
	expect(1, 4, "a@3 b@2 c@1")
	check(t, s.Update(ctx, func(tx *store.Tx) error {
		return tx.SaveInstances(a.Key, model.Instance{TaskID: "t", MapIndex: model.NotMapped, State: dag.Failed},
			model.Instance{TaskID: "u", MapIndex: model.NotMapped, State: dag.Success, Started: time.Unix(1, 0)},
			model.Instance{TaskID: "v", MapIndex: model.NotMapped, State: dag.Skipped, Started: time.Unix(2, 0)})
	}))
	expect(1, 6, "a@3 b@2 c@1")
	check(t, s.Update(ctx, func(tx *store.Tx) error { return tx.DeleteRun(a) }), s.PruneDefinitions(ctx))
	expect(0, 2, "b@2 c@1")
}

// expectCountersAgree compares searches that use counters and indexes with ones that a needless test keeps from them.
func expectCountersAgree(t *testing.T, s *store.Store) {
	t.Helper()
	describe := func(q store.Search) string {
		found, total, err := s.SearchInstances(t.Context(), q)
		check(t, err)
		text := fmt.Sprint(total)
		for _, i := range found {
			text += " " + i.Run.ID + "/" + i.Name()
		}
		return text
	}
	success := []dag.State{dag.Success}
	for _, q := range []store.Search{
		{TaskID: "t"}, {DagID: "d", TaskID: "u"}, {DagID: "other", TaskID: "t"}, {States: success},
		{DagID: "d", TaskID: "t", States: success}, {States: []dag.State{dag.Skipped}}, {Limit: 3}, {DagID: "d", States: success, Limit: 1},
	} {
		q.OrderBy(store.TaskStartField, true)
		got := describe(q)
		q.Where(store.TryNumberField, ">=", 0)
		if want := describe(q); got != want {
			t.Errorf("%+v gives %s, want %s", q, got, want)
		}
	}
}

func TestSearchesOrderAndMatchAlike(t *testing.T) {
	s := mustOpen(t, newAddress(t))
	addRun(t, s, &model.Run{ID: "a", Started: time.Unix(2, 0)}, "", 0)
	addRun(t, s, &model.Run{ID: `B\`}, "", 0)
	addRun(t, s, &model.Run{ID: "É", Started: time.Unix(1, 0)}, "", 0)
	for _, c := range []struct {
		narrow func(*store.Search)
		want   string
	}{
		{func(q *store.Search) { q.OrderBy(store.RunStartField, false) }, `B\@1 É@1 a@1`},
		{func(q *store.Search) { q.OrderBy(store.RunStartField, true) }, `a@1 É@1 B\@1`},
		{func(q *store.Search) { q.OrderBy(store.RunIDField, false) }, `B\@1 a@1 É@1`},
		{func(q *store.Search) { q.Like(store.RunIDField, `%b\`) }, `B\@1`},
		{func(q *store.Search) { q.Like(store.RunIDField, "É") }, "É@1"},
		{func(q *store.Search) { store.Among(q, store.RunVersionField, []int{math.MaxInt}) }, ""},
		{func(q *store.Search) { q.Offset = 2 }, "É@1"},
		{func(q *store.Search) { q.RunID = "a\x00\xff" }, ""},
	} {
		var q store.Search
		c.narrow(&q)
		if got := foundRuns(t, s, q); got != c.want {
			t.Errorf("%+v finds %s, want %s", q, got, c.want)
		}
	}
}

func TestARunEndsWhateverBytesItsErrorHas(t *testing.T) {
	s, run := mustOpen(t, newAddress(t)), &model.Run{ID: "a"}
	addRun(t, s, run, "", 0)
	const output = "before \x00 \xff after"
	run.State, run.Error = dag.Failed, output
	check(t, s.Update(t.Context(), func(tx *store.Tx) error {
		return errors.Join(tx.SaveRun(run), tx.SaveInstances(run.Key, model.Instance{TaskID: "t", MapIndex: model.NotMapped, Error: &model.Problem{Message: output}}))
	}))
	runs, runsErr := s.Runs(t.Context(), store.RunFilter{State: dag.Failed})
	task, err := s.Instance(t.Context(), run.Key, "t")
	check(t, runsErr, err)
	for _, got := range []string{runs[0].Error, task.Error.Message} {
		if !strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, " after") {
			t.Errorf("the error came back as %q", got)
		}
	}
}

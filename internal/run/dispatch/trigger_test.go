package dispatch_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

func TestABadTriggerQueuesNothing(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("t"))
		taken := f.trigger("d", "a")
		for want, trigger := range map[string]dispatch.Trigger{
			"not found":           {DagID: "missing"},
			"already has a run a": {DagID: "d", RunID: "a"},
			"that logical date":   {DagID: "d", LogicalDate: taken.LogicalDate},
			"and no ..":           {DagID: "d", RunID: "../b"},
			"scheduler's own":     {DagID: "d", RunID: "scheduled__b"},
			"needs a start":       {DagID: "d", DataIntervalEnd: time.Now()},
			"unknown":             {DagID: "d", Params: []string{"unknown=1"}},
		} {
			if _, err := f.Trigger(f.Context(), trigger); err == nil || !strings.Contains(err.Error(), want) {
				f.Errorf("%+v gave %v, want %q", trigger, err, want)
			}
		}
		f.wantRuns("d", "a=queued")
	})
}

func TestRunsOfOneMomentEachGetTheirOwnIDAndDate(t *testing.T) {
	inBubble(t, func(f *fixture) {
		d := f.define("d", 9, task("t"))
		now := model.Now()
		at := func(micros time.Duration) time.Time { return now.Add(micros * time.Microsecond) }
		lastYear, lastMonth := now.AddDate(-1, 0, 0), now.AddDate(0, -1, 0)
		queue := func(trigger dispatch.Trigger) (*model.Run, error) { return f.Trigger(f.Context(), trigger) }
		drive := func(trigger dispatch.Trigger) (*model.Run, error) {
			run, err := dispatch.NewRun(d, trigger)
			f.must(err)
			prepared, err := f.Prepare(f.Context(), engine.Job{DAG: d, Run: run})
			f.must(err)
			_, err = prepared.Drive(f.Context(), unwatched{})
			return run, err
		}
		for _, test := range []struct {
			start          func(dispatch.Trigger) (*model.Run, error)
			id, wantID     string
			date, wantDate time.Time
		}{
			{start: drive, date: lastYear, wantID: "manual__2000-01-01T00:00:00+00:00", wantDate: lastYear},
			{start: drive, date: lastYear, wantID: "manual__2000-01-01T00:00:00.000001+00:00", wantDate: lastYear},
			{start: drive, wantID: "manual__2000-01-01T00:00:00.000002+00:00", wantDate: at(2)},
			{start: queue, id: "a", wantID: "a", wantDate: at(0)},
			{start: queue, id: "b", wantID: "b", wantDate: at(1)},
			{start: queue, wantID: "manual__2000-01-01T00:00:00.000003+00:00", wantDate: at(3)},
			{start: queue, date: lastMonth, wantID: "manual__2000-01-01T00:00:00.000004+00:00", wantDate: lastMonth},
		} {
			run, err := test.start(dispatch.Trigger{DagID: "d", RunID: test.id, LogicalDate: test.date})
			f.must(err)
			for _, run := range []*model.Run{run, f.run("d", test.wantID)} {
				if run.ID != test.wantID || !run.LogicalDate.Equal(test.wantDate) || !run.DataIntervalEnd.Equal(test.wantDate) {
					f.Errorf("got %s for %s, up to %s; want %s for %s", run.ID, run.LogicalDate, run.DataIntervalEnd, test.wantID, test.wantDate)
				}
			}
		}
		if _, err := queue(dispatch.Trigger{DagID: "d", RunID: "manual__2000-01-01T00:00:00+00:00"}); !errors.Is(err, model.ErrConflict) {
			f.Errorf("asking for an id that is taken gave %v, want a conflict", err)
		}
	})
}

func TestATaskTriggersARunThatExists(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("t"))
		f.serve(noSchedule{})
		date := f.trigger("d", "a").LogicalDate
		sameID, sameDate := dispatch.Trigger{DagID: "d", RunID: "a"}, dispatch.Trigger{DagID: "d", RunID: "b", LogicalDate: date}
		for _, trigger := range []dispatch.Trigger{sameID, sameDate} {
			if err := f.TriggerFromTask(f.Context(), trigger, dispatch.Conflict); !errors.Is(err, model.ErrConflict) {
				f.Errorf("%+v gave %v, want a conflict", trigger, err)
			}
		}
		if err := f.TriggerFromTask(f.Context(), sameDate, dispatch.Reset); err == nil {
			f.Error("a run of another id was reset")
		}
		f.must(f.TriggerFromTask(f.Context(), sameID, dispatch.Reuse))
		pass(time.Second)
		f.wantStarted("a/t")
		f.must(f.TriggerFromTask(f.Context(), sameID, dispatch.Reset))
		pass(time.Second)
		f.wantStarted("a/t a/t")
		f.wantRuns("d", "a=success")
	})
}

// runParent drives, in the foreground, a run that triggers the given runs of the DAG child.
func (f *fixture) runParent(runIDs ...string) {
	f.tasks.On("trigger", func(ctx context.Context, a execute.Attempt) execute.Outcome {
		for _, id := range runIDs {
			time.Sleep(time.Second)
			if err := f.TriggerFromTask(ctx, dispatch.Trigger{DagID: "child", RunID: id}, dispatch.Reuse); err != nil {
				f.Error(err)
			}
		}
		return succeed(ctx, a)
	})
	parent := f.define("parent", 1, task("trigger"))
	run, err := dispatch.NewRun(parent, dispatch.Trigger{RunID: "p"})
	f.must(err)
	prepared, err := f.Prepare(f.Context(), engine.Job{DAG: parent, Run: run})
	f.must(err)
	_, err = prepared.Drive(f.Context(), unwatched{})
	f.must(err)
}

func TestACommandDrivesOnlyTheRunsThatItTriggers(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("child", 2, task("t"))
		f.tasks.Default = enginetest.After(time.Minute, succeed)
		f.trigger("child", "older")
		start := time.Now()
		f.runParent("a", "b", "c", "c", "a", "d")
		f.wantStarted("p/trigger a/t b/t c/t d/t")
		f.wantRuns("child", "older=queued a=success b=success c=success d=success")
		if took := time.Since(start).Round(time.Minute); took != 2*time.Minute {
			f.Errorf("four runs, two at a time, took %s on the fake clock", took)
		}
	})
}

func TestACommandLeavesTriggeredRunsToAServer(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.project.HasServer = true
		f.restart()
		f.define("child", 1, task("t"))
		f.runParent("a")
		f.wantRuns("child", "a=queued")
	})
}

func TestACommandDoesNotWaitForATriggeredRunThatIsParked(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("child", 1, task("t")).Tasks[0].DependsOnPast = true
		f.tasks.On("t", enginetest.Fail("no"))
		f.runParent("a", "b")
		f.wantRuns("child", "a=failed b=running")
	})
}

// backfill asks for the last three hours of a DAG, which it makes hourly.
func (f *fixture) backfill(d *model.DAG, backwards bool) *store.Backfill {
	d.Schedule.Cron = "0 * * * *"
	request := store.Backfill{DagID: d.ID, From: time.Now().Add(-3 * time.Hour), To: time.Now().Add(-time.Hour), Backwards: backwards}
	b, _, err := f.Backfill(f.Context(), dispatch.Backfill{Backfill: request})
	f.must(err)
	return b
}

func TestABackfillWithNoServerDrivesOnlyItsOwnRuns(t *testing.T) {
	inBubble(t, func(f *fixture) {
		b := f.backfill(f.define("d", 1, task("t")), true)
		f.trigger("d", "manual")
		f.Work(f.Context(), b)
		f.wantStarted("backfill__1999-12-31T23:00:00+00:00/t backfill__1999-12-31T22:00:00+00:00/t backfill__1999-12-31T21:00:00+00:00/t")
		if state := f.run("d", "manual").State; state != dag.Queued {
			f.Errorf("the manual run is %s", state)
		}
	})
}

func TestABackfillWithNoServerReturnsOnceItIsStuck(t *testing.T) {
	inBubble(t, func(f *fixture) {
		d := f.define("d", 1, task("t"))
		d.Tasks[0].DependsOnPast = true
		f.tasks.On("t", enginetest.Fail("no"))
		f.Work(f.Context(), f.backfill(d, false))
		f.wantStarted("backfill__1999-12-31T21:00:00+00:00/t")
	})
}

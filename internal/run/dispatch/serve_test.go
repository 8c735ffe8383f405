package dispatch_test

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

var (
	task    = enginetest.Task
	succeed = enginetest.Succeed(nil)
	aMinute = enginetest.After(time.Minute, succeed)
)

func TestRunsStartInOrderWithinTheirLimit(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 2, task("t"))
		f.tasks.Default = aMinute
		f.serve(noSchedule{})
		f.trigger("d", "a", "b", "c", "d", "e")
		f.wantRuns("d", "a=running b=running c=queued d=queued e=queued")
		pass(time.Minute)
		f.wantRuns("d", "a=success b=success c=running d=running e=queued")
		pass(2 * time.Minute)
		f.wantStarted("a/t b/t c/t d/t e/t")
	})
}

func TestRunsThatShareDataNeverOverlap(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.project.SharesData = true
		f.restart()
		f.define("d", 3, task("t"))
		f.tasks.Default = aMinute
		f.serve(noSchedule{})
		f.trigger("d", "a", "b", "c")
		f.wantRuns("d", "a=running b=queued c=queued")
		pass(3*time.Minute + time.Minute)
		f.wantRuns("d", "a=success b=success c=success")
	})
}

func TestQueuedRunsWaitForTheirTimeAndForUnpausing(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("t"))
		f.define("paused", 1, task("t"))
		f.serve(noSchedule{paused: "paused"})
		_, err := f.Trigger(f.Context(), dispatch.Trigger{DagID: "d", RunID: "later", RunAfter: time.Now().Add(time.Minute)})
		f.must(err)
		pass(time.Second)
		f.trigger("d", "now")
		f.trigger("paused", "a")
		f.wantRuns("d", "later=queued now=success")
		pass(time.Minute)
		f.wantRuns("d", "later=success now=success")
		f.wantRuns("paused", "a=queued")
	})
}

func TestEventsFollowARun(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("t"))
		changes := f.Events.Subscribe(f.Context())
		f.serve(noSchedule{})
		f.trigger("d", "a")
		var got []string
		for range len(changes) {
			if event := <-changes; event.Kind == events.RunChanged || event.State.Finished() {
				got = append(got, event.Kind+"="+string(event.State))
			}
		}
		if want := "run=running task=success run=success"; strings.Join(got, " ") != want {
			f.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestADrainFinishesRunningTasksAndStartsNoMore(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("first"), task("second", "first"))
		f.tasks.On("first", enginetest.After(drainTimeout/2, succeed))
		stop := f.serve(noSchedule{})
		f.trigger("d", "a")
		stop()
		f.wantStarted("a/first")
		f.restart()
		f.serve(noSchedule{})
		f.wantStarted("a/first a/second")
		f.wantRuns("d", "a=success")
	})
}

func TestADrainEndsAtItsTimeout(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("t"))
		f.tasks.Default = enginetest.Hang()
		stop := f.serve(noSchedule{})
		f.trigger("d", "a")
		start := time.Now()
		if stop(); time.Since(start) != drainTimeout || len(f.tasks.Running()) > 0 {
			f.Errorf("after %s, %q are running", time.Since(start), f.tasks.Running())
		}
	})
}

func TestACrashBeforeATasksEndIsCommittedRepeatsOnlyThatTask(t *testing.T) {
	inBubble(t, func(f *fixture) {
		second := task("second", "first")
		second.Operator = enginetest.Repeatable
		f.define("d", 1, task("first"), second, task("third", "second"))
		f.tasks.On("second", aMinute, succeed)
		stop := f.serve(noSchedule{})
		f.trigger("d", "a", "b")
		f.must(f.Store.Close())
		pass(time.Minute) // The task ends, but that reaches no disk.
		stop()
		f.restart()
		f.serve(noSchedule{})
		pass(time.Second)
		f.wantStarted("a/first a/second a/second a/third b/first b/second b/third")
		f.wantRuns("d", "a=success b=success")
	})
}

func TestARunWhoseEndCannotBeCommittedIsStartedAgain(t *testing.T) {
	inBubble(t, func(f *fixture) {
		only := task("t")
		only.Operator = enginetest.Repeatable
		f.define("d", 1, only)
		db := storetest.Connect(f.TB, store.Address{Home: f.home})
		defer func() { f.must(db.Close()) }()
		_, err := db.Exec("CREATE TRIGGER refuse BEFORE UPDATE ON runs WHEN NEW.state = 'success' BEGIN SELECT RAISE(ABORT, 'refused'); END")
		f.must(err)
		f.serve(noSchedule{})
		f.trigger("d", "a", "b")
		pass(2500 * time.Millisecond)
		f.wantRuns("d", "a=running b=queued")
		_, err = db.Exec("DROP TRIGGER refuse")
		f.must(err)
		pass(time.Minute)
		f.wantRuns("d", "a=success b=success")
	})
}

func TestARunWhoseDefinitionDoesNotLoadFailsAndSaysWhy(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("t"))
		f.trigger("d", "a", "b")
		delete(f.dags, "d")
		f.serve(noSchedule{})
		f.wantRuns("d", "a=failed b=failed")
		if got := f.run("d", "a").Error; !strings.Contains(got, "not found") {
			f.Errorf("its error is %q", got)
		}
	})
}

func TestAParkedRunLetsInTheRunThatItWaitsFor(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("t")).Tasks[0].DependsOnPast = true
		f.tasks.On("t", enginetest.Fail("no"), succeed)
		f.serve(noSchedule{})
		f.trigger("d", "a", "b", "c")
		pass(time.Minute)
		f.wantRuns("d", "a=failed b=running c=queued")
		_, err := f.Edit(f.Context(), f.run("d", "a"), dispatch.Edit{Change: engine.Retry()})
		f.must(err)
		pass(time.Second)
		f.wantStarted("a/t a/t b/t c/t")
		f.wantRuns("d", "a=success b=success c=success")
	})
}

func TestRandomChangesNeverExceedTheLimitOrStrandARun(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			inBubble(t, func(f *fixture) { simulate(f, rand.New(rand.NewPCG(seed, 1))) })
		})
	}
}

func simulate(f *fixture, random *rand.Rand) {
	limit := 1 + random.IntN(3)
	f.define("d", limit, task("first"), task("second", "first"))
	f.tasks.Default = enginetest.After(2*time.Second, succeed)
	f.tasks.On("first", enginetest.Fail("no"), f.tasks.Default, enginetest.Fail("no"), f.tasks.Default)
	stop := f.serve(noSchedule{})
	ids := []string{f.trigger("d", "first").ID}
	for step := range 30 {
		var err error
		switch run := f.run("d", ids[random.IntN(len(ids))]); random.IntN(8) {
		case 0:
			_, err = f.Edit(f.Context(), run, dispatch.Edit{})
		case 1:
			_, err = f.Edit(f.Context(), run, dispatch.Edit{Change: engine.Retry()})
		case 2:
			err = f.SetRunState(f.Context(), run, []dag.State{dag.Success, dag.Failed, dag.Queued}[random.IntN(3)])
		case 3:
			stop()
			f.restart()
			stop = f.serve(noSchedule{})
		default:
			ids = append(ids, f.trigger("d", strconv.Itoa(step)).ID)
		}
		if !errors.Is(err, model.ErrConflict) {
			f.must(err)
		}
		pass(time.Duration(random.IntN(3)) * time.Second)
		if running := f.tasks.Running(); len(running) > limit {
			f.Fatalf("at step %d, %q are running under a limit of %d", step, running, limit)
		}
	}
	pass(5 * time.Minute)
	for _, id := range ids {
		if run := f.run("d", id); !run.State.Finished() {
			f.Errorf("run %s is still %s", id, run.State)
		}
	}
}

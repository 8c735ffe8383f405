package engine_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/run/execute"
)

func TestAFailureStopsOnlyWhatDependsOnIt(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", fail("boom"))
		cleanup := with(newTask("cleanup", "b"), func(task *model.Task) { task.IsTeardown, task.TriggerRule = true, dag.AllDone })
		r := h.start(newDAG("d", newTask("a"), newTask("b", "a"), cleanup, newTask("other")))
		r.wantEnd("failed: a=failed b=upstream_failed cleanup=success other=success")
		r.wantError("a", "boom")
	})
}

func TestABranchSkipsWhatItDoesNotChoose(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("pick", follow("left"))
		join := with(newTask("join", "left", "right"), func(task *model.Task) { task.TriggerRule, task.Operator = dag.NoneFailed, enginetest.Inert })
		h.start(newDAG("d", newTask("pick"), newTask("left", "pick"), newTask("right", "pick"), join)).
			wantEnd("success: join=success left=success pick=success right=skipped")
		h.wantStarted("pick left")
	})
}

func TestRetriesBackOffAndRunOut(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", fail("boom"))
		r := h.start(newDAG("d", with(retried(newTask("a"), 3, time.Second), func(task *model.Task) { task.ExponentialBackoff = true })))
		r.want("running: a=up_for_retry")
		r.wantEnd("failed: a=failed")
		r.wantTries("a", 4, 3)
		var offsets []time.Duration
		for _, a := range h.Attempts() {
			offsets = append(offsets, a.Instance.Started.Sub(r.record().Started))
		}
		if want := []time.Duration{0, time.Second, 3 * time.Second, 7 * time.Second}; !slices.Equal(offsets, want) {
			h.Fatalf("tries began at %v, want %v", offsets, want)
		}
	})
}

func TestAFinalErrorIsNotRetried(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", end(execute.Outcome{State: dag.Failed, Final: true}))
		h.start(newDAG("d", retried(newTask("a"), 3, 0))).wantEnd("failed: a=failed")
		h.wantStarted("a")
	})
}

func TestARescheduledTaskFreesItsSlotAndKeepsItsTry(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.limit(1)
		h.setPool("p", 1)
		h.On("sensor", end(execute.Outcome{State: dag.UpForReschedule, After: time.Minute}), succeed(nil))
		r := h.start(newDAG("d", pooled(newTask("sensor"), 1), pooled(newTask("work"), 1)))
		r.want("running: sensor=up_for_reschedule work=success")
		began := r.instance("sensor").Started
		r.wantEnd("success: sensor=success work=success")
		r.wantTries("sensor", 1, 0)
		if got := r.instance("sensor").Started; !got.Equal(began) {
			h.Fatalf("its start moved from %v to %v, and its deadline with it", began, got)
		}
	})
}

func TestItemsAreRetriedAloneAndCombined(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("list", succeed([]any{"x", "y"}))
		h.On("each", func(_ context.Context, a execute.Attempt) execute.Outcome {
			return execute.Outcome{State: dag.Success, Result: a.Instance.Item}
		})
		h.On("each[1]", fail("boom"), succeed("z"))
		r := h.start(newDAG("d", newTask("list"), mapped(newTask("each", "list"), "list"), mapped(newTask("none"), []any{})))
		r.wantEnd("failed: each=failed each[0]=success each[1]=failed list=success none=skipped")
		r.wantError("each", "1 of 2 items failed; each[1]: boom")
		r.resume().wantEnd("success: each=success each[0]=success each[1]=success list=success none=skipped")
		r.wantTries("each[0]", 1, 0)
		if got := string(dag.AppendJSON(nil, r.instance("each").Result.([]any)[1])); got != `"z"` {
			h.Fatalf("the second result is %s", got)
		}
	})
}

func TestARunTimesOut(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("slow", hang())
		h.On("flaky", fail("boom"))
		d := newDAG("d", newTask("slow"), retried(newTask("flaky"), 1, time.Hour), newTask("later", "slow"))
		d.RunTimeout = time.Minute
		r := h.start(d)
		r.wantEnd("failed: flaky=failed later=none slow=failed")
		r.wantError("slow", "dagrun_timeout")
		r.wantError("flaky", "boom")
		if took := r.record().Duration(); took != time.Minute {
			h.Fatalf("it ended after %s", took)
		}
	})
}

func TestCancelUsesNoRetryAndKeepsASuccessThatComesLate(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", hang())
		h.On("late", ignoreStop(after(time.Second, succeed(nil))))
		r := h.start(newDAG("d", retried(newTask("a"), 3, 0), newTask("late"), newTask("next", "late")))
		r.cancel(errors.New("interrupted"))
		r.wantEnd("failed: a=failed late=success next=none")
		r.wantTries("a", 1, 0)
		r.wantError("a", "interrupted")
	})
}

func TestAnotherProcessStopsARun(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", hang())
		r := h.start(newDAG("d", newTask("a")))
		h.must(enginetest.OpenStore(h, h.address).StopRun(h.Context(), r.record(), "not wanted"))
		r.wantEnd("failed: a=failed")
		r.wantError("a", "not wanted")
	})
}

func TestARunEndsAsItIsMarked(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", hang())
		r := h.serve(newDAG("d", newTask("a")))
		r.cancel(engine.Marked(dag.Success))
		r.wantEnd("success: a=failed")
	})
}

func TestADrainLetsAttemptsEndAndStartsNoMore(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", after(time.Second, succeed(nil)))
		r := h.serve(newDAG("d", newTask("a"), newTask("b", "a")))
		h.engine.Drain()
		if err := r.wait(); !errors.Is(err, engine.ErrSetAside) {
			h.Fatal(err)
		}
		r.want("running: a=success b=none")
		h.crash()
		r.adopt().wantEnd("success: a=success b=success")
		h.wantStarted("a b")
	})
}

func TestADrainThatIsCutShortIsLikeACrash(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", hang(), succeed(nil))
		r := h.serve(newDAG("d", repeatable(newTask("a"))))
		h.engine.Drain()
		r.want("running: a=running")
		r.cancel(errors.New("out of time"))
		if err := r.wait(); !errors.Is(err, engine.ErrSetAside) {
			h.Fatal(err)
		}
		h.crash()
		r.adopt().wantEnd("success: a=success")
		r.wantTries("a", 1, 0)
	})
}

func TestDependsOnPastParksARunUntilTheLastIsMended(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", fail("boom"), succeed(nil))
		d := newDAG("d", with(newTask("a"), func(task *model.Task) { task.DependsOnPast = true }))
		first, second := h.serve(d), h.serve(d)
		if err := second.wait(); !errors.Is(err, engine.ErrSetAside) {
			h.Fatal(err)
		}
		h.wantNotice("depends_on_past")
		first.edit(marking(dag.Success, "a"))
		second.adopt().wantEnd("success: a=success")
	})
}

func TestDependsOnPastFailsARunOfTheCommandLine(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", after(time.Second, fail("boom")))
		d := newDAG("d", with(newTask("a"), func(task *model.Task) { task.DependsOnPast = true }))
		first, second := h.start(d), h.start(d)
		second.want("running: a=none")
		second.wantEnd("failed: a=failed")
		second.wantError("a", "retry "+first.record().ID)
		h.wantStarted("a")
	})
}

func TestTheCallbackSeesTheRunsStateAndCannotChangeIt(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("callback", fail("boom"))
		d := newDAG("d", newTask("a"))
		d.Callback = newTask("callback")
		h.start(d).wantEnd("success: a=success")
		h.wantNotice("callback failed")
		if state := h.Attempts()[1].Run.State; state != dag.Success {
			h.Fatalf("the callback saw %q", state)
		}
	})
}

func TestAMappedGroupGoesItemByItem(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("first[0]", fail("boom"), succeed(nil))
		h.On("first[2]", end(execute.Outcome{State: dag.Skipped}))
		d := newDAG("d", newTask("first"), newTask("second", "first"))
		d.CountsItems = true
		for _, task := range d.Tasks {
			mapped(task, []any{"x", "y", "z"}).MappedGroup = "g"
		}
		r := h.serve(d)
		r.wantEnd("failed: first=failed first[0]=failed first[1]=success first[2]=skipped " +
			"second=upstream_failed second[0]=upstream_failed second[1]=success second[2]=skipped")
		r.wantSteps(engine.Retry(), "first[0]=selected second[0]=selected second[2]=waiting")
		r.adopt().wantEnd("success: first=success first[0]=success first[1]=success first[2]=skipped " +
			"second=success second[0]=success second[1]=success second[2]=skipped")
		r.wantTries("second[1]", 1, 0)
	})
}

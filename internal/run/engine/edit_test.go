package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/store"
)

func describe(steps []engine.Step) string {
	var parts []string
	for _, step := range steps {
		parts = append(parts, fmt.Sprintf("%s=%s", step.Name(), step.Reason))
	}
	return strings.Join(parts, " ")
}

func (r *run) wantSteps(change engine.Change, want string) {
	r.Helper()
	if got := describe(r.edit(change)); got != want {
		r.Fatalf("steps: %q, want %q", got, want)
	}
}

func TestALateReportDoesNotUndoAMark(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("a", ignoreStop(after(time.Second, succeed(nil))))
		r := h.serve(newDAG("d", newTask("a"), newTask("b", "a")))
		r.edit(marking(dag.Failed, "a"))
		r.want("running: a=failed b=upstream_failed")
		r.wantEnd("failed: a=failed b=upstream_failed")
		r.wantError("a", "by hand")
	})
}

func TestAClearedTaskStartsAgainOnlyOnceItsAttemptHasStopped(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("a", ignoreStop(after(time.Second, succeed("stale"))), succeed("fresh"))
		r := h.serve(newDAG("d", newTask("a"), newTask("b", "a")))
		r.wantSteps(clearing("a"), "a=selected")
		r.want("running: a=none b=none")
		r.wantEnd("success: a=success b=success")
		h.wantStarted("a a b")
		if result := r.instance("a").Result; result != "fresh" {
			h.Fatalf("the result is %v", result)
		}
	})
}

func TestAClearEndsTheWaitToRetryAndRestoresTheRetries(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("a", fail("boom"), succeed(nil))
		r := h.serve(newDAG("d", retried(newTask("a"), 1, time.Hour)))
		r.edit(clearing("a"))
		r.want("success: a=success")
		r.wantTries("a", 2, 0)
	})
}

func TestClearedItemsAreListedAfresh(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("list", succeed([]any{"x", "y", "z"}), succeed([]any{"w"}))
		stubborn := ignoreStop(after(time.Second, succeed(nil)))
		h.On("each", stubborn, stubborn, stubborn, succeed(nil))
		r := h.serve(newDAG("d", newTask("list"), mapped(newTask("each", "list"), "list")))
		r.edit(withDownstream(clearing("list")))
		r.wantEnd("success: each=success each[0]=success list=success")
		if item := r.instance("each[0]").Item; item != "w" {
			h.Fatalf("the item is %v", item)
		}
	})
}

func TestClearedItemsGoWhenABranchPassesOverTheirTask(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("pick", follow("each"), follow())
		r := h.serve(newDAG("d", newTask("pick"), mapped(newTask("each", "pick"), []any{"x"})))
		r.wantEnd("success: each=success each[0]=success pick=success")
		r.edit(withDownstream(clearing("pick")))
		r.adopt().wantEnd("success: each=skipped pick=success")
	})
}

func TestAClearBringsInSetupsTeardownsAndLostInputs(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("stage", succeed(dag.Table{Name: "_tmp_stage", Temporary: true}))
		setup := with(newTask("setup"), func(task *model.Task) { task.IsSetup = true })
		teardown := with(newTask("teardown", "work"), func(task *model.Task) { task.IsTeardown, task.TriggerRule = true, dag.AllDone })
		work := newTask("work", "setup", "stage")
		work.Args[0].Value = model.Template{Source: "{{ ref('stage') }}"}
		r := h.serve(newDAG("d", setup, newTask("stage"), work, teardown, newTask("other")))
		const allDone = "success: other=success setup=success stage=success teardown=success work=success"
		const steps = "setup=setup stage=input work=selected teardown=teardown"
		r.wantEnd(allDone)

		dryRun := clearing("work")
		dryRun.DryRun = true
		r.wantSteps(dryRun, steps)
		r.want(allDone)
		r.wantSteps(clearing("work"), steps)
		r.adopt().wantEnd(allDone)
		r.wantTries("stage", 2, 0)
		r.wantTries("other", 1, 0)
	})
}

func TestOnlyAClearOfFinishedWorkStartsANewGeneration(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("a", fail("boom"), succeed(nil))
		r := h.serve(newDAG("d", newTask("a")))
		for generation, change := range []engine.Change{engine.Retry(), clearing("a")} {
			h.must(r.wait())
			r.edit(change)
			r.adopt().wantEnd("success: a=success")
			if got := r.instance("a").Generation; got != generation {
				h.Fatalf("generation %d, want %d", got, generation)
			}
		}
	})
}

func TestARunOfAnotherProcessCannotBeEdited(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("a", hang())
		r := h.start(newDAG("d", newTask("a")))
		other := engine.New(enginetest.OpenStore(h, h.address), h.Executor)
		if _, err := other.Edit(h.Context(), r.job(r.record()), clearing("a")); !errors.Is(err, store.ErrConflict) {
			h.Fatal(err)
		}
		r.want("running: a=running")
	})
}

func TestAClearJustBeforeADrainIsNotLost(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("stubborn", ignoreStop(after(time.Second, succeed(nil))))
		r := h.serve(newDAG("d", newTask("a"), newTask("stubborn")))
		r.edit(marking(dag.Success, "stubborn"))
		h.watch(func([]model.Instance) { h.watch(nil); h.engine.Drain() })
		r.edit(clearing("a"))
		if err := r.wait(); !errors.Is(err, engine.ErrSetAside) {
			h.Fatalf("got %v with %s", err, r.summary())
		}
		h.crash()
		r.adopt().wantEnd("success: a=success stubborn=success")
	})
}

func TestAnItemClearedJustBeforeADrainKeepsItsTaskOpen(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("each[1]", after(time.Second, succeed(nil)))
		r := h.serve(newDAG("d", mapped(newTask("each"), []any{"x", "y"})))
		h.watch(func([]model.Instance) { h.watch(nil); h.engine.Drain() })
		r.edit(clearing("each[0]"))
		_ = r.wait()
		r.want("running: each=running each[0]=none each[1]=success")
	})
}

// clearWhileAnItemWaits clears a task, and then with only_running the mapped task after it, whose item waits to retry.
func clearWhileAnItemWaits(h *host, again enginetest.Step) *run {
	h.On("slow", succeed(nil), again)
	h.On("each", fail("boom"), succeed(nil))
	each := retried(mapped(newTask("each", "slow"), []any{"x"}), 1, time.Minute)
	r := h.serve(newDAG("d", newTask("slow"), each, newTask("last", "each")))
	r.want("running: each=running each[0]=up_for_retry last=none slow=success")
	onlyRunning := clearing("each")
	onlyRunning.OnlyRunning = true
	r.edit(clearing("slow"))
	r.edit(onlyRunning)
	return r
}

func TestAnItemDoesNotFinishItsTaskAheadOfTheUpstream(t *testing.T) {
	onEachStore(t, func(h *host) {
		r := clearWhileAnItemWaits(h, after(2*time.Minute, succeed(nil)))
		h.sleep(90 * time.Second)
		if state := r.instance("last").State; state != dag.None {
			h.Fatalf("it did not wait: %s", r.summary())
		}
		r.wantEnd("success: each=success each[0]=success last=success slow=success")
	})
}

func TestNoItemIsLeftWaitingWhenItsTaskIsRuledOut(t *testing.T) {
	onEachStore(t, func(h *host) {
		r := clearWhileAnItemWaits(h, after(time.Second, fail("boom")))
		r.wantEnd("failed: each=upstream_failed last=upstream_failed slow=failed")
	})
}

func TestItemsAreNotListedAgainWhileTheirAttemptsStop(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("pick", follow("each"), follow(), follow("each"))
		h.On("each", ignoreStop(after(time.Second, succeed(nil))))
		r := h.serve(newDAG("d", newTask("pick"), mapped(newTask("each", "pick"), []any{"x"})))
		r.edit(withDownstream(clearing("pick")))
		r.edit(withDownstream(clearing("pick")))
		h.wantRunning("each[0]")
		r.wantEnd("success: each=success each[0]=success pick=success")
		r.wantTries("each[0]", 2, 0)
	})
}

func TestARetryUnderANewDefinitionAddsAndDropsTasks(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.On("each[1]", fail("boom"), succeed(nil))
		r := h.serve(newDAG("d", newTask("old"), mapped(newTask("each"), []any{"x", "y", "z"})))
		h.must(r.wait())
		retry := func(items ...any) (*engine.Reopening, error) {
			r.dag = newDAG("d", mapped(newTask("each"), items), newTask("new", "each"))
			job := r.job(r.record())
			job.Redefined = true
			return h.engine.PlanRetry(h.Context(), job)
		}
		if _, err := retry("changed", "y", "z"); !errors.Is(err, store.ErrConflict) {
			h.Fatalf("a finished item has changed, but got %v", err)
		}
		reopening, err := retry("x", "mended", "z", "more")
		h.must(err)
		if got, want := describe(reopening.Steps), "each[1]=selected each[3]=new new=new"; got != want {
			h.Fatalf("steps: %q, want %q", got, want)
		}
		h.must(h.store.Update(h.Context(), reopening.Save))
		r.adopt().wantEnd("success: each=success each[0]=success each[1]=success each[2]=success each[3]=success new=success")
	})
}

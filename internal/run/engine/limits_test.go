package engine_test

import (
	"errors"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

func urgent(task *model.Task) *model.Task {
	task.PriorityWeight = 10
	return task
}

func TestMaxActiveTasksGoesByPriorityAndThenByFileOrder(t *testing.T) {
	onEachStore(t, func(h *host) {
		d := newDAG("d", newTask("b"), newTask("a"), urgent(newTask("c")))
		d.MaxActiveTasks = 1
		h.must(h.start(d).wait())
		h.wantStarted("c b a")
	})
}

func TestNothingOvertakesATaskThatNeedsManySlots(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.setPool("p", 2)
		h.Default = after(time.Second, succeed(nil))
		h.start(newDAG("d", pooled(newTask("a"), 1), pooled(newTask("big"), 2), pooled(newTask("c"), 1), newTask("free")))
		h.wantRunning("a free")
		h.sleep(time.Second)
		h.wantRunning("big")
		h.sleep(time.Second)
		h.wantRunning("c")
	})
}

func TestRunsTakeTurnsAtAPool(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.setPool("p", 1)
		h.Default = after(time.Second, succeed(nil))
		first := h.serve(newDAG("hog", mapped(pooled(newTask("hog"), 1), []any{"x", "y", "z"})))
		h.serve(newDAG("early", mapped(pooled(newTask("early"), 1), []any{"x", "y"})))
		h.serve(newDAG("late", pooled(newTask("late"), 1)))
		quitter := h.serve(newDAG("quitter", urgent(pooled(newTask("quitter"), 1))))
		next := h.serve(newDAG("urgent", urgent(pooled(newTask("urgent"), 1))))
		h.wantNotice("waiting for a slot in pool p")
		quitter.cancel(errors.New("interrupted"))
		h.sleep(7 * time.Second)
		h.wantStarted("hog[0] urgent hog[1] early[0] late hog[2] early[1]")
		if gap := next.instance("urgent").Started.Sub(first.instance("hog[0]").Ended); gap != 0 {
			h.Fatalf("the slot stood free for %s", gap)
		}
	})
}

func TestARunHearsThatItsPoolHasChanged(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.setPool("p", 0)
		h.Default = hang()
		h.serve(newDAG("d", pooled(newTask("a"), 1), pooled(newTask("b"), 1)))
		h.wantRunning("")
		h.setPool("p", 1)
		h.sleep(time.Second)
		h.wantRunning("a")
		h.mu.Lock()
		delete(h.pools, "p")
		h.mu.Unlock()
		h.sleep(time.Second)
		h.wantRunning("a b")
	})
}

func TestAMarkedTaskKeepsItsPoolSlotUntilItHasStopped(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.setPool("p", 1)
		h.On("stubborn", ignoreStop(after(3*time.Second, succeed(nil))))
		first, second := h.serve(newDAG("a", pooled(newTask("stubborn"), 1))), h.serve(newDAG("b", pooled(newTask("next"), 1)))
		first.edit(marking(dag.Failed, "stubborn"))
		first.wantEnd("failed: stubborn=failed")
		second.wantEnd("success: next=success")
		if wait := second.instance("next").Started.Sub(first.record().Started); wait != 3*time.Second {
			h.Fatalf("the slot was given away after %s", wait)
		}
	})
}

func TestParallelismHoldsAcrossRuns(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.limit(2)
		h.Default = hang()
		first := h.serve(newDAG("a", newTask("a1"), newTask("a2")))
		h.serve(newDAG("b", newTask("b1"), newTask("b2"), newTask("b3")))
		h.wantRunning("a1 a2")
		first.cancel(errors.New("interrupted"))
		h.wantRunning("b1 b2")
	})
}

func TestARunCancelledWhileAMarkedTaskStopsGivesBackItsSlot(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.limit(1)
		h.On("stubborn", ignoreStop(after(time.Second, succeed(nil))))
		r := h.serve(newDAG("a", newTask("stubborn")))
		r.edit(marking(dag.Success, "stubborn"))
		r.cancel(errors.New("interrupted"))
		h.must(r.wait())
		h.serve(newDAG("b", newTask("next"))).wantEnd("success: next=success")
	})
}

func TestMaxActiveRunsStartsRunsInOrder(t *testing.T) {
	onEachStore(t, func(h *host) {
		h.Default = after(time.Second, succeed(nil))
		d := newDAG("d", newTask("a"))
		d.MaxActiveRuns = 1
		first, second, third := h.start(d), h.start(d), h.start(d)
		second.want("queued: a=none")
		second.cancel(errors.New("interrupted"))
		second.wantEnd("failed: a=none")
		third.wantEnd("success: a=success")
		if third.record().Started.Before(first.record().Ended) {
			h.Fatal("two runs overlapped")
		}
	})
}

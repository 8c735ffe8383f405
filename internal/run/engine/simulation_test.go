package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/run/execute"
)

var (
	seeds     = flag.Int("seeds", 50, "how many random runs to simulate; a tenth as many use workers")
	firstSeed = flag.Int("first-seed", 0, "the seed of the first")
)

// TestSimulation drives random DAGs through random failures, edits, cancels,
// drains and crashes, and checks the invariants in invariants_test.go.
func TestSimulation(t *testing.T) { simulate(t, *seeds, false) }

func TestSimulationWithWorkers(t *testing.T) { simulate(t, *seeds/10, true) }

func simulate(t *testing.T, count int, remote bool) {
	on := onSQLite
	if remote {
		on = onPostgreSQL
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			on(t, func(h *host) {
				s := &simulation{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), began: time.Now(), recorded: map[string]model.Instance{}, active: map[string]*model.Task{}}
				defer func() {
					if h.Failed() {
						s.lock.Lock()
						defer s.lock.Unlock()
						h.Log("\n" + strings.Join(s.trace, "\n"))
					}
				}()
				s.play(h, remote)
			})
		})
	}
}

type simulation struct {
	*rand.Rand
	*run
	began   time.Time
	drained atomic.Pointer[engine.Engine]

	lock  sync.Mutex
	trace []string
	// recorded has each instance as it was last committed, and active those with an attempt under way.
	recorded map[string]model.Instance
	active   map[string]*model.Task
	editing  bool
}

const poolSize = 2

func (s *simulation) note(format string, args ...any) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.trace = append(s.trace, fmt.Sprintf("%8s ", time.Since(s.began))+fmt.Sprintf(format, args...))
}

func (s *simulation) oneIn(n int) bool { return s.IntN(n) == 0 }

func oneOf[T any](s *simulation, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *simulation) play(h *host, remote bool) {
	h.limit(1 + s.IntN(4))
	h.setPool("p", poolSize)
	d := s.randomDAG(h)
	if remote {
		h.useWorkers(d)
	}
	s.run = h.queue(d)
	h.watch(s.checkCommit)
	s.adopt()
	for range s.IntN(25) {
		h.sleep(oneOf(s, 0, 0, 100*time.Millisecond, 500*time.Millisecond, time.Second, 2*time.Second))
		s.disturb()
		if s.returned() && !s.record().State.Finished() {
			s.adopt()
		}
	}
	h.must(s.wait())
	s.checkEnd()

	// Whatever has been done to the run, clearing it all must give what the rules say.
	s.change(clearing())
	h.must(s.adopt().wait())
	s.checkEnd()
	s.checkRules()
	s.checkNoSlotIsLost()
}

func (s *simulation) disturb() {
	action := s.IntN(12)
	if action == 1 && s.workers != nil {
		action = 0 // A leader does not drain.
	}
	if action <= 2 && s.oneIn(2) && !s.returned() {
		s.interruptAnEdit(action)
	}
	switch {
	case action == 0:
		s.note("crash")
		s.crash()
	case action == 1:
		s.note("drain")
		s.drain()
		if err := s.wait(); !errors.Is(err, engine.ErrSetAside) {
			s.must(err)
		}
		s.crash()
	case action == 2:
		s.note("cancel")
		s.cancel(errors.New("interrupted"))
		s.must(s.wait())
		s.checkEnd()
	case action == 3 && s.workers != nil:
		s.note("the worker dies")
		s.workers.replace()
	case action == 3:
		s.change(engine.Retry())
	default:
		s.change(s.randomChange())
	}
}

func (s *simulation) drain() {
	if s.drained.Swap(s.engine) != s.engine {
		s.engine.Drain()
	}
}

// interruptAnEdit has a crash, a drain or a cancel come straight after the commit of an edit.
func (s *simulation) interruptAnEdit(action int) {
	change := s.randomChange()
	s.note("edit, to be interrupted: %+v", change)
	interrupt := []func(){func() { _ = s.store.Close() }, s.drain, func() { s.cancel(errors.New("interrupted")) }}[action]
	s.setEditing(true)
	defer s.setEditing(false)
	s.watch(func(instances []model.Instance) {
		s.watch(s.checkCommit)
		s.checkCommit(instances)
		interrupt()
	})
	defer s.watch(s.checkCommit)
	s.edit(change)
}

func (s *simulation) randomChange() engine.Change {
	change := clearing(oneOf(s, s.instances()...).Name())
	change.Downstream, change.Upstream = s.oneIn(2), s.oneIn(4)
	if s.oneIn(3) {
		change.State = oneOf(s, dag.Success, dag.Failed, dag.Skipped)
	} else {
		change.OnlyFailed, change.OnlyRunning = s.oneIn(5), s.oneIn(5)
	}
	return change
}

// change makes an edit, after a dry run that must change nothing and foretell its steps.
func (s *simulation) change(change engine.Change) {
	s.note("edit %+v", change)
	before, dryRun := s.summary(), change
	dryRun.DryRun = true
	foretold := describe(s.edit(dryRun))
	s.want(before)
	s.setEditing(true)
	defer s.setEditing(false)
	began := time.Now()
	// While an edit waits for an attempt to stop, others may end.
	if steps := describe(s.edit(change)); steps != foretold && time.Since(began) == 0 {
		s.Fatalf("the edit runs %q, but its dry run said %q", steps, foretold)
	}
}

func (s *simulation) setEditing(editing bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.editing = editing
}

var rules = []dag.TriggerRule{
	dag.AllFailed, dag.AllDone, dag.AllDoneMinOneSuccess, dag.AllSkipped, dag.OneSuccess, dag.OneFailed,
	dag.OneDone, dag.NoneFailed, dag.NoneFailedMinOneSuccess, dag.NoneSkipped, dag.Always,
}

func (s *simulation) randomDAG(h *host) *model.DAG {
	d := newDAG("d")
	d.MaxActiveTasks, d.CountsItems = 1+s.IntN(5), s.oneIn(3)
	for i := range 2 + s.IntN(6) {
		task := retried(newTask(fmt.Sprint("t", i)), s.IntN(3), oneOf(s, 0, time.Second))
		for _, earlier := range d.Tasks {
			if s.oneIn(3) {
				task.Upstream = append(task.Upstream, earlier.ID)
			}
		}
		task.Operator, task.PriorityWeight = oneOf(s, task.Operator, task.Operator, enginetest.Repeatable, enginetest.Repeatable, enginetest.Inert), s.IntN(3)
		if s.oneIn(2) {
			task.TriggerRule = oneOf(s, rules...)
		}
		if s.oneIn(4) {
			pooled(task, 1+s.IntN(poolSize))
		}
		switch s.IntN(8) {
		case 0:
			task.IsSetup = true
		case 1:
			task.IsTeardown, task.TriggerRule = true, dag.AllDone
		case 2, 3, 4:
			mapped(task, []any{"x", "y", "z"}[:oneOf(s, 0, 1, 2, 3, 3)])
			if d.CountsItems && s.oneIn(2) {
				mapped(task, []any{"x", "y"}).MappedGroup = "g"
			}
		}
		d.Tasks = append(d.Tasks, task)
	}
	for _, task := range d.Tasks {
		s.note("%s %s after %v rule=%s retries=%d pool=%s/%d setup=%t teardown=%t expand=%v group=%s", task.ID, task.Operator, task.Upstream,
			task.TriggerRule, task.Retries, task.Pool, task.PoolSlots, task.IsSetup, task.IsTeardown, task.Expand != nil, task.MappedGroup)
		s.script(h, d, task)
	}
	return d
}

// script gives a task, or each of its items, random steps for its first attempts.
func (s *simulation) script(h *host, d *model.DAG, task *model.Task) {
	names, isBranch := []string{task.ID}, task.Expand == nil && s.oneIn(4)
	if task.Expand != nil {
		names = []string{task.ID + "[0]", task.ID + "[1]", task.ID + "[2]"}
	}
	for _, name := range names {
		steps := make([]enginetest.Step, 5)
		for i := range steps {
			good := succeed(name)
			if isBranch {
				var chosen []any
				for _, child := range d.Tasks {
					if slices.Contains(child.Upstream, task.ID) && s.oneIn(2) {
						chosen = append(chosen, child.ID)
					}
				}
				good = follow(chosen...)
			}
			choices := []enginetest.Step{good, good, good, good, fail("boom"), fail("boom"), end(execute.Outcome{State: dag.Skipped})}
			if i < len(steps)-1 {
				choices = append(choices, end(execute.Outcome{State: dag.UpForReschedule, After: time.Second}))
			}
			step := after(oneOf(s, 0, 300*time.Millisecond, time.Second, 3*time.Second), oneOf(s, choices...))
			if s.oneIn(3) {
				step = ignoreStop(step)
			}
			steps[i] = func(ctx context.Context, a execute.Attempt) execute.Outcome {
				defer s.checkAttempt(ctx, a)()
				return step(ctx, a)
			}
		}
		h.On(name, steps...)
	}
}

package engine

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// poolOf gives the pool that limits a task, or "" if none does.
func (r *runner) poolOf(task *model.Task) string {
	pool := cmp.Or(task.Pool, model.DefaultPool)
	if _, defined := r.pools[pool]; !defined && !r.awaitsPool(pool) {
		return ""
	}
	return pool
}

// awaitsPool reports whether tasks wait for a pool to be defined.
func (r *runner) awaitsPool(pool string) bool {
	_, defined := r.pools[pool]
	return r.DAG.AwaitsPools && !defined && pool != "" && pool != model.DefaultPool
}

// claim marks as running the most urgent ready instances that max_active_tasks and
// their pools have room for. Doing so in the transaction that counted the
// slots is what makes pools hold across processes.
func (r *runner) claim(tx *store.Tx) ([]claimed, error) {
	free := map[string]int{}
	for pool := range r.ready {
		if pool != "" {
			used, err := tx.SlotsInUse(pool)
			if err != nil {
				return nil, err
			}
			free[pool] = r.pools[pool] - used
		}
	}
	fits := func(pool string, ti *taskInstance) bool {
		_, limited := r.pools[pool] // It may have been deleted meanwhile.
		return !limited && !r.awaitsPool(pool) || ti.node.task.PoolSlots <= free[pool] && r.isNextFor(pool, ti)
	}

	var starting []claimed
	var awaited map[string]int
	for r.running+len(starting) < r.DAG.MaxActiveTasks && len(r.ready) > 0 && r.acquireSlot() {
		pool, ti := r.ready.pop(fits)
		if ti == nil {
			r.releaseSlot()
			awaited = r.noteFullPools(free)
			break
		}
		starting = append(starting, claimed{ti, ti.Instance})
		if ti.State != dag.UpForReschedule {
			ti.FirstStarted, ti.Started = ti.FirstStart(), time.Time{}
			ti.TryNumber++
		}
		if ti.Started.IsZero() && r.Workers == nil { // A worker says when it starts.
			ti.Started = model.Now()
		}
		ti.State, ti.Ended, ti.Error = dag.Running, time.Time{}, nil
		ti.Pool, ti.PoolSlots = pool, ti.node.task.PoolSlots
		free[pool] -= ti.PoolSlots
		r.slotsHeld[pool] += ti.PoolSlots
		r.leaveWaitlist(pool)
		r.markDirty(ti)
	}
	r.waitForPools(awaited)
	for pool, slots := range free {
		if slots > 0 {
			r.freedPools = append(r.freedPools, pool)
		}
	}
	return starting, nil
}

// noteFullPools arranges to look again at pools in which others hold slots.
// This run's own tasks say when they end, but a pool may also be resized. It
// returns the pools to wait for, each with the priority of its first task.
func (r *runner) noteFullPools(free map[string]int) map[string]int {
	r.blocked = r.blocked || r.Run.Served || r.running == 0
	awaited := map[string]int{}
	for pool, ready := range r.ready {
		task := (*ready)[0].node.task
		if task.PoolSlots <= r.pools[pool] { // One that can never fit must not hold up the waitlist.
			awaited[pool] = task.PriorityWeight
		}
		if r.awaitsPool(pool) {
			r.blockedBy(task.ID, fmt.Sprintf("waiting for the pool %s, which is not defined; `pintail pools add %[1]s SLOTS` adds it", pool))
		} else if free[pool]+r.slotsHeld[pool] < r.pools[pool] || task.PoolSlots <= free[pool] {
			r.blockedBy("", fmt.Sprintf("waiting for a slot in pool %s, which another run is using", pool))
		}
	}
	return awaited
}

// wakePoolWaiters wakes the run that is first in the waitlist of each pool that may have room.
func (r *runner) wakePoolWaiters() {
	for _, pool := range r.freedPools {
		if next := r.waitlists.first(pool).runner; next != nil && next != r {
			select {
			case next.poolFreed <- struct{}{}:
			default:
			}
		}
	}
	r.freedPools = nil
}

// A claimed instance is about to start, if the commit succeeds.
type claimed struct {
	*taskInstance
	before model.Instance
}

// unclaim puts back an instance whose start could not be recorded.
func (r *runner) unclaim(c claimed) {
	r.releaseSlot()
	r.slotsHeld[c.Pool] -= c.PoolSlots
	c.Instance = c.before
	r.ready.push(r.poolOf(c.node.task), c.taskInstance)
}

// waitlists has, for each pool, the runs of this process that wait for its slots:
// the most urgent first, and among equals the one that has waited longest.
type waitlists struct {
	mu     sync.Mutex
	byPool map[string][]waiter
}

type waiter struct {
	*runner
	priority int
}

// join puts a run that is not in the waitlist behind all that are as urgent.
func (l *waitlists) join(pool string, w waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiters := l.byPool[pool]
	at := len(waiters)
	for at > 0 && waiters[at-1].priority < w.priority {
		at--
	}
	l.byPool[pool] = slices.Insert(waiters, at, w)
}

func (l *waitlists) leave(pool string, r *runner) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byPool[pool] = slices.DeleteFunc(l.byPool[pool], func(w waiter) bool { return w.runner == r })
}

// first gives the next waiter, which is zero if nobody waits.
func (l *waitlists) first(pool string) waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if waiters := l.byPool[pool]; len(waiters) > 0 {
		return waiters[0]
	}
	return waiter{}
}

// isNextFor reports whether no other run has a better claim to the pool than u.
func (r *runner) isNextFor(pool string, ti *taskInstance) bool {
	first := r.waitlists.first(pool)
	return first.runner == nil || first.runner == r || first.priority < ti.node.task.PriorityWeight
}

// waitForPools puts the run in the waitlists of the given pools, and in no others.
// It keeps its position where its priority is as before.
func (r *runner) waitForPools(priorities map[string]int) {
	for pool, before := range r.awaitedPools {
		if now, waits := priorities[pool]; !waits || now != before {
			r.leaveWaitlist(pool)
			r.freedPools = append(r.freedPools, pool) // It may have been keeping a slot from the next waiter.
		}
	}
	for pool, priority := range priorities {
		if _, waiting := r.awaitedPools[pool]; !waiting {
			r.waitlists.join(pool, waiter{r, priority})
		}
	}
	r.awaitedPools = priorities
}

func (r *runner) leaveWaitlist(pool string) {
	if _, waiting := r.awaitedPools[pool]; waiting {
		delete(r.awaitedPools, pool)
		r.waitlists.leave(pool, r)
	}
}

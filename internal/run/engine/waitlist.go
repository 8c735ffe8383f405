package engine

import (
	"slices"
	"sync"
)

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
	if l.byPool == nil {
		l.byPool = map[string][]waiter{}
	}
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

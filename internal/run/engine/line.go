package engine

import (
	"slices"
	"sync"
)

// lines has, for each pool, the runs of this process that wait for its slots:
// the most urgent first, and among equals the one that has waited longest.
type lines struct {
	mu     sync.Mutex
	byPool map[string][]waiter
}

type waiter struct {
	*runner
	priority int
}

// join puts a run that is not in the line behind all that are as urgent.
func (l *lines) join(pool string, w waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byPool == nil {
		l.byPool = map[string][]waiter{}
	}
	line := l.byPool[pool]
	at := len(line)
	for at > 0 && line[at-1].priority < w.priority {
		at--
	}
	l.byPool[pool] = slices.Insert(line, at, w)
}

func (l *lines) leave(pool string, r *runner) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byPool[pool] = slices.DeleteFunc(l.byPool[pool], func(w waiter) bool { return w.runner == r })
}

// first gives the waiter whose turn it is, which is zero if nobody waits.
func (l *lines) first(pool string) waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if line := l.byPool[pool]; len(line) > 0 {
		return line[0]
	}
	return waiter{}
}

// hasTurn reports whether no other run has a better claim to the pool than u.
func (r *runner) hasTurn(pool string, u *unit) bool {
	first := r.lines.first(pool)
	return first.runner == nil || first.runner == r || first.priority < u.node.task.PriorityWeight
}

// lineUp has the run wait in the lines of the given pools, and in no others.
// It keeps its place where its priority is as before.
func (r *runner) lineUp(priorities map[string]int) {
	for pool, before := range r.linedUp {
		if now, waits := priorities[pool]; !waits || now != before {
			r.leaveLine(pool)
			r.freedPools = append(r.freedPools, pool) // It may have been keeping a slot from the next.
		}
	}
	for pool, priority := range priorities {
		if _, waiting := r.linedUp[pool]; !waiting {
			r.lines.join(pool, waiter{r, priority})
		}
	}
	r.linedUp = priorities
}

func (r *runner) leaveLine(pool string) {
	if _, waiting := r.linedUp[pool]; waiting {
		delete(r.linedUp, pool)
		r.lines.leave(pool, r)
	}
}

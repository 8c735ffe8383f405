package engine

import (
	"cmp"
	"container/heap"
)

// readyQueues has, for each pool, the units that wait only for room to run.
type readyQueues map[string]*queue

func (qs readyQueues) push(pool string, u *unit) {
	if qs[pool] == nil {
		qs[pool] = &queue{}
	}
	heap.Push(qs[pool], u)
}

// pop takes the most urgent unit that is first in its pool and fits there.
// Nothing overtakes within a pool, so a task that needs many slots gets them.
func (qs readyQueues) pop(fits func(pool string, u *unit) bool) (pool string, best *unit) {
	for name, q := range qs {
		if first := (*q)[0]; fits(name, first) && (best == nil || first.before(best)) {
			pool, best = name, first
		}
	}
	if best != nil {
		if heap.Pop(qs[pool]); qs[pool].Len() == 0 {
			delete(qs, pool)
		}
	}
	return pool, best
}

func (u *unit) before(other *unit) bool {
	return cmp.Or(
		cmp.Compare(other.node.task.PriorityWeight, u.node.task.PriorityWeight),
		cmp.Compare(u.node.order, other.node.order),
		cmp.Compare(u.MapIndex, other.MapIndex),
	) < 0
}

// A queue is a heap of units, the most urgent first.
type queue []*unit

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].before((*q)[j]) }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(u any)         { *q = append(*q, u.(*unit)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

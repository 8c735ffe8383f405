package engine

import (
	"cmp"
	"container/heap"
)

// readyQueues has, for each pool, the instances that need only free slots to start.
type readyQueues map[string]*queue

func (qs readyQueues) push(pool string, ti *taskInstance) {
	if qs[pool] == nil {
		qs[pool] = &queue{}
	}
	heap.Push(qs[pool], ti)
}

// pop takes the most urgent instance that is first in its pool and fits there.
// Nothing overtakes within a pool, so a task that needs many slots gets them.
func (qs readyQueues) pop(fits func(pool string, ti *taskInstance) bool) (pool string, best *taskInstance) {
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

func (ti *taskInstance) before(other *taskInstance) bool {
	return cmp.Or(
		cmp.Compare(other.node.task.PriorityWeight, ti.node.task.PriorityWeight),
		cmp.Compare(ti.node.order, other.node.order),
		cmp.Compare(ti.MapIndex, other.MapIndex),
	) < 0
}

// A queue is a heap of instances, the most urgent first.
type queue []*taskInstance

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].before((*q)[j]) }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(ti any)        { *q = append(*q, ti.(*taskInstance)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

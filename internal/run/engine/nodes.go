package engine

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/plan"
)

// A node is a task within the run.
type node struct {
	task *model.Task
	// order is the task's place in its file.
	order int
	self  *unit
	// items are the units of a task with expand, once it has been expanded.
	items []*unit

	inputs plan.Inputs
	// tally is how the task counts for others, once it has finished.
	tally, finishedItems plan.Tally
	// inStep says that its items are judged one by one, in a mapped group.
	inStep bool
	// decided says that the trigger rule has given its answer.
	decided bool
	// passedOver says that a branch has chosen other tasks.
	passedOver bool
}

func (n *node) units() []*unit { return append([]*unit{n.self}, n.items...) }

func (n *node) countItems() {
	n.finishedItems = plan.Tally{Total: len(n.items)}
	for _, u := range n.items {
		n.finishedItems.Add(u.State)
	}
}

// hasBegunItems reports whether any item has a state, which none has once all are cleared.
func (n *node) hasBegunItems() bool {
	return slices.ContainsFunc(n.items, func(u *unit) bool { return u.State != dag.None })
}

// A unit is an instance, with what the loop needs to know of it.
type unit struct {
	model.Instance
	node    *node
	unsaved bool
	// queue is where its next attempt goes, if there are workers.
	queue string
	// stop is set while an attempt runs, and timer while the next one is awaited.
	stop  context.CancelCauseFunc
	timer *time.Timer
	// overruled says that an edit has made the running attempt's outcome moot.
	overruled bool
}

func (r *runner) makeNodes() {
	r.nodes, r.byID = nil, make(map[string]*node, len(r.DAG.Tasks))
	for order, task := range r.DAG.Tasks {
		if r.Only == nil || r.Only[task.ID] {
			n := &node{task: task, order: order}
			n.self = &unit{Instance: model.Instance{TaskID: task.ID, MapIndex: model.NotMapped}, node: n}
			r.nodes = append(r.nodes, n)
			r.byID[task.ID] = n
		}
	}
}

// units yields the run's tasks in file order, each followed by its items.
func (r *runner) units() iter.Seq[*unit] {
	return func(yield func(*unit) bool) {
		for _, n := range r.nodes {
			for _, u := range n.units() {
				if !yield(u) {
					return
				}
			}
		}
	}
}

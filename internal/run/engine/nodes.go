package engine

import (
	"context"
	"iter"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/plan"
)

// A node is a task within the run.
type node struct {
	task *model.Task
	// order is the task's position in its file.
	order int
	// self is the task's own instance. If it has items, they decide its state.
	self *taskInstance
	// items are the instances of a task with expand, once it has been expanded.
	items []*taskInstance

	inputs plan.Inputs
	// tally is how the task counts for others, once it has finished.
	tally, finishedItems plan.Tally
	// perItem says that its rule is applied to each item, as in a mapped group.
	perItem bool
	// decided says that the trigger rule has given its answer.
	decided bool
	// skippedByBranch says that a branch has chosen other tasks.
	skippedByBranch bool
}

func (n *node) instances() []*taskInstance { return append([]*taskInstance{n.self}, n.items...) }

func (n *node) countItems() {
	n.finishedItems = plan.Tally{Total: len(n.items)}
	for _, ti := range n.items {
		n.finishedItems.Add(ti.State)
	}
}

// hasBegunItems reports whether any item has a state, which none has once all are cleared.
func (n *node) hasBegunItems() bool {
	return slices.ContainsFunc(n.items, func(ti *taskInstance) bool { return ti.State != dag.None })
}

// A taskInstance is a model.Instance, with what the loop needs to know of it.
type taskInstance struct {
	model.Instance
	node  *node
	dirty bool
	// undecided says that it is an item of a mapped group, and its rule has given no answer yet.
	undecided bool
	// queue is where its next attempt goes, if there are workers.
	queue string
	// stop is set while an attempt runs, and timer while the next one is awaited.
	stop  context.CancelCauseFunc
	timer *timer
	// staleAttempt says that it was cleared or marked during its attempt, whose outcome will be ignored.
	staleAttempt bool
}

func (r *runner) makeNodes() {
	d := r.DAG
	if r.Only != nil {
		d = r.others.graph.Limit(d, r.Only)
		r.graph = plan.NewGraph(d)
	}
	r.nodes, r.byID = nil, make(map[string]*node, len(d.Tasks))
	for order, task := range d.Tasks {
		n := &node{task: task, order: order}
		n.self = &taskInstance{Instance: model.Instance{TaskID: task.ID, MapIndex: model.NotMapped}, node: n}
		r.nodes = append(r.nodes, n)
		r.byID[task.ID] = n
	}
}

// instances yields the run's tasks in file order, each followed by its items.
func (r *runner) instances() iter.Seq[*taskInstance] {
	return func(yield func(*taskInstance) bool) {
		for _, n := range r.nodes {
			for _, ti := range n.instances() {
				if !yield(ti) {
					return
				}
			}
		}
	}
}

func (r *runner) children(n *node) []*node { return r.inRun(r.graph.Downstream(n.task.ID)) }

func (r *runner) parents(n *node) []*node { return r.inRun(n.task.Upstream) }

func (r *runner) inRun(ids []string) []*node {
	nodes := make([]*node, 0, len(ids))
	for _, id := range ids {
		if n := r.byID[id]; n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// workInstances are a task's items, or the task itself if it has none.
func (n *node) workInstances() []*taskInstance {
	if len(n.items) > 0 {
		return n.items
	}
	return []*taskInstance{n.self}
}

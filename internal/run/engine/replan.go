package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
)

// A Step is a task or an item that will run because of a change, unless what
// comes before it then fails or branches away.
type Step struct {
	TaskID   string
	MapIndex int
	Reason   Reason
	// Repeats names the tables to which it has appended already, and will again.
	Repeats []string
}

// Name is the task's id, with an item's index in brackets.
func (s Step) Name() string { return (&model.Instance{TaskID: s.TaskID, MapIndex: s.MapIndex}).Name() }

// A Reason says why a step runs.
type Reason string

// The reasons.
const (
	Selected Reason = "selected"
	Waiting  Reason = "waiting"  // It never got to run.
	Added    Reason = "new"      // Only the present definition has it.
	Input    Reason = "input"    // Its temporary table is read, and gone.
	Setup    Reason = "setup"    // A task that runs needs it.
	Teardown Reason = "teardown" // It follows a task that runs.
)

// A replanning is one change as it is made to a runner's units.
type replanning struct {
	*runner
	change Change
	// reasons has the units that the change has cleared or added.
	reasons map[*unit]Reason
	// completed has those of them that had done their work.
	completed map[*unit]bool
	marked    map[*node]bool
}

// replan makes a change to the picked units, in memory, and lists what will run
// because of it. added are tasks that the run did not have before. A dry run, a
// clear, a mark and a retry all come through here.
func (r *runner) replan(ctx context.Context, change Change, picked, added []*unit) ([]Step, error) {
	p := &replanning{r, change, map[*unit]Reason{}, map[*unit]bool{}, map[*node]bool{}}
	defer func() { r.edited = true }()
	for u := range r.units() {
		if r.Run.State.Finished() && !u.State.Finished() {
			p.reasons[u] = Waiting
		}
	}
	for _, u := range added {
		p.reasons[u] = Added
		r.touch(u)
	}
	p.apply(picked)
	if err := p.relistItems(ctx); err != nil {
		return nil, err
	}
	// Each task that is brought in may let others run, which bring in more.
	for known := -1; ; {
		p.forgetVerdicts()
		runnable, ruledOut := r.runnable()
		if known == len(p.reasons) {
			return p.steps(runnable, ruledOut), nil
		}
		known = len(p.reasons)
		for _, n := range runnable {
			if slices.ContainsFunc(n.units(), func(u *unit) bool { return p.reasons[u] != "" }) {
				p.restartAround(n)
			}
		}
		lost, err := r.clearLostInputs(ctx, runnable)
		if err != nil {
			return nil, err
		}
		for _, u := range lost {
			p.reasons[u] = Input
		}
	}
}

func (p *replanning) apply(picked []*unit) {
	for _, u := range picked {
		if p.change.State == dag.None {
			p.restart(u, Selected)
			continue
		}
		// A task comes before its items, which decide its state unless it is marked too.
		if whole := u.node.self; u != whole && whole.State.Finished() && !p.marked[u.node] {
			p.clear(whole)
		}
		p.marked[u.node] = p.marked[u.node] || u == u.node.self
		p.interrupt(u)
		p.mark(u, p.change.State)
	}
	for _, u := range picked {
		if p.change.State == dag.None {
			p.restartAround(u.node)
		}
	}
}

// restart clears a unit. A new generation does its work anew, while the same one
// finds what a try that was cut off had already committed or started.
func (p *replanning) restart(u *unit, reason Reason) {
	p.completed[u] = p.completed[u] || plan.Completed(&u.Instance)
	if p.completed[u] || !p.change.Retry && !p.Executor.MayAppend(u.node.task) {
		u.Generation++
		if whole := u.node.self; whole.Generation < u.Generation {
			whole.Generation = u.Generation // Items that are listed afresh start from it.
			p.touch(whole)
		}
	}
	if p.reasons[u] != Added {
		p.reasons[u] = reason
	}
	p.interrupt(u)
	p.clear(u)
}

// restartAround has a task's setups and teardowns run again with it. A mark
// asks for no such thing, but what it sets going is still tidied up after.
func (p *replanning) restartAround(n *node) {
	for _, other := range p.inRun(p.graph.Around(n.task.ID)) {
		if p.marked[other] || p.change.State != dag.None && !other.task.IsTeardown {
			continue
		}
		reason := Teardown
		if other.task.IsSetup {
			reason = Setup
		}
		for _, u := range other.units() {
			if u.State != dag.None {
				p.restart(u, reason)
			}
		}
	}
}

// forgetVerdicts clears what trigger rules decided, which may not hold any more.
func (p *replanning) forgetVerdicts() {
	for u := range p.units() {
		if u.State.Finished() && u.Started.IsZero() {
			p.clear(u)
			p.reasons[u] = cmp.Or(p.reasons[u], Waiting)
		}
	}
}

// relistItems lists again, by a new definition, the items of tasks that keep some.
// The server that adopts the run will not know that the definition is new.
func (p *replanning) relistItems(ctx context.Context) error {
	if !p.Redefined || !p.Run.Served {
		return nil
	}
	p.begin()
	for _, n := range p.nodes {
		if n.self.State != dag.None || !n.hasBegunItems() || !n.inputs.Upstream.Done() {
			continue
		}
		if err := p.makeItems(ctx, n); err != nil {
			return fmt.Errorf("%w: %w", store.ErrConflict, err)
		}
		for _, u := range n.items {
			if !u.State.Finished() {
				p.reasons[u] = cmp.Or(p.reasons[u], Added)
			}
		}
	}
	p.unsaved = slices.DeleteFunc(p.unsaved, func(u *unit) bool { return u.MapIndex >= len(u.node.items) })
	return nil
}

func (p *replanning) steps(runnable []*node, ruledOut map[*unit]bool) (steps []Step) {
	var tasks []*model.Task
	for _, n := range runnable {
		tasks = append(tasks, n.task)
	}
	appends := p.Executor.Appends(tasks)
	for _, n := range runnable {
		for _, u := range n.workUnits() {
			if p.reasons[u] == "" || u.State.Finished() || ruledOut[u] {
				continue
			}
			step := Step{TaskID: u.TaskID, MapIndex: u.MapIndex, Reason: p.reasons[u]}
			if p.completed[u] {
				step.Repeats = appends[u.TaskID]
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// workUnits are a task's items, or the task itself if it has none.
func (n *node) workUnits() []*unit {
	if len(n.items) > 0 {
		return n.items
	}
	return []*unit{n.self}
}

// runnable lists the unfinished tasks that their trigger rules do not already rule out.
// In a mapped group the rules judge each item, so some of theirs may be ruled out.
func (r *runner) runnable() (nodes []*node, ruledOut map[*unit]bool) {
	trial := r.clone()
	trial.begin()
	_ = trial.judge(func(n *node) error { // It cannot fail.
		for _, u := range n.items {
			if n.inStep && u.State == dag.None {
				u.State = trial.itemVerdict(n, u.MapIndex)
			}
		}
		n.countItems()
		if n.decided = true; len(n.items) > 0 && n.finishedItems.Done() {
			trial.combine(n)
		}
		return nil
	})
	ruledOut = map[*unit]bool{}
	for i, n := range trial.nodes {
		if n.self.State.Finished() {
			continue
		}
		nodes = append(nodes, r.nodes[i])
		for index, u := range n.items {
			ruledOut[r.nodes[i].items[index]] = u.State.Finished()
		}
	}
	return nodes, ruledOut
}

// clone gives a runner with the same instances, and nothing under way.
func (r *runner) clone() *runner {
	twin := r.newRunner(r.Job)
	for i, n := range twin.nodes {
		n.self.Instance = r.nodes[i].self.Instance
		for _, u := range r.nodes[i].items {
			n.items = append(n.items, &unit{Instance: u.Instance, node: n})
		}
	}
	return twin
}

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

// A replanner makes one change to a runner's instances.
type replanner struct {
	*runner
	change Change
	// reasons has the instances that the change has cleared or added.
	reasons map[*taskInstance]Reason
	// completed has those of them that had done their work.
	completed map[*taskInstance]bool
	marked    map[*node]bool
}

// replan makes a change to the picked instances, in memory, and lists what will run
// because of it. added are tasks that the run did not have before. A dry run, a
// clear, a mark and a retry all come through here.
func (r *runner) replan(ctx context.Context, change Change, picked, added []*taskInstance) ([]Step, error) {
	p := &replanner{r, change, map[*taskInstance]Reason{}, map[*taskInstance]bool{}, map[*node]bool{}}
	defer func() { r.edited = true }()
	for ti := range r.instances() {
		if r.Run.State.Finished() && !ti.State.Finished() {
			p.reasons[ti] = Waiting
		}
	}
	for _, ti := range added {
		p.reasons[ti] = Added
		r.markDirty(ti)
	}
	p.apply(picked)
	if err := p.relistItems(ctx); err != nil {
		return nil, err
	}
	// Repeat until nothing changes: a cleared setup, teardown or input may need others.
	for known := -1; ; {
		p.forgetVerdicts()
		runnable, ruledOut := r.runnable()
		if known == len(p.reasons) {
			return p.steps(runnable, ruledOut), nil
		}
		known = len(p.reasons)
		for _, n := range runnable {
			if slices.ContainsFunc(n.instances(), func(ti *taskInstance) bool { return p.reasons[ti] != "" }) {
				p.restartSetupsAndTeardowns(n)
			}
		}
		lost, err := r.clearLostInputs(ctx, runnable)
		if err != nil {
			return nil, err
		}
		for _, ti := range lost {
			p.reasons[ti] = Input
		}
	}
}

func (p *replanner) apply(picked []*taskInstance) {
	for _, ti := range picked {
		if p.change.State == dag.None {
			p.restart(ti, Selected)
			continue
		}
		// A task comes before its items, which decide its state unless it is marked too.
		if whole := ti.node.self; ti != whole && whole.State.Finished() && !p.marked[ti.node] {
			p.clear(whole)
		}
		p.marked[ti.node] = p.marked[ti.node] || ti == ti.node.self
		p.interrupt(ti)
		p.mark(ti, p.change.State)
	}
	for _, ti := range picked {
		if p.change.State == dag.None {
			p.restartSetupsAndTeardowns(ti.node)
		}
	}
}

// restart clears an instance. Unless it had done its work, it keeps its generation in a
// retry or if it may append, so that the next try does not repeat what was committed.
func (p *replanner) restart(ti *taskInstance, reason Reason) {
	p.completed[ti] = p.completed[ti] || plan.Completed(&ti.Instance)
	if p.completed[ti] || !p.change.Retry && !p.Executor.MayAppend(ti.node.task) {
		ti.Generation++
		if whole := ti.node.self; whole.Generation < ti.Generation {
			whole.Generation = ti.Generation // Items that are listed afresh start from it.
			p.markDirty(whole)
		}
	}
	if p.reasons[ti] != Added {
		p.reasons[ti] = reason
	}
	p.interrupt(ti)
	p.clear(ti)
}

// restartSetupsAndTeardowns has a task's setups and teardowns run again with it. After a mark
// only the teardowns do.
func (p *replanner) restartSetupsAndTeardowns(n *node) {
	for _, other := range p.inRun(p.graph.SetupsAndTeardowns(n.task.ID)) {
		if p.marked[other] || p.change.State != dag.None && !other.task.IsTeardown {
			continue
		}
		reason := Teardown
		if other.task.IsSetup {
			reason = Setup
		}
		for _, ti := range other.instances() {
			if ti.State != dag.None {
				p.restart(ti, reason)
			}
		}
	}
}

// forgetVerdicts clears what trigger rules decided, which may not hold any more.
func (p *replanner) forgetVerdicts() {
	for ti := range p.instances() {
		if ti.State.Finished() && ti.Started.IsZero() {
			p.clear(ti)
			p.reasons[ti] = cmp.Or(p.reasons[ti], Waiting)
		}
	}
}

// relistItems expands partly cleared tasks again under a new definition. That must
// happen now, since the server that adopts the run will not know that it is new.
func (p *replanner) relistItems(ctx context.Context) error {
	if !p.Redefined || !p.Run.Served {
		return nil
	}
	p.recount()
	for _, n := range p.nodes {
		if n.self.State != dag.None || !n.hasBegunItems() || !n.inputs.Upstream.Done() {
			continue
		}
		if err := p.makeItems(ctx, n); err != nil {
			return fmt.Errorf("%w: %w", store.ErrConflict, err)
		}
		for _, ti := range n.items {
			if !ti.State.Finished() {
				p.reasons[ti] = cmp.Or(p.reasons[ti], Added)
			}
		}
	}
	p.dirty = slices.DeleteFunc(p.dirty, func(ti *taskInstance) bool { return ti.MapIndex >= len(ti.node.items) })
	return nil
}

func (p *replanner) steps(runnable []*node, ruledOut map[*taskInstance]bool) (steps []Step) {
	var tasks []*model.Task
	for _, n := range runnable {
		tasks = append(tasks, n.task)
	}
	appends := p.Executor.Appends(tasks)
	for _, n := range runnable {
		for _, ti := range n.workInstances() {
			if p.reasons[ti] == "" || ti.State.Finished() || ruledOut[ti] {
				continue
			}
			step := Step{TaskID: ti.TaskID, MapIndex: ti.MapIndex, Reason: p.reasons[ti]}
			if p.completed[ti] {
				step.Repeats = appends[ti.TaskID]
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// runnable lists the unfinished tasks that their trigger rules do not already rule out.
// In a mapped group the rules apply to each item, so some of theirs may be ruled out.
func (r *runner) runnable() (nodes []*node, ruledOut map[*taskInstance]bool) {
	trial := r.clone()
	trial.recount()
	_ = trial.applyRules(func(n *node) error { // It cannot fail.
		for _, ti := range n.items {
			if n.perItem && ti.State == dag.None {
				ti.State = trial.itemVerdict(n, ti.MapIndex)
			}
		}
		n.countItems()
		if n.decided = true; len(n.items) > 0 && n.finishedItems.Done() {
			trial.combine(n)
		}
		return nil
	})
	ruledOut = map[*taskInstance]bool{}
	for i, n := range trial.nodes {
		if n.self.State.Finished() {
			continue
		}
		nodes = append(nodes, r.nodes[i])
		for index, ti := range n.items {
			ruledOut[r.nodes[i].items[index]] = ti.State.Finished()
		}
	}
	return nodes, ruledOut
}

// clone gives a runner with the same instances, and nothing under way.
func (r *runner) clone() *runner {
	copied := r.newRunner(r.Job)
	for i, n := range copied.nodes {
		n.self.Instance = r.nodes[i].self.Instance
		for _, ti := range r.nodes[i].items {
			n.items = append(n.items, &taskInstance{Instance: ti.Instance, node: n})
		}
	}
	return copied
}

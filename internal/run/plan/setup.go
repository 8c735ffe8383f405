package plan

import (
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// Inputs count all that a task waits for.
type Inputs struct {
	Upstream Tally
	// DirectSetups are the setup tasks among Upstream, and Setups those further off.
	DirectSetups, Setups Tally
}

// AddUpstream counts a direct upstream task that has finished.
func (in *Inputs) AddUpstream(task *model.Task, finished Tally) {
	if in.Upstream.Include(finished); task.IsSetup {
		in.DirectSetups.Include(finished)
	}
}

// Decide is the package's Decide, with what Airflow adds for setup tasks.
func (in Inputs) Decide(rule dag.TriggerRule) dag.State {
	if ready := Decide(dag.AllSuccess, in.Setups); ready != dag.Queued && rule != dag.Always {
		return ready
	}
	verdict := Decide(rule, in.Upstream)
	if rule == dag.AllDoneSetupSuccess && verdict == dag.Queued {
		return Decide(dag.OneSuccess, in.DirectSetups)
	}
	return verdict
}

// SetUpBy lists the tasks that need a setup task, other than its direct children.
func (g *Graph) SetUpBy(id string) []string { return g.setUpBy[id] }

// SetupsAndTeardowns lists the setup and teardown tasks that must run whenever a task does.
func (g *Graph) SetupsAndTeardowns(id string) []string {
	task := g.tasks[id]
	if task == nil {
		return nil
	}
	direct := slices.DeleteFunc(slices.Clone(task.Upstream), func(id string) bool { return !g.tasks[id].IsSetup })
	following := slices.DeleteFunc(slices.Clone(g.downstream[id]), func(id string) bool { return !g.tasks[id].IsTeardown })
	return slices.Concat(direct, task.Setups, task.Teardowns, following)
}

// DecidesRun reports whether a task's failure fails its run: it is one of the last, teardowns aside.
func (g *Graph) DecidesRun(task *model.Task, inRun func(id string) bool) bool {
	counts := func(task *model.Task) bool { return !task.IgnoreFailure && !task.IsTeardown }
	return counts(task) && !slices.ContainsFunc(g.downstream[task.ID], func(id string) bool { return inRun(id) && counts(g.tasks[id]) })
}

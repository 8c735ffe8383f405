package plan

import (
	"fmt"
	"slices"
	"sync"

	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// A Graph is a DAG's edges, in both directions.
type Graph struct {
	tasks      map[string]*model.Task
	downstream map[string][]string
	setUpBy    map[string][]string
	// depths gives the length of the longest path to each task.
	depths func() map[string]int
}

// NewGraph indexes the edges of d.
func NewGraph(d *model.DAG) *Graph {
	g := &Graph{tasks: make(map[string]*model.Task, len(d.Tasks)), downstream: make(map[string][]string, len(d.Tasks))}
	g.depths, g.setUpBy = sync.OnceValue(g.measureDepths), map[string][]string{}
	for _, task := range d.Tasks {
		g.tasks[task.ID] = task
		for _, id := range task.Upstream {
			g.downstream[id] = append(g.downstream[id], task.ID)
		}
		for _, id := range task.Setups {
			g.setUpBy[id] = append(g.setUpBy[id], task.ID)
		}
	}
	return g
}

func (g *Graph) measureDepths() map[string]int {
	depths := make(map[string]int, len(g.tasks))
	var measure func(id string) int
	measure = func(id string) int {
		if _, known := depths[id]; !known {
			depth := 0
			for _, parent := range g.upstream(id) {
				depth = max(depth, measure(parent)+1)
			}
			depths[id] = depth
		}
		return depths[id]
	}
	for id := range g.tasks {
		measure(id)
	}
	return depths
}

// Downstream lists a task's direct children.
func (g *Graph) Downstream(id string) []string { return g.downstream[id] }

func (g *Graph) upstream(id string) []string { return g.tasks[id].Upstream }

// Resolve finds the task that name means within the task from.
func (g *Graph) Resolve(from, name string) (*model.Task, error) {
	id, found := model.ResolveName(from, name, func(id string) bool { return g.tasks[id] != nil })
	if !found {
		return nil, fmt.Errorf("there is no task %q%s", name, suggest.Hint(name, g.ids()))
	}
	return g.tasks[id], nil
}

func (g *Graph) ids() []string {
	ids := make([]string, 0, len(g.tasks))
	for id := range g.tasks {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return ids
}

// Needs reports whether task has other upstream of it, at any distance.
func (g *Graph) Needs(task, other string) bool {
	// Scanning the shorter side keeps both fan-in and fan-out linear.
	parents, children := g.upstream(task), g.downstream[other]
	if len(parents) < len(children) && slices.Contains(parents, other) || slices.Contains(children, task) {
		return true
	}
	return reach(parents, g.upstream)[other]
}

// Select gives the named tasks or groups, and all that they need.
func (g *Graph) Select(names []string) (map[string]bool, error) {
	var chosen []string
	named := g.named()
	for _, name := range names {
		members := named[name]
		if len(members) == 0 {
			_, err := g.Resolve("", name)
			return nil, err
		}
		chosen = append(chosen, members...)
	}
	return reach(chosen, func(id string) []string { return slices.Concat(g.upstream(id), g.tasks[id].Teardowns) }), nil
}

// named lists the tasks that each task's or group's id stands for.
func (g *Graph) named() map[string][]string {
	named := byName(g.ids())
	for id, task := range g.tasks {
		for _, group := range task.Groups {
			named[group] = append(named[group], id)
		}
	}
	return named
}

// WithUpstream gives those of ids that are tasks, and all that they need.
func (g *Graph) WithUpstream(ids []string) map[string]bool {
	return reach(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return g.tasks[id] == nil }), g.upstream)
}

// WithDownstream gives ids, and all that needs them.
func (g *Graph) WithDownstream(ids []string) map[string]bool { return reach(ids, g.Downstream) }

// Branch turns the tasks or groups that a branch named into its direct children.
func (g *Graph) Branch(from string, names []string) ([]string, error) {
	children := g.downstream[from]
	named := byName(children)
	var followed []string
	for _, name := range names {
		id, found := model.ResolveName(from, name, func(id string) bool { return len(named[id]) > 0 })
		if !found {
			return nil, fmt.Errorf("the branch chose %q, which does not depend on %s%s", name, from, suggest.Hint(name, children))
		}
		followed = append(followed, named[id]...)
	}
	return followed, nil
}

// SkippedByBranch lists the children that a branch skips: those that it did not
// follow, and that do not lie beyond one that it did.
func (g *Graph) SkippedByBranch(from string, followed []string) []string {
	children := g.downstream[from]
	depths, deepest := g.depths(), 0
	for _, id := range children {
		deepest = max(deepest, depths[id])
	}
	kept := reach(followed, func(id string) []string {
		if depths[id] >= deepest {
			return nil // No child lies further on.
		}
		return g.downstream[id]
	})
	return slices.DeleteFunc(slices.Clone(children), func(id string) bool { return kept[id] })
}

// byName lists each id under itself, and under each group that it lies in.
func byName(ids []string) map[string][]string {
	named := make(map[string][]string, len(ids))
	for _, id := range ids {
		for end := range len(id) + 1 {
			if end == len(id) || id[end] == '.' {
				named[id[:end]] = append(named[id[:end]], id)
			}
		}
	}
	return named
}

// reach gives start and everything that next leads to from there.
func reach(start []string, next func(string) []string) map[string]bool {
	seen := map[string]bool{}
	for stack := slices.Clone(start); len(stack) > 0; {
		id := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !seen[id] {
			seen[id] = true
			stack = append(stack, next(id)...)
		}
	}
	return seen
}

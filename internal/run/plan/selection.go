package plan

import (
	"maps"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// A Selection picks instances of a run.
type Selection struct {
	// Tasks are task ids, or items as task[3]. Nil means all.
	Tasks                []string
	Downstream, Upstream bool
	// OnlyFailed keeps those that are failed or upstream_failed.
	OnlyFailed, OnlyRunning bool
}

// Pick gives the instances that a selection picks, from a list in which each task comes before its items.
// A task brings its items. Those under way come whatever the filters say, as they cannot go on without it.
func (g *Graph) Pick(selection Selection, instances []*model.Instance) (picked []*model.Instance) {
	named, related := map[string]bool{}, map[string]bool{}
	for _, name := range selection.Tasks {
		named[name] = true
	}
	var ids []string
	for _, instance := range instances {
		if named[instance.Name()] {
			ids = append(ids, instance.TaskID)
		}
	}
	if selection.Upstream {
		related = g.WithUpstream(ids)
	}
	if selection.Downstream {
		maps.Copy(related, g.WithDownstream(ids))
	}
	for _, id := range ids {
		related[id] = named[id] // One item does not bring the others.
	}
	whole := map[string]bool{}
	for _, i := range instances {
		selected := selection.Tasks == nil || named[i.Name()] || related[i.TaskID]
		filtered := selection.OnlyFailed && !i.State.Unsuccessful() || selection.OnlyRunning && i.State != dag.Running
		underWay := i.State != dag.None && !i.State.Finished()
		if selected && !filtered || underWay && whole[i.TaskID] {
			picked, whole[i.TaskID] = append(picked, i), whole[i.TaskID] || i.MapIndex == model.NotMapped
		}
	}
	return picked
}

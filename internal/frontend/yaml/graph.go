package yaml

import (
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// maxEdges bounds the graph, since one group that depends on another joins
// each last task of one to each first task of the other.
const maxEdges = 2_000_000

// A graph is the tasks and groups of a DAG, and the names that join them.
type graph struct {
	vertices map[string]*vertex
	ids      []string
	tasks    []*vertex
	mentions []mention
}

// A vertex is a task or a group. The DAG itself is the group at depth 0.
type vertex struct {
	id      string
	parent  *vertex
	depth   int
	isGroup bool

	// members are a group's tasks at any depth. first and last are those with
	// no upstream and no downstream among them.
	members, first, last []*vertex

	task     *model.Task
	upstream []edge
	// inDepth and outDepth are the depths of the innermost groups in which a
	// task has an upstream and a downstream task.
	inDepth, outDepth int
	dynamicRef        *dag.Position
	// listedBy is the last task to have put this one in its Upstream.
	listedBy *vertex
	visit    visit
}

// An edge leads to an upstream task.
type edge struct {
	to    *vertex
	cause *mention
}

// A mention is a name of a task or group, used inside another.
type mention struct {
	from *vertex
	name string
	at   dag.Position
	by   mentionKind
	// to is what the name means, and depth that of the innermost group around both.
	to    *vertex
	depth int
}

type mentionKind string

const (
	byDependsOn  mentionKind = "depends_on"
	byRef        mentionKind = "ref"
	byLastResult mentionKind = "last_result"
)

func (g *graph) mention(m mention) {
	if len(g.mentions) <= maxEdges {
		g.mentions = append(g.mentions, m)
	}
}

// connect turns mentions into each task's Upstream, and checks the graph.
func (b *builder) connect() {
	links := make([]*mention, 0, len(b.mentions))
	for i := range b.mentions {
		if m := &b.mentions[i]; b.resolve(m) {
			links = append(links, m)
		}
	}
	// A group's first and last tasks are known once all inside it is joined.
	slices.SortStableFunc(links, func(a, b *mention) int { return b.depth - a.depth })
	edges := len(b.mentions) - len(links)
	for _, link := range links {
		firsts, lasts := link.from.firstTasks(), link.to.lastTasks()
		if edges += len(firsts) * len(lasts); edges > maxEdges {
			b.Report(link.at, "the DAG has more than %d dependencies between tasks; put one empty task between large groups", maxEdges)
			return
		}
		for _, first := range firsts {
			for _, last := range lasts {
				first.upstream = append(first.upstream, edge{to: last, cause: link})
				first.inDepth = max(first.inDepth, link.depth)
				if !first.task.IsTeardown { // What follows a group must still see how its work ended.
					last.outDepth = max(last.outDepth, link.depth)
				}
			}
		}
	}
	for _, v := range b.tasks {
		b.listUpstream(v)
	}
	b.findCycles()
}

// resolve finds what a mention names, and reports whether that makes a dependency.
func (b *builder) resolve(m *mention) bool {
	id, found := model.ResolveName(m.from.id, m.name, func(id string) bool { return b.vertices[id] != nil })
	if m.to != nil { // It was found by what it writes, and not by a name.
		id, found = m.to.id, true
	}
	if !found {
		b.Report(m.at, "%s: there is no task %q%s", m.by, m.name, b.Hint(m.name, b.ids))
		return false
	}
	m.to = b.vertices[id]
	around := commonGroup(m.from, m.to)
	m.depth = around.depth
	switch {
	case m.to.isGroup && m.by != byDependsOn:
		b.Report(m.at, "%s: %q is a group, which has no result; name one of its tasks, or use depends_on", m.by, id)
	case m.by == byLastResult:
	case m.to == m.from && m.by == byRef:
		b.Report(m.at, "ref: task %q cannot use its own result; last_result gives the one from an earlier run", id)
	case m.to == m.from:
		b.Report(m.at, "depends_on: %q cannot depend on itself", id)
	case around == m.to || around == m.from:
		b.Report(m.at, "depends_on: %q cannot depend on %q, since one is inside the other", m.from.id, id)
	default:
		return true
	}
	return false
}

// commonGroup returns the innermost vertex that is or holds both a and b.
func commonGroup(a, b *vertex) *vertex {
	for a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		a = a.parent
	}
	return a
}

func (v *vertex) firstTasks() []*vertex {
	if v.first == nil {
		v.first = v.tasksWhere(func(task *vertex) bool { return task.inDepth < v.depth })
	}
	return v.first
}

func (v *vertex) lastTasks() []*vertex {
	if v.last == nil {
		v.last = v.tasksWhere(func(task *vertex) bool { return task.outDepth < v.depth && !task.task.IsTeardown })
	}
	if len(v.last) == 0 { // The group has only teardowns.
		v.last = v.members
	}
	return v.last
}

func (v *vertex) tasksWhere(keep func(*vertex) bool) []*vertex {
	if !v.isGroup {
		return []*vertex{v}
	}
	kept := []*vertex{}
	for _, task := range v.members {
		if keep(task) {
			kept = append(kept, task)
		}
	}
	return kept
}

func (b *builder) listUpstream(v *vertex) {
	for _, e := range v.upstream {
		if e.to.listedBy != v {
			e.to.listedBy = v
			v.task.Upstream = append(v.task.Upstream, e.to.id)
		}
	}
	if v.dynamicRef != nil && len(v.upstream) == 0 {
		b.Report(*v.dynamicRef, "this ref computes its task's name, so it cannot make that task upstream; list the tasks that it may name in depends_on")
	}
}

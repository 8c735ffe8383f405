package yaml

import (
	"slices"

	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/frontend/dbt"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
)

// A scope is what the tasks of a group, or of the DAG, inherit.
type scope struct {
	group  *vertex
	prefix string
	// base has the common keys of default_args, and args has the others.
	base model.Task
	args []setting
}

// A setting is a key whose value may hold templates.
type setting struct {
	model.Arg
	usage usage
}

func (b *builder) readTasks(root *yamldoc.Node) {
	tasks := root.Get("tasks")
	if tasks == nil {
		b.Report(root.At, `the DAG has no tasks; add some under the key "tasks"`)
		return
	}
	count := countTasks(tasks)
	if count > model.MaxTasks {
		b.Report(tasks.At, "the DAG has %d tasks, over the limit of %d; split it up, or use expand", count, model.MaxTasks)
		return
	}
	b.vertices = make(map[string]*vertex, count)
	b.dag.Tasks = make([]*model.Task, 0, count)
	b.readMembers(root, scope{group: &vertex{isGroup: true}, base: defaultTask()})
	b.followSources()
	b.connect()
}

func countTasks(tasks *yamldoc.Node) (count int) {
	for _, entry := range tasks.Entries {
		if members := entry.Value.Get("tasks"); members != nil {
			count += countTasks(members)
		} else {
			count++
		}
	}
	return count
}

// readMembers reads the default_args and the tasks of a group or of the DAG.
func (b *builder) readMembers(owner *yamldoc.Node, s scope) {
	if entry, given := entryOf(owner, "default_args"); given && b.isMap(entry, "of task keys") {
		b.readDefaults(&s, entry.Value)
	}
	tasks, _ := entryOf(owner, "tasks")
	switch {
	case tasks.Value.Kind == yamldoc.List:
		b.Report(tasks.At, `tasks is a map from id to task, not a list; write "my_task:" in place of "- task_id: my_task"`)
	case b.isMap(tasks, "from id to task") && len(tasks.Value.Entries) == 0:
		b.Report(tasks.At, "there are no tasks here; add at least one")
	}
	for _, entry := range tasks.Value.Entries {
		switch v := b.declare(entry, &s); {
		case v == nil:
		case entry.Value.Get(dbt.OperatorName) != nil:
			b.readDBT(v, entry.Value, s)
		case v.isGroup:
			b.readGroup(v, entry.Value, s)
		default:
			b.readTask(v, entry, &s)
		}
	}
}

// declare adds a task or a group to the graph. It returns nil if the id is of no use.
func (b *builder) declare(entry yamldoc.Entry, s *scope) *vertex {
	id := s.prefix + entry.Key
	if fault := frontend.IDFault(id); fault != "" {
		b.Report(entry.At, "%q cannot be an id: an id %s", entry.Key, fault)
		if len(id) > frontend.MaxIDBytes {
			return nil
		}
	}
	if b.vertices[id] != nil {
		b.Report(entry.At, "the id %q is already in use", id)
		return nil
	}
	v := &vertex{id: id, parent: s.group, depth: s.group.depth + 1, isGroup: entry.Value.Get("tasks") != nil || entry.Value.Get(dbt.OperatorName) != nil}
	b.vertices[id], b.ids = v, append(b.ids, id)
	return v
}

func (b *builder) readGroup(group *vertex, node *yamldoc.Node, s scope) {
	for _, entry := range node.Entries {
		switch {
		case entry.Key == "depends_on":
			b.readDependsOn(group, entry)
		case entry.Key == "doc_md" && entry.Value.Kind != yamldoc.Null:
			b.assign(new(string), entry)
		case slices.Contains(groupKeys(), entry.Key):
		case slices.Contains(registry.CommonKeys(), entry.Key):
			b.Report(entry.At, "%q is a key of tasks; put it under the group's default_args", entry.Key)
		default:
			b.unknownKey(entry, "in a group", groupKeys())
		}
	}
	from := len(b.tasks)
	s.group, s.prefix = group, group.id+"."
	b.readMembers(node, s)
	group.members = b.tasks[from:]
}

// readDefaults lays default_args over those that the scope inherited.
func (b *builder) readDefaults(s *scope, defaults *yamldoc.Node) {
	s.args = slices.Clone(s.args)
	for _, entry := range defaults.Entries {
		accepts := func(kind *registry.Kind) bool { return kind.Key(entry.Key) != nil }
		switch {
		case entry.Key == "depends_on" || b.catalog.Kind(entry.Key) != nil:
			b.Report(entry.At, "%q cannot be a default; put it in each task", entry.Key)
		case b.readCommonKey(&s.base, entry):
		case entry.Key == "expand" || slices.ContainsFunc(b.catalog.Kinds(), accepts):
			s.args = slices.DeleteFunc(s.args, func(old setting) bool { return old.Key == entry.Key })
			s.args = append(s.args, b.readSetting(entry))
		default:
			b.unknownKey(entry, "in default_args", b.everyTaskKey())
		}
	}
}

// everyTaskKey lists the keys that any task accepts.
func (b *builder) everyTaskKey() []string {
	keys := registry.CommonKeys()
	for _, kind := range b.catalog.Kinds() {
		keys = append(keys, kind.KeyNames()...)
	}
	return keys
}

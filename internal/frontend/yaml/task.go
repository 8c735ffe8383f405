package yaml

import (
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
)

func defaultTask() model.Task {
	return model.Task{TriggerRule: dag.AllSuccess, RetryDelay: 5 * time.Minute, PoolSlots: 1, PriorityWeight: 1}
}

func (b *builder) readTask(v *vertex, declaration yamldoc.Entry, s *scope) {
	task := new(s.base)
	task.ID, task.At = v.id, declaration.At
	v.task = task
	b.tasks, b.dag.Tasks = append(b.tasks, v), append(b.dag.Tasks, task)
	if !b.isMap(declaration, `such as "bash: echo hello"`) {
		return
	}
	kind, main := b.findOperator(declaration)
	settings := make([]setting, 0, 8)
	if kind != nil {
		settings = append(settings, b.readMain(&kind.Keys[0], main))
	}
	explained := false
	for _, entry := range declaration.Value.Entries {
		switch {
		case entry.Key == "depends_on":
			b.readDependsOn(v, entry)
		case b.catalog.Kind(entry.Key) != nil:
		case (!registry.YieldsToOperator(entry.Key) || !accepts(kind, entry.Key)) && b.readCommonKey(task, entry):
		case accepts(kind, entry.Key):
			settings = append(settings, b.readSetting(entry))
		default:
			explained = b.unknownTaskKey(kind, entry) || explained
		}
	}
	if task.IsTeardown {
		if rule := declaration.Value.Get("trigger_rule"); rule != nil && rule.Kind != yamldoc.Null && task.TriggerRule != dag.AllDone {
			b.Report(rule.At, "a teardown runs however its upstream tasks ended, so it takes no trigger_rule; remove one of the two keys")
		}
		task.TriggerRule = dag.AllDone
	}
	if kind == nil {
		if !explained {
			b.Report(task.At, "task %q has no operator; give it one of %s", task.ID, strings.Join(b.operatorNames(), ", "))
		}
		return
	}
	for _, inherited := range s.args {
		if accepts(kind, inherited.Key) && declaration.Value.Get(inherited.Key) == nil {
			settings = append(settings, inherited)
		}
	}
	b.applySettings(v, kind, settings)
}

func accepts(kind *registry.Kind, key string) bool {
	return key == "expand" || kind != nil && kind.Key(key) != nil
}

// findOperator returns a task's operator, if it has one, and its main argument.
func (b *builder) findOperator(declaration yamldoc.Entry) (kind *registry.Kind, main yamldoc.Entry) {
	for _, entry := range declaration.Value.Entries {
		switch named := b.catalog.Kind(entry.Key); {
		case named == nil:
		case kind == nil:
			kind, main = named, entry
		default:
			b.Report(entry.At, "a task has exactly one operator, but %q has both %s and %s", declaration.Key, kind.Name, named.Name)
		}
	}
	return kind, main
}

func (b *builder) operatorNames() []string {
	var names []string
	for _, kind := range b.catalog.Kinds() {
		names = append(names, kind.Name)
	}
	return names
}

// unknownTaskKey reports a key, unless it may belong to the operator that the
// task lacks.
func (b *builder) unknownTaskKey(kind *registry.Kind, entry yamldoc.Entry) (reported bool) {
	switch {
	case kind != nil:
		b.unknownKey(entry, "for "+kind.Name, append(kind.KeyNames(), registry.CommonKeys()...))
	case slices.Contains(b.everyTaskKey(), entry.Key):
		return false
	default:
		b.unknownKey(entry, "in a task with no operator", slices.Concat(b.operatorNames(), registry.CommonKeys(), []string{"tasks"}))
	}
	return true
}

func (b *builder) applySettings(v *vertex, kind *registry.Kind, settings []setting) {
	task := v.task
	task.Operator, task.Args = kind.Name, make([]model.Arg, 0, len(settings))
	for _, s := range settings {
		if s.Key != "expand" {
			task.Args = append(task.Args, s.Arg)
		} else if s.Value != nil {
			task.Expand = new(s.Arg)
			b.checkExpand(s.Arg)
		}
	}
	for _, s := range settings {
		b.applyUsage(v, s.usage, task.Expand != nil && s.Key != "expand")
	}
	b.Problems = append(b.Problems, kind.Check(task.Args)...)
}

func (b *builder) checkExpand(expand model.Arg) {
	items, isList := expand.Value.([]any)
	template, _ := expand.Value.(model.Template)
	switch {
	case len(items) > model.MaxExpandItems:
		b.Report(expand.At, "expand has %d items, over the limit of %d", len(items), model.MaxExpandItems)
	case !isList && !registry.HasMarkup(template):
		b.Report(expand.At, "expand: expected a list, or a template that gives one")
	}
}

// readCommonKey reads an entry into a task, if it is a common key that holds
// no templates.
func (b *builder) readCommonKey(task *model.Task, entry yamldoc.Entry) (common bool) {
	defaults := defaultTask()
	switch entry.Key {
	case "trigger_rule":
		if setKey(b, &task.TriggerRule, defaults.TriggerRule, entry) {
			b.checkTriggerRule(task.TriggerRule, entry.At)
		}
	case "teardown":
		setKey(b, &task.IsTeardown, false, entry)
	case "retries":
		if setKey(b, &task.Retries, 0, entry) && task.Retries < 0 {
			b.Report(entry.At, "retries: expected 0 or more, not %d", task.Retries)
		}
	case "retry_delay":
		setKey(b, &task.RetryDelay, defaults.RetryDelay, entry)
	case "retry_exponential_backoff":
		setKey(b, &task.ExponentialBackoff, false, entry)
	case "max_retry_delay":
		setKey(b, &task.MaxRetryDelay, 0, entry)
	case "execution_timeout":
		setKey(b, &task.Timeout, 0, entry)
	case "depends_on_past":
		setKey(b, &task.DependsOnPast, false, entry)
	case "pool":
		setKey(b, &task.Pool, "", entry)
		b.refuseTemplate(entry)
	case "pool_slots":
		if setKey(b, &task.PoolSlots, defaults.PoolSlots, entry) {
			b.atLeastOne(task.PoolSlots, entry)
		}
	case "priority_weight":
		setKey(b, &task.PriorityWeight, defaults.PriorityWeight, entry)
	case "queue":
		setKey(b, &task.Queue, "", entry)
		b.refuseTemplate(entry)
	case "description":
		setKey(b, &task.Description, "", entry)
	case "doc_md":
		setKey(b, &task.DocMD, "", entry)
	case "tags":
		setKey(b, &task.Tags, nil, entry)
		b.refuseTemplate(entry)
	case "outlets":
		setKey(b, &task.Outlets, nil, entry)
		b.refuseTemplate(entry)
	default:
		return false
	}
	return true
}

// setKey stores an entry's value. A null undoes default_args.
func setKey[T any](b *builder, target *T, builtIn T, entry yamldoc.Entry) bool {
	if entry.Value.Kind == yamldoc.Null {
		*target = builtIn
		return true
	}
	return b.assign(target, entry)
}

func (b *builder) refuseTemplate(entry yamldoc.Entry) {
	if slices.ContainsFunc(model.Leaves[model.Template](entry.Value.Raw()), registry.HasMarkup) {
		b.Report(entry.At, "%s cannot hold a template, since it is read before the task runs", entry.Key)
	}
}

func (b *builder) checkTriggerRule(rule dag.TriggerRule, at dag.Position) {
	if slices.Contains(dag.TriggerRules(), rule) {
		return
	}
	var names []string
	for _, valid := range dag.TriggerRules() {
		names = append(names, string(valid))
	}
	b.Report(at, "trigger_rule: %q is not a rule%s", rule, b.Hint(string(rule), names))
}

func (b *builder) readDependsOn(v *vertex, entry yamldoc.Entry) {
	names := entry.Value.Items
	if kind := entry.Value.Kind; kind != yamldoc.List && kind != yamldoc.Null {
		names = []*yamldoc.Node{entry.Value}
	}
	for _, name := range names {
		if name.Text == "" {
			b.Report(name.At, "depends_on: expected the id of a task or group, not %s", name.Kind)
			continue
		}
		b.mention(mention{from: v, name: name.Text, at: name.At, by: byDependsOn})
	}
}

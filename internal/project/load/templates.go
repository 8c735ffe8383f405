package load

import (
	"errors"

	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/template/render"
)

// A usage is what the templates of one value refer to. It is nil for a value
// that is plain text.
type usage []render.Uses

func (b *builder) readSetting(entry yamldoc.Entry) setting {
	arg := argOf(entry)
	return setting{Arg: arg, usage: b.inspect(arg.Value)}
}

// inspect parses each template in a raw value.
func (r *reporter) inspect(raw any) (found usage) {
	for _, template := range model.Leaves[model.Template](raw) {
		if !registry.HasMarkup(template) {
			continue
		}
		uses, err := render.Inspect(template)
		if problem, ok := errors.AsType[*model.Problem](err); ok {
			r.problems = append(r.problems, problem)
		} else if err != nil {
			r.report(template.At, "%v", err)
		}
		found = append(found, uses)
	}
	return found
}

// applyUsage records what a task's templates refer to.
func (b *builder) applyUsage(v *vertex, found usage, hasItem bool) {
	for _, uses := range found {
		for _, ref := range uses.Refs {
			b.mention(mention{from: v, name: ref.Name, at: ref.At, by: byRef})
		}
		for _, last := range uses.LastResults {
			b.mention(mention{from: v, name: last.Name, at: last.At, by: byLastResult})
		}
		if len(uses.DynamicRefs) > 0 {
			v.dynamicRef = &uses.DynamicRefs[0]
		}
		for _, name := range uses.Names {
			b.useName(name, hasItem)
		}
	}
}

func (b *builder) useName(use render.Use, hasItem bool) {
	switch use.Name {
	case "item":
		if !hasItem {
			b.report(use.At, "item exists only in the other keys of a task that has expand")
		}
	case "data_interval_start":
		b.intervalStart = use.At
	case "data_interval_end":
		b.intervalEnd = use.At
	}
}

// Lint finds names that would fail when a template is rendered: those that
// the context lacks, and params that the DAG does not declare.
func Lint(d *model.DAG) model.Problems {
	var r reporter
	var params []string
	for _, param := range d.Params {
		params = append(params, param.Name)
	}
	checkNames := r.checker("%q is not defined%s", append(render.Names(), "item"))
	checkParams := r.checker("the param %q is not declared under params%s", params)
	for _, task := range d.Tasks {
		var values []any
		for _, arg := range task.Args {
			values = append(values, arg.Value)
		}
		if task.Expand != nil {
			values = append(values, task.Expand.Value)
		}
		for _, uses := range r.inspect(values) {
			checkNames(uses.Names)
			checkParams(uses.Params)
		}
	}
	return r.finish(d.Source)
}

// checker returns a function that reports each use of a name that is not valid.
func (r *reporter) checker(format string, valid []string) func([]render.Use) {
	known := make(map[string]bool, len(valid))
	for _, name := range valid {
		known[name] = true
	}
	return func(uses []render.Use) {
		for _, use := range uses {
			if !known[use.Name] {
				r.report(use.At, format, use.Name, r.hint(use.Name, valid))
			}
		}
	}
}

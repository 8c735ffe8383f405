package check

import (
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/render"
)

// lint finds names that would fail when a template is rendered: those that
// the context lacks, and params that the DAG does not declare.
func lint(d *model.DAG) model.Problems {
	var r frontend.Reporter
	var params []string
	for _, param := range d.Params {
		params = append(params, param.Name)
	}
	checkNames := checker(&r, "%q is not defined%s", append(render.Names(), "item"))
	checkParams := checker(&r, "the param %q is not declared under params%s", params)
	for _, task := range d.Tasks {
		var values []any
		for _, arg := range task.Args {
			values = append(values, arg.Value)
		}
		if task.Expand != nil {
			values = append(values, task.Expand.Value)
		}
		for _, uses := range r.Inspect(values) {
			checkNames(uses.Names)
			checkParams(uses.Params)
		}
	}
	return r.Sorted(d.Source)
}

// checker returns a function that reports each use of a name that is not valid.
func checker(r *frontend.Reporter, format string, valid []string) func([]render.Use) {
	known := make(map[string]bool, len(valid))
	for _, name := range valid {
		known[name] = true
	}
	return func(uses []render.Use) {
		for _, use := range uses {
			if !known[use.Name] {
				r.Report(use.At, format, use.Name, r.Hint(use.Name, valid))
			}
		}
	}
}

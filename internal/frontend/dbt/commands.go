package dbt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/build"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/operator"
)

// List describes each selected node as `dbt ls` does: by selector, name, path or json.
func (p *Project) List(form string) (lines []string, err error) {
	for _, n := range slices.SortedFunc(slices.Values(p.Selected), func(a, b *manifest.Node) int { return cmp.Compare(a.ID, b.ID) }) {
		name := strings.TrimPrefix(n.SourceName+"."+n.Name, ".")
		switch {
		case form == "name":
			lines = append(lines, name)
		case form == "path":
			lines = append(lines, n.Path)
		case form == "json":
			x := &compile.Context{Manifest: p.Manifest, Node: n}
			lines = append(lines, string(dag.AppendJSON(nil, manifest.ToDAG(x.Description()))))
		case form != "selector":
			return nil, model.Invalidf("--output is selector, name, path or json, not %q", form)
		case n.Kind == manifest.Source || n.Kind == manifest.Exposure || n.Kind == manifest.UnitTest:
			lines = append(lines, string(n.Kind)+":"+n.Package.Name+"."+name)
		default:
			lines = append(lines, strings.Join(n.FQN, "."))
		}
	}
	return lines, nil
}

// Inspect compiles the selected nodes, or for sources checks their freshness. It makes no run.
func (p *Project) Inspect(ctx context.Context, task *operator.Task) error {
	task.FullRefresh = p.request.FullRefresh
	return p.withRunner(ctx, task, use{}, func(r *build.Runner) error {
		for _, id := range p.ids {
			n := r.Manifest.Node(id)
			if n.Kind == manifest.Source {
				p.record(r.Run(ctx, n))
				continue
			}
			started := time.Now()
			sql, err := r.Context(ctx, n).Compile()
			if err != nil {
				return model.Invalid(err)
			}
			p.record(build.Result{ID: id, Status: build.Success, SQL: sql.Text, Started: started, Ended: time.Now()})
		}
		return nil
	})
}

// RunOperation calls a macro, with arguments in YAML.
func (p *Project) RunOperation(ctx context.Context, task *operator.Task, name, arguments string) error {
	args, err := manifest.FromYAML(arguments)
	if err != nil {
		return model.Invalidf("--args: %v", err)
	}
	return p.withRunner(ctx, task, use{}, func(r *build.Runner) error {
		target := r.Manifest.Target
		x := r.Context(ctx, &manifest.Node{Name: name, Kind: manifest.Operation, Package: r.Manifest.Root, Database: target.Database, Schema: target.Schema})
		macro := x.Macro(name)
		for _, pkg := range r.Manifest.Packages {
			if macro == nil {
				macro = pkg.Macros[name]
			}
		}
		if macro == nil {
			return fmt.Errorf("there is no macro %q", name)
		}
		return x.Do(func(c *jinja.Call) { c.Invoke(macro, nil, manifest.Dict(args)) })
	})
}

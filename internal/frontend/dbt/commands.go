package dbt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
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

func resultJSON(n *manifest.Node, r build.Result) *dag.Object {
	var message, failures any
	if r.Problem != nil {
		message = r.Problem.Summary()
	} else if r.Status == build.Success {
		message = "OK"
	}
	if n.IsTest() && r.Status != build.Error && r.Status != build.Skipped {
		failures = r.Failures
	}
	timing := []any{}
	if !r.Started.IsZero() {
		timing = append(timing, new(dag.Object).Set("name", "execute").Set("started_at", stamp(r.Started)).Set("completed_at", stamp(r.Ended)))
	}
	return new(dag.Object).Set("unique_id", r.ID).Set("status", string(r.Status)).Set("message", message).Set("failures", failures).
		Set("execution_time", r.Ended.Sub(r.Started).Seconds()).Set("timing", timing).Set("thread_id", "main").
		Set("adapter_response", &dag.Object{}).Set("compiled", r.SQL != "").Set("compiled_code", manifest.OrNone(r.SQL))
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// WriteTarget writes the compiled queries and the results under the project's target
// folder, with secrets masked. It returns what it wrote to run_results.json.
func (p *Project) WriteTarget(id string, started time.Time, mask func(string) string) (*dag.Object, error) {
	target := path.Join(p.request.Dir, cmp.Or(manifest.Text(manifest.Get(p.Manifest.Root.Settings, "target-path")), "target"))
	made := map[string]bool{}
	write := func(name string, data []byte) error {
		if dir := filepath.Dir(name); !made[dir] {
			if made[dir] = true; os.MkdirAll(dir, 0o777) != nil {
				return fmt.Errorf("cannot make the folder %s", dir)
			}
		}
		if old, err := os.ReadFile(name); err == nil && slices.Equal(old, data) {
			return nil
		}
		return os.WriteFile(name, data, 0o666)
	}
	var failure error
	results := []any{}
	for _, r := range p.Results() {
		n := p.Manifest.Node(r.ID)
		if r.SQL = mask(r.SQL); r.Problem != nil {
			r.Problem = model.Problems{r.Problem}.Masked(mask)[0]
		}
		if results = append(results, resultJSON(n, r)); r.SQL != "" && failure == nil {
			failure = write(path.Join(target, "compiled", n.Package.Name, compiledPath(n)), []byte(r.SQL))
		}
	}
	metadata := new(dag.Object).Set("dbt_schema_version", "https://schemas.getdbt.com/dbt/run-results/v6.json").Set("dbt_version", manifest.Version).
		Set("generated_at", stamp(time.Now())).Set("invocation_id", id).Set("env", &dag.Object{})
	document := new(dag.Object).Set("metadata", metadata).Set("results", results).Set("elapsed_time", time.Since(started).Seconds()).
		Set("args", new(dag.Object).Set("which", p.request.Command))
	name := "run_results.json"
	if p.request.Command == "freshness" {
		name = "sources.json"
	}
	return document, errors.Join(failure, write(path.Join(target, name), dag.AppendJSON(nil, document)))
}

func compiledPath(n *manifest.Node) string {
	name := strings.TrimLeft(path.Clean("/"+n.Path), "/") // It must stay inside the target folder.
	if path.Ext(name) == ".sql" && n.Kind != manifest.Snapshot {
		return name
	}
	return path.Join(name, path.Base(cmp.Or(n.Alias, n.Name))+".sql")
}

package dbt

import (
	"context"
	"errors"
	"fmt"
	"io"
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

// OperatorName is the operator of a project's tasks. In a DAG file, that key makes a group.
const OperatorName = "dbt"

// Operator runs one node of a project, with its tests.
type Operator struct {
	Node    string      `key:"dbt" doc:"The node's id."`
	Project any         `key:"project" doc:"The project."`
	Digest  string      `key:"digest" doc:"A hash of the node's definition."`
	Vars    *dag.Object `key:"vars" doc:"Values for var() that depend on the run."`
	ConnID  string      `key:"conn_id" doc:"The connection."`
}

// Repeatable is true, since each write is a transaction, and one that builds on its table leaves a marker.
func (*Operator) Repeatable() bool { return true }

// Run gives the node's table, if it has one.
func (o *Operator) Run(ctx context.Context, task *operator.Task) (result any, err error) {
	p := o.Project.(*Project)
	s := p.steps[o.Node]
	if s.node != nil && s.node.Kind == manifest.Test && p.Report != nil && p.isBlocked(s) {
		return nil, operator.NoRetry(errors.New("skipped, as something that it reads was not built"))
	}
	err = p.withRunner(ctx, task, use{o.ConnID, o.Vars, s}, func(r *build.Runner) error {
		if s.node == nil {
			if err := p.readyHooks(ctx, r); err != nil {
				return err
			}
		}
		result, err = p.runStep(ctx, r, s, task.Log)
		return err
	})
	return result, err
}

// isBlocked reports whether a table that a test reads has failed, or been skipped.
func (p *Project) isBlocked(test *step) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(test.upstream, func(up *step) bool {
		last := up.node
		if last == nil {
			last = up.after[len(up.after)-1]
		}
		return !slices.ContainsFunc(p.results, func(r build.Result) bool { return r.ID == last.ID && !r.Failed() })
	})
}

// runStep runs unit tests, then the node, and then its other tests. A failure ends it once its stage is over.
func (p *Project) runStep(ctx context.Context, r *build.Runner, s *step, log io.Writer) (any, error) {
	stages := [][]*manifest.Node{s.before, {s.node}, s.after}
	if s.node == nil {
		stages = slices.Collect(slices.Chunk(s.after, 1))
	}
	var table dag.Table
	var warnings []string
	for _, stage := range stages {
		var failure *model.Problem
		for _, planned := range stage {
			result := p.runNode(ctx, r, planned)
			if planned.IsTable() && result.SQL != "" {
				fmt.Fprintln(log, strings.TrimSpace(result.SQL))
			}
			fmt.Fprintf(log, "%s: %s\n", planned.Name, result.Status)
			switch {
			case result.Failed() && failure == nil:
				failure = new(*result.Problem)
			case result.Failed():
				failure.Message += "\n" + result.Problem.Summary()
			case result.Status == build.Warn:
				warnings = append(warnings, result.Problem.Message)
			case planned.IsTable():
				table = r.Session.Table(tableName(r.Manifest, r.Manifest.Node(planned.ID)))
				table.Rows, table.Marked = result.Rows, result.Marked
				if n := r.Manifest.Node(planned.ID); n.Materialized() == "view" && p.Report == nil {
					// As in dbt, a view that cannot be read fails only what reads it.
					table.Rows, _ = r.Conn.Count(ctx, r.Context(ctx, n).RelationOf(n).String())
				}
			}
		}
		if failure != nil {
			return nil, failure
		}
	}
	if table.Warning = strings.Join(warnings, "; "); table.Name != "" {
		return table, nil
	} else if warnings != nil {
		return []any{new(dag.Object).Set("passed", false).Set("warning", table.Warning)}, nil
	}
	return nil, nil
}

func (p *Project) runNode(ctx context.Context, r *build.Runner, planned *manifest.Node) (result build.Result) {
	n := r.Manifest.Node(planned.ID)
	isPlanned := func(parent *manifest.Node) bool {
		return slices.ContainsFunc(planned.Parents, func(other *manifest.Node) bool { return other.ID == parent.ID })
	}
	switch {
	case n == nil || n.IsEphemeral() || slices.ContainsFunc(n.Parents, func(parent *manifest.Node) bool { return !isPlanned(parent) }):
		result = build.Result{ID: planned.ID, Status: build.Error, Started: time.Now(), Ended: time.Now(), Problem: model.Problemf(planned.At,
			"whether %s is built, or what it reads, depends on a var that only the run knows; give that var a fixed value", planned.Name)}
	case n.Refusal != nil:
		result = build.Result{ID: n.ID, Status: build.Error, Problem: n.Refusal}
	default:
		result = r.Run(ctx, n)
	}
	p.record(result)
	return result
}

// readyHooks makes the schemas, which hooks may count on, and tells on-run-end how the run went.
func (p *Project) readyHooks(ctx context.Context, r *build.Runner) error {
	var schemas []string
	var pairs []jinja.Tuple
	for _, id := range p.ids {
		if n := r.Manifest.Node(id); n != nil && n.IsTable() && !slices.Contains(schemas, n.Schema) {
			schemas, pairs = append(schemas, n.Schema), append(pairs, jinja.Tuple{n.Database, n.Schema})
			if err := r.MakeSchema(ctx, n); err != nil {
				return err
			}
		}
	}
	r.Overrides = map[string]any{"schemas": manifest.List(schemas), "database_schemas": manifest.List(pairs), "results": unknownResults{}}
	r.Overrides["register_upstream_external_models"] = jinja.Func{Run: func(*jinja.Call) any { return jinja.Must("", r.RegisterExternals(ctx)) }}
	if p.Report == nil {
		return nil
	}
	results := &jinja.List{}
	for _, result := range p.Results() {
		if n := r.Manifest.Node(result.ID); n != nil && n.Kind != manifest.Operation {
			x := &compile.Context{Manifest: r.Manifest, Node: n}
			results.Items = append(results.Items, manifest.Joined(manifest.Dict(manifest.FromDAG(resultJSON(n, result))), manifest.NewDict("node", x.Description())))
		}
	}
	r.Overrides["results"] = results
	return nil
}

// unknownResults stands for results in a DAG, whose tasks may have run anywhere.
type unknownResults struct{}

func (unknownResults) TypeName() string        { return "list" }
func (unknownResults) Attr(string) (any, bool) { return nil, false }

func (unknownResults) Items() []any {
	jinja.Failf("results is known only to `pintail dbt`; in a DAG, use on_failure and on_success")
	return nil
}

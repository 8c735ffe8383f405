package dbt

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/frontend/dbt/build"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/operator"
)

// tableName gives a node's table as a person would write it.
func tableName(m *manifest.Manifest, n *manifest.Node) string {
	x := &compile.Context{Manifest: m, Node: n, Unqualified: true}
	name := x.RelationOf(n).Name()
	if parsed, err := sqltext.ParseName(strings.Join(name, ".")); err == nil && slices.Equal(parsed, name) {
		return strings.Join(name, ".")
	}
	return name.String()
}

func (p *Project) resourceOf(m *manifest.Manifest, n *manifest.Node, connID string) operator.Resource {
	if n.External == "" {
		return operator.Table(connID, tableName(m, n))
	}
	tokens := sqltext.Significant(n.External)
	if i := slices.IndexFunc(tokens, sqltext.Token.IsString); i >= 0 {
		return operator.File(dag.Path{URL: tokens[i].Unquoted()})
	}
	return operator.Resource{}
}

// Effects gives the node's query as on a first build, and its table.
func (o *Operator) Effects(task *operator.Task) (e operator.Effects) {
	p := o.Project.(*Project)
	s, m := p.steps[o.Node], p.Manifest
	target, setup, _ := p.database(task, o.ConnID) // Run reports a profile that cannot be read.
	e.Databases = []operator.Database{target}
	if s.node == nil {
		e.Incomplete = true
		return e
	}
	if !effects.HasPlaceholder(string(dag.AppendJSON(nil, o.Vars))) {
		if exact, err := p.variant(o.Vars, "", p.request.FullRefresh); err == nil && exact.Node(o.Node) != nil {
			m = exact
		}
	}
	n := m.Node(o.Node)
	x := &compile.Context{Invocation: p.invocation(task.RunKey, time.Time{}, true), Manifest: m, Node: n, Unqualified: true}
	if n.IsTable() {
		p.describeTable(&e, x, o.ConnID)
	}
	e.Incomplete = e.Incomplete || len(compile.AllHooks(n)) > 0 || n.Config["sql_header"] != nil || setup+p.setup() != ""
	isSteady := n.IsTable() && !x.Volatile && len(s.before) == 0
	for _, each := range s.nodes() {
		if each.IsTest() {
			e.Shape.Checks = append(e.Shape.Checks, each.Name)
			isSteady = isSteady && each.Generic != nil && x.IsBuiltin("test_"+each.Generic.Name) && each.Generic.Namespace == "" && each.Config["where"] == nil
		}
		for _, parent := range each.Parents {
			if parent.ID != n.ID && !parent.IsEphemeral() {
				e.Reads = addNew(e.Reads, p.resourceOf(m, parent, o.ConnID))
			}
		}
	}
	e.Deterministic = isSteady && !e.Incomplete && len(e.Writes) == 1 && e.Writes[0].Mode == operator.Replace
	return e
}

func (p *Project) describeTable(e *operator.Effects, x *compile.Context, connID string) {
	n, mode := x.Node, operator.Replace
	if build.OnlyAppends(n) {
		mode = operator.Append
	} else if build.BuildsOnPast(n) {
		mode = operator.Update
	}
	e.Result = p.resourceOf(x.Manifest, n, connID)
	e.Writes = []operator.Write{{Resource: e.Result, Mode: mode}}
	switch {
	case n.Kind == manifest.Seed:
		e.Reads = []operator.Resource{operator.File(dag.Path{URL: n.At.File})}
		e.Shape.Describe = func(context.Context) ([]dag.Column, bool, error) {
			columns, err := build.SeedColumns(n)
			return columns, true, err
		}
		return
	case n.Kind == manifest.Snapshot:
		e.Shape.Adds = build.SnapshotColumns(n)
	case n.Materialized() == "external":
		if file, err := build.ExternalFile(x); err == nil {
			e.Writes = append(e.Writes, operator.Write{Resource: operator.File(dag.Path{URL: file.Location})})
		}
	}
	sql, err := x.Compile()
	if e.Incomplete = err != nil; err == nil {
		e.Queries, e.Shape.FromQuery = []database.SQL{sqlbuild.Text(sql.Text)}, true
	}
}

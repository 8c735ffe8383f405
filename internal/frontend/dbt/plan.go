package dbt

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/frontend/dbt/build"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/operator"
)

// The tasks that run a project's own hooks.
const (
	startTask = "on-run-start"
	endTask   = "on-run-end"
)

// A step is the work of one task.
type step struct {
	name string
	// node is nil for the hooks of a run, which are in after.
	node *manifest.Node
	// before are a model's unit tests, and after are the tests that need nothing later than it.
	before, after []*manifest.Node
	upstream      []*step
	// sources are those that it reads, itself or through nodes that are no tasks.
	sources []*manifest.Node
}

func (s *step) nodes() []*manifest.Node {
	if s.node == nil {
		return s.after
	}
	return slices.Concat(s.before, []*manifest.Node{s.node}, s.after)
}

// A Task is one of a project's, for a DAG to take in.
type Task struct {
	// Name and Upstream have no group's prefix.
	Name     string
	Upstream []string
	// Sources are the tables and files that it reads from outside the project.
	Sources []operator.Resource
	step    *step
	project *Project
	digest  string
}

// Fill makes a DAG's task this one. The caller sets its id and its upstream tasks.
func (t Task) Fill(task *model.Task) {
	first := t.step.nodes()[0]
	id := t.Name
	if n := t.step.node; n != nil {
		first, id, task.Tags = n, n.ID, append(slices.Clip(task.Tags), n.Config.Texts("tags")...)
		task.DocMD, task.BuildsOnPast = cmp.Or(n.Description, task.DocMD), build.BuildsOnPast(n)
	}
	task.Operator, task.At = OperatorName, first.At
	task.Args = []model.Arg{{Key: OperatorName, Value: id, At: first.At}, {Key: "project", Value: t.project}, {Key: "digest", Value: t.digest}}
	switch {
	case t.step.node == nil && t.Name == endTask:
		task.IsTeardown, task.TriggerRule = true, dag.AllDone
	case first.Kind == manifest.Test && t.project.Report != nil:
		task.TriggerRule = dag.AllDone // The failure of another test must not skip it.
	}
}

// Tasks plans the selected nodes. Each task comes after its upstream ones.
func (p *Project) Tasks() (tasks []Task) {
	shared := p.sharedDigest()
	for _, s := range p.plan() {
		task := Task{Name: s.name, step: s, project: p, digest: digestOf(s, shared)}
		for _, up := range s.upstream {
			task.Upstream = append(task.Upstream, up.name)
		}
		for _, source := range s.sources {
			task.Sources = append(task.Sources, p.resourceOf(p.Manifest, source, ""))
		}
		tasks = append(tasks, task)
	}
	return tasks
}

func (p *Project) plan() (steps []*step) {
	p.steps = map[string]*step{}
	names := map[string]bool{startTask: true, endTask: true}
	for _, n := range p.Selected {
		host := p.hostOf(n)
		switch {
		case host == nil:
			p.steps[n.ID] = &step{name: taskName(n, names), node: n}
			steps = append(steps, p.steps[n.ID])
		case n.Kind == manifest.UnitTest:
			host.before = append(host.before, n)
		default:
			host.after = append(host.after, n)
		}
	}
	beyond := map[*manifest.Node]*step{}
	for _, s := range steps {
		p.connect(s, s.node, beyond)
	}
	for _, s := range steps {
		if s.node.Kind == manifest.Test {
			p.guard(s)
		}
	}
	return p.withHooks(steps)
}

// hostOf finds the task that a test can run in: that of a parent which needs all its other parents.
func (p *Project) hostOf(test *manifest.Node) *step {
	if !test.IsTest() {
		return nil
	}
	for _, parent := range test.Parents {
		host := p.steps[parent.ID]
		if host != nil && !slices.ContainsFunc(test.Parents, func(other *manifest.Node) bool {
			return other != parent && !slices.Contains(parent.Parents, other) && !parent.Ancestors()[other]
		}) {
			return host
		}
	}
	return nil
}

// connect gives a step the nearest tasks and the sources above a node. beyond remembers those of nodes that are no tasks.
func (p *Project) connect(s *step, n *manifest.Node, beyond map[*manifest.Node]*step) {
	for _, parent := range n.Parents {
		if up := p.steps[parent.ID]; up != nil {
			s.upstream = addNew(s.upstream, up)
			continue
		}
		if parent.Kind == manifest.Source {
			s.sources = addNew(s.sources, parent)
		}
		if beyond[parent] == nil {
			beyond[parent] = &step{}
			p.connect(beyond[parent], parent, beyond)
		}
		s.upstream, s.sources = addNew(s.upstream, beyond[parent].upstream...), addNew(s.sources, beyond[parent].sources...)
	}
}

func addNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// guard puts a test that is a task before each node that needs all of the test's parents.
func (p *Project) guard(test *step) {
	if p.request.Command != "build" || len(test.node.Parents) == 0 {
		return
	}
	needed := map[*manifest.Node]int{}
	for _, parent := range test.node.Parents {
		seen := map[*manifest.Node]bool{}
		for next := slices.Clone(parent.Children); len(next) > 0; next = next[1:] {
			if n := next[0]; n.IsTable() && !seen[n] {
				seen[n], next = true, append(next, n.Children...)
				needed[n]++
			}
		}
	}
	isGuarded := func(n *manifest.Node) bool { return needed[n] == len(test.node.Parents) && p.steps[n.ID] != nil }
	for n := range needed {
		if isGuarded(n) && !slices.ContainsFunc(n.Parents, isGuarded) {
			p.steps[n.ID].upstream = append(p.steps[n.ID].upstream, test)
		}
	}
}

func (p *Project) withHooks(steps []*step) []*step {
	if len(steps) > 0 && len(p.Manifest.Start) > 0 {
		start := &step{name: startTask, after: p.Manifest.Start}
		for _, s := range steps {
			if len(s.upstream) == 0 {
				s.upstream = []*step{start}
			}
		}
		p.steps[startTask], steps = start, slices.Insert(steps, 0, start)
	}
	if len(steps) > 0 && len(p.Manifest.End) > 0 {
		p.steps[endTask] = &step{name: endTask, after: p.Manifest.End, upstream: slices.Clone(steps)}
		steps = append(steps, p.steps[endTask])
	}
	return steps
}

// taskName gives a node's name, or where that cannot be an id, one like it.
func taskName(n *manifest.Node, taken map[string]bool) string {
	const longest = 150
	name := n.Name
	if n.Version != "" {
		name += "_v" + n.Version
	}
	safe := strings.Map(func(r rune) rune {
		if r == '.' || frontend.IDFault(string(r)) != "" {
			return '_'
		}
		return r
	}, name)
	if taken[safe] || len(safe) > longest {
		safe = strings.ToValidUTF8(safe[:min(len(safe), longest)], "") + "_" + compile.MD5(n.ID)[:10]
	}
	taken[safe] = true
	return safe
}

// sharedDigest covers what any node's result may depend on, besides its own query and config.
func (p *Project) sharedDigest() string {
	own := map[string]bool{}
	for _, n := range p.Manifest.Nodes {
		own[n.At.File] = true
	}
	text := jinja.Str(p.Manifest.Vars)
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		if !own[name] && path.Ext(name) == ".sql" || path.Base(name) == manifest.ProjectFile {
			text += compile.MD5(p.files[name])
		}
	}
	return compile.MD5(text)
}

// digestOf changes whenever a step's definition does, so that an old result is not reused.
func digestOf(s *step, shared string) string {
	var text strings.Builder
	for _, n := range s.nodes() {
		fmt.Fprintln(&text, n.ID, n.Code, jinja.Str(n.Config.Dict()), jinja.Str(manifest.Dict(n.Properties)))
	}
	return compile.MD5(shared + text.String())
}

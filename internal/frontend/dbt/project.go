// Package dbt runs dbt projects: as a DAG of their own, or as a group in another.
// Each seed, model and snapshot is a task, which also runs that node's tests.
package dbt

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/frontend/dbt/build"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/frontend/dbt/parse"
	"github.com/pintail-data/pintail/internal/frontend/dbt/selector"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// A Request says what to do with which project. A run stores it as JSON.
type Request struct {
	parse.Options
	selector.Selection
	// VarsYAML is a command's --vars.
	VarsYAML string
	// Kinds, if any, are the only ones to take.
	Kinds                        []string
	Threads                      int
	EventTimeStart, EventTimeEnd time.Time
}

// A Project is a dbt project, and the nodes that a request takes from it.
type Project struct {
	Manifest *manifest.Manifest
	Selected []*manifest.Node
	Warnings []string
	// Report, if set, hears how each node went, in this process. Calls may overlap.
	Report func(build.Result)
	// Messages, if set, gets what templates log, as each task's log does.
	Messages io.Writer

	request Request
	profile parse.Profile
	files   map[string]string
	// steps has the work of each task, by its node's id.
	steps map[string]*step
	ids   []string

	mu       sync.Mutex
	variants map[string]func() (*manifest.Manifest, error)
	results  []build.Result
	// setup gives the statements of on-run-start that each connection needs.
	setup func() string
}

// Load reads a project, and adds each file that it needs to files.Kept.
func Load(files parse.Files, request Request) (_ *Project, err error) {
	if request.VarsYAML != "" {
		vars, err := manifest.FromYAML(request.VarsYAML)
		if request.Vars, _ = vars.(*jinja.Dict); err != nil || request.Vars == nil {
			return nil, model.Invalidf("--vars takes a map in YAML, such as '{day: 2026-01-02}'")
		}
	}
	p := &Project{request: request, files: files.Kept, variants: map[string]func() (*manifest.Manifest, error){}}
	if p.Manifest, p.profile, err = parse.Project(files, request.Options); err != nil {
		return nil, model.Invalid(err)
	}
	chosen, unmatched, err := request.Choose(p.Manifest)
	if err != nil {
		return nil, model.Invalid(err)
	}
	p.Warnings = slices.Clone(p.Manifest.Warnings)
	for _, criterion := range unmatched {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the selector %s matches nothing", criterion))
	}
	p.Selected = slices.DeleteFunc(chosen, func(n *manifest.Node) bool { return !request.takes(n) })
	var refusals model.Problems
	for _, n := range p.Selected {
		if p.ids = append(p.ids, n.ID); n.Refusal != nil && request.Command != "list" {
			refusals = append(refusals, n.Refusal)
		}
	}
	if refusals != nil {
		model.Source{Files: files.Kept}.Quote(refusals...)
		return nil, model.Invalid(refusals)
	}
	p.setup = sync.OnceValue(p.setupOfHooks)
	return p, nil
}

// takes reports whether the command has a use for a node.
func (r Request) takes(n *manifest.Node) bool {
	if len(r.Kinds) > 0 && !slices.Contains(r.Kinds, string(n.Kind)) && r.Kinds[0] != "all" {
		return false
	}
	switch r.Command {
	case "run":
		return n.Kind == manifest.Model && !n.IsEphemeral()
	case "seed", "snapshot":
		return string(n.Kind) == r.Command
	case "test":
		return n.IsTest()
	case "freshness":
		return build.HasFreshness(n)
	case "compile":
		return n.Kind != manifest.Exposure && (n.Template != nil || n.Generic != nil)
	case "list":
		return n.Kind != manifest.Analysis || len(r.Kinds) > 0
	}
	return n.IsTable() && !n.IsEphemeral() || n.IsTest()
}

// String is how the project shows among a task's keys.
func (p *Project) String() string { return p.request.Dir }

// variant gives the manifest for what only a run knows: its vars, its connection's
// database, and whether it is a full refresh. Any of them may change a config.
func (p *Project) variant(vars *dag.Object, database string, fullRefresh bool) (*manifest.Manifest, error) {
	options := p.request.Options
	if vars.Len() == 0 && database == "" && fullRefresh == options.FullRefresh {
		return p.Manifest, nil
	}
	options.Vars, options.Database, options.FullRefresh = manifest.Joined(options.Vars, manifest.Dict(manifest.FromDAG(vars))), database, fullRefresh
	key := fmt.Sprintf("%s %q %t", dag.AppendJSON(nil, vars), database, fullRefresh)
	p.mu.Lock()
	read := p.variants[key]
	if read == nil {
		const mostKept = 16
		if len(p.variants) == mostKept {
			clear(p.variants)
		}
		read = sync.OnceValues(func() (*manifest.Manifest, error) {
			m, _, err := parse.Project(parse.Files{Read: frontend.NoFiles, Kept: p.files}, options)
			return m, err
		})
		p.variants[key] = read
	}
	p.mu.Unlock()
	return read()
}

func (p *Project) invocation(runKey string, started time.Time, fullRefresh bool) compile.Invocation {
	return compile.Invocation{
		Command: p.request.Command, ID: runKey, Started: cmp.Or(started, time.Now()), FullRefresh: fullRefresh, Selected: p.ids,
		EventTimeStart: p.request.EventTimeStart, EventTimeEnd: p.request.EventTimeEnd,
	}
}

func (p *Project) record(result build.Result) {
	if p.Report == nil {
		return
	}
	p.mu.Lock()
	p.results = append(p.results, result)
	p.mu.Unlock()
	p.Report(result)
}

// Results gives what Report has heard, and then each selected node that it has not heard of, as skipped.
func (p *Project) Results() []build.Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	results, heard := slices.Clone(p.results), map[string]bool{}
	for _, result := range results {
		heard[result.ID] = true
	}
	for _, id := range p.ids {
		if !heard[id] {
			results = append(results, build.Result{ID: id, Status: build.Skipped})
		}
	}
	return results
}

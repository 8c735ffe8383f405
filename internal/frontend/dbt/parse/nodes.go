package parse

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// sectionOf names a kind in YAML files.
func sectionOf(kind manifest.Kind) string {
	switch kind {
	case manifest.Analysis:
		return "analyses"
	case manifest.Test:
		return "data_tests"
	}
	return string(kind) + "s"
}

func (p *parser) newNode(f file, kind manifest.Kind, name string) *manifest.Node {
	return &manifest.Node{
		ID: string(kind) + "." + f.pkg.Name + "." + name, Name: name, Kind: kind, Package: f.pkg, At: f.start(), Path: f.path, FQN: f.fqn(name),
		Database: p.manifest.Target.Database, Schema: p.manifest.Target.Schema, Alias: name,
	}
}

func (p *parser) readNode(f file, kind manifest.Kind) {
	n := p.newNode(f, kind, f.stem())
	switch {
	case path.Ext(f.path) == ".py":
		text, _, err := p.files.text(f.name())
		p.note(err)
		if parsed := p.parseText(pythonRefs(text), n.At); parsed != nil {
			n.Template = parsed.Template
		}
		n.Refusal = model.Problemf(n.At, "%s is a Python model, which is not supported; write it in SQL, or leave it out with --exclude %[1]s+", n.Name)
	case kind == manifest.Seed && !p.options.SkipSeeds:
		var err error
		if n.Code, _, err = p.files.text(f.name()); err != nil {
			p.files.Kept[f.name()] = "" // It is read when it is loaded.
		}
	case kind != manifest.Seed:
		parsed, text := p.template(f)
		if parsed == nil {
			return
		}
		if n.Template, n.Code = parsed.Template, text; kind == manifest.Snapshot {
			p.readSnapshots(f, parsed)
			return
		}
	}
	p.finish(n, p.described[[2]string{sectionOf(kind), n.Name}])
}

// pythonRefs makes a template of a Python model's calls of ref and source, which place it in the graph.
func pythonRefs(text string) (template string) {
	for _, call := range regexp.MustCompile(`dbt\.((?:ref|source)\(\s*["'][^(){}]*\))`).FindAllStringSubmatch(text, -1) {
		template += "{{ " + call[1] + " }}"
	}
	return template
}

func (p *parser) readSnapshots(f file, parsed *jinja.File) {
	for _, block := range parsed.Blocks {
		if block.Tag == "snapshot" {
			n := p.newNode(f, manifest.Snapshot, block.Name)
			n.FQN, n.At, n.Template, n.Code = f.fqn(f.stem(), block.Name), block.At, block.Body, block.Text
			p.finish(n, p.described[[2]string{"snapshots", n.Name}])
		}
	}
}

// finish gives a node its properties, config and name, and adds it if it is enabled. entry may be nil.
func (p *parser) finish(n *manifest.Node, entry *properties) {
	if entry != nil {
		p.describe(n, entry)
	}
	p.configure(n, entry.config())
	x := p.context(n)
	_, err := x.Compile()
	for _, key := range []string{"pre-hook", "post-hook"} {
		config := maps.Clone(n.Config)
		for _, inline := range x.Configs {
			config.Merge(inline)
		}
		for _, hook := range hookTexts(config, key) {
			_, hookErr := x.Render(hook) // For its refs.
			err = cmp.Or(err, hookErr)
		}
	}
	if len(x.Configs) > 0 {
		p.configure(n, append([]*jinja.Dict{entry.config()}, x.Configs...)...)
	}
	if n.Refs = x.Refs; !n.Config.Flag("enabled", true) || p.note(err) {
		return
	}
	p.checkMaterialization(n)
	p.add(n)
	if entry != nil && n.IsTable() {
		p.declareTests(n, entry)
	}
}

func (p *parser) add(n *manifest.Node) {
	if n.Kind != manifest.Source && n.Kind != manifest.Exposure && n.Kind != manifest.UnitTest {
		p.name(n)
	}
	if n.IsTest() || n.Kind == manifest.Exposure {
		p.dependents = append(p.dependents, n)
	} else if other := p.manifest.Add(n); other != nil {
		p.report(n.At, "%s also defines the %s %s", other.At.File, n.Kind, n.Name)
	}
}

// configure sets a node's config from the project files, with the given settings between its package's and the root's.
func (p *parser) configure(n *manifest.Node, settings ...*jinja.Dict) {
	c := manifest.Config{"enabled": true, "materialized": string(n.Kind)}
	switch n.Kind {
	case manifest.Model, manifest.Analysis, manifest.Operation:
		c["materialized"], c["on_schema_change"], c["access"] = "view", "ignore", "protected"
	case manifest.Seed, manifest.Snapshot:
		c["on_schema_change"] = "ignore"
	case manifest.Test:
		c["severity"], c["schema"], c["fail_calc"], c["warn_if"], c["error_if"] = "ERROR", "dbt_test__audit", "count(*)", "!= 0", "!= 0"
	}
	fromProject := func(pkg *manifest.Package) {
		section := manifest.Get(pkg.Settings, sectionOf(n.Kind))
		if section == nil && n.Kind == manifest.Test {
			section = manifest.Get(pkg.Settings, "tests")
		}
		c.MergeTree(section, n.FQN)
	}
	fromProject(n.Package)
	for _, each := range settings {
		c.Merge(each)
	}
	if n.Package != p.manifest.Root {
		fromProject(p.manifest.Root)
	}
	n.Config = c
}

// name has the project's macros say where a node is stored.
func (p *parser) name(n *manifest.Node) {
	x := p.context(n)
	p.note(x.Do(func(c *jinja.Call) {
		description := manifest.NewDict("name", n.Name, "version", manifest.OrNone(n.Version))
		generate := func(part string) string {
			macro := "generate_" + part + "_name"
			if !x.IsBuiltin(macro) {
				description = x.Description()
			}
			if name := c.Invoke(x.Macro(macro), []any{n.Config[part], description}, nil); name != nil {
				return strings.TrimSpace(c.Str(name))
			}
			return ""
		}
		n.Database, n.Schema, n.Alias = generate("database"), generate("schema"), generate("alias")
	}))
	if n.Kind == manifest.Snapshot {
		n.Database, n.Schema = cmp.Or(n.Config.Text("target_database"), n.Database), cmp.Or(n.Config.Text("target_schema"), n.Schema)
	}
}

func (p *parser) checkMaterialization(n *manifest.Node) {
	kind, valid := n.Materialized(), []string{"view", "table", "ephemeral", "incremental", "external"}
	if at, isCustom := p.custom[kind]; isCustom {
		n.Refusal = model.Problemf(at, "the custom materialization %q is not supported, and %s uses it", kind, n.At.File)
	} else if n.Kind == manifest.Model && !slices.Contains(valid, kind) {
		n.Refusal = model.Problemf(n.At, "the materialization %q is not supported%s", kind, suggest.Hint(kind, valid))
	}
	for _, key := range []string{"plugin", "glue_register", "merge_clauses", "merge_on_using_columns", "merge_returning_columns"} {
		if jinja.Truth(n.Config[key]) {
			n.Refusal = model.Problemf(n.At, "the config %s is not supported", key)
		}
	}
}

// readRunHooks reads on-run-start and on-run-end: the packages' first, and then the root project's.
func (p *parser) readRunHooks() {
	m := p.manifest
	for _, pkg := range append(slices.Clone(m.Packages[1:]), m.Root) {
		for key, hooks := range map[string]*[]*manifest.Node{"on-run-start": &m.Start, "on-run-end": &m.End} {
			for i, text := range hookTexts(manifest.Config{key: manifest.Get(pkg.Settings, key)}, key) {
				n := p.newNode(file{pkg, manifest.ProjectFile, "hooks/"}, manifest.Operation, fmt.Sprintf("%s-%s-%d", pkg.Name, key, i))
				root, _ := p.files.yaml(n.At.File) // It has been read before.
				if n.At = root.Get(key).At; i < len(root.Get(key).Items) {
					n.At = root.Get(key).Items[i].At
				}
				if parsed := p.parseText(text, n.At); parsed != nil {
					n.Template, n.Code = parsed.Template, text
					p.configure(n, manifest.NewDict("tags", key))
					p.add(n)
					*hooks = append(*hooks, n)
				}
			}
		}
	}
}

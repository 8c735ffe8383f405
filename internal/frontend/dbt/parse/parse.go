// Package parse reads a dbt project's files into a manifest.
package parse

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// Options say which project to read, and how.
type Options struct {
	// Dir is the project's folder, as Files knows it.
	Dir string
	// ProfileDirs are searched in order for profiles.yml.
	ProfileDirs     []string
	Profile, Target string
	// UsesConnection leaves the choice of database to the caller.
	UsesConnection bool
	// Database is the name of a connection's database, if that is known.
	Database string
	// PathsFrom is where the project's relative paths start. Empty is the working folder.
	PathsFrom string
	// Command and FullRefresh are for the templates' flags.
	Command     string
	FullRefresh bool
	Vars        *jinja.Dict `json:"-"`
	// SkipSeeds leaves the seeds' files unread.
	SkipSeeds bool
}

type parser struct {
	options  Options
	files    Files
	kept     []string
	manifest *manifest.Manifest
	problems model.Problems
	// described has the properties of models, seeds and so on, by section and name.
	described map[[2]string]*properties
	// declared are the entries that make nodes of their own.
	declared []*properties
	// custom has the materializations that the project defines.
	custom   map[string]dag.Position
	fixtures map[[2]string]file
	// dependents wait until all that they may name is known.
	dependents []*manifest.Node
}

// Project reads a project. Its error is model.Problems.
func Project(files Files, options Options) (*manifest.Manifest, Profile, error) {
	p := &parser{
		options: options, files: files, kept: files.keptNames(), manifest: &manifest.Manifest{Vars: manifest.Dict(options.Vars)},
		described: map[[2]string]*properties{}, custom: map[string]dag.Position{}, fixtures: map[[2]string]file{},
	}
	profile := p.readPackages()
	if p.problems == nil {
		p.readContents()
	}
	if p.problems == nil {
		p.link()
	}
	if p.problems != nil {
		problems := slices.CompactFunc(p.problems, func(a, b *model.Problem) bool { return a.At == b.At && a.Message == b.Message })
		model.Source{Files: files.Kept}.Quote(problems...)
		return nil, profile, problems
	}
	return p.manifest, profile, nil
}

// note records an error, and reports whether there was one.
func (p *parser) note(err error) bool {
	var problems model.Problems
	if problem, ok := errors.AsType[*model.Problem](err); ok {
		problems = model.Problems{problem}
	} else if err != nil && !errors.As(err, &problems) {
		problems = model.Problems{{Message: err.Error()}}
	}
	p.problems = append(p.problems, problems...)
	return err != nil
}

func (p *parser) report(at dag.Position, format string, args ...any) {
	p.note(model.Problemf(at, format, args...))
}

func (p *parser) warn(at dag.Position, format string, args ...any) {
	p.manifest.Warnings = append(p.manifest.Warnings, at.String()+": "+fmt.Sprintf(format, args...))
}

func (f file) start() dag.Position { return dag.Position{File: f.name(), Line: 1, Column: 1} }

func (p *parser) parseText(text string, at dag.Position) *jinja.File {
	parsed, err := jinja.ParseFile(text, at)
	p.note(compile.Problem(err, at))
	return parsed
}

func (p *parser) context(n *manifest.Node) *compile.Context {
	run := compile.Invocation{Command: p.options.Command, FullRefresh: p.options.FullRefresh}
	return &compile.Context{Invocation: run, Manifest: p.manifest, Node: n, Parsing: true}
}

// renderYAML gives a node's value with its templates rendered, but for those under the keys in later.
func (p *parser) renderYAML(pkg *manifest.Package, node *yamldoc.Node, later ...string) any {
	switch {
	case node == nil:
	case node.Kind == yamldoc.List:
		list := &jinja.List{}
		for _, item := range node.Items {
			list.Items = append(list.Items, p.renderYAML(pkg, item, later...))
		}
		return list
	case node.Kind == yamldoc.Map:
		dict := &jinja.Dict{}
		for _, entry := range node.Entries {
			if slices.Contains(later, strings.TrimPrefix(entry.Key, "+")) {
				dict.Set(entry.Key, manifest.YAMLValue(entry.Value))
			} else {
				dict.Set(entry.Key, p.renderYAML(pkg, entry.Value, later...))
			}
		}
		return dict
	case node.Kind == yamldoc.String && compile.HasMarkup(node.Text):
		var value any
		p.note(p.context(&manifest.Node{Package: pkg, At: node.At}).Do(func(c *jinja.Call) { value = compile.Evaluate(c, node.Text) }))
		return value
	}
	return manifest.YAMLValue(node)
}

// hookKeys are rendered when they run.
func hookKeys(more ...string) []string {
	return append(more, "pre-hook", "post-hook", "pre_hook", "post_hook")
}

func (p *parser) readPackages() (profile Profile) {
	m := p.manifest
	root, node := p.openPackage(p.options.Dir)
	if root == nil {
		if p.problems == nil {
			p.report(dag.Position{}, "there is no %s in the folder %s", manifest.ProjectFile, p.options.Dir)
		}
		return profile
	}
	m.Root = root
	profile, err := p.readProfile(node)
	if p.note(err) {
		return profile
	}
	m.Target = profile.Target
	m.Target.Database, m.Target.Dir = cmp.Or(profile.Database, p.options.Database), p.options.PathsFrom
	p.addPackage(root, node)

	installed := path.Join(root.Dir, InstallPath(root.Settings))
	names, err := p.files.list(installed, p.kept)
	p.note(err)
	for _, name := range names {
		if !strings.HasSuffix(name, "/") {
			continue
		}
		if pkg, node := p.openPackage(path.Join(installed, name)); pkg != nil {
			p.addPackage(pkg, node)
		}
	}
	for _, name := range []string{"packages.yml", "dependencies.yml"} {
		listed, err := p.files.yaml(path.Join(root.Dir, name))
		if wanted := listed.Get("packages"); !p.note(err) && wanted != nil && len(wanted.Items) >= len(m.Packages) {
			p.report(wanted.At, "%d packages are listed, but %s has %d; run `pintail dbt deps`", len(wanted.Items), installed, len(m.Packages)-1)
		}
	}
	return profile
}

// InstallPath is the folder of a project's packages, given its settings.
func InstallPath(settings *jinja.Dict) string {
	return cmp.Or(manifest.Text(manifest.Get(settings, "packages-install-path")), "dbt_packages")
}

func (p *parser) openPackage(dir string) (*manifest.Package, *yamldoc.Node) {
	node, err := p.files.yaml(path.Join(dir, manifest.ProjectFile))
	if p.note(err) || node == nil {
		return nil, nil
	}
	settings := manifest.Dict(manifest.YAMLValue(node))
	name := manifest.Text(manifest.Get(settings, "name"))
	if name == "" {
		p.report(node.At, "the project has no name")
		return nil, nil
	}
	return &manifest.Package{Name: name, Dir: dir, Settings: settings, Macros: map[string]any{}, Docs: map[string]string{}}, node
}

func (p *parser) addPackage(pkg *manifest.Package, node *yamldoc.Node) {
	if other := p.manifest.Package(pkg.Name); other != nil {
		p.report(node.At, "the package in %s is called %s too", other.Dir, pkg.Name)
	}
	pkg.Settings = manifest.Dict(p.renderYAML(pkg, node, hookKeys("vars", "on-run-start", "on-run-end", "query-comment")...))
	p.manifest.Packages = append(p.manifest.Packages, pkg)
}

// readContents reads macros and docs, then properties, and then the nodes, since each needs those before.
func (p *parser) readContents() {
	type found struct {
		file
		kind manifest.Kind
	}
	var described []file
	var code []found
	for _, pkg := range p.manifest.Packages {
		for _, place := range []struct {
			setting, folder string
			kind            manifest.Kind
		}{
			{"macro-paths", "macros", ""}, {"docs-paths", "", "docs"}, {"seed-paths", "seeds", manifest.Seed}, {"model-paths", "models", manifest.Model},
			{"snapshot-paths", "snapshots", manifest.Snapshot}, {"analysis-paths", "analyses", manifest.Analysis}, {"test-paths", "tests", manifest.Test},
		} {
			for _, f := range p.find(pkg, place.setting, place.folder) {
				switch ext, isTest := path.Ext(f.path), place.kind == manifest.Test; {
				case ext == ".md":
					p.readBlocks(f)
				case place.kind == "docs":
				case ext == ".yml" || ext == ".yaml":
					described = append(described, f)
				case isTest && strings.HasPrefix(f.inner, "fixtures/"):
					p.fixtures[[2]string{pkg.Name, path.Base(f.path)}] = f
				case ext == ".sql" && (place.kind == "" || isTest && strings.HasPrefix(f.inner, "generic/")):
					p.readBlocks(f)
				case place.kind == manifest.Seed && ext == ".csv", place.kind != manifest.Seed && ext == ".sql", place.kind == manifest.Model && ext == ".py":
					code = append(code, found{f, place.kind})
				}
			}
		}
	}
	for _, f := range described {
		p.readProperties(f)
	}
	if p.problems != nil {
		return
	}
	for _, f := range code {
		p.readNode(f.file, f.kind)
	}
	for _, entry := range p.declared {
		p.declare(entry)
	}
	p.readRunHooks()
	p.readSelectors()
}

// writingMacros are those with which dbt writes tables. Pintail does that itself, so it cannot honour a project's own.
const writingMacros = " create_table_as create_view_as get_create_table_as_sql get_create_view_as_sql create_csv_table load_csv_rows reset_csv_table" +
	" get_merge_sql get_delete_insert_merge_sql get_incremental_default_sql get_incremental_append_sql get_incremental_merge_sql" +
	" get_incremental_delete_insert_sql get_incremental_microbatch_sql snapshot_merge_sql snapshot_staging_table snapshot_hash_arguments" +
	" build_snapshot_table snapshot_timestamp_strategy snapshot_check_strategy get_test_sql run_hooks write_to_file external_location "

func (p *parser) readBlocks(f file) {
	if text, _, _ := p.files.text(f.name()); path.Ext(f.path) == ".md" && !strings.Contains(text, "enddocs") {
		return
	}
	parsed, _ := p.template(f)
	if parsed == nil {
		return
	}
	for _, block := range parsed.Blocks {
		switch bare := strings.TrimPrefix(strings.TrimPrefix(block.Name, "default__"), "duckdb__"); {
		case block.Tag == "docs":
			var text string
			p.note(p.context(&manifest.Node{Package: f.pkg, At: block.At}).Do(func(c *jinja.Call) { text = c.Render(block.Body).Text }))
			f.pkg.Docs[block.Name] = strings.TrimSpace(text)
		case block.Tag == "materialization":
			if f.pkg == p.manifest.Root && (strings.Contains(block.Text, "default") || strings.Contains(block.Text, "duckdb")) {
				p.custom[block.Name] = block.At
			}
		case block.Tag != "macro":
		case f.pkg.Macros[block.Name] != nil:
			p.report(block.At, "the package has another macro called %s", block.Name)
		case f.pkg == p.manifest.Root && strings.Contains(writingMacros, " "+bare+" "):
			p.report(block.At, "the macro %s would change how dbt writes tables, which is not supported", block.Name)
		default:
			f.pkg.Macros[block.Name] = block.Macro
		}
	}
}

func (p *parser) readSelectors() {
	root, err := p.files.yaml(path.Join(p.options.Dir, "selectors.yml"))
	p.note(err)
	for _, each := range manifest.Items(p.renderYAML(p.manifest.Root, root.Get("selectors"))) {
		p.manifest.Selectors = append(p.manifest.Selectors, manifest.Dict(each))
	}
}

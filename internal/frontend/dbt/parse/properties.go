package parse

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// properties are one entry of a YAML file, such as a model's.
type properties struct {
	file
	section string
	node    *yamldoc.Node
	value   *jinja.Dict
	// columns and tests are kept as YAML, for their lines.
	columns, tests []*yamldoc.Node
	// version and latest are set for one version of a model.
	version, latest string
}

func (e *properties) text(key string) string { return manifest.Text(manifest.Get(e.value, key)) }

// config gives the entry's config, with the keys that older files put beside it.
func (e *properties) config() *jinja.Dict {
	if e == nil {
		return nil
	}
	config := &jinja.Dict{}
	for _, key := range []string{"meta", "docs", "access", "group", "tags"} {
		if value := manifest.Get(e.value, key); value != nil {
			config.Set(key, value)
		}
	}
	return manifest.Joined(config, manifest.Dict(manifest.Get(e.value, "config")))
}

func itemsOf(node *yamldoc.Node, keys ...string) (items []*yamldoc.Node) {
	for _, key := range keys {
		if list := node.Get(key); list != nil {
			items = append(items, list.Items...)
		}
	}
	return items
}

func (p *parser) entry(f file, section string, node *yamldoc.Node) *properties {
	value := manifest.Dict(p.renderYAML(f.pkg, node, hookKeys("tests", "data_tests", "tables", "loaded_at_query", "location")...))
	return &properties{file: f, section: section, node: node, value: value, columns: itemsOf(node, "columns"), tests: itemsOf(node, "tests", "data_tests")}
}

func (p *parser) readProperties(f file) {
	root, err := p.files.yaml(f.name())
	p.note(err)
	for _, section := range []string{"models", "seeds", "snapshots", "analyses", "data_tests", "sources", "unit_tests", "exposures"} {
		for _, node := range itemsOf(root, section) {
			switch e := p.entry(f, section, node); {
			case e.text("name") == "":
				p.report(node.At, "each entry of %s needs a name", section)
			case section == "sources" || section == "unit_tests" || section == "exposures" || e.text("relation") != "":
				p.declared = append(p.declared, e)
			case node.Get("versions") != nil:
				p.readVersions(e)
			default:
				p.register(e, e.text("name"))
			}
		}
	}
}

func (p *parser) register(e *properties, name string) {
	key := [2]string{e.section, name}
	if other := p.described[key]; other == nil {
		p.described[key] = e
	} else if other.pkg == e.pkg {
		p.report(e.node.At, "%s is already described at %s", name, other.node.At)
	}
}

// readVersions makes an entry for the file of each version of a model.
func (p *parser) readVersions(all *properties) {
	var versions []*properties
	latest := all.text("latest_version")
	for _, node := range itemsOf(all.node, "versions") {
		e := p.entry(all.file, all.section, node)
		if e.version = e.text("v"); all.text("latest_version") == "" && (latest == "" || manifest.CompareVersions(e.version, latest) > 0) {
			latest = e.version
		}
		versions = append(versions, e)
	}
	for _, e := range versions {
		config := manifest.Config{}
		config.Merge(all.config())
		config.Merge(e.config())
		e.value, e.latest = manifest.Joined(all.value, e.value, manifest.NewDict("config", config.Dict())), latest
		if e.columns = inheritColumns(all.columns, e.columns); e.tests == nil {
			e.tests = all.tests
		}
		p.register(e, cmp.Or(e.text("defined_in"), e.text("name")+"_v"+e.version))
		if e.version == latest && e.text("defined_in") == "" {
			p.register(e, e.text("name"))
		}
	}
}

func inheritColumns(shared, own []*yamldoc.Node) []*yamldoc.Node {
	name := func(column *yamldoc.Node) string { return manifest.Text(manifest.YAMLValue(column.Get("name"))) }
	include, exclude := []string{"all"}, []string{}
	var added []*yamldoc.Node
	for _, column := range own {
		if column.Get("include") != nil {
			include, exclude = manifest.Texts(manifest.YAMLValue(column.Get("include"))), manifest.Texts(manifest.YAMLValue(column.Get("exclude")))
		} else {
			added = append(added, column)
		}
	}
	return append(slices.DeleteFunc(slices.Clone(shared), func(column *yamldoc.Node) bool {
		isWanted := slices.ContainsFunc(include, func(each string) bool { return each == "all" || each == "*" || each == name(column) })
		return !isWanted || slices.Contains(exclude, name(column)) || slices.ContainsFunc(added, func(other *yamldoc.Node) bool { return name(other) == name(column) })
	}), added...)
}

func (p *parser) describe(n *manifest.Node, e *properties) {
	n.Properties, n.PropertiesPath, n.Description = e.value, e.path, e.text("description")
	if e.version != "" {
		n.Name, n.Version, n.LatestVersion = e.text("name"), e.version, e.latest
		n.ID, n.FQN = "model."+n.Package.Name+"."+n.Name+".v"+n.Version, append(n.FQN[:len(n.FQN)-1], n.Name, "v"+n.Version)
	}
	for _, node := range e.columns {
		column := p.entry(e.file, "", node)
		n.Columns = append(n.Columns, manifest.Column{Name: column.text("name"), Description: column.text("description"), Properties: column.value})
	}
}

// declare makes the nodes of an entry that has no file of its own.
func (p *parser) declare(e *properties) {
	kind := manifest.Kind(strings.TrimSuffix(e.section, "s"))
	n := p.newNode(e.file, kind, e.text("name"))
	switch n.At = e.node.At; kind {
	case manifest.Source:
		p.declareSources(e)
	case manifest.UnitTest:
		p.declareUnitTest(n, e)
	default: // A snapshot reads its relation, and an exposure all that it depends on.
		for _, call := range manifest.Texts(cmp.Or(manifest.Get(e.value, "relation"), manifest.Get(e.value, "depends_on"))) {
			if !strings.HasPrefix(call, "metric(") {
				n.Code += "select * from {{ " + call + " }}"
			}
		}
		if parsed := p.parseText(n.Code, n.At); parsed != nil {
			n.Template = parsed.Template
			p.finish(n, e)
		}
	}
}

func (p *parser) declareSources(source *properties) {
	if source.text("overrides") != "" {
		p.report(source.node.At, "overrides is not supported; disable the package's source, and define it here")
	}
	name := source.text("name")
	for _, node := range itemsOf(source.node, "tables") {
		e := p.entry(source.file, source.section, node)
		n := p.newNode(e.file, manifest.Source, e.text("name"))
		n.ID, n.FQN, n.At, n.SourceName = "source."+e.pkg.Name+"."+name+"."+n.Name, e.fqn(name, n.Name), node.At, name
		n.Database, n.Schema, n.Alias = cmp.Or(source.text("database"), n.Database), cmp.Or(source.text("schema"), name), cmp.Or(e.text("identifier"), n.Name)
		p.describe(n, e)
		if p.configure(n, sourceConfig(source), sourceConfig(e)); !n.Config.Flag("enabled", true) {
			continue
		}
		if own, given := sourceConfig(e).Get("freshness"); given && own != nil {
			n.Config["freshness"] = manifest.Joined(manifest.Dict(manifest.Get(sourceConfig(source), "freshness")), manifest.Dict(own))
		}
		n.Properties = manifest.Joined(n.Properties, manifest.NewDict("source_description", source.text("description"), "loader", source.text("loader"),
			"source_meta", manifest.Dict(manifest.Get(source.config(), "meta")), "freshness", n.Config["freshness"], "loaded_at_field", n.Config["loaded_at_field"]))
		p.locate(n)
		p.add(n)
		p.declareTests(n, e)
	}
}

func sourceConfig(e *properties) *jinja.Dict {
	config := &jinja.Dict{}
	for _, key := range []string{"freshness", "loaded_at_field", "loaded_at_query", "quoting", "external"} {
		if value, given := e.value.Get(key); given {
			config.Set(key, value)
		}
	}
	return manifest.Joined(config, e.config())
}

// locate turns a source's external_location into SQL.
func (p *parser) locate(n *manifest.Node) {
	fields := manifest.Joined(manifest.NewDict("name", n.Name, "identifier", n.Alias, "schema", n.Schema, "database", n.Database),
		manifest.Dict(n.Config["meta"]), n.Config.Dict())
	if manifest.Get(fields, "plugin") != nil {
		p.report(n.At, "a source's plugin needs Python, and is not supported")
	}
	location := manifest.Text(manifest.Get(fields, "external_location"))
	if location == "" {
		return
	}
	var pairs []string
	for key, value := range fields.All() {
		forms := map[any][]string{"oldstyle": {"%(_)s"}, "template": {"${_}", "$_"}}[manifest.Text(manifest.Get(fields, "formatter"))]
		if forms == nil {
			forms, pairs = []string{"{_}"}, append(pairs, "{{", "{", "}}", "}")
		}
		for _, form := range forms {
			pairs = append(pairs, strings.Replace(form, "_", manifest.Text(key), 1), manifest.Text(value))
		}
	}
	if n.External = strings.NewReplacer(pairs...).Replace(location); !strings.Contains(n.External, "(") && !strings.HasPrefix(n.External, "'") {
		n.External = sqltext.Quote(FromFolder(p.options.PathsFrom, n.External))
	}
}

// FromFolder puts dir before a relative path on this machine.
func FromFolder(dir, location string) string {
	if dir == "" || path.IsAbs(location) || strings.Contains(location, ":") || strings.HasPrefix(location, "~") {
		return location
	}
	return path.Join(dir, location)
}

func hookTexts(config manifest.Config, key string) (texts []string) {
	for _, hook := range compile.Hooks(&manifest.Node{Config: config}, key) {
		texts = append(texts, hook.SQL)
	}
	return texts
}

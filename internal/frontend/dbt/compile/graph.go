package compile

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/jinja/datetime"
)

// graph describes the whole project. While that is read, it is empty.
func (x *Context) graph() any {
	graph := &jinja.Dict{}
	if x.Parsing {
		return graph
	}
	for section := range strings.FieldsSeq("nodes sources exposures metrics groups semantic_models saved_queries") {
		graph.Set(section, &jinja.Dict{})
	}
	for _, n := range x.Manifest.Nodes {
		section := "nodes"
		if n.Kind == manifest.Source || n.Kind == manifest.Exposure {
			section = string(n.Kind) + "s"
		}
		if n.Kind != manifest.UnitTest {
			description := x.describe(n)
			manifest.Dict(manifest.Get(description, "depends_on")).Set("macros", manifest.List(x.macrosOf(n)))
			manifest.Dict(manifest.Get(graph, section)).Set(n.ID, description)
		}
	}
	return graph
}

// macrosOf gives the ids of the macros that a node's own code names.
func (x *Context) macrosOf(n *manifest.Node) (ids []string) {
	var uses []jinja.Use
	if test := n.Generic; test != nil {
		uses = []jinja.Use{{Name: "test_" + test.Name}, {Name: test.Namespace, Member: "test_" + test.Name}}
	} else if n.Template != nil {
		found, _ := n.Template.Inspect(jinja.Host{Filters: filters()}) // A wrong filter fails the node itself.
		uses = slices.Concat(found.Uses, found.Methods)
	}
	for _, use := range uses {
		owner, name := use.Name, use.Member
		if name == "" {
			owner, name = builtinPackage, use.Name
			for _, p := range []*manifest.Package{x.Manifest.Root, n.Package} {
				if p.Macros[name] != nil {
					owner = p.Name
				}
			}
		}
		p, id := x.Manifest.Package(owner), "macro."+owner+"."+name
		if (p != nil && p.Macros[name] != nil || owner == builtinPackage && builtins()[name] != nil) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Description gives a node as templates see it.
func (x *Context) Description() *jinja.Dict { return x.describe(x.Node) }

func (x *Context) describe(n *manifest.Node) *jinja.Dict {
	var parents []string
	for _, parent := range n.Parents {
		parents = append(parents, parent.ID)
	}
	_, within, _ := strings.Cut(n.Path, "/")
	config := n.Config.Dict()
	d := manifest.NewDict(
		"unique_id", n.ID, "name", n.Name, "resource_type", string(n.Kind), "package_name", n.Package.Name,
		"path", within, "original_file_path", n.Path, "fqn", manifest.List(n.FQN),
		"database", n.Database, "schema", n.Schema, "relation_name", x.RelationOf(n).String(),
		"description", n.Description, "columns", describeColumns(n), "config", config,
		"tags", manifest.List(n.Config.Texts("tags")), "meta", manifest.Dict(manifest.Get(config, "meta")),
		"depends_on", manifest.NewDict("nodes", manifest.List(parents), "macros", &jinja.List{}),
	)
	if n.Kind == manifest.Source || n.Kind == manifest.Exposure {
		d = manifest.Joined(manifest.Dict(manifest.Copy(n.Properties)), d)
		if _, given := config.Get("freshness"); !given || n.Config["freshness"] != nil {
			never := manifest.NewDict("count", nil, "period", nil)
			freshness := manifest.Joined(manifest.NewDict("warn_after", never, "error_after", never, "filter", nil), manifest.Dict(manifest.Get(config, "freshness")))
			config.Set("freshness", freshness)
			d.Set("freshness", freshness)
		}
		d.Set("source_name", n.SourceName)
		d.Set("identifier", n.Alias)
		return d
	}
	d = manifest.Joined(d, describeCode(n))
	if w := x.Window; w != nil && n == x.Node {
		d.Set("batch", manifest.NewDict("id", w.Start.Format("20060102"),
			"event_time_start", datetime.Standard(w.Start), "event_time_end", datetime.Standard(w.End)))
	}
	return d
}

func describeColumns(n *manifest.Node) *jinja.Dict {
	columns := &jinja.Dict{}
	for _, column := range n.Columns {
		blank := manifest.NewDict("data_type", nil, "meta", manifest.Dict(manifest.Get(column.Properties, "config", "meta")),
			"tags", &jinja.List{}, "constraints", &jinja.List{}, "quote", nil)
		filled := manifest.NewDict("description", column.Description, "constraints", describeConstraints(column.Properties, &jinja.Dict{}))
		columns.Set(column.Name, manifest.Copy(manifest.Joined(blank, column.Properties, filled)))
	}
	return columns
}

// describeConstraints gives each constraint of a column or a model all of dbt's keys, and those of more.
func describeConstraints(properties, more *jinja.Dict) *jinja.List {
	blank := manifest.NewDict("type", nil, "name", nil, "expression", nil, "warn_unenforced", true, "warn_unsupported", true, "to", nil, "to_columns", &jinja.List{})
	constraints := &jinja.List{}
	for _, constraint := range manifest.Items(manifest.Get(properties, "constraints")) {
		constraints.Items = append(constraints.Items, manifest.Copy(manifest.Joined(blank, more, manifest.Dict(constraint))))
	}
	return constraints
}

func deprecationDate(n *manifest.Node) any {
	written := manifest.Get(n.Properties, "deprecation_date")
	if moment, ok := ParseTime(manifest.Text(written)); ok {
		return moment.Format("2006-01-02T15:04:05.999999-07:00")
	}
	return written
}

func describeCode(n *manifest.Node) *jinja.Dict {
	refs, sources, code := &jinja.List{}, &jinja.List{}, n.Code
	for _, ref := range n.Refs {
		if ref.Source != "" {
			sources.Items = append(sources.Items, manifest.List([]string{ref.Source, ref.Name}))
		} else {
			refs.Items = append(refs.Items, manifest.NewDict("name", ref.Name, "package", manifest.OrNone(ref.Package), "version", version(ref.Version)))
		}
	}
	if n.Kind == manifest.Seed {
		code = ""
	}
	d := manifest.NewDict("alias", n.Alias, "raw_code", strings.TrimSpace(code), "language", "sql", "refs", refs, "sources", sources,
		"group", n.Config["group"], "contract", manifest.NewDict("enforced", manifest.Flag(manifest.Get(n.Config["contract"], "enforced"))), "patch_path", nil)
	if n.PropertiesPath != "" {
		d.Set("patch_path", n.Package.Name+"://"+n.PropertiesPath)
	}
	if n.Kind == manifest.Model {
		d = manifest.Joined(d, manifest.NewDict("version", version(n.Version), "latest_version", version(n.LatestVersion), "access", n.Config["access"],
			"deprecation_date", deprecationDate(n), "time_spine", manifest.Copy(manifest.Get(n.Properties, "time_spine")),
			"constraints", describeConstraints(n.Properties, manifest.NewDict("columns", &jinja.List{}))))
	}
	if g := n.Generic; g != nil {
		d.Set("column_name", manifest.OrNone(g.Column))
		d.Set("test_metadata", manifest.NewDict("name", g.Name, "namespace", manifest.OrNone(g.Namespace), "kwargs", manifest.Copy(g.Args)))
		if d.Set("attached_node", nil); n.Subject.Kind != manifest.Source {
			d.Set("attached_node", n.Subject.ID)
		}
	}
	return d
}

func version(text string) any {
	if number, err := dag.ParseNumber(text); err == nil {
		return number
	}
	return manifest.OrNone(text)
}

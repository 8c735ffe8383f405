package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
)

func (l *loader) document(root *yamldoc.Node) {
	document := l.fields("a document", root)
	document.require("kind", "spec")
	kind, body := document.choice("kind", "", "source", "destination", "transformer"), document.get("spec", yamldoc.Map)
	document.refuseOthers()
	if kind == "" || body == nil {
		l.partial = true
		return
	}
	f := l.fields("a "+kind, body)
	plugin := f.plugin()
	switch kind {
	case "source":
		source := f.source(plugin)
		l.specs.Sources = append(l.specs.Sources, source)
		define(f, l.sources, plugin.Name, source)
	case "destination":
		destination := f.destination(plugin)
		l.specs.Destinations = append(l.specs.Destinations, destination)
		define(f, l.destinations, plugin.Name, destination)
	default:
		l.specs.Transformers = append(l.specs.Transformers, &plugin)
		define(f, l.transformers, plugin.Name, &plugin)
	}
	f.refuseOthers()
}

func (f *fields) plugin() Plugin {
	f.require("name", "path")
	p := Plugin{
		At: f.node.At, Name: f.text("name"), Path: f.text("path"), Version: f.text("version"),
		Registry: f.choice("registry", "cloudquery", "cloudquery", "github", "local", "grpc", "docker"),
	}
	if p.Registry != "cloudquery" && p.Registry != "github" {
		p.Version = ""
	} else if f.require("version"); p.Version != "" && p.Version[0] != 'v' {
		f.report(f.node.Get("version").At, `version must start with "v", as in v1.0.6`)
	}
	f.mask("token", f.text("docker_registry_auth_token"))
	if inner := f.get("spec", yamldoc.Map); inner != nil {
		p.Spec = inner.Value().(*dag.Object)
		for key, value := range p.Spec.All() {
			// The name of a database's file is no secret, and errors need it.
			if text, isText := value.(string); key != "connection_string" || !isText || strings.ContainsAny(text, "@=") {
				f.mask(key, value)
			}
		}
	}
	return p
}

func (f *fields) source(plugin Plugin) *Source {
	f.require("tables", "destinations")
	source := &Source{
		Plugin: plugin, Tables: texts(f.list("tables")), SkipTables: texts(f.list("skip_tables")),
		SkipDependentTables: f.flag("skip_dependent_tables", true), DeterministicCQID: f.flag("deterministic_cq_id", false),
		OTelEndpoint: f.text("otel_endpoint"),
	}
	f.flag("otel_endpoint_insecure", false) // It means nothing without the endpoint.
	for _, name := range f.list("destinations") {
		link(f.loader, "destination", f.destinations, name, name.Text, func(destination *Destination) {
			if !slices.Contains(source.Destinations, destination) {
				source.Destinations = append(source.Destinations, destination)
			}
		})
	}
	if options := f.get("backend_options", yamldoc.Map); options != nil {
		source.Backend = f.fields("backend_options", options).backend()
	}
	return source
}

func (f *fields) backend() *Backend {
	f.require("table_name", "connection")
	backend, connection := &Backend{Table: f.text("table_name")}, f.text("connection")
	f.refuseOthers()
	name, hasPrefix := strings.CutPrefix(connection, "@@plugins.")
	name, hasSuffix := strings.CutSuffix(name, ".connection")
	switch node := f.node.Get("connection"); {
	case hasPrefix && hasSuffix:
		link(f.loader, "destination", f.destinations, node, name, func(destination *Destination) { backend.Destination = destination })
	case strings.HasPrefix(connection, "@@"):
		f.report(node.At, `connection must be "@@plugins.NAME.connection", with a destination's name, or a gRPC address`)
	default:
		backend.Address = connection
	}
	return backend
}

func (f *fields) destination(plugin Plugin) *Destination {
	destination := &Destination{
		Plugin:          plugin,
		WriteMode:       f.choice("write_mode", OverwriteDeleteStale, OverwriteDeleteStale, Overwrite, Append),
		WriteModeStated: f.node.Get("write_mode") != nil,
		ForceMigrate:    f.choice("migrate_mode", "safe", "safe", "forced") == "forced",
		KeyByID:         f.choice("pk_mode", "default", "default", "cq-id-only") == "cq-id-only",
		SyncGroupID:     f.text("sync_group_id"),
		SendSyncSummary: f.flag("send_sync_summary", false),
	}
	if destination.SyncGroupID != "" && destination.WriteMode == OverwriteDeleteStale {
		f.report(f.node.Get("sync_group_id").At, "sync_group_id needs write_mode overwrite or append, and not %s", OverwriteDeleteStale)
	}
	for _, name := range f.list("transformers") {
		link(f.loader, "transformer", f.transformers, name, name.Text, func(transformer *Plugin) {
			destination.Transformers = append(destination.Transformers, transformer)
		})
	}
	return destination
}

// define files a plugin under its name, which must be free.
func define[T any](f *fields, defined map[string]*T, name string, plugin *T) {
	switch node := f.node.Get("name"); {
	case name == "":
		f.partial = true
	case defined[name] != nil:
		f.report(node.At, "there is already %s called %q; give this one another name", f.what, f.displayText(node))
	default:
		defined[name] = plugin
	}
}

// link has use called with the plugin that a node names, once all are known.
func link[T any](l *loader, kind string, defined map[string]*T, node *yamldoc.Node, name string, use func(*T)) {
	l.links = append(l.links, func() {
		if plugin := defined[name]; plugin != nil {
			use(plugin)
		} else if !l.partial {
			hint := suggest.Hint(name, slices.Sorted(maps.Keys(defined)))
			l.report(node.At, "there is no %s called %q%s", kind, cmp.Or(l.written[node], name), cmp.Or(hint, "; add a document of that kind and name"))
		}
	})
}

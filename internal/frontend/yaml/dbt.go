package yaml

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/frontend/dbt"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/frontend/dbt/parse"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/operator"
)

// keysOfDBT are those of a group that is a dbt project.
type keysOfDBT struct {
	Dir         string      `key:"dbt" doc:"The folder that has dbt_project.yml."`
	Select      []string    `key:"select" doc:"The nodes to build, as dbt's --select names them. By default, all."`
	Exclude     []string    `key:"exclude" doc:"The nodes to leave out."`
	Vars        *dag.Object `key:"vars" doc:"Values for var(). They may be templates."`
	Target      string      `key:"target" doc:"The target in profiles.yml."`
	ConnID      string      `key:"conn_id" doc:"The DuckDB connection. Without one, the database of profiles.yml, or else duckdb_default."`
	DefaultArgs *dag.Object `key:"default_args" doc:"Keys for each of the project's tasks."`
}

// A reader is a task of a dbt project, and the sources that other tasks may write.
type reader struct {
	*vertex
	sources []operator.Resource
}

// readDBT fills a group with the tasks of a dbt project.
func (b *builder) readDBT(group *vertex, node *yamldoc.Node, s scope) {
	if defaults, given := entryOf(node, "default_args"); given && b.isMap(defaults, "of task keys") {
		b.readDefaults(&s, defaults.Value)
	}
	// Of the operators' keys among default_args, only the connection applies.
	s.args = slices.DeleteFunc(slices.Clone(s.args), func(arg setting) bool { return arg.Key != "conn_id" || arg.Value == nil || node.Get("conn_id") != nil })
	before := len(b.Problems)
	request := b.readDBTKeys(group, node, &s)
	if len(b.Problems) > before {
		return
	}
	at := node.Get(dbt.OperatorName).At
	project, err := dbt.Load(parse.Files{Read: b.readFile, Kept: b.dag.Source.Files}, request)
	if err != nil {
		b.Problems = append(b.Problems, dbt.Problems(err, at)...)
		return
	}
	s.group, s.prefix = group, group.id+"."
	from := len(b.tasks)
	for _, planned := range project.Tasks() {
		v := b.declare(yamldoc.Entry{Key: planned.Name, At: at}, &s)
		if v == nil {
			continue
		}
		v.task = new(s.base)
		v.task.ID = v.id
		planned.Fill(v.task)
		for _, each := range s.args {
			v.task.Args = append(v.task.Args, each.Arg)
			b.applyUsage(v, each.usage, false)
		}
		for _, name := range planned.Upstream {
			b.mention(mention{from: v, name: s.prefix + name, at: at, by: byDependsOn})
		}
		b.tasks, b.dag.Tasks, b.readers = append(b.tasks, v), append(b.dag.Tasks, v.task), append(b.readers, reader{v, planned.Sources})
	}
	if group.members = b.tasks[from:]; len(group.members) == 0 {
		b.Report(at, "nothing in the dbt project is selected%s", strings.Join(append([]string{""}, project.Warnings...), "; "))
	}
}

func (b *builder) readDBTKeys(group *vertex, node *yamldoc.Node, s *scope) dbt.Request {
	var keys keysOfDBT
	vars := &jinja.Dict{}
	for _, entry := range node.Entries {
		target, isFixed := map[string]any{"dbt": &keys.Dir, "select": &keys.Select, "exclude": &keys.Exclude, "target": &keys.Target}[entry.Key]
		switch {
		case entry.Key == "depends_on":
			b.readDependsOn(group, entry)
		case b.readCommonKey(&s.base, entry), entry.Key == "default_args", entry.Value.Kind == yamldoc.Null && entry.Key != "dbt":
		case isFixed:
			b.assign(target, entry)
			b.refuseTemplate(entry)
		case entry.Key == "conn_id":
			b.assign(&keys.ConnID, entry)
			s.args = append(s.args, b.readSetting(entry))
		case entry.Key != "vars":
			b.unknownKey(entry, "for dbt", append([]string{"dbt", "select", "exclude", "vars", "target", "conn_id", "default_args"}, registry.CommonKeys()...))
		case b.isMap(entry, "from name to value"):
			vars = b.readVars(entry, s)
		}
	}
	request := dbt.BuildRequest(b.findProject(path.Clean(keys.Dir)))
	request.Select, request.Exclude, request.Target, request.Vars = keys.Select, keys.Exclude, keys.Target, vars
	request.UsesConnection = slices.ContainsFunc(s.args, func(arg setting) bool { return arg.Key == "conn_id" })
	return request
}

// readVars gives the vars as far as they are known before a run, and has the tasks render the rest.
func (b *builder) readVars(entry yamldoc.Entry, s *scope) *jinja.Dict {
	known, later := &jinja.Dict{}, &yamldoc.Node{Kind: yamldoc.Map, At: entry.Value.At}
	for _, each := range entry.Value.Entries {
		if known.Set(each.Key, manifest.YAMLValue(each.Value)); slices.ContainsFunc(model.Leaves[model.Template](each.Value.Raw()), registry.HasMarkup) {
			known.Set(each.Key, jinja.Opaque{})
			later.Entries = append(later.Entries, each)
		}
	}
	if entry.Value = later; later.Entries != nil {
		s.args = append(s.args, b.readSetting(entry))
	}
	return known
}

// findProject looks in the project's folder, and then beside the DAG file.
func (b *builder) findProject(dir string) string {
	if found, err := b.findFile(path.Join(dir, manifest.ProjectFile)); err == nil {
		return path.Dir(found)
	}
	return dir
}

// followSources puts each task that writes a dbt project's source before the tasks that read it.
func (b *builder) followSources() {
	if b.readers == nil {
		return
	}
	for _, writer := range b.tasks {
		for _, write := range effects.AsWritten(b.catalog, writer.task).AllWrites() {
			for _, r := range b.readers {
				if write.Mode != operator.Drop && !writer.task.IsTeardown && slices.ContainsFunc(r.sources, func(source operator.Resource) bool { return isWritten(source, write) }) {
					b.mention(mention{from: r.vertex, to: writer, at: writer.task.At, by: byDependsOn})
				}
			}
		}
	}
}

// isWritten goes by name alone, since a profile and a connection may name one file.
func isWritten(source operator.Resource, write effects.Write) bool {
	if source.Table.Name != "" {
		return strings.EqualFold(strings.ReplaceAll(source.Table.Name, `"`, ""), write.Target.Table)
	}
	matches, _ := doublestar.Match(path.Clean(source.Path.URL), path.Clean(write.Path.URL)) // A broken pattern matches nothing.
	return matches && write.Path.URL != ""
}

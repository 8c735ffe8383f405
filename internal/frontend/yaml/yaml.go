// Package yaml reads Pintail's own DAG files.
package yaml

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/template/render"
)

// Frontend is the frontend.Scanner for YAML.
type Frontend struct {
	// Catalog has the operators that tasks may use.
	Catalog *registry.Registry
}

// Match takes .yaml and .yml files.
func (Frontend) Match(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

// Parse gives a file's one DAG.
func (f Frontend) Parse(_ context.Context, file frontend.File) []frontend.Outcome {
	return []frontend.Outcome{f.Build(model.Source{File: file.Name, Files: map[string]string{file.Name: file.Text}}, file.Read)}
}

// Rebuild parses the stored text again.
func (f Frontend) Rebuild(source model.Source) (*model.DAG, error) {
	return f.Build(source, frontend.NoFiles).Result()
}

// Build makes a DAG from YAML. Each file that it needs and source lacks comes
// from read, and is added to the DAG's Source.
func (f Frontend) Build(source model.Source, read func(name string) (string, error)) frontend.Outcome {
	source.Files = maps.Clone(source.Files)
	b := builder{catalog: f.Catalog, readFile: read, dag: &model.DAG{Source: source}, scripts: map[string]setting{}}
	root, problems := yamldoc.Parse(source.File, source.Files[source.File])
	b.Problems = problems
	if root != nil {
		b.readDAG(root)
	}
	return b.Outcome(b.dag)
}

// MayDefineDAGs leaves out CloudQuery specs and other tools' files. It goes by lines,
// since those need not be YAML until their templates are expanded.
func (f Frontend) MayDefineDAGs(name, text string) bool {
	return f.Match(name) && (topLevelLine(text, "kind") == "" || topLevelLine(text, "spec") == "") && !isForeign(text)
}

// isForeign reports whether a file is plainly not a DAG: it is a list, or it has nothing
// like the key tasks, and more keys that a DAG lacks than keys that only a DAG has.
func isForeign(text string) bool {
	if topLevelLine(text, "tasks") != "" {
		return false
	}
	balance := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		key, _, isEntry := strings.Cut(line, ":")
		switch key = strings.Trim(key, `"'`); {
		case strings.HasPrefix(line, "- ") && balance == 0:
			return true
		case !isEntry || key == "" || strings.ContainsAny(key[:1], " \t#-") || strings.HasPrefix(key, "x-"):
		case strings.HasPrefix(key, "{") && strings.Contains(text, "tasks"), levenshtein.ComputeDistance(strings.ToLower(strings.TrimSpace(key)), "tasks") <= 2 && key != "tags":
			return false
		case !slices.Contains(dagKeys(), key):
			balance--
		case !slices.Contains([]string{"description", "tags", "params"}, key):
			balance++
		}
	}
	return balance < 0
}

// topLevelLine returns the line that starts with the given key, if there is one.
func topLevelLine(text, key string) string {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, key); found && strings.HasPrefix(rest, ":") {
			return line
		}
	}
	return ""
}

// DeclaredID finds a file's DAG id. It reads only the line that gives it
// where it can, which is quick and works in a file that is otherwise broken.
func (Frontend) DeclaredID(file, text string) string {
	if strings.Contains(text, "dag_id") {
		for _, part := range []string{topLevelLine(text, "dag_id"), text} {
			root, _ := yamldoc.Parse(file, part)
			if id := root.Get("dag_id"); id != nil && id.Kind != yamldoc.Null && id.Text != "" {
				return id.Text
			}
		}
	}
	return defaultID(file)
}

// A builder makes one DAG from its file.
type builder struct {
	frontend.Reporter
	graph
	catalog  *registry.Registry
	readFile func(name string) (string, error)
	dag      *model.DAG
	// scripts holds each file that a main argument names, and what it refers to.
	scripts map[string]setting
	// macros is nil until a template needs it.
	macros *render.Library
	// readers are the tasks of dbt projects.
	readers []reader
	// intervalStart and intervalEnd are uses of the two ends of the data interval.
	intervalStart, intervalEnd dag.Position
}

// assign stores an entry's value in what target points to, and reports
// whether it could.
func (b *builder) assign(target any, entry yamldoc.Entry) bool {
	problem := registry.Assign(target, argOf(entry))
	if problem != nil {
		b.Problems = append(b.Problems, problem)
	}
	return problem == nil
}

// isMap reports whether an entry holds a map. Holding nothing counts as an empty one.
func (b *builder) isMap(entry yamldoc.Entry, of string) bool {
	kind := entry.Value.Kind
	if kind != yamldoc.Map && kind != yamldoc.Null {
		b.Report(entry.At, "%s: expected a map %s, not %s", entry.Key, of, kind)
		return false
	}
	return true
}

func (b *builder) atLeastOne(number int, entry yamldoc.Entry) {
	if number < 1 {
		b.Report(entry.At, "%s: expected 1 or more, not %d", entry.Key, number)
	}
}

// unknownKey reports a key that is not one of valid.
func (b *builder) unknownKey(entry yamldoc.Entry, where string, valid []string) {
	hint := airflowHint(entry.Key, valid)
	if hint == "" {
		hint = b.Hint(entry.Key, valid)
	}
	b.Report(entry.At, "unknown key %q %s%s", entry.Key, where, hint)
}

func argOf(entry yamldoc.Entry) model.Arg {
	return model.Arg{Key: entry.Key, Value: entry.Value.Raw(), At: entry.At}
}

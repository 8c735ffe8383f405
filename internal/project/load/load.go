// Package load turns DAG files into checked DAGs.
package load

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
)

// A Loader reads the DAG files of one project. It is safe for concurrent use.
type Loader struct {
	Catalog *registry.Registry
	// Dir is the project's folder.
	Dir string
	// Built has the DAGs that the program defines in Go, by their BuiltName.
	Built map[string]model.Source
	// Python, if set, reads Airflow's DAG files.
	Python Python
}

// BuiltName stands for a file's path where a DAG is defined in Go.
func BuiltName(dagID string) string { return "go:" + dagID }

// File loads the YAML file at path. Its error is a dag.Problems.
func (l Loader) File(path string) (*model.DAG, error) {
	if source, isBuilt := l.Built[path]; isBuilt {
		source.Files = maps.Clone(source.Files)
		return l.load(source, l.readFile)
	}
	name := l.nameOf(path)
	text, err := yamldoc.ReadFile(path, name)
	if err != nil {
		return nil, model.Problems{yamldoc.AsProblem(name, err)}
	}
	return l.load(model.Source{File: name, Files: map[string]string{name: text}}, l.readFile)
}

func (l Loader) yamlFile(path string) (*model.DAG, model.Problems) {
	d, err := l.File(path)
	problems, _ := errors.AsType[model.Problems](err)
	return d, problems
}

// Source loads a DAG again from its stored text, and touches no file.
func (l Loader) Source(source model.Source) (*model.DAG, error) {
	source.Files = maps.Clone(source.Files)
	if _, parsed := source.Files[model.DefinitionFile]; parsed && l.isPythonFile(source.File) {
		return l.rebuild(source).result()
	}
	return l.load(source, func(string) (string, error) { return "", fs.ErrNotExist })
}

// nameOf returns a path as positions show it: relative to the project.
func (l Loader) nameOf(path string) string {
	dir, dirErr := filepath.Abs(l.Dir)
	file, fileErr := filepath.Abs(path)
	if name, err := filepath.Rel(dir, file); cmp.Or(dirErr, fileErr, err) == nil {
		path = name
	}
	return filepath.ToSlash(path)
}

func (l Loader) readFile(name string) (string, error) {
	if filepath.IsAbs(name) {
		return yamldoc.ReadFile(name, name)
	}
	return yamldoc.ReadFile(filepath.Join(l.Dir, name), name)
}

func (l Loader) load(source model.Source, readFile func(string) (string, error)) (*model.DAG, error) {
	b := builder{catalog: l.Catalog, readFile: readFile, dag: &model.DAG{Source: source}, scripts: map[string]usage{}}
	root, problems := yamldoc.Parse(source.File, source.Files[source.File])
	b.problems = problems
	if root != nil {
		b.readDAG(root)
	}
	if len(b.problems) > 0 {
		return nil, masked(b.finish(source), Secrets(b.dag))
	}
	return b.dag, nil
}

// A builder makes one DAG from its file.
type builder struct {
	reporter
	graph
	catalog  *registry.Registry
	readFile func(name string) (string, error)
	dag      *model.DAG
	// scripts holds what each file that a main argument names refers to.
	scripts map[string]usage
	// intervalStart and intervalEnd are uses of the two ends of the data interval.
	intervalStart, intervalEnd dag.Position
}

// A reporter collects problems.
type reporter struct {
	problems model.Problems
	// compared counts the names that hints have looked at.
	compared int
}

func (r *reporter) report(at dag.Position, format string, args ...any) {
	r.problems = append(r.problems, model.Problemf(at, format, args...))
}

// hint is suggest.Hint within a budget, so that thousands of wrong names among
// thousands of right ones do not take quadratic time.
func (r *reporter) hint(name string, valid []string) string {
	const budget, fewNames = 200_000, 50
	if len(valid) > fewNames {
		if r.compared > budget {
			return ""
		}
		r.compared += len(valid) * (1 + len(name)/16)
	}
	return suggest.Hint(name, valid)
}

// assign stores an entry's value in what target points to, and reports
// whether it could.
func (r *reporter) assign(target any, entry yamldoc.Entry) bool {
	problem := registry.Assign(target, argOf(entry))
	if problem != nil {
		r.problems = append(r.problems, problem)
	}
	return problem == nil
}

// isMap reports whether an entry holds a map. Holding nothing counts as an empty one.
func (r *reporter) isMap(entry yamldoc.Entry, of string) bool {
	kind := entry.Value.Kind
	if kind != yamldoc.Map && kind != yamldoc.Null {
		r.report(entry.At, "%s: expected a map %s, not %s", entry.Key, of, kind)
		return false
	}
	return true
}

func (r *reporter) atLeastOne(number int, entry yamldoc.Entry) {
	if number < 1 {
		r.report(entry.At, "%s: expected 1 or more, not %d", entry.Key, number)
	}
}

// unknownKey reports a key that is not one of valid, in the given place.
func (r *reporter) unknownKey(entry yamldoc.Entry, place string, valid []string) {
	hint := airflowHint(entry.Key, valid)
	if hint == "" {
		hint = r.hint(entry.Key, valid)
	}
	r.problems = append(r.problems, &model.Problem{At: entry.At, Message: fmt.Sprintf("unknown key %q %s%s", entry.Key, place, hint)})
}

// finish returns the problems in file order, each once, with their excerpts.
func (r *reporter) finish(source model.Source) model.Problems {
	compare := func(a, b *model.Problem) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, a.At.Column-b.At.Column, cmp.Compare(a.Message, b.Message))
	}
	slices.SortFunc(r.problems, compare)
	problems := slices.CompactFunc(r.problems, func(a, b *model.Problem) bool { return compare(a, b) == 0 })
	source.Quote(problems...)
	return problems
}

func argOf(entry yamldoc.Entry) model.Arg {
	return model.Arg{Key: entry.Key, Value: entry.Value.Raw(), At: entry.At}
}

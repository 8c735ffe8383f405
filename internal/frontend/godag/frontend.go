// Package godag reads DAGs that a program defines in Go. It writes each as
// YAML, so that one front end checks both kinds, and a run stores either as text.
package godag

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/frontend/yaml"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/operator"
)

// prefix and a DAG's id stand in for the name of its file.
const prefix = "go:"

// Sources are a program's DAGs, by the names that stand in for their files.
type Sources map[string]model.Source

// Compile writes out the DAGs, and adds to operators those that they need. Its
// error lists the mistakes that were made in defining them.
func Compile(dags []*DAG, operators []operator.Operator) (Sources, []operator.Operator, error) {
	sources, operators := Sources{}, slices.Clip(operators)
	call := &Call{functions: map[functionKey]Function{}}
	var problems model.Problems
	for _, d := range dags {
		name := prefix + d.id
		if _, taken := sources[name]; taken {
			problems = append(problems, model.Problemf(d.at, "there is already a DAG %q", d.id))
		}
		sources[name] = d.source(name)
		problems = append(problems, d.problems...)
		for _, task := range d.tasks {
			isKnown := func(known operator.Operator) bool { return reflect.TypeOf(known) == task.operator }
			if task.function != nil {
				call.functions[functionKey{d.id, task.id}] = task.function
			} else if task.operator != nil && !slices.ContainsFunc(operators, isKnown) {
				operators = append(operators, reflect.New(task.operator.Elem()).Interface().(operator.Operator))
			}
		}
	}
	if len(dags) > 0 {
		operators = append(operators, call)
	}
	if len(problems) > 0 {
		return sources, operators, problems
	}
	return sources, operators, nil
}

// IDs gives each DAG's id by its name.
func (s Sources) IDs() map[string]string {
	ids := make(map[string]string, len(s))
	for name := range s {
		ids[name] = strings.TrimPrefix(name, prefix)
	}
	return ids
}

// Frontend is the frontend.Frontend for DAGs in Go.
type Frontend struct {
	YAML    yaml.Frontend
	Sources Sources
}

// Match takes the names of DAGs in Go, whether this program or another defines them.
func (f Frontend) Match(name string) bool {
	_, defined := f.Sources[name]
	return defined || strings.HasPrefix(name, prefix) && !load.NamesDAGFile(name)
}

// Parse gives the DAG as this program defines it.
func (f Frontend) Parse(_ context.Context, file frontend.File) []frontend.Outcome {
	source, defined := f.Sources[file.Name]
	if !defined {
		return nil
	}
	return []frontend.Outcome{f.YAML.Build(source, file.Read)}
}

// Rebuild works in another program too, if that has the DAG's operators.
func (f Frontend) Rebuild(source model.Source) (*model.DAG, error) {
	d, err := f.YAML.Rebuild(source)
	if _, defined := f.Sources[source.File]; err != nil && !defined {
		return nil, fmt.Errorf("this program lacks the Go tasks of the DAG %s; start the one that defines it", strings.TrimPrefix(source.File, prefix))
	}
	return d, err
}

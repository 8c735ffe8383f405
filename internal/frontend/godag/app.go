// Package godag holds what a program has defined in Go. It spells each DAG as a
// DAG file would, so that one loader checks both, and a run can keep either.
package godag

import (
	"reflect"
	"slices"

	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/operator"
)

// An App is a program's parts, as they are gathered.
type App struct {
	parts workspace.Parts
	dags  []*DAG
}

// NewApp returns an App that starts with the given parts.
func NewApp(parts workspace.Parts) *App { return &App{parts: parts} }

// Change lets the caller add to the App's parts.
func (a *App) Change(change func(*workspace.Parts)) { change(&a.parts) }

// AddOperator adds a kind of operator, unless the App has that type already.
func (a *App) AddOperator(prototype operator.Operator) {
	if !slices.ContainsFunc(a.parts.Operators, func(known operator.Operator) bool { return reflect.TypeOf(known) == reflect.TypeOf(prototype) }) {
		a.parts.Operators = append(a.parts.Operators, prototype)
	}
}

// Parts gives all that the App has, or what is wrong with its DAGs.
func (a *App) Parts() (workspace.Parts, error) {
	parts := a.parts
	parts.DAGs = map[string]model.Source{}
	call := &Call{functions: map[functionKey]Function{}}
	var problems model.Problems
	for _, d := range a.dags {
		name := load.BuiltName(d.id)
		if _, taken := parts.DAGs[name]; taken {
			problems = append(problems, model.Problemf(d.at, "there is already a DAG %q", d.id))
		}
		parts.DAGs[name] = d.source(name)
		problems = append(problems, d.problems...)
		for _, task := range d.tasks {
			if task.function != nil {
				call.functions[functionKey{d.id, task.id}] = task.function
			}
		}
	}
	if len(a.dags) > 0 {
		parts.Operators = append(slices.Clip(parts.Operators), call)
	}
	if len(problems) > 0 {
		return parts, problems
	}
	return parts, nil
}

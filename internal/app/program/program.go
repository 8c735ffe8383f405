// Package program gathers what a Go program adds to Pintail.
package program

import (
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/frontend/godag"
)

// An App is a program's parts, as they are gathered.
type App struct {
	parts workspace.Parts
	dags  []*godag.DAG
}

// NewApp returns an App that starts with the given parts.
func NewApp(parts workspace.Parts) *App { return &App{parts: parts} }

// Change lets the caller add to the App's parts.
func (a *App) Change(change func(*workspace.Parts)) { change(&a.parts) }

// AddDAG starts a DAG with the keys of a tagged struct.
func (a *App) AddDAG(id string, options any) *godag.DAG {
	d := godag.New(id, options)
	a.dags = append(a.dags, d)
	return d
}

// Parts gives all that the App has, or what is wrong with its DAGs.
func (a *App) Parts() (parts workspace.Parts, err error) {
	parts = a.parts
	parts.DAGs, parts.Operators, err = godag.Compile(a.dags, parts.Operators)
	return parts, err
}

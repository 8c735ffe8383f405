package dbt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/frontend/dbt/parse"
	"github.com/pintail-data/pintail/internal/model"
)

// Frontend makes a DAG of a whole project, which does what `dbt build` does.
type Frontend struct{}

// Match takes dbt_project.yml.
func (Frontend) Match(name string) bool { return path.Base(name) == manifest.ProjectFile }

// MayDefineDAGs is always true.
func (Frontend) MayDefineDAGs(_, _ string) bool { return true }

// DeclaredID gives the project's name.
func (Frontend) DeclaredID(name, text string) string {
	root, _ := manifest.ParseYAML(name, text) // Parse reports what is wrong.
	return manifest.Text(manifest.YAMLValue(root.Get("name")))
}

// Parse gives the project's one DAG.
func (f Frontend) Parse(_ context.Context, file frontend.File) []frontend.Outcome {
	p, err := Load(parse.Files{Read: file.Read, Kept: map[string]string{file.Name: file.Text}}, BuildRequest(path.Dir(file.Name)))
	if err != nil {
		return []frontend.Outcome{{ID: f.DeclaredID(file.Name, file.Text), Problems: Problems(err, dag.Position{File: file.Name})}}
	}
	return []frontend.Outcome{{ID: p.Manifest.Root.Name, DAG: p.DAG()}}
}

// Rebuild reads the stored files again, for the stored request.
func (Frontend) Rebuild(source model.Source) (*model.DAG, error) {
	var request Request
	if err := json.Unmarshal([]byte(source.Files[model.DefinitionFile]), &request); err != nil {
		return nil, err
	}
	p, err := Load(parse.Files{Read: frontend.NoFiles, Kept: maps.Clone(source.Files)}, request)
	if err != nil {
		return nil, err
	}
	return p.DAG(), nil
}

// BuildRequest asks for what `dbt build` would do in a folder.
func BuildRequest(dir string) Request {
	options := parse.Options{Dir: dir, ProfileDirs: []string{dir}, Command: "build"}
	if dir != "." {
		options.PathsFrom = dir
	}
	return Request{Options: options}
}

// Problems gives Load's error as problems. Those that have no place get at.
func Problems(err error, at dag.Position) (problems model.Problems) {
	if !errors.As(err, &problems) {
		problems = model.Problems{{Message: err.Error()}}
	}
	for _, problem := range problems {
		if problem.At.File == "" {
			problem.At = at
		}
	}
	return problems
}

// DAG makes a DAG of the selected nodes, with the project's name.
func (p *Project) DAG() *model.DAG {
	request, _ := json.Marshal(p.request) // It has only text, numbers and times.
	p.files[model.DefinitionFile] = string(request)
	d := &model.DAG{
		ID: p.Manifest.Root.Name, MaxActiveRuns: 1, MaxActiveTasks: max(cmp.Or(p.request.Threads, p.Manifest.Target.Threads), 1),
		Source: model.Source{File: path.Join(p.request.Dir, manifest.ProjectFile), Files: p.files},
	}
	for _, planned := range p.Tasks() {
		task := &model.Task{ID: planned.Name, Upstream: planned.Upstream, TriggerRule: dag.AllSuccess, PoolSlots: 1, PriorityWeight: 1}
		planned.Fill(task)
		d.Tasks = append(d.Tasks, task)
	}
	return d
}

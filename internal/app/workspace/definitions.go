package workspace

import (
	"context"
	"fmt"
	"maps"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/model"
)

// FindDAG gives a DAG's present definition: from memory if the process has a
// scheduler, and otherwise from the files.
func (w *Workspace) FindDAG(id string) (*model.DAG, error) {
	if index := w.index.Load(); index != nil {
		return index.Await(id)
	}
	return w.Loader.Find(context.Background(), id)
}

// LoadLatest loads a DAG again from its file, which need not be in the dags folder.
func (w *Workspace) LoadLatest(ctx context.Context, d *model.DAG) (*model.DAG, error) {
	current, err := w.Loader.Pick(ctx, d.Source.File, d.ID)
	if err == nil && current.ID != d.ID {
		return nil, fmt.Errorf("%s now defines %s, not %s", d.Source.File, current.ID, d.ID)
	}
	return current, err
}

// Protect has the secrets in a DAG and a run's params encrypted when they are stored.
func (w *Workspace) Protect(d *model.DAG, params *dag.Object) {
	w.Masker.Add(frontend.Secrets(d)...)
	for name, value := range params.All() {
		w.Connections.Mask(name, value)
	}
}

// Definition loads the DAG as it is for a run, and fills in the run's params.
func (w *Workspace) Definition(ctx context.Context, run *model.Run) (*model.DAG, error) {
	return w.LoadDefinition(ctx, run, nil)
}

// LoadDefinition is Definition, but gives current if that is the same.
func (w *Workspace) LoadDefinition(ctx context.Context, run *model.Run, current *model.DAG) (*model.DAG, error) {
	s, err := w.Store(ctx)
	if err != nil {
		return nil, err
	}
	source, params, err := s.Inputs(ctx, run.Key)
	if err != nil {
		return nil, err
	}
	if run.Params = params; params == nil {
		run.Params = &dag.Object{}
	}
	if current != nil && maps.Equal(current.Source.Files, source.Files) {
		return current, nil
	}
	w.learnSecretsOf(ctx, run)
	return w.Loader.Source(source)
}

// PythonDAGs lets a Python task find what another file defines.
func (w *Workspace) PythonDAGs(ctx context.Context) ([]*model.DAG, error) {
	return w.Loader.PythonDAGs(ctx)
}

package workspace

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/check"
	"github.com/pintail-data/pintail/internal/connectors/tabular"
	"github.com/pintail-data/pintail/internal/model"
)

// SourceOf says how to read the file that is an instance's result, by what its task says of it.
func (w *Workspace) SourceOf(ctx context.Context, d *model.DAG, run *model.Run, task *model.Task, instance *model.Instance) (tabular.Source, error) {
	r := check.NewDryRun(ctx, w.executor, d, run)
	r.History = w.history
	attempt := r.Attempt(task)
	attempt.Instance = *instance
	path, _ := instance.Result.(dag.Path)
	given, err := w.executor.Argument(ctx, attempt, "format")
	format, _ := given.(string)
	if task.Operator == "export" {
		given, optionsErr := w.executor.Argument(ctx, attempt, "options")
		options, _ := given.(*dag.Object)
		source, sourceErr := tabular.Target{Path: path.URL, Format: format, Options: options}.Source()
		return source, errors.Join(err, optionsErr, sourceErr)
	}
	// The format of a response is that of the file too, unless the file's name asked for another.
	if named, _ := tabular.FormatOf(path.URL); named != "" || format == "text" {
		format = ""
	}
	return tabular.Source{Paths: []string{path.URL}, Format: format}, err
}

package workspace

import (
	"context"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/template/render"
)

// A Rendering is a task's main argument as it would run.
type Rendering struct {
	// Texts has one text, or one for each item of a task with expand.
	Texts []string
	// Unknown lists the tasks whose results are shown by a placeholder.
	Unknown []string
}

// Render renders a task's main argument. If runID names a recorded run, the
// task sees that run's dates, params and results.
func (w *Workspace) Render(ctx context.Context, d *model.DAG, taskID string, request Request, runID string) (Rendering, error) {
	if d.Foreign != nil {
		return Rendering{}, Invalidf("%s is a Python DAG, whose templates Airflow renders only as each task runs", d.ID)
	}
	run, err := w.runToRender(ctx, d, request, runID)
	if err != nil {
		return Rendering{}, err
	}
	w.learnSecretsOf(ctx, run)
	w.Masker.Add(load.Secrets(d)...)
	r := w.dryRunOf(ctx, d, run)
	r.history = true
	task, err := r.graph.Resolve("", taskID)
	if err != nil {
		return Rendering{}, Invalid(err)
	}
	var rendering Rendering
	attempt := r.attempt(task)
	defer w.executor.ScopeSecrets(&attempt)()
	attempts, err := r.attempts(attempt)
	for i := 0; i < len(attempts) && err == nil; i++ {
		var text string
		text, err = w.executor.MainArgument(execute.WithOwnTable(ctx), attempts[i])
		rendering.Texts = append(rendering.Texts, text)
	}
	slices.Sort(r.unknown)
	rendering.Unknown = slices.Compact(r.unknown)
	if err != nil {
		return rendering, Invalid(w.executor.Failure(attempt, err).Error)
	}
	return rendering, nil
}

// attempts gives a task's first attempt, or one for each item that can be known.
func (r *dryRun) attempts(attempt execute.Attempt) ([]execute.Attempt, error) {
	if attempt.Task.Expand == nil {
		return []execute.Attempt{attempt}, nil
	}
	unknownBefore := len(r.unknown)
	r.listing = true
	items, err := r.workspace.executor.Items(r.ctx, attempt)
	r.listing = false
	if err != nil && len(r.unknown) > unknownBefore && !isCertain(err) {
		items, err = []any{render.Unknown{}}, nil
	}
	attempts := make([]execute.Attempt, len(items))
	for index, item := range items {
		attempts[index] = attempt
		attempts[index].Instance.MapIndex, attempts[index].Instance.Item = index, item
	}
	return attempts, err
}

func (w *Workspace) runToRender(ctx context.Context, d *model.DAG, request Request, runID string) (*model.Run, error) {
	if runID != "" {
		recorded, err := w.Runs(ctx, store.RunFilter{DagID: d.ID, RunID: runID})
		if err != nil {
			return nil, err
		}
		if len(recorded) > 0 {
			if len(request.Params) > 0 || request.LogicalDate != "" {
				return nil, Invalidf("run %s has its own params and logical date", runID)
			}
			_, err := w.Definition(ctx, recorded[0])
			if err == nil {
				AddNewParams(recorded[0], d)
			}
			return recorded[0], err
		}
	}
	run, err := newRun(d, request)
	if err == nil && runID != "" {
		run.ID = runID
		if kind, _, isTyped := strings.Cut(runID, "__"); isTyped {
			run.Type = kind
		}
	}
	return run, err
}

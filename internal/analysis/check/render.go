package check

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/model"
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

// A History opens the store of recorded runs. It gives nil if there is none.
type History func(context.Context) (*store.Store, error)

// Render renders a task's main argument for a run, with the results that history has.
func Render(ctx context.Context, executor *execute.Executor, history History, d *model.DAG, run *model.Run, taskID string) (Rendering, error) {
	executor.Masker.Add(frontend.Secrets(d)...)
	r := NewDryRun(ctx, executor, d, run)
	r.History = history
	task, err := r.Graph.Resolve("", taskID)
	if err != nil {
		return Rendering{}, err
	}
	var rendering Rendering
	attempt := r.Attempt(task)
	defer executor.ScopeSecrets(&attempt)()
	attempts, err := r.attempts(attempt)
	for i := 0; i < len(attempts) && err == nil; i++ {
		var text string
		text, err = executor.MainArgument(execute.WithOwnTable(ctx), attempts[i])
		rendering.Texts = append(rendering.Texts, text)
	}
	slices.Sort(r.unknown)
	rendering.Unknown = slices.Compact(r.unknown)
	if err != nil {
		return rendering, executor.Failure(attempt, err).Error
	}
	return rendering, nil
}

// attempts gives a task's first attempt, or one for each item that can be known.
func (r *DryRun) attempts(attempt execute.Attempt) ([]execute.Attempt, error) {
	if attempt.Task.Expand == nil {
		return []execute.Attempt{attempt}, nil
	}
	unknownBefore := len(r.unknown)
	r.listing = true
	items, err := r.executor.Items(r.ctx, attempt)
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

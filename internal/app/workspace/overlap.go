package workspace

import (
	"context"
	"slices"
	"time"

	"github.com/pintail-data/pintail/internal/analysis/check"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
)

// ReadsBackSharedData reports whether a run reads back a table or a file that
// any other run of its DAG would replace, so that the two may not overlap.
func (w *Workspace) ReadsBackSharedData(ctx context.Context, d *model.DAG, run *model.Run) bool {
	const farApart = 400*24*time.Hour + time.Hour + time.Minute + time.Second
	later := model.NewRun(d.ID, run.Type, run.LogicalDate.Add(farApart))
	later.Params = run.Params
	first, second := check.NewDryRun(ctx, w.executor, d, run), check.NewDryRun(ctx, w.executor, d, later)
	return slices.ContainsFunc(d.Tasks, func(task *model.Task) bool {
		other := func() effects.Effects { return w.likelyEffects(ctx, second.Attempt(task)) }
		return w.likelyEffects(ctx, first.Attempt(task)).Clashes(other, len(first.Graph.Downstream(task.ID)) > 0)
	})
}

// likelyEffects falls back on the task as written, where its writes depend on results that are not known yet.
func (w *Workspace) likelyEffects(ctx context.Context, a execute.Attempt) effects.Effects {
	rendered, err := w.executor.Effects(ctx, a)
	if err != nil || rendered.Script.String() != "" && len(rendered.AllWrites()) == 0 {
		return effects.AsWritten(w.executor.Catalog, a.Task)
	}
	return rendered
}

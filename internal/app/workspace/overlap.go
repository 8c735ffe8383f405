package workspace

import (
	"context"
	"slices"
	"time"

	"github.com/pintail-data/pintail/internal/analysis/check"
	"github.com/pintail-data/pintail/internal/analysis/lineage"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
)

// readsBackSharedData reports whether a run reads back a table or a file that
// any other run of its DAG would replace, so that the two may not overlap.
func (w *Workspace) readsBackSharedData(ctx context.Context, d *model.DAG, run *model.Run) bool {
	const farApart = 400*24*time.Hour + time.Hour + time.Minute + time.Second
	later := model.NewRun(d.ID, run.Type, run.LogicalDate.Add(farApart))
	later.Params = run.Params
	first, second := check.NewDryRun(ctx, w.executor, d, run), check.NewDryRun(ctx, w.executor, d, later)
	return slices.ContainsFunc(d.Tasks, func(task *model.Task) bool {
		this, another := first.Attempt(task), second.Attempt(task)
		hasReaders := len(first.Graph.Downstream(task.ID)) > 0
		if hasReaders {
			if target := w.executor.Target(ctx, this); target != "" {
				return target == w.executor.Target(ctx, another)
			}
		}
		return w.scriptsClash(ctx, this, another, hasReaders)
	})
}

// scriptsClash reports whether a task's SQL would replace or remove, in one
// run, what the other run's tasks may be about to read.
func (w *Workspace) scriptsClash(ctx context.Context, this, another execute.Attempt, hasReaders bool) bool {
	mine := w.executor.Effects(ctx, this)
	mine = slices.DeleteFunc(mine, func(effect lineage.Effect) bool {
		replaces := effect.Kind == lineage.Create || effect.Kind == lineage.Export
		return effect.Kind == lineage.Append || effect.Kind == lineage.Update || replaces && !hasReaders && !effect.ReadBack
	})
	if len(mine) == 0 {
		return false
	}
	return slices.ContainsFunc(w.executor.Effects(ctx, another), func(theirs lineage.Effect) bool {
		return slices.ContainsFunc(mine, func(effect lineage.Effect) bool {
			// A condition that differs between runs leaves each its own rows.
			return effect.Kind == theirs.Kind && effect.Target == theirs.Target && (effect.Kind != lineage.Delete || effect.Statement == theirs.Statement)
		})
	})
}

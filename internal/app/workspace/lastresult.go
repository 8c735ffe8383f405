package workspace

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/template/render"
)

// recordDatabases notes which databases a run is about to use, if its DAG has
// last_result. Tasks that have already succeeded keep those that they had.
func (w *Workspace) recordDatabases(ctx context.Context, d *model.DAG, run *model.Run) error {
	if !slices.ContainsFunc(d.Tasks, func(task *model.Task) bool { return render.Mentions(task, "last_result") }) {
		return nil
	}
	databases := w.executor.DatabasesOf(ctx, d, run.Params)
	before, err := w.store.Databases(ctx, run.Key)
	if err != nil {
		return err
	}
	instances, err := w.store.Instances(ctx, run.Key)
	if err != nil {
		return err
	}
	for _, instance := range instances {
		if database, known := before[instance.TaskID]; known && instance.MapIndex == model.NotMapped && instance.State == dag.Success {
			databases[instance.TaskID] = database
		}
	}
	return w.store.Update(ctx, func(tx *store.Tx) error { return tx.SaveDatabases(run.Key, databases) })
}

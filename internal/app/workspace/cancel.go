package workspace

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
)

// Cancel stops a run's tasks and fails it, whichever process drives it, and
// returns once it has ended.
func (w *Workspace) Cancel(ctx context.Context, run *model.Run) error {
	s, err := w.Store(ctx)
	if err != nil {
		return err
	}
	return s.StopRun(ctx, run, engine.Marked(dag.Failed).Error())
}

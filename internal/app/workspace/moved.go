package workspace

import (
	"context"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
)

// Prepared has moved to package dispatch.
type Prepared = dispatch.Prepared

// PrepareRetry has moved to the dispatcher.
func (w *Workspace) PrepareRetry(ctx context.Context, run *model.Run, latest bool) (*Prepared, error) {
	return w.dispatcher.PrepareRetry(ctx, run, latest)
}

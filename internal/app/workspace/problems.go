package workspace

import (
	"context"

	"github.com/pintail-data/pintail/internal/model"
)

// CheckLoaded is Check for a DAG that has been loaded. Call LearnSecrets first.
func (w *Workspace) CheckLoaded(ctx context.Context, d *model.DAG) model.Problems {
	return w.checkDAG(ctx, d, map[string]string{})
}

package workspace

import (
	"context"

	"github.com/pintail-data/pintail/internal/cluster/placement"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// QueueOf names the queue whose workers may run an attempt.
func (w *Workspace) QueueOf(ctx context.Context, a execute.Attempt) (string, error) {
	return w.Placement.QueueOf(ctx, a)
}

// placementIn makes a placement whose claims are in the store that open gives.
func (w *Workspace) placementIn(open func(context.Context) (*store.Store, error)) *placement.Placement {
	return &placement.Placement{Dir: w.Dir, Store: open, Executor: w.executor}
}

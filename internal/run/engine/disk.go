package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/store"
)

// canWaitForDisk reports whether a failed commit can be tried again later, as it can
// for a server's run on a full disk. Until then the run starts nothing. Tasks that
// finish are recorded with the store's reserve while that lasts, and otherwise kept in memory.
func (r *runner) canWaitForDisk(ctx context.Context, err error) bool {
	if !r.Run.Served || !errors.Is(err, store.ErrDiskFull) {
		return false
	}
	if slices.ContainsFunc(r.dirty, func(ti *taskInstance) bool { return ti.State.Finished() }) {
		_ = r.Store.WithReserve(func() error { return r.commit(ctx, nil, nil) }) // If this fails, the next commit has it.
	}
	r.blockedBy("", err.Error())
	return true
}

// saveDespiteFullDisk records how the tasks of a run that is leaving this process
// have ended. A server waits for room, and a process that is stopping uses the reserve.
func (r *runner) saveDespiteFullDisk(ctx context.Context) {
	for ctx.Err() == nil && !r.isDraining() && r.canWaitForDisk(ctx, r.commit(ctx, nil, nil)) {
		time.Sleep(servedPollInterval)
	}
	if r.Run.Served && len(r.dirty) == 0 {
		return
	}
	r.Store.ReleaseReserve()
	// If this fails too, the run is taken to have died with its process.
	_ = r.commit(ctx, nil, func(tx *store.Tx) error {
		if r.Run.Served {
			return nil
		}
		if !r.Run.State.Finished() {
			r.Run.State = dag.Failed
		}
		return End(tx, r.DAG, r.Run)
	})
}

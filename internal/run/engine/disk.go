package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// A claimed unit is about to start.
type claimed struct {
	*unit
	before model.Instance
}

// unclaim puts back a unit whose start could not be recorded.
func (r *runner) unclaim(c claimed) {
	r.leavePlace()
	r.slotsHeld[c.Pool] -= c.PoolSlots
	c.Instance = c.before
	r.ready.push(r.poolOf(c.node.task), c.unit)
}

// waitsForRoom reports whether a run outlasts a commit's failure. The server's
// start nothing until the disk has room. They record the tasks that finish
// meanwhile while the reserve lasts, and keep the rest in memory.
func (r *runner) waitsForRoom(ctx context.Context, err error) bool {
	if !r.Run.Served || !errors.Is(err, store.ErrDiskFull) {
		return false
	}
	if slices.ContainsFunc(r.unsaved, func(u *unit) bool { return u.State.Finished() }) {
		_ = r.Store.WithReserve(func() error { return r.commit(ctx, nil, nil) }) // The next commit has it otherwise.
	}
	r.blockedBy("", err.Error())
	return true
}

// saveDespiteFullDisk records how the tasks of a run that is leaving this process
// have ended. A server waits for room, and a process that is stopping uses the reserve.
func (r *runner) saveDespiteFullDisk(ctx context.Context) {
	for ctx.Err() == nil && !r.isDraining() && r.waitsForRoom(ctx, r.commit(ctx, nil, nil)) {
		time.Sleep(servedPollInterval)
	}
	if r.Run.Served && len(r.unsaved) == 0 {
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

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

// uncommitted is what a runner has changed since its last commit.
type uncommitted struct {
	dirty       []*taskInstance
	obsolete    []*model.Instance
	assetEvents []store.AssetEvent
}

// markDirty puts an instance in the next commit.
func (c *uncommitted) markDirty(ti *taskInstance) {
	if !ti.dirty {
		ti.dirty = true
		c.dirty = append(c.dirty, ti)
	}
}

func (c *uncommitted) write(tx *store.Tx, runKey string) error {
	for _, instance := range c.obsolete {
		if err := tx.DeleteInstance(runKey, instance); err != nil {
			return err
		}
	}
	for i := range c.assetEvents {
		if err := tx.AddAssetEvent(&c.assetEvents[i]); err != nil {
			return err
		}
	}
	records := make([]model.Instance, len(c.dirty))
	for i, ti := range c.dirty {
		if records[i] = ti.Instance; len(ti.node.items) > 0 && ti == ti.node.self {
			records[i].Result = nil // The items hold it.
		}
	}
	return tx.SaveInstances(runKey, records...)
}

// commit writes what has changed in one transaction, between two optional steps,
// and then tells the watcher. The second step sees those changes, and may make
// more. What fails to be written goes into the next commit.
func (r *runner) commit(ctx context.Context, before, after func(*store.Tx) error) error {
	var changed []model.Instance
	var written []*taskInstance
	obsolete, assetEvents := r.obsolete, r.assetEvents
	save := func(tx *store.Tx) error {
		batch := r.uncommitted
		r.uncommitted, written = uncommitted{}, append(written, batch.dirty...)
		for _, ti := range batch.dirty {
			ti.dirty, changed = false, append(changed, ti.Instance)
		}
		return batch.write(tx, r.Run.Key)
	}
	err := r.Store.Update(ctx, func(tx *store.Tx) (err error) {
		for _, step := range []func(*store.Tx) error{r.saveRemote, r.saveIsolation, before, save, after, save} {
			if step != nil && err == nil {
				err = step(tx)
			}
		}
		return err
	})
	r.wakePoolWaiters()
	if err != nil {
		for _, ti := range written {
			r.markDirty(ti)
		}
		r.obsolete, r.assetEvents = obsolete, assetEvents
		return err
	}
	if r.isolationChanges = nil; len(changed) > 0 {
		r.Watcher.Changed(changed)
	}
	return nil
}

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

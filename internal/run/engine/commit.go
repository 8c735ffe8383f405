package engine

import (
	"context"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// touch puts a unit in the next commit.
func (r *runner) touch(u *unit) {
	if !u.unsaved {
		u.unsaved = true
		r.unsaved = append(r.unsaved, u)
	}
}

// commit writes the changed units in one transaction, between two optional
// steps, and then tells the watcher. The second step sees those changes, and
// may make more. What fails to be written goes into the next commit.
func (r *runner) commit(ctx context.Context, before, after func(*store.Tx) error) error {
	var changed []model.Instance
	var saved []*unit
	obsolete, outlets := r.obsolete, r.outlets
	save := func(tx *store.Tx) error {
		for _, instance := range r.obsolete {
			if err := tx.DeleteInstance(r.Run.Key, instance); err != nil {
				return err
			}
		}
		records := make([]model.Instance, len(r.unsaved))
		for i, u := range r.unsaved {
			changed, records[i] = append(changed, u.Instance), u.Instance
			if len(u.node.items) > 0 && u == u.node.self {
				records[i].Result = nil // The items hold it.
			}
		}
		if err := tx.SaveInstances(r.Run.Key, records...); err != nil {
			return err
		}
		for i := range r.outlets {
			if err := tx.AddAssetEvent(&r.outlets[i]); err != nil {
				return err
			}
		}
		for _, u := range r.unsaved {
			u.unsaved, saved = false, append(saved, u)
		}
		r.unsaved, r.obsolete, r.outlets = r.unsaved[:0], nil, nil
		return nil
	}
	err := r.Store.Update(ctx, func(tx *store.Tx) error {
		for _, step := range []func(*store.Tx) error{r.saveRemote, r.saveIsolation, before, save, after, save} {
			if step != nil {
				if err := step(tx); err != nil {
					return err
				}
			}
		}
		return nil
	})
	r.announceFreedSlots()
	if err != nil {
		for _, u := range saved {
			r.touch(u)
		}
		r.obsolete, r.outlets = obsolete, outlets
		return err
	}
	if r.reisolated = nil; len(changed) > 0 {
		r.Watcher.Changed(changed)
	}
	return nil
}

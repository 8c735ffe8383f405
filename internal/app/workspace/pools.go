package workspace

import (
	"context"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/store"
)

// ListPools lists the pools by name. Those in pintail.yaml hide stored ones.
func (w *Workspace) ListPools(ctx context.Context) ([]wire.Pool, error) {
	slots, err := w.poolSlots(ctx)
	if err != nil {
		return nil, err
	}
	inUse, err := reading(ctx, w, func(s *store.Store) (map[string]int, error) { return s.SlotsInUse(ctx) })
	var pools []wire.Pool
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		pool := wire.Pool{Name: name, Slots: slots[name], InUse: inUse[name], Source: StoreSource}
		if _, configured := w.Settings().Pools[name]; configured {
			pool.Source = w.Source().Name()
		}
		pools = append(pools, pool)
	}
	return pools, err
}

func (w *Workspace) poolSlots(ctx context.Context) (map[string]int, error) {
	stored, err := reading(ctx, w, func(s *store.Store) (map[string]int, error) { return s.Pools(ctx) })
	slots := map[string]int{}
	maps.Copy(slots, stored)
	maps.Copy(slots, w.Settings().Pools)
	return slots, err
}

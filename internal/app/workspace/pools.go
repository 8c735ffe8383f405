package workspace

import (
	"context"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// A Pool limits how many tasks run at once, across all runs.
type Pool struct {
	Name         string
	Slots, InUse int
	// Source says where it is defined.
	Source string
}

// ListPools lists the pools by name. Those in pintail.yaml hide stored ones.
func (w *Workspace) ListPools(ctx context.Context) ([]Pool, error) {
	slots, err := w.poolSlots(ctx)
	if err != nil {
		return nil, err
	}
	inUse, err := reading(ctx, w, func(s *store.Store) (map[string]int, error) { return s.SlotsInUse(ctx) })
	var pools []Pool
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		pool := Pool{name, slots[name], inUse[name], StoreSource}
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

// poolProblems finds the tasks that would wait for ever on their pool.
func poolProblems(d *model.DAG, slots map[string]int) (problems model.Problems) {
	reported := map[string]bool{}
	for _, task := range d.Tasks {
		pool := task.Pool
		if pool == "" {
			pool = model.DefaultPool
		}
		switch size, defined := slots[pool]; {
		case d.Pools[pool] > 0:
			if _, limited := slots[model.DefaultPool]; limited {
				problems = append(problems, model.Problemf(task.At, "Pintail does not support max_active_tis_per_dag in a project that defines %s", model.DefaultPool))
			}
		case !defined && pool != model.DefaultPool && !reported[pool]:
			reported[pool] = true
			problems = append(problems, model.Problemf(task.At, "there is no pool %q; add it under pools in pintail.yaml, or with `pintail pools add`%s",
				pool, suggest.Hint(pool, slices.Sorted(maps.Keys(slots)))))
		case defined && task.PoolSlots > size:
			problems = append(problems, model.Problemf(task.At, "%s has pool_slots %d, but pool %q has only %d slots", task.ID, task.PoolSlots, pool, size))
		}
	}
	d.Source.Quote(problems...)
	return problems
}

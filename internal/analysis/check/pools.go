package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// Pools finds the tasks that would wait for ever on their pool.
func Pools(d *model.DAG, slots map[string]int) (problems model.Problems) {
	reported := map[string]bool{}
	for _, task := range d.Tasks {
		pool := cmp.Or(task.Pool, model.DefaultPool)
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

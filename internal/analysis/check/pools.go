package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// notesOn gives a DAG's own notes, and names the missing pools that its tasks would wait for.
func notesOn(d *model.DAG, slots map[string]int) []string {
	if d == nil {
		return nil
	}
	notes := slices.Clone(d.Notes)
	for _, task := range d.Tasks {
		_, defined := slots[task.Pool]
		note := fmt.Sprintf("its tasks in the pool %q will wait until that is added", task.Pool)
		if d.AwaitsPools && !defined && task.Pool != "" && d.Pools[task.Pool] == 0 && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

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
		case !defined && d.AwaitsPools:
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

package tables

import (
	"maps"
	"slices"

	"github.com/pintail-data/pintail/operator"
)

// deterministic adds the tables that the checks read to a task's effects, and
// says that it ends the same way on the same data, unless a check looks at the clock.
func (c *Checks) deterministic(effects operator.Effects) operator.Effects {
	effects.Deterministic = true
	if c == nil {
		return effects
	}
	for _, name := range slices.Sorted(maps.Keys(c.Columns)) {
		column := c.Columns[name]
		effects.Deterministic = effects.Deterministic && column.Fresh == 0
		if column.References != nil {
			read := operator.Resource{Table: column.References.Table}
			if read.Table.ConnID == "" {
				read.Table.ConnID = effects.Result.Table.ConnID
			}
			if !slices.Contains(effects.Reads, read) {
				effects.Reads = append(effects.Reads, read)
			}
		}
	}
	return effects
}

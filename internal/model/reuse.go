package model

import (
	"slices"

	"github.com/pintail-data/pintail/dag"
)

// IsReused reports whether a result says that its task was not run, nor any of its items.
func IsReused(result any) bool {
	if items, isList := result.([]any); isList {
		return len(items) > 0 && !slices.ContainsFunc(items, func(item any) bool { return !IsReused(item) })
	}
	table, _ := result.(dag.Table)
	return table.Reused
}

// WithoutReuse gives a result as it is for the tasks that read it, to which it is all one whether it was reused.
func WithoutReuse(result any) any {
	switch result := result.(type) {
	case dag.Table:
		result.Reused = false
		return result
	case []any:
		if slices.ContainsFunc(result, IsReused) {
			items := make([]any, len(result))
			for i, item := range result {
				items[i] = WithoutReuse(item)
			}
			return items
		}
	}
	return result
}

package model

import "github.com/pintail-data/pintail/dag"

// Transform returns a copy of value in which each leaf, that is each value
// but a list, an object or rows, has been replaced by what change gives.
func Transform(value any, change func(leaf any) any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = Transform(item, change)
		}
		return list
	case *dag.Object:
		object := &dag.Object{}
		for key, item := range value.All() {
			object.Set(key, Transform(item, change))
		}
		return object
	case *dag.Rows:
		rows := &dag.Rows{Columns: value.Columns, Values: make([][]any, len(value.Values)), Statement: value.Statement}
		for i, row := range value.Values {
			rows.Values[i] = Transform(row, change).([]any)
		}
		return rows
	}
	return change(value)
}

// Leaves returns the leaves of value that have type T, in order.
func Leaves[T any](value any) []T {
	var found []T
	Transform(value, func(leaf any) any {
		if typed, ok := leaf.(T); ok {
			found = append(found, typed)
		}
		return nil
	})
	return found
}

package sqlbuild

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// FindColumn returns the index of the column with a name, or failing that with
// the name in another case, or else -1.
func FindColumn(columns []dag.Column, name string) int {
	if at := slices.IndexFunc(columns, func(column dag.Column) bool { return column.Name == name }); at >= 0 {
		return at
	}
	name = FoldName(name)
	return slices.IndexFunc(columns, func(column dag.Column) bool { return FoldName(column.Name) == name })
}

// FoldName lowers ASCII letters alone, as databases do when they match names.
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

package model

import "maps"

// SameFiles compares what the user wrote. Parsing the same Python twice may give other dates.
func (s Source) SameFiles(other Source) bool {
	first, second := maps.Clone(s.Files), maps.Clone(other.Files)
	delete(first, DefinitionFile)
	delete(second, DefinitionFile)
	return maps.Equal(first, second)
}

package model

import (
	"maps"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// DefinitionFile is the entry in a Python DAG's Source.Files that holds what
// parsing found. It is no file of the user's.
const DefinitionFile = "<definition>"

// Source is all the text behind a DAG, enough to load it again unchanged.
type Source struct {
	// File names the DAG file's entry in Files.
	File string `json:"file"`
	// Files maps paths, relative to the project, to their text.
	Files map[string]string `json:"files"`
	// Origins, for a DAG defined in Go, maps each line of File to the Go code
	// that it stands for.
	Origins map[int]dag.Position `json:"origins,omitempty"`
}

// SameFiles compares what the user wrote. Parsing the same Python twice may give other dates.
func (s Source) SameFiles(other Source) bool {
	first, second := maps.Clone(s.Files), maps.Clone(other.Files)
	delete(first, DefinitionFile)
	delete(second, DefinitionFile)
	return maps.Equal(first, second)
}

// Quote gives each problem its excerpt from the source, or its place in Go code.
func (s Source) Quote(problems ...*Problem) {
	linesOf := map[string][]string{}
	for _, p := range problems {
		if origin, inGo := s.Origins[p.At.Line]; inGo && p.At.File == s.File {
			p.At = origin
			continue
		}
		if linesOf[p.At.File] == nil {
			linesOf[p.At.File] = strings.Split(s.Files[p.At.File], "\n")
		}
		if lines := linesOf[p.At.File]; p.At.Line >= 1 && p.At.Line <= len(lines) {
			p.Excerpt = strings.TrimRight(lines[p.At.Line-1], "\r")
		}
	}
}

package dagindex

import (
	"maps"

	"github.com/pintail-data/pintail/internal/model"
)

// A BrokenDAG is one whose file does not load.
type BrokenDAG struct {
	Problems model.Problems
	// Last is the DAG as it last loaded, or nil if it never has in this process.
	Last *model.DAG
}

// findBroken lists the DAGs that files with mistakes had or name, and that no other file gives.
func (x *Index) findBroken(paths []string, loaded map[string]*Entry) map[string]BrokenDAG {
	previous, broken := x.Snapshot(), map[string]BrokenDAG{}
	for _, path := range paths {
		f := x.files[path]
		ids := f.ids
		if len(ids) == 0 && f.declaredID != "" {
			ids = []string{f.declaredID}
		}
		for _, id := range ids {
			if f.problems == nil || loaded[id] != nil {
				continue
			}
			last := previous.Broken[id].Last
			if entry := previous.DAGs[id]; entry != nil {
				last = entry.DAG
			}
			broken[id] = BrokenDAG{f.problems, last}
		}
	}
	return broken
}

// sameBroken compares ids alone, since the problems are among a snapshot's errors.
func sameBroken(a, b map[string]BrokenDAG) bool {
	return maps.EqualFunc(a, b, func(_, _ BrokenDAG) bool { return true })
}

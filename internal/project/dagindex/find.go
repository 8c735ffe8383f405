package dagindex

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// Find gives a DAG's present definition, or an error that matches model.ErrNotFound.
func (l *Index) Find(id string) (*model.DAG, error) {
	if entry := l.Snapshot().DAGs[id]; entry != nil {
		return entry.DAG, nil
	}
	return nil, l.Snapshot().NotFound(id)
}

// Await is Find, but gives Python files a minute to be parsed.
func (l *Index) Await(id string) (*model.DAG, error) {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(50 * time.Millisecond) {
		if now := l.Snapshot(); !now.Parsing || now.DAGs[id] != nil && !now.Outdated[id] {
			break
		}
	}
	return l.Find(id)
}

// NotFound says that there is no such DAG, and why that may be.
func (s *Snapshot) NotFound(id string) error {
	hint := suggest.Hint(id, slices.Sorted(maps.Keys(s.DAGs)))
	if s.Parsing {
		hint += " (Python files are still being parsed)"
	} else if len(s.Errors) > 0 {
		hint += fmt.Sprintf(" (%s does not load)", s.Errors[0].File)
	}
	return fmt.Errorf("DAG %q %w%s", id, model.ErrNotFound, hint)
}

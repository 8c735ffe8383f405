package engine

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// An Isolator makes an attempt in a process of its own, so that a crash fails only that attempt.
type Isolator func(context.Context, execute.Attempt) execute.Outcome

// isolation has the instances that were running when a process crashed.
type isolation struct {
	// isolated has their names, and reisolated those that go into the next commit.
	isolated   map[string]bool
	reisolated []*unit
}

func (r *runner) isIsolated(u *unit) bool {
	return len(r.isolated) > 0 && (r.isolated[u.Name()] || r.isolated[u.TaskID])
}

// reviewIsolation isolates a unit whose worker has crashed, until it succeeds. An
// item that is to blame isolates its whole task, since other items may do the same.
func (r *runner) reviewIsolation(u *unit, ending *Ending) {
	switch {
	case u.node == nil:
	case ending.CausedCrash:
		r.setIsolated(u.node.self, true)
	case ending.Crashed, ending.State == dag.Success:
		r.setIsolated(u, ending.Crashed)
	}
}

func (r *runner) setIsolated(u *unit, isolated bool) {
	if name := u.Name(); r.isolated[name] != isolated {
		r.isolated[name] = isolated
		r.reisolated = append(r.reisolated, u)
	}
}

func (r *runner) saveIsolation(tx *store.Tx) error {
	for _, u := range r.reisolated {
		if err := tx.SetIsolated(r.DAG.ID, &u.Instance, r.isolated[u.Name()]); err != nil {
			return err
		}
	}
	return nil
}

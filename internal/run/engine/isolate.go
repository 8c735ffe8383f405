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
	// isolated has their names, and isolationChanges those that go into the next commit.
	isolated         map[string]bool
	isolationChanges []*taskInstance
}

func (r *runner) isIsolated(ti *taskInstance) bool {
	return len(r.isolated) > 0 && (r.isolated[ti.Name()] || r.isolated[ti.TaskID])
}

// updateIsolation isolates an instance whose worker has crashed, until it succeeds. An
// item that is to blame isolates its whole task, since other items may do the same.
func (r *runner) updateIsolation(ti *taskInstance, ending Ending) {
	switch {
	case ti.node == nil: // Its task has left the DAG.
	case ending.CausedCrash:
		r.setIsolated(ti.node.self, true)
	case ending.Crashed, ending.State == dag.Success:
		r.setIsolated(ti, ending.Crashed)
	}
}

func (r *runner) setIsolated(ti *taskInstance, isolated bool) {
	if name := ti.Name(); r.isolated[name] != isolated {
		r.isolated[name] = isolated
		r.isolationChanges = append(r.isolationChanges, ti)
	}
}

func (r *runner) saveIsolation(tx *store.Tx) error {
	for _, ti := range r.isolationChanges {
		if err := tx.SetIsolated(r.DAG.ID, &ti.Instance, r.isolated[ti.Name()]); err != nil {
			return err
		}
	}
	return nil
}

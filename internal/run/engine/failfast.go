package engine

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// stopTheRest fails the instances that have begun, and skips those that have not, but for teardowns.
func (r *runner) stopTheRest(ctx context.Context) {
	var rest []*taskInstance
	for ti := range r.instances() {
		if !ti.State.Finished() && !ti.node.task.IsTeardown {
			rest = append(rest, ti)
		}
	}
	r.stopPooled(ctx, rest)
	for _, ti := range rest {
		if ti.State.Finished() {
			continue // It ended while the others were stopping.
		}
		if r.interrupt(ti); ti.State == dag.None {
			r.mark(ti, dag.Skipped)
		} else {
			r.mark(ti, dag.Failed)
			ti.Error = &model.Problem{Message: "it was stopped because another task failed (fail_fast)"}
		}
	}
	r.failedFast = false
	r.recount()
}

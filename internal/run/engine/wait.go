package engine

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/internal/lib/process"
)

// How often a blocked run polls for what another process may change: the DAG's
// active runs, a pool's slots, or the previous run. The server polls less often,
// as it may have thousands of runs, and its own runs wake each other.
const (
	pollInterval       = 25 * time.Millisecond
	servedPollInterval = 250 * time.Millisecond
)

// A waitState is what a run waits for, besides its own tasks.
type waitState struct {
	// blocked says that another run is in the way.
	blocked bool
	// awaitedPools has the pools in whose waitlists the run is, and with what priority.
	awaitedPools map[string]int
	// needsSlot says that the engine's parallelism is used up, and hasSpareSlot
	// that the run has since got a slot.
	needsSlot, hasSpareSlot bool
	// freedPools have slots that others will find free after the next commit.
	freedPools []string
	// noticed has what the watcher has been told.
	noticed map[string]bool
}

// wait sleeps until something happens, and handles it.
func (r *runner) wait(ctx context.Context) error {
	var poll <-chan time.Time
	var slots, draining chan struct{}
	r.releaseSpareSlot()
	if r.blocked && r.Run.Served {
		poll = time.After(servedPollInterval)
	} else if r.blocked {
		poll = time.After(pollInterval)
	}
	if r.needsSlot {
		slots = r.limit.Taken
	}
	if r.Run.Served {
		draining = r.draining
	}
	r.blocked, r.needsSlot = false, false
	select {
	case <-ctx.Done():
	case <-draining:
	case <-r.deposed:
		return process.ErrCutOff
	case <-r.news:
		return r.collect(ctx)
	case <-r.poolFreed:
	case slots <- struct{}{}:
		r.hasSpareSlot = true
	case <-poll:
		r.pools = r.Pools()
		return r.Store.FailAbandonedRuns(context.WithoutCancel(ctx))
	case e := <-r.edits:
		return r.applyEdit(ctx, e)
	case first := <-r.events:
		r.handle(ctx, first)
		for range len(r.events) {
			r.handle(ctx, <-r.events)
		}
	}
	return nil
}

// blockedBy has the next wait poll, and tells the watcher why, once.
func (r *runner) blockedBy(name, message string) {
	r.blocked = true
	if !r.noticed[name+message] {
		r.noticed[name+message] = true
		r.Watcher.Notice(name, message)
	}
}

func (r *runner) isDraining() bool {
	select {
	case <-r.draining:
		return r.Run.Served
	default:
		return false
	}
}

package engine

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/internal/lib/process"
)

// How often a run looks again at what only another process can change: its
// turn, a pool's slots, or the run before it. The server may have thousands of
// runs, and hears at once of what its own do.
const (
	pollInterval       = 25 * time.Millisecond
	servedPollInterval = 250 * time.Millisecond
)

// A waitState is what a run waits for, besides its own tasks.
type waitState struct {
	// blocked says that another run is in the way.
	blocked bool
	// linedUp has the pools in whose lines the run waits, and with what priority.
	linedUp map[string]int
	// needsPlace says that the engine is full, and hasPlace that the run has
	// since been given a place.
	needsPlace, hasPlace bool
	// freedPools have slots that others will find free after the next commit.
	freedPools []string
	// noticed has what the watcher has been told.
	noticed map[string]bool
}

// wait sleeps until something happens, and takes in all that has.
func (r *runner) wait(ctx context.Context) error {
	var poll <-chan time.Time
	var place, draining chan struct{}
	r.returnSparePlace()
	if r.blocked && r.Run.Served {
		poll = time.After(servedPollInterval)
	} else if r.blocked {
		poll = time.After(pollInterval)
	}
	if r.needsPlace {
		place = r.places
	}
	if r.Run.Served {
		draining = r.draining
	}
	r.blocked, r.needsPlace = false, false
	select {
	case <-ctx.Done():
	case <-draining:
	case <-r.deposed:
		return process.ErrCutOff
	case <-r.news:
		return r.collect(ctx)
	case <-r.turn:
	case place <- struct{}{}:
		r.hasPlace = true
	case <-poll:
		r.pools = r.Pools()
		return r.Store.FailAbandonedRuns(context.WithoutCancel(ctx))
	case e := <-r.edits:
		return r.answer(ctx, e)
	case first := <-r.events:
		r.handle(ctx, first)
		for range len(r.events) {
			r.handle(ctx, <-r.events)
		}
	}
	return nil
}

func (r *runner) returnSparePlace() {
	if r.hasPlace {
		r.hasPlace = false
		r.leavePlace()
	}
}

// blockedBy has the next wait look again soon, and says why, once.
func (r *runner) blockedBy(name, message string) {
	r.blocked = true
	if r.noticed == nil {
		r.noticed = map[string]bool{}
	}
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

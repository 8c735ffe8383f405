package engine

import "github.com/pintail-data/pintail/internal/lib/slot"

// Limit bounds the tasks that run at once, across runs. Call it before any run.
func (e *Engine) Limit(tasks int) { e.limit = slot.NewLimit(tasks) }

// acquireSlot takes a slot of the engine's parallelism if one is free. If not, the next wait waits for one.
func (r *runner) acquireSlot() bool {
	if r.limit.Taken == nil || r.hasSpareSlot {
		r.hasSpareSlot = false
		return true
	}
	select {
	case r.limit.Taken <- struct{}{}:
		return true
	default:
		r.needsSlot = true
		return false
	}
}

// forceSlot counts an attempt that is already running on a worker, even if that exceeds the limit.
func (e *Engine) forceSlot() {
	select {
	case e.limit.Taken <- struct{}{}:
	default:
		e.overLimit.Add(1)
	}
}

// releaseSlot frees a slot, or lessens the excess if there is any.
func (e *Engine) releaseSlot() {
	for excess := e.overLimit.Load(); excess > 0; excess = e.overLimit.Load() {
		if e.overLimit.CompareAndSwap(excess, excess-1) {
			return
		}
	}
	if e.limit.Taken != nil {
		<-e.limit.Taken
	}
}

// releaseSpareSlot frees a slot that the run waited for and did not use.
func (r *runner) releaseSpareSlot() {
	if r.hasSpareSlot {
		r.hasSpareSlot = false
		r.releaseSlot()
	}
}

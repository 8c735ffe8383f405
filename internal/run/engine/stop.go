package engine

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/lib/retry"
)

// stopPollInterval is how often the engine asks whether another process wants a run stopped.
const stopPollInterval = 250 * time.Millisecond

// A stopPoller watches the store for requests to stop runs. It has one goroutine while any run is being driven.
type stopPoller struct {
	mu          sync.Mutex
	byKey       map[string]context.CancelCauseFunc
	stopPolling context.CancelFunc
}

// stoppedOnRequest gives a context that ends when store.StopRun is called for a run.
func (e *Engine) stoppedOnRequest(ctx context.Context, runKey string) (_ context.Context, forget func()) {
	ctx, stop := context.WithCancelCause(ctx)
	s := &e.stopPoller
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byKey) == 0 {
		polling, stopPolling := context.WithCancel(context.Background())
		s.byKey, s.stopPolling = map[string]context.CancelCauseFunc{}, stopPolling
		go e.pollStops(polling)
	}
	s.byKey[runKey] = stop
	return ctx, func() {
		stop(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.byKey, runKey); len(s.byKey) == 0 {
			s.stopPolling()
		}
	}
}

func (e *Engine) pollStops(ctx context.Context) {
	for retry.Sleep(ctx, stopPollInterval) {
		// Copied before the query, so that an old request cannot stop a run that is retried meanwhile.
		e.stopPoller.mu.Lock()
		stops := maps.Clone(e.stopPoller.byKey)
		e.stopPoller.mu.Unlock()
		causes, _ := e.Store.RunsToStop(ctx) // The runs report the store's faults.
		for key, cause := range causes {
			if stop := stops[key]; stop != nil {
				stop(errors.New(cause))
			}
		}
	}
}

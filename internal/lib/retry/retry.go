// Package retry repeats work that fails for a while.
package retry

import (
	"context"
	"math/rand/v2"
	"time"
)

// A Policy says which errors are worth another try, and how long to wait.
type Policy struct {
	// If reports whether to try again. It is asked only about errors.
	If func(error) bool
	// Pause is the first wait. Each later one is doubled, up to MaxPause if that is longer.
	Pause, MaxPause time.Duration
	// Jitter makes each wait a random part of itself, so that rivals draw apart.
	Jitter bool
	// Timeout, unless it is zero, is when to give up with the last error.
	Timeout time.Duration
}

// Do calls work until it succeeds or the policy gives up. If ctx ends first, the error is ctx's.
func (p Policy) Do(ctx context.Context, work func() error) error {
	began := time.Now()
	for pause := p.Pause; ; pause = min(2*pause, max(p.MaxPause, p.Pause)) {
		err := work()
		if err == nil || !p.If(err) || p.Timeout > 0 && time.Since(began) >= p.Timeout {
			return err
		}
		wait := pause
		if p.Jitter {
			wait = rand.N(pause)
		}
		if !Sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}

// Sleep waits for a while, and reports whether it did so before ctx ended.
func Sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// Package retry waits, and tries again.
package retry

import (
	"context"
	"time"
)

// Sleep waits for a while, and reports whether it did so before ctx ended.
func Sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/pintail-data/pintail/internal/lib/restart"
)

// Supervise is restart.Supervise in as little memory as may be.
func Supervise(ctx context.Context, log *slog.Logger) (status int, err error) {
	defer time.AfterFunc(time.Second, shed).Stop()
	return restart.Supervise(ctx, log)
}

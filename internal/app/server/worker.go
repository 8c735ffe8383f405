package server

import (
	"context"
	"log/slog"
	"sync"

	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/run/retention"
)

// Work runs tasks for the cluster until ctx ends, and then drains.
func Work(ctx context.Context, w *workspace.Workspace, options Options) error {
	slog.SetDefault(options.Log)
	if err := w.CheckShared(ctx); err != nil {
		return err
	}
	worker, err := w.Worker(ctx, *options.Work, options.Log)
	if err != nil {
		return err
	}
	worker.Version = options.Version
	var tidying sync.WaitGroup
	defer tidying.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tidying.Go(func() { retention.Tidy(ctx, worker.Store, worker.Executor, options.Log) })
	restart.Ready()
	return worker.Run(ctx)
}

// Package workspacetest runs a scheduler within a test.
package workspacetest

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/run/scheduler"
)

// Serve schedules until the test ends, with a worker if the store is on PostgreSQL.
func Serve(t testing.TB, w *workspace.Workspace, s *scheduler.Scheduler) {
	t.Helper()
	release, err := w.BecomeServer(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(func() { running.Wait(); release() })
	start := func(run func(context.Context) error) {
		running.Go(func() {
			if err := run(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	if w.IsClustered() {
		worker, err := w.Worker(t.Context(), workspace.Work{Queues: []string{cluster.DefaultQueue}, Concurrency: 16}, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		start(worker.Run)
	}
	start(func(ctx context.Context) error { return w.Schedule(ctx, s, "") })
}

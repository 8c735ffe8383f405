package workspace

import (
	"context"
	"log/slog"
	"time"

	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/model"
)

// Work says which tasks a worker takes, and how many at once.
type Work struct {
	Queues      []string
	Concurrency int
}

// Worker makes a worker that runs tasks in this project.
func (w *Workspace) Worker(ctx context.Context, work Work, log *slog.Logger) (*cluster.Worker, error) {
	s, err := w.Store(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.Placement.Work(ctx, work.Queues, log); err != nil {
		return nil, err
	}
	handlers := w.Placement.RPCHandlers()
	return &cluster.Worker{
		Belongs: w.Placement.Belongs, MoreQueues: w.Placement.MoreQueues, RPCHandlers: handlers, RPCAddress: w.Placement.HostSessions(handlers),
		Store: s, Executor: w.executor, Isolate: w.isolator(work.Queues), Log: log, Queues: work.Queues, Concurrency: work.Concurrency,
		DrainTimeout: func() time.Duration { return w.Settings().DrainTimeout },
		Load: func(ctx context.Context, run *model.Run, known *model.DAG) (*model.DAG, error) {
			if err := w.Reload(); err != nil {
				log.Warn("keeping the project's settings as they were", "error", w.Masker.Error(err))
			}
			d, err := w.LoadDefinition(ctx, run, known)
			if err == nil {
				w.LearnSecrets(ctx)
				w.Protect(d, run.Params)
			}
			return d, err
		},
	}, nil
}

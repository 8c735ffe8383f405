package service

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"

	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/scheduler"
)

// Local is the Service of a project on this machine. It opens the store and
// loads the DAGs only for the methods that need them.
type Local struct {
	workspace *workspace.Workspace
	masker    *secret.Masker

	loading sync.Mutex
	loaded  *scheduler.Scheduler
}

var _ Service = (*Local)(nil)

// NewLocal serves an open project.
func NewLocal(w *workspace.Workspace) *Local { return &Local{workspace: w, masker: w.Masker} }

// Name is the project's folder.
func (l *Local) Name() string { return l.workspace.Dir }

// HasServer reports whether a server is up.
func (l *Local) HasServer(ctx context.Context) bool { return l.workspace.ServerIsUp(ctx) }

// refreshSecrets has the masker learn the secrets that other processes have stored or deleted.
func (l *Local) refreshSecrets(ctx context.Context) { l.workspace.LearnSecrets(ctx) }

// load gives a scheduler that has every DAG. It writes to the store, which a server watches.
func (l *Local) load(ctx context.Context) (_ *scheduler.Scheduler, err error) {
	l.loading.Lock()
	defer l.loading.Unlock()
	if l.loaded != nil {
		return l.loaded, nil
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{
		Level: slog.LevelError,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			return slog.String(attr.Key, l.masker.Mask(attr.Value.String()))
		},
	}))
	if l.loaded, err = l.workspace.Scheduler(ctx, log); err == nil {
		l.loaded.Library.Settle(ctx)
	}
	return l.loaded, err
}

// DAGs lists the DAGs by id, and says why files do not load.
func (l *Local) DAGs(ctx context.Context) (dags []wire.DAG, problems model.Problems, _ error) {
	s, err := l.load(ctx)
	if err != nil {
		return nil, nil, err
	}
	statuses, err := s.DAGs(ctx)
	for _, status := range statuses {
		dags = append(dags, describeDAG(status))
	}
	for _, broken := range s.Library.Snapshot().Errors {
		problems = append(problems, broken.Problems.Masked(l.masker.Mask)...)
	}
	return dags, problems, err
}

// DAG returns one DAG.
func (l *Local) DAG(ctx context.Context, id string) (wire.DAG, error) {
	s, err := l.load(ctx)
	if err != nil {
		return wire.DAG{}, err
	}
	status, err := s.DAG(ctx, id)
	if err != nil {
		return wire.DAG{}, badName(err)
	}
	return describeDAG(status), nil
}

func describeDAG(status scheduler.Status) wire.DAG {
	d := wire.DAG{ID: status.DAG.ID, Schedule: status.DAG.Schedule.Summary(), Paused: status.Paused, Zone: status.DAG.Schedule.Location}
	if status.Next != nil {
		d.NextRun = status.Next.RunAfter
	}
	return d
}

// SetPaused pauses a DAG, or lets it go on.
func (l *Local) SetPaused(ctx context.Context, dagID string, paused bool) error {
	s, err := l.load(ctx)
	if err != nil {
		return err
	}
	return badName(s.SetPaused(ctx, dagID, paused))
}

// badName marks an unknown or a taken name as invalid input.
func badName(err error) error {
	if errors.Is(err, model.ErrNotFound) || errors.Is(err, model.ErrConflict) {
		return model.Invalid(err)
	}
	return err
}

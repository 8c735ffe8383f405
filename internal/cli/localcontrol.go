package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

// localControl gives orders through the home, which its server watches.
type localControl struct {
	*scheduler.Scheduler
	history
}

func newLocalControl(ctx context.Context, w *workspace.Workspace) (localControl, error) {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{
		Level: slog.LevelError,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			return slog.String(attr.Key, w.Masker.Mask(attr.Value.String()))
		},
	}))
	s, err := w.Scheduler(ctx, log)
	if err == nil {
		s.Library.Settle(ctx)
	}
	return localControl{s, localSite{w}}, err
}

// askersFault marks an unknown or a taken name as invalid input.
func askersFault(err error) error {
	if errors.Is(err, model.ErrNotFound) || errors.Is(err, model.ErrConflict) {
		return model.Invalid(err)
	}
	return err
}

func (l localControl) DAGs(ctx context.Context) (dags []client.DAG, problems model.Problems, err error) {
	statuses, err := l.Scheduler.DAGs(ctx)
	for _, status := range statuses {
		dags = append(dags, describeDAG(status))
	}
	for _, broken := range l.Library.Snapshot().Errors {
		problems = append(problems, broken.Problems...)
	}
	return dags, problems, err
}

func (l localControl) DAG(ctx context.Context, id string) (client.DAG, error) {
	status, err := l.Scheduler.DAG(ctx, id)
	if err != nil {
		return client.DAG{}, askersFault(err)
	}
	return describeDAG(status), nil
}

func describeDAG(status scheduler.Status) client.DAG {
	schedule := status.DAG.Schedule
	d := client.DAG{ID: status.DAG.ID, Schedule: schedule.Cron, Paused: status.Paused, Zone: schedule.Location}
	if schedule.Every > 0 {
		d.Schedule = schedule.Every.String()
	} else if len(schedule.Assets) > 0 {
		d.Schedule = cmp.Or(schedule.Cron, "Asset")
	}
	if status.Next != nil {
		d.NextRun = status.Next.RunAfter
	}
	return d
}

func (l localControl) Trigger(ctx context.Context, request scheduler.Trigger) (*model.Run, error) {
	run, err := l.Scheduler.Trigger(ctx, request)
	return run, askersFault(err)
}

func (l localControl) BackfillByID(ctx context.Context, id int64) (*store.Backfill, error) {
	return l.Store.Backfill(ctx, id)
}

func (l localControl) BackfillIDs(ctx context.Context, dagID string) ([]int64, error) {
	return l.Store.BackfillIDs(ctx, dagID)
}

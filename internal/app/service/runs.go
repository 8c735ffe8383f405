package service

import (
	"context"
	"fmt"
	"io"

	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/store"
)

// Runs lists runs, newest first.
func (l *Local) Runs(ctx context.Context, filter wire.RunFilter) ([]*model.Run, error) {
	return l.workspace.Runs(ctx, store.RunFilter{DagID: filter.DagID, RunID: filter.RunID, State: filter.State, Limit: filter.Limit})
}

// Refresh brings a run up to date, and lists its tasks.
func (l *Local) Refresh(ctx context.Context, run *model.Run) ([]*model.Instance, error) {
	runs, err := l.workspace.Runs(ctx, store.RunFilter{Key: run.Key})
	if err != nil {
		return nil, err
	} else if len(runs) == 0 {
		return nil, fmt.Errorf("run %s has been deleted", run.ID)
	}
	*run = *runs[0]
	return l.maskResults(l.workspace.Instances(ctx, run))
}

// maskResults leaves errors alone, as they are masked before they are recorded.
func (l *Local) maskResults(instances []*model.Instance, err error) ([]*model.Instance, error) {
	masked := make([]*model.Instance, len(instances))
	for i, instance := range instances {
		masked[i] = new(*instance)
		masked[i].Result, masked[i].Item = l.masker.Value(instance.Result), l.masker.Value(instance.Item)
	}
	return masked, err
}

// Trigger queues a run for the server.
func (l *Local) Trigger(ctx context.Context, t wire.Trigger) (*model.Run, error) {
	s, err := l.load(ctx)
	if err != nil {
		return nil, err
	}
	run, err := s.Trigger(ctx, dispatch.Trigger{DagID: t.DagID, RunID: t.RunID, Params: t.Params, LogicalDate: t.LogicalDate, Options: t.Options})
	return run, badName(err)
}

// Start gets a new run of d ready for this process to drive.
func (l *Local) Start(ctx context.Context, d *model.DAG, request workspace.Request) (wire.Execution, error) {
	prepared, err := l.workspace.PrepareRun(ctx, d, request)
	if err != nil {
		return wire.Execution{}, err
	}
	return l.execution(ctx, prepared)
}

// Retry gets a run ready for this process to drive on from what failed.
func (l *Local) Retry(ctx context.Context, run *model.Run, latest bool) (wire.Execution, error) {
	dispatcher, err := l.workspace.Dispatcher(ctx)
	if err != nil {
		return wire.Execution{}, err
	}
	prepared, err := dispatcher.PrepareRetry(ctx, run, latest)
	if err != nil {
		return wire.Execution{}, err
	}
	return l.execution(ctx, prepared)
}

func (l *Local) execution(ctx context.Context, prepared *dispatch.Prepared) (wire.Execution, error) {
	e := wire.Execution{Run: prepared.Run, Drive: func(ctx context.Context, watcher wire.Watcher) ([]*model.Instance, error) {
		return l.maskResults(prepared.Drive(ctx, watcher))
	}}
	if prepared.Outdated {
		e.ChangedFile = prepared.DAG.Source.File
	}
	return e, l.workspace.CheckShared(ctx)
}

// Cancel stops a run's tasks and fails it, whichever process drives it.
func (l *Local) Cancel(ctx context.Context, run *model.Run) error {

	dispatcher, err := l.workspace.Dispatcher(ctx)
	if err != nil {
		return err
	}
	return dispatcher.Cancel(ctx, run)

}

// CopyLog writes the log of one try at an instance.
func (l *Local) CopyLog(ctx context.Context, to io.Writer, run *model.Run, instance *model.Instance, try int) error {
	return l.workspace.Log(run, instance, try).CopyTo(ctx, to)
}

// LogTail gives the last lines that the task itself wrote.
func (l *Local) LogTail(ctx context.Context, run *model.Run, instance *model.Instance, lines int) []string {
	return l.workspace.Log(run, instance, instance.TryNumber).Tail(ctx, lines)
}

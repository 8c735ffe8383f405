package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// localSite is the project here.
type localSite struct{ *workspace.Workspace }

func (l localSite) Name() string { return l.Dir }

func (l localSite) Refresh(ctx context.Context, run *model.Run) ([]*model.Instance, error) {
	runs, err := l.Runs(ctx, store.RunFilter{Key: run.Key})
	if err != nil {
		return nil, err
	} else if len(runs) == 0 {
		return nil, fmt.Errorf("run %s has been deleted", run.ID)
	}
	*run = *runs[0]
	return l.Instances(ctx, run)
}

func (l localSite) CopyLog(ctx context.Context, to io.Writer, run *model.Run, instance *model.Instance, try int) error {
	return l.Log(run, instance, try).CopyTo(ctx, to)
}

func (l localSite) LogTail(ctx context.Context, run *model.Run, instance *model.Instance, lines int) []string {
	return l.Log(run, instance, instance.TryNumber).Tail(ctx, lines)
}

func (l localSite) Locate(ctx context.Context, table dag.Table) string {
	return l.Masker.Mask(l.Databases.Locate(ctx, table))
}

func (l localSite) Preview(ctx context.Context, _ *model.Run, task *model.Instance, limit int) (*dag.Rows, error) {
	return l.Databases.Preview(ctx, task.Result.(dag.Table), limit)
}

func (l localSite) Query(ctx context.Context, request db.Request, sql string, sink database.RowSink) error {
	l.LearnSecrets(ctx)
	return l.Databases.Query(ctx, db.QueryRequest{ConnID: request.ConnID, SQL: sql, Notify: request.Notify}, sink)
}

func (l localSite) Entries(ctx context.Context, kind connection.Kind) ([]connection.Entry, error) {
	l.LearnSecrets(ctx)
	return l.Connections.List(ctx, kind)
}

func (l localSite) Connection(ctx context.Context, id string) (connection.Connection, error) {
	return l.Connections.Get(ctx, id)
}

func (l localSite) Variable(ctx context.Context, key string) (string, error) {
	l.LearnSecrets(ctx)
	return l.Connections.Variable(ctx, key)
}

func (l localSite) SetSecret(ctx context.Context, kind connection.Kind, key, text string) error {
	return l.change(ctx, func(stored *store.Store) error { return stored.SetSecret(ctx, kind, key, text) })
}

func (l localSite) DeleteSecret(ctx context.Context, kind connection.Kind, key string) error {
	return l.change(ctx, func(stored *store.Store) error { return stored.DeleteSecret(ctx, kind, key) })
}

func (l localSite) SetPool(ctx context.Context, name string, slots int) error {
	return l.change(ctx, func(stored *store.Store) error { return stored.SetPool(ctx, name, slots) })
}

func (l localSite) DeletePool(ctx context.Context, name string) error {
	return l.change(ctx, func(stored *store.Store) error { return stored.DeletePool(ctx, name) })
}

func (l localSite) change(ctx context.Context, act func(*store.Store) error) error {
	stored, err := l.Store(ctx)
	if err != nil {
		return err
	}
	return act(stored)
}

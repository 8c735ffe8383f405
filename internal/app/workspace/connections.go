package workspace

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/storage"
)

// TryConnection opens a connection, which need not be defined. Its secrets are
// hidden in the error, and then forgotten.
func (w *Workspace) TryConnection(ctx context.Context, conn connection.Connection, path string) error {
	masker := &secret.Masker{}
	masker.Add(conn.Secrets()...)
	return masker.Error(w.reach(ctx, conn, path, masker))
}

// reach tries a connection for files on a path, since it has nothing to open by itself.
func (w *Workspace) reach(ctx context.Context, conn connection.Connection, path string, masker *secret.Masker) error {
	if test := w.testers[conn.Type]; test != nil {
		return test(ctx, conn.WithState(w.Connections.State))
	}
	if place := (dag.Path{URL: path}).Location(); !place.IsLocal() {
		place.ConnID = conn.ID
		lone := connection.NewResolver(masker, loneSource{conn})
		lone.State = w.Connections.State // A test may spend a refresh token.
		_, err := storage.NewClient(lone).Stat(ctx, place.Path())
		return err
	}
	if slices.Contains([]string{"aws", "google_cloud_platform", "wasb", "adls", "http", "https"}, conn.Type) {
		return model.Invalidf("connection %s needs something to reach; give it a bucket or a URL to try", conn.ID)
	}
	return w.Databases.Test(ctx, conn)
}

// loneSource defines one connection and nothing else.
type loneSource struct{ conn connection.Connection }

func (loneSource) Name() string { return "the test" }

func (s loneSource) Lookup(_ context.Context, kind connection.Kind, key string) (string, bool, error) {
	return s.conn.JSON(), kind == connection.Connections && key == s.conn.ID, nil
}

func (loneSource) Keys(context.Context, connection.Kind) ([]string, error) { return nil, nil }

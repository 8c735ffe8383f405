package workspace

import (
	"context"
	"path/filepath"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/store"
)

// StoreSource names the encrypted store as a source of connections, variables
// and pools.
const StoreSource = "store"

type storedSource struct{ workspace *Workspace }

func (storedSource) Name() string { return StoreSource }

func (s storedSource) Lookup(ctx context.Context, kind connection.Kind, key string) (text string, found bool, err error) {
	text, err = reading(ctx, s.workspace, func(stored *store.Store) (text string, err error) {
		text, found, err = stored.Secret(ctx, kind, key)
		return text, err
	})
	return text, found, err
}

func (s storedSource) Keys(ctx context.Context, kind connection.Kind) ([]string, error) {
	return reading(ctx, s.workspace, func(stored *store.Store) ([]string, error) { return stored.SecretNames(ctx, kind) })
}

// defaultSource has duckdb_default and duckdb_aws_default, for projects that do not define them.
type defaultSource struct{ home string }

func (defaultSource) Name() string { return "built-in" }

func (s defaultSource) Lookup(_ context.Context, kind connection.Kind, key string) (string, bool, error) {
	if kind == connection.Connections && key == "duckdb_aws_default" {
		return `{"conn_type": "duckdb_aws"}`, true, nil
	}
	if kind != connection.Connections || key != db.DefaultConnID {
		return "", false, nil
	}
	fields := new(dag.Object).Set("conn_type", "duckdb").Set("host", filepath.Join(s.home, "warehouse.duckdb"))
	return string(dag.AppendJSON(nil, fields)), true, nil
}

func (defaultSource) Keys(_ context.Context, kind connection.Kind) ([]string, error) {
	if kind != connection.Connections {
		return nil, nil
	}
	return []string{db.DefaultConnID}, nil
}

// environmentSource reads the environment afresh each time, since a server
// takes in edits to .env.
type environmentSource struct{ env project.Env }

func (environmentSource) Name() string { return connection.Environment(nil).Name() }

func (s environmentSource) Lookup(ctx context.Context, kind connection.Kind, key string) (string, bool, error) {
	return connection.Environment(s.env.Environ()).Lookup(ctx, kind, key)
}

func (s environmentSource) Keys(ctx context.Context, kind connection.Kind) ([]string, error) {
	return connection.Environment(s.env.Environ()).Keys(ctx, kind)
}

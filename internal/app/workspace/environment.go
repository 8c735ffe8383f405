package workspace

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/store"
)

// connectEnvironment lays an environment's connections and variables over the
// main one's, and returns what keeps it from writing there.
func (w *Workspace) connectEnvironment(airflowSecrets connection.Source) *db.Environment {
	w.mainStore = &mainStore{home: w.MainHome, url: w.databaseURL, key: w.Getenv(secret.KeyVariable), masker: w.Masker}
	w.databaseURL = "" // Its history is its own.
	shared := []connection.Source{environmentSource{w.Env}, w.Source(), w.mainStore, airflowSecrets, defaultSource{w.MainHome}}
	// A resolver tells a masker its secrets by its sources' places, so two cannot share one.
	main := connection.NewResolver(&secret.Masker{}, shared...)
	own := []connection.Source{w.EnvironmentSource(), storedSource{w}, ownWarehouse{defaultSource{w.Home}, main}}
	w.Connections = connection.NewResolver(w.Masker, slices.Concat(own, shared)...)
	return &db.Environment{Name: w.Environment, Home: w.Home, Dir: w.Dir, Main: main, Defines: func(ctx context.Context, connID string) bool {
		return slices.ContainsFunc(own, func(source connection.Source) bool {
			_, found, _ := source.Lookup(ctx, connection.Connections, connID) // Using it reports any error.
			return found
		})
	}}
}

// confineTo keeps the workspace's databases and buckets within an environment.
func (w *Workspace) confineTo(e *db.Environment) {
	w.Databases.SetEnvironment(e)
	w.Files.GuardWrites(func(ctx context.Context, connID string) error {
		if connID == "" {
			return e.Refusal("a connection for this bucket")
		} else if !e.Defines(ctx, connID) {
			return e.Refusal("the connection " + connID)
		}
		return nil
	})
}

// ownWarehouse is an environment's duckdb_default: a file of its own, with the main one's settings.
type ownWarehouse struct {
	defaultSource
	main *connection.Resolver
}

func (s ownWarehouse) Lookup(ctx context.Context, kind connection.Kind, key string) (string, bool, error) {
	if kind != connection.Connections || key != db.DefaultConnID {
		return "", false, nil
	}
	main, err := s.main.Get(ctx, key)
	if err != nil {
		return "", true, err
	}
	own := connection.Connection{ID: key, Type: "duckdb", Host: filepath.Join(s.home, "warehouse.duckdb"), Extra: &dag.Object{}}
	if main.Type == "duckdb" || main.Type == "duckdb_aws" {
		own.Type = main.Type
		for name, value := range main.Extra.All() {
			if !slices.Contains([]string{"database", "read_only", "queue", "temp_directory", "token", "motherduck_token"}, name) {
				own.Extra.Set(name, value)
			}
		}
	}
	return own.JSON(), true, nil
}

// A mainStore gives an environment the connections and variables that are stored in the main one.
type mainStore struct {
	home, url, key string
	masker         *secret.Masker

	mu    sync.Mutex
	store *store.Store
}

func (*mainStore) Name() string { return "main store" }

// existing returns nil if there is no store.
func (m *mainStore) existing(ctx context.Context) (*store.Store, error) {
	if m.url == "" && !store.Exists(m.home) {
		return nil, nil
	}
	return m.open(ctx)
}

func (m *mainStore) open(ctx context.Context) (_ *store.Store, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.store == nil {
		m.store, err = store.Open(ctx, store.Address{Home: m.home, URL: m.url}, secret.NewCipher(keyFileIn(m.home), m.key), m.masker)
	}
	return m.store, err
}

func (m *mainStore) Lookup(ctx context.Context, kind connection.Kind, key string) (string, bool, error) {
	s, err := m.existing(ctx)
	if s == nil || err != nil {
		return "", false, err
	}
	return s.Secret(ctx, kind, key)
}

func (m *mainStore) Keys(ctx context.Context, kind connection.Kind) ([]string, error) {
	s, err := m.existing(ctx)
	if s == nil || err != nil {
		return nil, err
	}
	return s.SecretNames(ctx, kind)
}

func (m *mainStore) close() error {
	if m == nil || m.store == nil {
		return nil
	}
	return m.store.Close()
}

// Diff compares a table of the environment with the main one's. Without a key, a changed row counts as removed and added.
func (w *Workspace) Diff(ctx context.Context, table dag.Table, key []string) (_ *db.Difference, err error) {
	table.ConnID = cmp.Or(table.ConnID, db.DefaultConnID)
	w.LearnSecrets(ctx)
	before, err := w.Databases.OpenMain(ctx, table.ConnID)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, before.Close()) }()
	after, err := w.Databases.Open(ctx, db.Request{ConnID: table.ConnID})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, after.Close()) }()
	return db.Diff(ctx, before, after, table.Name, key)
}

// Package workspace builds a project's parts and connects them: its loader,
// databases, executor, store and dispatcher.
package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/cluster/placement"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/frontend/airflow"
	"github.com/pintail-data/pintail/internal/frontend/dbt"
	"github.com/pintail-data/pintail/internal/frontend/godag"
	"github.com/pintail-data/pintail/internal/frontend/yaml"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// Parts are what a binary is built with.
type Parts struct {
	Operators []operator.Operator
	// Drivers gives the database driver for each connection type.
	Drivers func(*Workspace) map[string]database.Driver
	// Testers try connections of the types that the program adds.
	Testers map[string]func(context.Context, connection.Connection) error
	// DAGs are those defined in Go.
	DAGs godag.Sources
	// Restartable says that a copy of the program, started as this one was, has the same parts.
	Restartable bool
}

// A Workspace is an open project. It starts nothing until that is needed.
type Workspace struct {
	*project.Project
	Loader      load.Loader
	Masker      *secret.Masker
	Connections *connection.Resolver
	Files       *storage.Client
	Databases   *db.Manager
	// Placement is nil unless the workspace is clustered.
	Placement *placement.Placement

	executor *execute.Executor
	testers  map[string]func(context.Context, connection.Connection) error

	databaseURL string
	restartable bool

	opening sync.Mutex
	store   *store.Store
	// mainStore is nil outside an environment.
	mainStore *mainStore
	// dispatcher serves commands and tasks. It is made with the store.
	dispatcher *dispatch.Dispatcher
	// index is nil until a scheduler has loaded all the DAGs.
	index atomic.Pointer[dagindex.Index]
}

// Open opens the project in dir, and adds its .env to env. It does not change the
// working folder, so a caller whose tasks use relative paths must enter dir.
func Open(dir string, env project.Env, parts Parts) (*Workspace, error) {
	p, err := project.Open(dir, env)
	if err != nil {
		return nil, model.Invalid(err)
	}
	// Parts that need the store, which opens on first use, get it through w.
	w := &Workspace{Project: p, Masker: &secret.Masker{}, testers: parts.Testers, restartable: parts.Restartable, databaseURL: p.Getenv(store.URLVariable)}
	python := &airflow.Runtime{Project: p, Host: w}
	operators, err := registry.New(append(slices.Clip(parts.Operators), &airflow.Operator{Runtime: python}, &dbt.Operator{})...)
	if err != nil {
		return nil, err
	}
	secrets := &airflow.Secrets{Runtime: python}
	w.Connections = connection.NewResolver(w.Masker, environmentSource{env}, p.Source(), storedSource{w}, secrets, defaultSource{p.Home})
	var environment *db.Environment
	if p.Environment != "" {
		environment = w.connectEnvironment(secrets)
	}
	w.Connections.State.Vault = vault{w}
	files := yaml.Frontend{Catalog: operators.Without(airflow.OperatorName).Without(dbt.OperatorName)}
	w.Loader = load.Loader{Dir: w.Dir, Builtin: parts.DAGs.IDs(), Frontends: []frontend.Frontend{
		godag.Frontend{YAML: files, Sources: parts.DAGs}, airflow.NewParser(python, w.Project, w.Connections), dbt.Frontend{}, files,
	}}
	w.Files = storage.NewClient(w.Connections)
	w.Databases = db.NewManager(w.Connections, parts.Drivers(w))
	if environment != nil {
		w.confineTo(environment)
	}
	w.executor = &execute.Executor{
		Shared: shared.Path{Path: p.Shared, Files: w.Files},
		Home:   p.Home, Catalog: operators, Masker: w.Masker, CloudQueryURL: p.Settings().CloudQueryURL,
		Connections: w.Connections, Files: w.Files, Databases: w.Databases, Runs: taskRuns{w},
		// A child may open a DuckDB file that the task before it has only just left.
		Processes: &process.Supervisor{BeforeStart: func() { _ = w.Databases.Close() }},
	}
	w.Databases.SpillTo(w.executor.ScratchTables().Path, w.Files)
	if w.IsClustered() {
		w.Placement = &placement.Placement{Dir: p.Dir, Store: w.Store, Executor: w.executor}
		w.Databases.SetPlacement(w.Placement)
	}
	return w, nil
}

// LoneTask gives an operator what it needs to run outside any DAG, all but a
// log. The caller removes its scratch folder.
func (w *Workspace) LoneTask() *operator.Task {
	task := w.executor.Env()
	task.RunKey = strings.ToLower(rand.Text())
	task.Scratch = w.executor.Scratch(&model.Run{Key: task.RunKey})
	return task
}

// Store opens the store, and makes it if there is none.
func (w *Workspace) Store(ctx context.Context) (*store.Store, error) {
	w.opening.Lock()
	defer w.opening.Unlock()
	if w.store != nil {
		return w.store, nil
	}
	opened, err := w.openStore(ctx, w.databaseURL)
	if err != nil {
		return nil, err
	}
	opened.Lease = w.executor.Processes.Lease
	e := engine.New(opened, w.executor)
	e.Isolate = w.isolator(nil)
	w.store = opened
	w.dispatcher = dispatch.New(dispatch.Config{Store: opened, Engine: e, Project: w, Masker: w.Masker, Log: slog.New(slog.DiscardHandler)})
	return opened, opened.FailAbandonedRuns(ctx)
}

// IsClustered reports whether the store is on PostgreSQL, where several machines may share it.
func (w *Workspace) IsClustered() bool { return w.databaseURL != "" }

// Dispatcher returns what starts and changes runs for a command, and opens the store for it.
func (w *Workspace) Dispatcher(ctx context.Context) (*dispatch.Dispatcher, error) {
	_, err := w.Store(ctx)
	return w.dispatcher, err
}

// Executor returns what runs the workspace's tasks.
func (w *Workspace) Executor() *execute.Executor { return w.executor }

// reading gives read the store, or gives a zero value where there is none yet.
func reading[T any](ctx context.Context, w *Workspace, read func(*store.Store) (T, error)) (value T, err error) {
	if !w.IsClustered() && !store.Exists(w.Home) {
		return value, nil
	}
	s, err := w.Store(ctx)
	if err != nil {
		return value, err
	}
	return read(s)
}

// LearnSecrets tells the masker every secret that the project has, since a task
// may come by one without asking for it.
func (w *Workspace) LearnSecrets(ctx context.Context) {
	w.learnProcessSecrets()
	// What cannot be read cannot leak, and fails whatever does ask for it.
	_ = w.Connections.MaskAll(ctx)
}

// Close ends whatever was started.
func (w *Workspace) Close() error {
	err := errors.Join(w.executor.Processes.Close(), w.Databases.Close(), w.mainStore.close())
	if w.store != nil {
		err = errors.Join(err, w.store.Close())
	}
	return err
}

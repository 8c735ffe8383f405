// Package service holds the use cases that the command line and the HTTP API
// share. Local serves a project on this machine, and api/client a remote one,
// behind the same interfaces. Server adds what only the API offers.
//
// Results have their secrets masked, unless a method says otherwise. Errors match
// model.ErrNotFound, model.ErrConflict or model.InvalidError where the caller is at fault.
package service

import (
	"context"
	"io"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
)

// A Service is a project, here or on a remote server.
type Service interface {
	// Name is the project's folder or the server's address.
	Name() string
	// HasServer reports whether a server is up to start queued runs.
	HasServer(ctx context.Context) bool
	Runs
	DAGs
	Backfills
	Settings
	Data
}

// Runs reads and controls runs.
type Runs interface {
	// Runs lists runs, newest first.
	Runs(ctx context.Context, filter wire.RunFilter) ([]*model.Run, error)
	// Refresh brings a run up to date, and lists its tasks in file order, each followed by its items.
	Refresh(ctx context.Context, run *model.Run) ([]*model.Instance, error)
	// Trigger queues a run for the server.
	Trigger(ctx context.Context, request wire.Trigger) (*model.Run, error)
	// Retry has a run go on from what failed. With latest, it takes its DAG's present definition.
	Retry(ctx context.Context, run *model.Run, latest bool) (wire.Execution, error)
	// Cancel stops a run's tasks and fails it, and returns once it has ended.
	Cancel(ctx context.Context, run *model.Run) error
	CopyLog(ctx context.Context, to io.Writer, run *model.Run, instance *model.Instance, try int) error
	// LogTail gives up to so many last lines that the task itself wrote, or none if the log cannot be read.
	LogTail(ctx context.Context, run *model.Run, instance *model.Instance, lines int) []string
}

// DAGs lists and pauses DAGs.
type DAGs interface {
	// DAGs lists the DAGs by id, and says why files do not load.
	DAGs(ctx context.Context) ([]wire.DAG, model.Problems, error)
	DAG(ctx context.Context, id string) (wire.DAG, error)
	SetPaused(ctx context.Context, dagID string, paused bool) error
}

// Backfills makes and controls backfills.
type Backfills interface {
	// PlanBackfill says what StartBackfill would do.
	PlanBackfill(ctx context.Context, request wire.Backfill) (*wire.BackfillDates, error)
	StartBackfill(ctx context.Context, request wire.Backfill) (*wire.BackfillProgress, error)
	Backfill(ctx context.Context, id int64) (*wire.BackfillProgress, error)
	// BackfillIDs lists a DAG's backfills, oldest first.
	BackfillIDs(ctx context.Context, dagID string) ([]int64, error)
	// CancelBackfill fails the runs that have not started, and ResumeBackfill queues them again.
	CancelBackfill(ctx context.Context, id int64) error
	ResumeBackfill(ctx context.Context, id int64) (*wire.BackfillProgress, error)
}

// Settings keeps connections, variables and pools.
type Settings interface {
	// Entries lists the connections or the variables in force, by key.
	Entries(ctx context.Context, kind connection.Kind) ([]connection.Entry, error)
	// Connection and Variable leave secrets unmasked if asked to reveal them, which a remote server refuses.
	Connection(ctx context.Context, id string, reveal bool) (connection.Connection, error)
	Variable(ctx context.Context, key string, reveal bool) (string, error)
	// SetSecret stores a connection or a variable, in place of any with that key.
	SetSecret(ctx context.Context, kind connection.Kind, key, text string) error
	DeleteSecret(ctx context.Context, kind connection.Kind, key string) error
	// Import stores all that a file holds, or nothing.
	Import(ctx context.Context, kind connection.Kind, file wire.Export) (wire.Imported, error)
	// TestConnection opens a connection, and tries it on a path if one is given.
	TestConnection(ctx context.Context, id, path string) error
	// Pools lists the pools by name.
	Pools(ctx context.Context) ([]wire.Pool, error)
	SetPool(ctx context.Context, name string, slots int) error
	DeletePool(ctx context.Context, name string) error
}

// Data reads the project's databases.
type Data interface {
	// Query runs SQL. If waiting is set, it may be told what the query waits for, and "" when that is over.
	Query(ctx context.Context, query wire.QueryBody, waiting func(string), sink database.RowSink) (wire.RowsEnd, error)
	// Locate names the database that a table is in.
	Locate(ctx context.Context, table dag.Table) string
	// Preview gives the first rows of the table that a task made.
	Preview(ctx context.Context, run *model.Run, task *model.Instance, limit int) (*dag.Rows, error)
}

// Package sqldest is the built-in CloudQuery destinations for SQLite, DuckDB
// and PostgreSQL. Their tables are those that CloudQuery's own plugins make, so
// either can carry on a database that the other filled.
package sqldest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/db"
)

// A Host is what a destination needs of the process.
type Host struct {
	Databases *db.Manager
	// Scratch is a folder for the run's files.
	Scratch string
	// Log, if set, is told of changes to tables that exist.
	Log io.Writer
	// Notify, if set, is told what the destination is waiting for.
	Notify func(string)
}

// An engine is a kind of database, named as CloudQuery's plugin is.
type engine string

const (
	sqlite   engine = "sqlite"
	duckDB   engine = "duckdb"
	postgres engine = "postgresql"
)

// Unsupported returns a key of a plugin's spec that only the real plugin
// supports, or nothing.
func Unsupported(kind string, inner *dag.Object) string {
	accepted := slices.Concat([]string{"connection_string", "batch_size", "batch_size_bytes", "batch_timeout"},
		map[engine][]string{duckDB: {"debug"}, postgres: {"pgx_log_level", "retry_on_deadlock"}}[engine(kind)])
	for key, value := range inner.All() {
		isOff := value == nil || key == "create_performance_indexes" && value == false
		if !isOff && !slices.Contains(accepted, key) {
			return key
		}
	}
	return ""
}

// Open returns the destination of a kind: sqlite, duckdb or postgresql. It
// connects when it first has to.
func Open(ctx context.Context, host Host, kind string, inner *dag.Object) (plugin.Destination, error) {
	if key := Unsupported(kind, inner); key != "" {
		return nil, fmt.Errorf("the built-in %s destination does not support %s; remove it, or use engine: cli", kind, key)
	}
	request, err := Request(kind, inner)
	if err != nil {
		return nil, err
	}
	request.Scratch, request.Notify = host.Scratch, host.Notify
	session, err := host.Databases.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	d := &destination{engine: engine(kind), log: host.Log, session: session}
	d.idle = time.AfterFunc(idleTimeout, d.pause)
	return d, nil
}

// Request says which database a plugin's spec is for.
func Request(kind string, inner *dag.Object) (db.Request, error) {
	value, _ := inner.Get("connection_string")
	text, _ := value.(string)
	if text == "" {
		return db.Request{}, errors.New("the spec needs connection_string, as text")
	}
	conn, err := engine(kind).connection(text)
	return db.Request{ConnID: "to " + kind, Connection: &conn}, err
}

// idleTimeout is how long a connection is kept for the next transaction. DuckDB
// writes its indexes out each time that it closes a file.
const idleTimeout = 200 * time.Millisecond

type destination struct {
	engine engine
	log    io.Writer

	mu      sync.Mutex
	session *db.Session
	idle    *time.Timer
	// pauseErr is kept for Close, as a pause has no caller.
	pauseErr error
}

// transact does work in one transaction, and may repeat it.
func (d *destination) transact(ctx context.Context, tables []string, work func(*db.Conn) error) error {
	names := make([]sqltext.Name, len(tables))
	for i, table := range tables {
		names[i] = sqltext.Name{table}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle.Stop()
	defer d.idle.Reset(idleTimeout)
	return d.session.Transact(ctx, names, work)
}

func (d *destination) pause() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pauseErr = errors.Join(d.pauseErr, d.session.Pause())
}

func (d *destination) Close(context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle.Stop()
	return errors.Join(d.pauseErr, d.session.Close())
}

func execAll(ctx context.Context, db *db.Conn, statements []string, args ...any) error {
	for _, statement := range statements {
		if err := db.Exec(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}

func inTable(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("table %s: %w", name, err)
}

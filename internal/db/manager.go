// Package db is how tasks reach databases. It runs scripts and writes tables in
// transactions, makes tasks take turns where they must, and brings tables from
// one connection to another. A database.Driver does the part that differs.
package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	sharing "github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// DefaultConnID is the connection of tasks that name none.
const DefaultConnID = "duckdb_default"

// A Manager opens sessions, and keeps them out of each other's way. A process has
// one, which is safe for concurrent use.
type Manager struct {
	connections *connection.Resolver
	drivers     map[string]database.Driver
	locks       locks
	spillDir    sharing.Path
	// placement is nil on a single machine.
	placement Placement
	// environment is nil in the main one.
	environment *Environment
}

// NewManager returns a manager with a driver for each conn_type. It opens nothing.
func NewManager(connections *connection.Resolver, drivers map[string]database.Driver) *Manager {
	return &Manager{
		connections: connections,
		drivers:     drivers,
		locks:       locks{held: map[lockKey]*lock{}},
	}
}

// A Request says which database a session is for.
type Request struct {
	// ConnID is DefaultConnID if empty.
	ConnID string
	// Connection, if set, is used with no look-up. ConnID only names it in errors.
	Connection *connection.Connection
	// HookParams override the connection's extras.
	HookParams *dag.Object
	// Scratch is a folder for the run's files, made if it is needed.
	Scratch string
	// Notify, if set, tells the user what the session is waiting for.
	Notify func(message string)
	// Reader names the person whose session this is, such as "ann on the SQL port",
	// for the log of a task that waits. The session then connects as previews do.
	Reader string
	// Cancel is called, from another goroutine, when a task that needs the file
	// alone has waited 30 s for a reader's open connection. The caller must then
	// stop what is running, and Pause or Close the session.
	Cancel func(cause error)

	// isForeign says that the database is not the environment's own.
	isForeign bool
	// base is the main environment's file, if the database reads through to one.
	base string
}

// Open starts a session, which the caller must close. Sessions may have to
// take turns, so close one before using the next.
func (m *Manager) Open(ctx context.Context, request Request) (*Session, error) {
	request.ConnID = cmp.Or(request.ConnID, DefaultConnID)
	if request.HookParams.Len() > 0 {
		m.connections.Mask("hook_params", request.HookParams)
	}
	conn, driver, err := m.find(ctx, request)
	if err != nil {
		return nil, err
	}
	if m.environment != nil {
		return m.enter(ctx, driver, conn, request)
	}
	return m.open(driver, conn, request)
}

// openMemory starts a session on a DuckDB database of its own.
func (m *Manager) openMemory(like Request) (*Session, error) {
	const kind = "duckdb"
	driver, found := m.drivers[kind]
	if !found {
		return nil, errors.New("files are read and written by DuckDB, which has no driver here")
	}
	like.ConnID, like.HookParams = kind, new(dag.Object).Set("database", database.InMemory)
	like.isForeign = false
	return m.open(driver, connection.Connection{Type: kind}, like)
}

func (m *Manager) open(driver database.Driver, conn connection.Connection, request Request) (*Session, error) {
	if request.Notify == nil {
		request.Notify = func(string) {}
	}
	source, err := driver.Resolve(conn, request.HookParams)
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", request.ConnID, err)
	}
	return &Session{
		manager: m, request: request, source: source, dialect: driver.Dialect(),
		readOnly: request.Reader != "", names: map[dag.Table]sqltext.Name{},
	}, nil
}

func (m *Manager) find(ctx context.Context, request Request) (conn connection.Connection, _ database.Driver, err error) {
	if request.Connection != nil {
		conn = *request.Connection
		m.connections.Mask("password", conn.Password)
		m.connections.Mask("extra", conn.Extra)
	} else if conn, err = m.connections.Get(ctx, request.ConnID); err != nil {
		return conn, nil, err
	}
	driver, found := m.drivers[conn.Type]
	if !found && conn.Type == "mysql" {
		return conn, nil, fmt.Errorf("connection %s is MySQL, which Pintail reads only as the from_conn_id of extract", request.ConnID)
	} else if !found {
		return conn, nil, fmt.Errorf("connection %s has conn_type %q, which is not a database that Pintail can open%s",
			request.ConnID, conn.Type, suggest.Hint(conn.Type, slices.Sorted(maps.Keys(m.drivers))))
	}
	return conn, driver, nil
}

// CheckSyntax parses SQL for a connection. It runs nothing, and opens none of
// the user's files. If the connection is not defined, the error matches
// connection.ErrNotFound.
func (m *Manager) CheckSyntax(ctx context.Context, connID string, sql sqlbuild.SQL) error {
	_, driver, err := m.find(ctx, Request{ConnID: cmp.Or(connID, DefaultConnID)})
	if err != nil {
		return err
	}
	if _, isTable := sqlbuild.AsTable(sql, driver.Dialect().Syntax()); isTable {
		return nil
	}
	statements, err := sqlbuild.Offline(driver.Dialect()).Compile(sqlbuild.Script{SQL: sql})
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if err := driver.CheckSyntax(ctx, statement.Text); err != nil {
			return statement.Locate(err)
		}
	}
	_, err = checkTransactions(statements)
	return err
}

// Test opens a connection, and runs a query on it. It does not wait long for a lock.
func (m *Manager) Test(ctx context.Context, conn connection.Connection) error {
	request := Request{ConnID: conn.ID, Connection: &conn}
	if remote, err := m.remote(ctx, request); err != nil {
		return err
	} else if remote != nil {
		return remote.Test(ctx, conn)
	}
	session, err := m.Open(ctx, request)
	if err != nil {
		return err
	}
	if err = session.connectOrGiveUp(ctx, database.Access{}); err == nil {
		err = session.conn.Exec(ctx, "SELECT 1")
	}
	return errors.Join(err, session.Close())
}

// Close closes at once the databases that no session is using.
func (m *Manager) Close() error {
	var err error
	for _, driver := range m.drivers {
		err = errors.Join(err, driver.Close())
	}
	return err
}

// Package duckdb is the database driver for DuckDB files, in-memory databases
// and MotherDuck.
//
// It calls DuckDB's C API rather than database/sql, whose driver computes a
// whole result before the first row, rounds the numbers in JSON and forgets
// the order of a struct's fields.
package duckdb

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/storage"
)

// Options configure a Driver.
type Options struct {
	// Home is the folder where databases with no file of their own spill.
	Home string
	// Connections finds the connections that a DuckDB connection refers to.
	Connections *connection.Resolver
	// Files serves the remote paths in SQL.
	Files *storage.Client
	// Patience is how long a task waits for readers before it cancels them, and 30 s if zero.
	Patience time.Duration
}

// A Driver opens DuckDB databases. A process must have only one, since two
// instances of one file would lose each other's writes.
type Driver struct {
	options Options
	pool    pool
	budget  budget
}

// NewDriver returns a driver. Nothing of DuckDB runs until it is needed.
func NewDriver(options Options) *Driver {
	return &Driver{options: options, pool: pool{
		leases: map[string]*lease{}, changed: make(chan struct{}), patience: cmp.Or(options.Patience, 30*time.Second),
	}}
}

// Dialect returns DuckDB's.
func (d *Driver) Dialect() database.Dialect { return dialect{} }

// Resolve reads a duckdb connection.
func (d *Driver) Resolve(conn connection.Connection, hookParams *dag.Object) (database.Source, error) {
	config, err := readConfig(conn, hookParams)
	if err != nil {
		return nil, err
	}
	return &source{driver: d, config: config}, nil
}

// CheckSyntax parses a statement, in a database that can reach no file.
func (d *Driver) CheckSyntax(_ context.Context, statement string) error {
	// With any other error it parses, and may well run in its own database.
	if message := sqlparse.SyntaxError(statement); strings.HasPrefix(message, "Parser Error") {
		return newStatementError(message)
	}
	return nil
}

// Close closes the instances that no session is using, and waits until their
// files are unlocked.
func (d *Driver) Close() error {
	d.pool.closeIdle()
	return nil
}

// Package duckdb is the database driver for DuckDB files, in-memory databases
// and MotherDuck.
//
// It calls DuckDB's C API rather than database/sql, whose driver computes a
// whole result before the first row, rounds the numbers in JSON and forgets
// the order of a struct's fields.
package duckdb

import (
	"context"
	"errors"
	"strings"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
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
}

// A Driver opens DuckDB databases. A process must have only one, since two
// instances of one file would lose each other's writes.
type Driver struct {
	options Options
	pool    pool
	budget  budget

	parserMu sync.Mutex
	parser   *instance
}

// NewDriver returns a driver. Nothing of DuckDB runs until it is needed.
func NewDriver(options Options) *Driver {
	return &Driver{options: options, pool: pool{leases: map[string]*lease{}, changed: make(chan struct{})}}
}

// Dialect returns DuckDB's.
func (d *Driver) Dialect() database.Dialect { return db.DuckDB{} }

// Resolve reads a duckdb connection.
func (d *Driver) Resolve(conn connection.Connection, hookParams *dag.Object) (database.Source, error) {
	config, err := readConfig(conn, hookParams)
	if err != nil {
		return nil, err
	}
	return &source{driver: d, config: config}, nil
}

// CheckSyntax parses a statement, in a database that can reach no file.
func (d *Driver) CheckSyntax(_ context.Context, statement string) (err error) {
	if sqltext.Significant(statement).At(0).Is("PRAGMA", "IMPORT") {
		return nil // DuckDB starts on these while it parses them.
	}
	d.parserMu.Lock()
	defer d.parserMu.Unlock()
	if d.parser == nil {
		d.parser, err = start(database.InMemory, map[string]string{"enable_external_access": "false", "threads": "1"})
		if err != nil {
			return err
		}
	}
	parsed, _, err := d.parser.control.parse(statement)
	api.DestroyExtracted(&parsed)
	var failed *statementError
	if errors.As(err, &failed) && !strings.HasPrefix(failed.message, "Parser Error") {
		return nil // It parses, and may well run in its own database.
	}
	return err
}

// Close closes the instances that no session is using, and waits until their
// files are unlocked.
func (d *Driver) Close() error {
	d.pool.closeIdle()
	d.parserMu.Lock()
	defer d.parserMu.Unlock()
	if d.parser != nil {
		d.parser.close()
		d.parser = nil
	}
	return nil
}

// Package sqlite is the database driver for SQLite files and in-memory databases.
//
// SQLite lets any column hold any value, so a declared type is only a claim:
// a column has that type while all its values fit it, and otherwise the type
// that its values need.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/storage"
)

// A Driver opens SQLite databases. It holds nothing open between sessions.
type Driver struct{}

// NewDriver returns a driver.
func NewDriver() *Driver { return &Driver{} }

// Dialect says how SQL is written for SQLite.
func (*Driver) Dialect() database.Dialect { return dialect{} }

// Resolve reads a sqlite connection.
func (*Driver) Resolve(conn connection.Connection, hookParams *dag.Object) (database.Source, error) {
	config, err := readConfig(conn, hookParams)
	if err != nil {
		return nil, err
	}
	return source{config}, nil
}

// CheckSyntax parses a statement in an empty database.
func (*Driver) CheckSyntax(ctx context.Context, statement string) error {
	empty, err := open(ctx, inMemory(), func(string) {})
	if err != nil {
		return err
	}
	defer empty.raw.Close()
	// SQLite starts on a PRAGMA while it parses it, unless told to ignore it.
	empty.raw.RegisterAuthorizer(ignorePragmas)
	if err := empty.parse(statement); err != nil && isSyntaxError(err) {
		return empty.locate(statement, err)
	}
	return nil
}

// Close does nothing, since each session closes its own connection.
func (*Driver) Close() error { return nil }

// A source is a database as one session wants it.
type source struct{ config }

func (s source) Location() string { return s.location }

func (source) Isolates([]sqltext.Tokens) bool { return false }

func (source) Files(context.Context, func(string)) (*storage.Client, error) {
	return nil, errors.New("SQLite cannot read or write paths; use load and export")
}

func (s source) Connect(ctx context.Context, access database.Access) (database.Conn, error) {
	isNew, err := s.prepareFile(access)
	if err != nil {
		return nil, err
	}
	link, err := open(ctx, s.config, access.Notify)
	if err != nil {
		return nil, err
	}
	if err = registerFunctions(link.raw); err == nil && isNew {
		err = link.exec(ctx, "PRAGMA page_size = 16384") // Whole tables are written in fewer calls.
	}
	if err != nil {
		return nil, errors.Join(err, link.raw.Close())
	}
	return &conn{link: link, notify: access.Notify}, nil
}

// prepareFile makes the folder of a file that is missing, if it may be made.
func (s source) prepareFile(access database.Access) (isNew bool, err error) {
	if s.location == database.InMemory {
		return false, nil
	}
	switch _, err := os.Stat(s.location); {
	case !errors.Is(err, fs.ErrNotExist):
		return false, err
	case access.Inspect || !s.makesFile():
		return false, fmt.Errorf("%w: %s", database.ErrNoDatabase, s.location)
	}
	return true, os.MkdirAll(filepath.Dir(s.location), 0o777)
}

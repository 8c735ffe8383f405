// Package postgres is the driver for postgres connections.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/storage"
)

// patience is how long a server has to answer a cancellation or a goodbye.
const patience = 5 * time.Second

// NewDriver returns the driver. It keeps no connections between sessions, since
// no reset undoes all that a script can do to one.
func NewDriver() database.Driver { return driver{} }

type driver struct{}

func (driver) Dialect() database.Dialect { return dialect{} }

func (driver) Resolve(conn connection.Connection, hookParams *dag.Object) (database.Source, error) {
	settings, err := readSettings(conn, hookParams)
	if err != nil {
		return nil, err
	}
	config, location, err := settings.configure()
	if err != nil {
		return nil, err
	}
	return source{config, location}, nil
}

// CheckSyntax accepts everything, as only a server knows its grammar.
func (driver) CheckSyntax(context.Context, string) error { return nil }

func (driver) Close() error { return nil }

type source struct {
	config   *pgconn.Config
	location string
}

func (s source) Location() string { return s.location }

func (source) Isolates([]sqltext.Tokens) bool { return false }

func (source) Files(context.Context, func(string)) (*storage.Client, error) {
	return nil, errors.New("PostgreSQL cannot read or write paths; use load and export")
}

func (s source) Connect(ctx context.Context, access database.Access) (database.Conn, error) {
	c := &conn{notify: access.Notify, types: builtInTypes()}
	if c.notify == nil {
		c.notify = func(string) {}
	}
	var err error
	c.server, err = s.dial(ctx, c.notify)
	if codeOf(err) == noSuchDatabase && access.Inspect {
		return nil, fmt.Errorf("%w: %w", database.ErrNoDatabase, err)
	} else if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", s.location, err)
	}
	if err := c.setUp(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// dial waits, within the connect timeout, for a server that is full or starting.
func (s source) dial(ctx context.Context, notify func(string)) (*pgconn.PgConn, error) {
	config := s.config.Copy()
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.Routine == "exec_stmt_raise" {
			notify(notice.Severity + ": " + notice.Message)
		}
	}
	for began, first := time.Now(), true; ; first = false {
		server, err := pgconn.ConnectConfig(ctx, config)
		if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
			err = explain(ctx, failed.Unwrap(), "")
		}
		if code := codeOf(err); code != tooManyConnections && code != cannotConnectNow || time.Since(began) > config.ConnectTimeout {
			return server, err
		}
		if first {
			notify("waiting for PostgreSQL: " + err.Error())
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// setUp makes the settings that a pooler would refuse at start-up.
func (c *conn) setUp(ctx context.Context) error {
	// A client that is cut off would otherwise keep its locks for hours.
	const probes = "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 5"
	if err := c.script(ctx, "SET intervalstyle = postgres; SET bytea_output = hex; SET extra_float_digits = 3", probes); err != nil {
		return err
	}
	// With this a query ends soon after its client dies. Old servers and those on Windows lack it.
	if err := c.script(ctx, "SET client_connection_check_interval = '1s'"); codeOf(err) == "" {
		return err
	}
	return nil
}

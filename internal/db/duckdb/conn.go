package duckdb

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
)

// A conn is a session's connection. It is never reused, so temporary tables
// and open transactions end with it.
type conn struct {
	*link
	source  *source
	lease   *lease
	request *request
	spoilt  bool
	notify  func(message string)
}

func (c *conn) Run(ctx context.Context, statement string, args []any, sink database.RowSink) error {
	err := c.run(ctx, statement, args, sink)
	c.spoilt = c.spoilt || spoils(err)
	if guard := c.lease.instance.guard; guard != nil {
		guard.renew()
	}
	var failed *statementError
	if locked := lockedFile(err); locked != "" && errors.As(err, &failed) {
		path, pathErr := db.RealPath(locked)
		if pathErr != nil || sameFile(path, c.source.config.path) {
			return fmt.Errorf("%s is the task's own database, so use its tables directly", locked)
		}
		c.source.met, failed.busy = append(c.source.met, path), true
	}
	return err
}

// Begin takes no lock, as one process at a time has the file.
func (c *conn) Begin(ctx context.Context, _ sqltext.Name) error { return c.Run(ctx, "BEGIN", nil, nil) }

func (c *conn) Describe(ctx context.Context, query string, args []any) ([]dag.Column, error) {
	var described firstValue
	err := c.Run(ctx, "SELECT * FROM ("+query+") LIMIT 0", args, &described)
	return described.columns, err
}

func (c *conn) Columns(ctx context.Context, table sqltext.Name) ([]database.StoredColumn, error) {
	columns, err := c.Describe(ctx, "FROM "+table.String(), nil)
	stored := make([]database.StoredColumn, len(columns))
	for i, column := range columns {
		stored[i] = database.StoredColumn{Column: column, Native: column.Type}
	}
	return stored, err
}

func (c *conn) MakeSchema(ctx context.Context, table sqltext.Name) error {
	schema := table[:len(table)-1]
	if len(schema) == 0 {
		return nil
	}
	if strings.EqualFold(schema[0], "temp") {
		return errors.New("DuckDB drops the tables in temp as soon as their task ends; choose another schema")
	}
	if len(schema) == 1 {
		// In shop.duckdb, shop.orders already means a table of the main schema,
		// and a schema called shop would make it ambiguous.
		isDatabase, err := c.value(ctx, "SELECT count(*) > 0 FROM duckdb_databases() WHERE lower(database_name) = lower($1)", schema[0])
		if err != nil || isDatabase == true {
			return err
		}
	}
	return c.exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+schema.String())
}

func (c *conn) Close() error {
	c.close()
	c.source.driver.pool.release(c.lease, c.request, c.spoilt)
	return nil
}

package db

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// CompileHere compiles a query with the connection's own tables. It brings none
// over, and fails if the query refers to one of another database.
func (c *Conn) CompileHere(ctx context.Context, sql sqlbuild.SQL, parameters any) (sqlbuild.Statement, error) {
	s := c.session
	query, err := sqlbuild.AsQuery(sql, s.Syntax())
	if err != nil {
		return sqlbuild.Statement{}, err
	}
	statements, err := sqlbuild.Renderer{
		ValueDialect: s.dialect,
		Describe:     func(query string) ([]dag.Column, error) { return c.Describe(ctx, query, nil) },
		Name: func(table dag.Table) (sqltext.Name, error) {
			if table.File != "" || table.ConnID != "" && databaseOf(table) != s.database() && table.Database != s.source.Location() {
				return nil, fmt.Errorf("table %s is in another database", table.Name)
			}
			return s.StoredName(table)
		},
	}.Compile(sqlbuild.Script{SQL: query, Parameters: parameters})
	if err != nil {
		return sqlbuild.Statement{}, err
	}
	return statements[0], nil
}

// Fingerprint gives a hash of a DuckDB table's columns, and of its rows in their
// order. It is the same before and after the commit that makes the table.
func (c *Conn) Fingerprint(ctx context.Context, table sqltext.Name) (string, error) {
	columns, err := c.Describe(ctx, selectAll(table), nil)
	if err != nil {
		return "", err
	}
	// Until they are committed, rows are numbered from this.
	const firstLocalRow = "36028797018960000"
	hashed := []string{"rowid % " + firstLocalRow}
	if sqlbuild.FindColumn(columns, "rowid") >= 0 {
		hashed[0] = "row_number() OVER ()"
	}
	for _, column := range columns {
		name := sqltext.QuoteName(column.Name)
		// Other types have values that differ and yet hash alike, such as -0.0 and 0.0, or 1 month and 30 days.
		if !slices.Contains([]string{"BIGINT", "INTEGER", "SMALLINT", "TINYINT", "BOOLEAN", "VARCHAR", "BLOB", "DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"}, column.Type) {
			name += "::VARCHAR"
		}
		hashed = append(hashed, name)
	}
	rows, err := c.Fetch(ctx, fmt.Sprintf("SELECT count(*), sum(hash(h))::VARCHAR FROM (SELECT hash(%s) AS h FROM %s)", strings.Join(hashed, ", "), table))
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, columns, rows))), err
}

// DatabaseFiles lists the files that hold a session's DuckDB tables: its own, and
// in an environment the main one's. There are none for any other database.
func (s *Session) DatabaseFiles() (paths []string) {
	if file, isFile := s.file(); isFile && s.Syntax() == sqltext.DuckDB {
		if paths = []string{file.Path}; s.request.base != "" {
			paths = append(paths, s.request.base)
		}
	}
	return paths
}

// An Observer looks at a write to one table just before it is committed, and so
// sees the database just as the write's query did.
type Observer struct {
	// File is the database's.
	File  string
	Table sqltext.Name
	// Look must change nothing. If it fails, the write is done again without it.
	Look func(*Conn) error

	failed bool
}

type observerKey struct{}

// WithObserver has the writes under ctx shown to an observer.
func WithObserver(ctx context.Context, o *Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, o)
}

func (c *Conn) showObserver(ctx context.Context, table sqltext.Name) error {
	o, _ := ctx.Value(observerKey{}).(*Observer)
	if o == nil || o.failed || o.File != c.session.source.Location() || !slices.Equal(o.Table, table) {
		return nil
	}
	if err := o.Look(c); err != nil {
		// The failure may have aborted the transaction, whose commit would then store nothing.
		o.failed = true
		return errors.Join(database.ErrConflict, err)
	}
	return nil
}

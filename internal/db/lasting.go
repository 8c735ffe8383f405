package db

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// CompileLasting compiles a query that must still work after the session and its
// run have ended, as a view's must. It may refer only to this database's named tables.
func (s *Session) CompileLasting(ctx context.Context, sql sqlbuild.SQL) (sqlbuild.Statement, error) {
	query, err := sqlbuild.AsQuery(sql, s.Syntax())
	if err != nil {
		return sqlbuild.Statement{}, err
	}
	statements, err := s.renderer(ctx, s.lastingName).Compile(sqlbuild.Script{SQL: query})
	if err != nil {
		return sqlbuild.Statement{}, err
	} else if len(statements[0].Args) > 0 {
		return sqlbuild.Statement{}, errors.New("a view cannot hold so large a value; put it in a table")
	}
	return statements[0], nil
}

func (s *Session) lastingName(ctx context.Context, table dag.Table) (sqltext.Name, error) {
	switch {
	case table.Temporary || table.File != "":
		return nil, fmt.Errorf("a view outlasts its run, but %s is dropped with it; give the task that makes it an output_table", table.Name)
	case table.ConnID != "" && databaseOf(table) != s.database() && table.Database != s.source.Location():
		return nil, fmt.Errorf("a view reads only tables on its own connection, %s, but %s is on %s; set conn_id, or use transform to copy the rows",
			s.request.ConnID, table.Name, table.ConnID)
	}
	name, err := s.StoredName(table)
	if err != nil || len(name) > 1 || s.Syntax() != sqltext.DuckDB {
		return name, err
	}
	// DuckDB would look for a bare name in the view's own schema first.
	err = s.Use(ctx, func(conn *Conn) error {
		rows, err := conn.Fetch(ctx, "SELECT current_schema()")
		if err == nil {
			name = sqltext.Name{fmt.Sprint(rows[0][0]), name.Last()}
		}
		return err
	})
	return name, err
}

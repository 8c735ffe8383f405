package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// Read gives a table's rows to sink, in order. It reads from a copy, so the
// sink may take its time and use any database, that of the table too.
func (m *Manager) Read(ctx context.Context, table dag.Table, sink database.RowSink) error {
	remote, err := m.remoteOf(ctx, table)
	if err != nil {
		return err
	}
	if table.File == "" && remote == nil {
		var dir string
		defer func() { _ = os.RemoveAll(dir) }() // The rows have been read all the same.
		var few *dag.Rows
		err := m.withSessionOf(ctx, table, func(s *Session) (err error) {
			table.ConnID, s.readOnly = s.request.ConnID, true
			return s.reading(ctx, table, func(query sqlbuild.Statement) error {
				if few, err = s.conn.Query(ctx, fmt.Sprintf("%s LIMIT %d", query.Text, database.BatchRows)); err != nil || len(few.Values) < database.BatchRows {
					return err
				}
				if dir, err = os.MkdirTemp("", "pintail-rows-"); err != nil {
					return err
				}
				table.File = filepath.Join(dir, "rows.parquet")
				return s.export(ctx, query, table.File)
			})
		})
		if err != nil {
			return err
		}
		if table.File == "" {
			return Replay(few, sink)
		}
	}
	session, err := m.openMemory(Request{})
	if err != nil {
		return err
	}
	defer session.Close() // It has nothing to save, and the sink may panic.
	table.ConnID = cmp.Or(table.ConnID, DefaultConnID)
	return session.reading(ctx, table, func(query sqlbuild.Statement) error { return session.conn.RunCompiled(ctx, query, sink) })
}

// reading does work with a connection, and the query for all of a table.
func (s *Session) reading(ctx context.Context, table dag.Table, work func(query sqlbuild.Statement) error) error {
	name, err := s.resolveTable(ctx, table)
	if err != nil {
		return err
	}
	return s.retrying(ctx, nil, func() error { return work(sqlbuild.Statement{Text: selectAll(name)}) })
}

// Call is Execute for Go code. An argument may also be a []byte, or a table,
// which stands for itself. The rows have no limit, and go to sink, which gets
// the columns again if the script is repeated.
func (s *Session) Call(ctx context.Context, text string, args []any, sink database.RowSink) error {
	// To let go of a database in memory, while a table is brought over, would lose it.
	s.pinned = s.InMemory()
	for _, statement := range s.Syntax().Split(text) {
		if s.pinned && s.conn != nil && s.source.Isolates([]sqltext.Tokens{s.Syntax().Significant(statement.Text)}) {
			return errors.New("a database in memory would be lost by opening a database file now; do that in the first call, or pass a table from the file's connection")
		}
	}
	script, err := sqlbuild.WithArguments(s.dialect, text, args)
	if err != nil {
		return err
	}
	return s.runScript(ctx, script, sink, false)
}

// Rest readies a session to be left idle. It forgets the tables that it brought
// over, which may change, and lets go of a DuckDB file, which others wait for.
func (s *Session) Rest() error {
	clear(s.names)
	s.imports = nil
	if s.Syntax() != sqltext.DuckDB {
		return nil
	}
	return s.Pause()
}

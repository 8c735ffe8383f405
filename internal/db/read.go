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
func (h *Manager) Read(ctx context.Context, table dag.Table, sink database.RowSink) error {
	holder, err := h.remoteOf(ctx, table)
	if err != nil {
		return err
	}
	if table.File == "" && holder == nil {
		var dir string
		defer func() { _ = os.RemoveAll(dir) }() // The rows have been read all the same.
		var few *dag.Rows
		err := h.visit(ctx, table, func(s *Session) (err error) {
			table.ConnID, s.inspects = s.request.ConnID, true
			return s.reading(ctx, table, func(query sqlbuild.Statement) error {
				if few, err = s.fetch(ctx, fmt.Sprintf("%s LIMIT %d", query.Text, database.BatchRows)); err != nil || len(few.Values) < database.BatchRows {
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
	session, err := h.openMemory(Request{})
	if err != nil {
		return err
	}
	defer session.Close() // It has nothing to save, and the sink may panic.
	table.ConnID = cmp.Or(table.ConnID, DefaultConnID)
	return session.reading(ctx, table, func(query sqlbuild.Statement) error { return session.run(ctx, query, sink) })
}

// reading does work with a connection, and the query for all of a table.
func (s *Session) reading(ctx context.Context, table dag.Table, work func(query sqlbuild.Statement) error) error {
	name, err := s.reach(ctx, table)
	if err != nil {
		return err
	}
	return s.retrying(ctx, nil, func() error { return work(sqlbuild.Statement{Text: selectAll(name)}) })
}

// Replay gives a result to a sink.
func Replay(rows *dag.Rows, sink database.RowSink) error {
	err := sink.Columns(rows.Columns)
	for i := 0; err == nil && i < len(rows.Values); i++ {
		err = sink.Row(rows.Values[i])
	}
	return err
}

// Call is Execute for Go code. An argument may also be a []byte, or a table,
// which stands for itself. The rows have no limit, and go to sink, which gets
// the columns again if the script is repeated.
func (s *Session) Call(ctx context.Context, text string, args []any, sink database.RowSink) error {
	// To let go of a database in memory, while a table is brought over, would lose it.
	s.pinned = s.source.Location() == database.InMemory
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

// AddRows is WriteRows for a session that writes more than once, so that even
// in memory the table may exist.
func (s *Session) AddRows(ctx context.Context, write Write, columns []dag.Column, rows database.Batches) (dag.Table, error) {
	if s.source.Location() != database.InMemory || write.Table == "" || cmp.Or(write.IfExists, database.Replace) == database.Replace {
		return s.WriteRows(ctx, write, columns, rows)
	}
	job, err := s.planWrite(ctx, write)
	if err != nil {
		return dag.Table{}, err
	}
	job.keepsRows = true
	return job.finish(ctx, func(alone bool) error {
		if err := job.attempt(ctx, input{columns: columns, rows: rows}, alone); err != nil {
			return finalError{err}
		}
		return nil
	})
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

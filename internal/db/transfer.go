package db

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// resolveTable returns the name by which this session can read a table, and brings
// the table over first if it is in another database.
func (s *Session) resolveTable(ctx context.Context, table dag.Table) (name sqltext.Name, err error) {
	if name, known := s.names[table]; known {
		return name, nil
	}
	switch {
	case table.File != "" && s.Syntax() == sqltext.DuckDB:
		name, err = s.importSpilled(ctx, table)
	case table.File != "" || table.ConnID != "" && databaseOf(table) != s.database() && table.Database != s.source.Location():
		name, err = s.fetchTable(ctx, table)
	default:
		name, err = s.StoredName(table)
	}
	if err == nil {
		s.names[table] = name
	}
	return name, err
}

// database is where this session's tables go. Only hook_params can make that
// another database than its connection's.
func (s *Session) database() databaseRef {
	if s.request.HookParams.Len() == 0 {
		return databaseRef{connID: s.request.ConnID}
	}
	return databaseRef{s.request.ConnID, s.portableLocation()}
}

// fetchTable brings a table over, unless its database turns out to be this session's.
func (s *Session) fetchTable(ctx context.Context, table dag.Table) (name sqltext.Name, err error) {
	if remote, err := s.manager.remoteOf(ctx, table); err != nil {
		return nil, err
	} else if remote != nil {
		return s.bringFromRemote(ctx, remote, table)
	}
	visit := func(ctx context.Context, work func(other *Session, query sqlbuild.Statement) error) error {
		err := s.manager.withSessionOf(ctx, table, func(other *Session) error {
			other.request.Notify, other.readOnly = s.request.Notify, true
			query, err := other.compileQuery(ctx, sqlbuild.Value(table), nil)
			if err != nil {
				return err
			}
			return work(other, query.Generated())
		})
		if err != nil {
			return fmt.Errorf("bringing table %s over from %s: %w", table.Name, table.ConnID, err)
		}
		return nil
	}
	err = visit(ctx, func(other *Session, query sqlbuild.Statement) (err error) {
		switch {
		case table.File == "" && other.Syntax() == s.Syntax() && other.source.Location() == s.source.Location():
			name, err = s.StoredName(table)
		case s.sharesFilesWith(other):
			name, err = s.bringByFile(ctx, table.Name, other, query)
		}
		return err
	})
	if name != nil || err != nil {
		return name, err
	}
	return s.addImport(ctx, table.Name, func(ctx context.Context, name sqltext.Name) error {
		return visit(ctx, func(other *Session, query sqlbuild.Statement) error { return s.copyFrom(ctx, other, query, name) })
	})
}

// Bring makes another session's query or table readable here, and returns a
// query for its rows. The other session must stay open while that is in use.
func (s *Session) Bring(ctx context.Context, from *Session, query sqlbuild.SQL) (sqlbuild.SQL, error) {
	if from == s {
		return query, nil
	}
	compiled, err := from.compileQuery(ctx, query, nil)
	if err != nil {
		return sqlbuild.SQL{}, err
	}
	var name sqltext.Name
	if s.sharesFilesWith(from) {
		name, err = s.bringByFile(ctx, "rows", from, compiled)
	} else {
		name, err = s.addImport(ctx, "rows", func(ctx context.Context, name sqltext.Name) error {
			return s.copyFrom(ctx, from, compiled, name)
		})
	}
	return sqlbuild.Text(selectAll(name)), err
}

// addImport names a temporary table, which load makes now if there is a
// connection, and again on each new one.
func (s *Session) addImport(ctx context.Context, label string, load func(context.Context, sqltext.Name) error) (sqltext.Name, error) {
	name := s.dialect.Temporary(fmt.Sprintf("%s_%s", asWord(label), shortHash(fmt.Sprint(len(s.imports)))))
	s.imports = append(s.imports, func(ctx context.Context) error { return load(ctx, name) })
	if s.conn == nil {
		return name, nil
	}
	return name, load(ctx, name)
}

// copyFrom streams the rows of another session's query into a table here.
func (s *Session) copyFrom(ctx context.Context, other *Session, query sqlbuild.Statement, table sqltext.Name) error {
	return other.retrying(ctx, []sqlbuild.Statement{query}, func() error {
		rows, err := other.unload(ctx, query)
		if err == nil {
			_, err = s.conn.Fill(ctx, table, rows)
		}
		return err
	})
}

// unload returns the rows of a query, which runs when they are read.
func (s *Session) unload(ctx context.Context, query sqlbuild.Statement) (Input, error) {
	columns, err := s.conn.Describe(ctx, query.Text, query.Args)
	return Input{Columns: columns, Rows: pipe(ctx, func(ctx context.Context, send func(*database.Batch) error) error {
		return query.Locate(s.conn.Unload(ctx, query.Text, query.Args, columns, send))
	})}, query.Locate(err)
}

// sharesFilesWith reports whether both sessions are on DuckDB. Then a file
// keeps every type, and tasks that cross hold one database at a time, so they
// cannot deadlock.
func (s *Session) sharesFilesWith(other *Session) bool {
	return s.Syntax() == sqltext.DuckDB && other.Syntax() == sqltext.DuckDB
}

func (s *Session) bringByFile(ctx context.Context, label string, other *Session, query sqlbuild.Statement) (sqltext.Name, error) {
	if err := s.makeTransferDir(); err != nil {
		return nil, err
	}
	if !s.pinned {
		if err := s.disconnect(); err != nil {
			return nil, err
		}
	}
	file := filepath.Join(s.transferDir, fmt.Sprintf("%d.parquet", len(s.imports)))
	if err := other.retrying(ctx, []sqlbuild.Statement{query}, func() error { return other.export(ctx, query, file) }); err != nil {
		return nil, err
	}
	return s.importFile(ctx, label, file)
}

func (s *Session) importFile(ctx context.Context, label, file string) (sqltext.Name, error) {
	return s.addImport(ctx, label, func(ctx context.Context, name sqltext.Name) error {
		return s.conn.Conn.(database.Archiver).Import(ctx, name, file)
	})
}

// export writes a query's rows to a Parquet file, through DuckDB if this is not it.
func (s *Session) export(ctx context.Context, query sqlbuild.Statement, file string) error {
	if archiver, ok := s.conn.Conn.(database.Archiver); ok {
		return query.Locate(archiver.Export(ctx, query.Text, query.Args, file))
	}
	duckDB, err := s.DuckDBSession(ctx)
	if err != nil {
		return err
	}
	return duckDB.connected(ctx, nil, func() error {
		name := duckDB.dialect.Temporary("_pintail_export")
		if err := duckDB.copyFrom(ctx, s, query, name); err != nil {
			return err
		}
		return duckDB.export(ctx, sqlbuild.Statement{Text: selectAll(name)}, file)
	})
}

func (s *Session) makeTransferDir() (err error) {
	if s.transferDir != "" {
		return nil
	}
	if s.request.Scratch != "" {
		if err := os.MkdirAll(s.request.Scratch, 0o700); err != nil {
			return err
		}
	}
	s.transferDir, err = os.MkdirTemp(s.request.Scratch, "transit-")
	return err
}

func (s *Session) removeTransferDir() error {
	if s.transferDir == "" {
		return nil
	}
	return os.RemoveAll(s.transferDir)
}

package db

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
)

// SpillDir is where a database that must leave the project untouched would spill.
func SpillDir() string { return filepath.Join(os.TempDir(), "pintail-spill-"+rand.Text()) }

// Glance runs a query on a DuckDB file, which it opens read-only and with none
// of its connection's settings. It fails at once if the file is locked.
func (m *Manager) Glance(ctx context.Context, file, query string, sink database.RowSink) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request := Request{
		Connection: &connection.Connection{Type: "duckdb"},
		HookParams: new(dag.Object).Set("database", file).Set("read_only", true).Set("temp_directory", SpillDir()),
		Notify:     func(string) { cancel(errors.New("it is in use")) },
	}
	if remote, err := m.remote(ctx, request); err != nil {
		return err
	} else if remote != nil {
		return errors.New("another machine has it")
	}
	s, err := m.Open(ctx, request)
	if err != nil {
		return err
	}
	if err = s.connect(ctx, database.Access{Inspect: true}); err == nil {
		err = s.conn.Run(context.WithoutCancel(ctx), query, nil, sink)
	}
	if errors.Is(err, context.Canceled) {
		err = context.Cause(ctx)
	}
	return errors.Join(err, s.Close())
}

// FileBehind gives the main environment's file for a connection, if this is another environment.
func (m *Manager) FileBehind(ctx context.Context, connID string) string {
	if m.environment == nil {
		return ""
	}
	main, err := m.OpenMain(ctx, connID) // It never connects, so has nothing to close.
	if err != nil {
		return ""
	}
	if file, isFile := main.file(); isFile {
		return file.Path
	}
	return ""
}

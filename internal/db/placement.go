package db

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// ErrUnreachable says that the machine which has a file does not answer.
var ErrUnreachable = errors.New("the file's machine does not answer")

// A Placement knows which of several machines has each file.
type Placement interface {
	// Admit fails unless this process may open a file, which it may then make,
	// unless that is ReadOnly.
	Admit(ctx context.Context, file database.File) error
	// RemoteDB returns the machine to ask about a file, or nil if that is this one.
	RemoteDB(ctx context.Context, file database.File) (RemoteDB, error)
}

// A RemoteDB does on another machine what the Manager's methods of the same names do.
type RemoteDB interface {
	Preview(ctx context.Context, table dag.Table, limit int) (*dag.Rows, error)
	Count(ctx context.Context, table dag.Table) (int64, error)
	Exists(ctx context.Context, table dag.Table) (bool, error)
	Discard(ctx context.Context, runKey string, tables []dag.Table) error
	Catalog(ctx context.Context, connID string, limit int) (tables []Listed, more bool, err error)
	Test(ctx context.Context, conn connection.Connection) error
	Query(ctx context.Context, query QueryRequest, sink database.RowSink) error
	// Export leaves the file on the caller's machine.
	Export(ctx context.Context, table dag.Table, file string) error
}

// SetPlacement has the manager respect a placement. Call it before the manager is used.
func (m *Manager) SetPlacement(placement Placement) { m.placement = placement }

// FileOf returns the file that a request is for. It opens nothing. A request
// that cannot be read has none, and fails when it is used.
func (m *Manager) FileOf(ctx context.Context, request Request) (database.File, bool) {
	session, err := m.Open(ctx, request) // It never connects, so has nothing to close.
	if err != nil {
		return database.File{}, false
	}
	return session.file()
}

func (s *Session) file() (database.File, bool) {
	if source, ok := s.source.(database.FileSource); ok {
		return source.File()
	}
	return database.File{}, false
}

// remote returns the other machine that has a request's file, if one has.
func (m *Manager) remote(ctx context.Context, request Request) (RemoteDB, error) {
	if m.placement == nil {
		return nil, nil
	}
	if file, isFile := m.FileOf(ctx, request); isFile {
		return m.placement.RemoteDB(ctx, file)
	}
	return nil, nil
}

func (m *Manager) remoteOf(ctx context.Context, table dag.Table) (RemoteDB, error) {
	if table.File != "" {
		return nil, nil
	}
	return m.remote(ctx, databaseOf(table).request())
}

// Nearby is for work that any database would do for. It returns the request,
// or if its file is on another machine, one for a database in memory.
func (m *Manager) Nearby(ctx context.Context, request Request) Request {
	if remote, err := m.remote(ctx, request); remote != nil || err != nil {
		request.HookParams = new(dag.Object).Set("database", database.InMemory).Set("read_only", false)
	}
	return request
}

// Admit fails unless another program on this machine may open these databases.
func (m *Manager) Admit(ctx context.Context, requests ...Request) error {
	for i := 0; m.placement != nil && i < len(requests); i++ {
		if file, isFile := m.FileOf(ctx, requests[i]); isFile {
			if err := m.placement.Admit(ctx, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// admit fails unless the session's file may be opened here.
func (s *Session) admit(ctx context.Context, access database.Access) error {
	if s.manager.placement == nil {
		return nil
	}
	file, isFile := s.file()
	if !isFile {
		return nil
	}
	file.ReadOnly = file.ReadOnly || access.Inspect
	return s.manager.placement.Admit(ctx, file)
}

func (s *Session) admitAttached(ctx context.Context, statements []sqltext.Tokens) error {
	source, opensFiles := s.source.(database.FileSource)
	if s.manager.placement == nil || !opensFiles {
		return nil
	}
	for _, statement := range statements {
		for _, file := range source.Attached(statement) {
			if err := s.manager.placement.Admit(ctx, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// portableLocation names the session's database so that any machine can read
// the name. It is empty if the connection alone says which that is.
func (s *Session) portableLocation() string {
	file, isFile := s.file()
	if s.manager.placement == nil || !isFile {
		return s.source.Location()
	}
	if named, _ := s.request.HookParams.Get("database"); named == nil || named == "" {
		return ""
	}
	return file.Name
}

// bringFromRemote brings a table over from another machine.
func (s *Session) bringFromRemote(ctx context.Context, remote RemoteDB, table dag.Table) (sqltext.Name, error) {
	if err := s.makeTransferDir(); err != nil {
		return nil, err
	}
	copied := dag.Table{ConnID: table.ConnID, Name: table.Name, File: filepath.Join(s.transferDir, fmt.Sprintf("%d.parquet", len(s.imports)))}
	if err := remote.Export(ctx, table, copied.File); err != nil {
		return nil, fmt.Errorf("bringing table %s over from %s: %w", table.Name, table.ConnID, err)
	}
	return s.resolveTable(ctx, copied)
}

// Export writes a table to a local file, which can be the File of a dag.Table.
func (m *Manager) Export(ctx context.Context, table dag.Table, file string) error {
	return m.withSessionOf(ctx, table, func(s *Session) error {
		s.readOnly = true
		return s.reading(ctx, table, func(query sqlbuild.Statement) error { return s.export(ctx, query, file) })
	})
}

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

// A RemoteDB does on another machine what the Hub's methods of the same names do.
type RemoteDB interface {
	Preview(ctx context.Context, table dag.Table, limit int) (*dag.Rows, error)
	Count(ctx context.Context, table dag.Table) (int64, error)
	Exists(ctx context.Context, table dag.Table) (bool, error)
	Discard(ctx context.Context, runKey string, tables []dag.Table) error
	Catalog(ctx context.Context, connID string, limit int) (tables []Listed, more bool, err error)
	Test(ctx context.Context, conn connection.Connection) error
	Query(ctx context.Context, question QueryRequest, sink database.RowSink) error
	// Export leaves the file on the caller's machine.
	Export(ctx context.Context, table dag.Table, file string) error
}

// SetPlacement has the hub respect a placement. Call it before the hub is used.
func (h *Manager) SetPlacement(placement Placement) { h.placement = placement }

// FileOf returns the file that a request is for. It opens nothing. A request
// that cannot be read has none, and fails when it is used.
func (h *Manager) FileOf(ctx context.Context, request Request) (database.File, bool) {
	session, err := h.Open(ctx, request) // It never connects, so has nothing to close.
	if err != nil {
		return database.File{}, false
	}
	return session.file()
}

func (s *Session) file() (database.File, bool) {
	if filer, ok := s.source.(database.FileSource); ok {
		return filer.File()
	}
	return database.File{}, false
}

// remote returns the other machine that has a request's file, if one has.
func (h *Manager) remote(ctx context.Context, request Request) (RemoteDB, error) {
	if h.placement == nil {
		return nil, nil
	}
	if file, isFile := h.FileOf(ctx, request); isFile {
		return h.placement.RemoteDB(ctx, file)
	}
	return nil, nil
}

func (h *Manager) remoteOf(ctx context.Context, table dag.Table) (RemoteDB, error) {
	if table.File != "" {
		return nil, nil
	}
	return h.remote(ctx, homeOf(table).request())
}

// Nearby is for work that any database would do for. It returns the request,
// or if its file is on another machine, one for a database in memory.
func (h *Manager) Nearby(ctx context.Context, request Request) Request {
	if holder, err := h.remote(ctx, request); holder != nil || err != nil {
		request.HookParams = new(dag.Object).Set("database", database.InMemory).Set("read_only", false)
	}
	return request
}

// Admit fails unless another program on this machine may open these databases.
func (h *Manager) Admit(ctx context.Context, requests ...Request) error {
	for i := 0; h.placement != nil && i < len(requests); i++ {
		if file, isFile := h.FileOf(ctx, requests[i]); isFile {
			if err := h.placement.Admit(ctx, file); err != nil {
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
	filer, opensFiles := s.source.(database.FileSource)
	if s.manager.placement == nil || !opensFiles {
		return nil
	}
	for _, statement := range statements {
		for _, file := range filer.Attached(statement) {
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
func (s *Session) bringFromRemote(ctx context.Context, holder RemoteDB, table dag.Table) (sqltext.Name, error) {
	if err := s.makeTransit(); err != nil {
		return nil, err
	}
	copied := dag.Table{ConnID: table.ConnID, Name: table.Name, File: filepath.Join(s.transit, fmt.Sprintf("%d.parquet", len(s.imports)))}
	if err := holder.Export(ctx, table, copied.File); err != nil {
		return nil, fmt.Errorf("bringing table %s over from %s: %w", table.Name, table.ConnID, err)
	}
	return s.reach(ctx, copied)
}

// Export writes a table to a local file, which can be the File of a dag.Table.
func (h *Manager) Export(ctx context.Context, table dag.Table, file string) error {
	return h.visit(ctx, table, func(s *Session) error {
		s.inspects = true
		return s.reading(ctx, table, func(query sqlbuild.Statement) error { return s.export(ctx, query, file) })
	})
}

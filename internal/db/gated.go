package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/readgate"
)

// ReaderTimeout is how long a reader's statement may take.
const ReaderTimeout = 10 * time.Minute

// ErrNotDuckDB says that a connection cannot have readers.
var ErrNotDuckDB = errors.New("only a DuckDB connection can have readers")

// CheckReadable fails unless a connection can have readers. It opens nothing.
func (m *Manager) CheckReadable(ctx context.Context, connID string) error {
	conn, err := m.connections.Get(ctx, connID)
	if err != nil {
		return err
	}
	if driver := m.drivers[conn.Type]; driver == nil || driver.Dialect().Syntax() != sqltext.DuckDB {
		return fmt.Errorf("%s has conn_type %q, and %w", connID, conn.Type, ErrNotDuckDB)
	}
	return nil
}

// Remote returns the other machine that has a connection's file, or nil if this one is to open it.
func (m *Manager) Remote(ctx context.Context, connID string) (RemoteDB, error) {
	return m.remote(ctx, Request{ConnID: connID})
}

// OpenReader connects to a DuckDB database on this machine, and begins a read-only
// transaction. It makes no database. The caller closes it, which ends the transaction.
func (m *Manager) OpenReader(ctx context.Context, request Request) (database.Conn, error) {
	s, err := m.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	if s.Syntax() != sqltext.DuckDB {
		return nil, ErrNotDuckDB
	}
	if err := s.connect(ctx, database.Access{Inspect: true}); errors.Is(err, database.ErrNoDatabase) {
		return nil, fmt.Errorf("%w: nothing has been written to %s yet", database.ErrNoDatabase, s.request.ConnID)
	} else if err != nil {
		return nil, readgate.Hide(err)
	}
	if err := s.conn.Exec(ctx, "BEGIN TRANSACTION READ ONLY"); err != nil {
		return nil, errors.Join(readgate.Hide(err), s.Close())
	}
	return s.conn.Conn, nil
}

// A RemoteReader is a RemoteDB that serves readers.
type RemoteReader interface {
	QueryAsReader(ctx context.Context, query QueryRequest, sink database.RowSink) error
}

// QueryAsReader is Query for a person who may only read the database's own tables.
func (m *Manager) QueryAsReader(ctx context.Context, query QueryRequest, sink database.RowSink) error {
	checked, err := readgate.Check(query.SQL, nil)
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeoutCause(ctx, ReaderTimeout, fmt.Errorf("a reader's query may take %s at most", ReaderTimeout))
	defer stop()
	query.Reader = query.reader(ctx)
	remote, err := m.Remote(ctx, query.ConnID)
	if reader, isRemote := remote.(RemoteReader); isRemote {
		return reader.QueryAsReader(ctx, query, sink)
	} else if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	return relayRows(ctx, sink, func(ctx context.Context, sink database.RowSink) error {
		conn, err := m.OpenReader(ctx, Request{ConnID: query.ConnID, Reader: query.Reader, Cancel: cancel})
		if err != nil {
			return err
		}
		defer conn.Close() // It has written nothing.
		if err := new(readgate.Catalog).Verify(ctx, conn, checked); err != nil {
			return err
		}
		if err := conn.Run(ctx, query.SQL, nil, sink); err != nil {
			return cmp.Or(context.Cause(ctx), readgate.Hide(err))
		}
		return nil
	})
}

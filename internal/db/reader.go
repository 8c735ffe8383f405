package db

import (
	"context"

	"github.com/pintail-data/pintail/database"
)

// ConnectToRead returns a connection that takes no lock and makes no database.
// It is the caller's alone, to keep a transaction open on and to close.
func (m *Manager) ConnectToRead(ctx context.Context, request Request) (*Conn, error) {
	session, err := m.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := session.connect(ctx, database.Access{Inspect: true}); err != nil {
		return nil, err
	}
	return session.conn, nil
}

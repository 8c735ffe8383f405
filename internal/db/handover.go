package db

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/database"
)

// PathVariable is the environment variable that tells a program which file has
// been handed over to it.
const PathVariable = "PINTAIL_DUCKDB_PATH"

// HandOver calls use while a connection's file is closed and every session is
// kept from it, so that the borrower's program can open it. For a connection
// with nothing to hand over, the path is empty and nothing waits.
func (m *Manager) HandOver(ctx context.Context, request Request, borrower string, use func(path string) error) error {
	conn, err := m.connections.Get(ctx, request.ConnID)
	if err != nil {
		return err
	}
	if _, isDatabase := m.drivers[conn.Type]; !isDatabase {
		return use("")
	}
	session, err := m.Open(ctx, request) // It never connects, so has nothing to close.
	if err != nil {
		return err
	}
	if lender, lends := session.source.(database.FileLender); lends {
		if err := session.admit(ctx, database.Access{}); err != nil {
			return fmt.Errorf("connection %s: %w", request.ConnID, err)
		}
		return lender.Lend(ctx, borrower, session.request.Notify, use)
	}
	return use("")
}

// A Turn is a program's request to open a DuckDB file by itself.
type Turn struct {
	// Path is as RealPath gives it.
	Path     string
	ReadOnly bool
	// Borrower says who asks, for the logs of those who wait.
	Borrower string
	// Holds are the files that the program keeps open while it waits.
	Holds  []string
	Notify func(message string)
}

// A TurnGiver is a driver whose files other programs may open in turn with its sessions.
type TurnGiver interface {
	// TakeTurn waits until the program may open the file. It fails if that would be for ever.
	TakeTurn(ctx context.Context, turn Turn) (end func(), err error)
}

// TakeTurn waits until a program may open a DuckDB file, and keeps from the file
// all that would conflict with it until end is called.
func (m *Manager) TakeTurn(ctx context.Context, turn Turn) (end func(), err error) {
	if giver, gives := m.drivers["duckdb"].(TurnGiver); gives {
		return giver.TakeTurn(ctx, turn)
	}
	return func() {}, nil
}

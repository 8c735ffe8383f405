package database

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/database/sqltext"
)

// ErrDenied is matched by a driver's error when the login lacks a right.
var ErrDenied = errors.New("permission denied")

// A Login is a Conn to a server, where it has only the rights that it was given.
type Login interface {
	// MarkerTables returns the tables of markers that the login may use, or if
	// there are none, the name under which it is best able to make one.
	MarkerTables(ctx context.Context) (usable []sqltext.Name, toMake sqltext.Name, err error)
	// MissingGrants returns the statements that would let the login write a table in a mode.
	MissingGrants(ctx context.Context, table sqltext.Name, mode Mode) ([]string, error)
}

package postgres

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pintail-data/pintail/database"
)

// The SQLSTATE codes that the driver acts on.
const (
	serializationFailure  = "40001"
	deadlockDetected      = "40P01"
	uniqueViolation       = "23505"
	unknownParameterType  = "42P18"
	duplicateSchema       = "42P06"
	insufficientPrivilege = "42501"
	insideTransaction     = "25001"
	cannotEndTransaction  = "2D000"
	noSuchDatabase        = "3D000"
	tooManyConnections    = "53300"
	cannotConnectNow      = "57P03"
)

// A serverError is an error from PostgreSQL.
type serverError struct {
	*pgconn.PgError
	statement string
}

// explain words an error from running a statement.
func explain(ctx context.Context, err error, statement string) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if failed, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &serverError{failed, statement}
	}
	return err
}

func codeOf(err error) string {
	if failed, ok := errors.AsType[interface {
		error
		SQLState() string
	}](err); ok {
		return failed.SQLState()
	}
	return ""
}

func (e *serverError) Error() string {
	text := e.Message + " (SQLSTATE " + e.Code + ")"
	if e.Detail != "" {
		text += "\nDetail: " + e.Detail
	}
	if e.Hint != "" {
		text += "\nHint: " + e.Hint
	}
	if place, _, _ := strings.Cut(e.Where, `: "`); strings.HasPrefix(place, "COPY ") {
		text += "\nIn: " + place
	}
	switch e.Code {
	case insideTransaction, cannotEndTransaction:
		text += "\nHint: Set autocommit: true to run statements outside a transaction."
	case unknownParameterType:
		text += "\nHint: Give the parameter a type, as in CAST($1 AS text)."
	}
	return text
}

// Line returns the line within the statement, or 0.
func (e *serverError) Line() int {
	if e.Position == 0 {
		return 0
	}
	characters := []rune(e.statement)
	return 1 + strings.Count(string(characters[:min(int(e.Position)-1, len(characters))]), "\n")
}

// Is matches the errors that a session acts on. Of two that make the same table
// at once, the loser breaks a key of the catalog.
func (e *serverError) Is(target error) bool {
	return target == database.ErrDenied && e.Code == insufficientPrivilege || target == database.ErrConflict &&
		(e.Code == serializationFailure || e.Code == deadlockDetected || e.Code == uniqueViolation && e.SchemaName == "pg_catalog")
}

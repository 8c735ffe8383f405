// Package database has what a program needs to write SQL in its own operators,
// and the contract of a [Driver], which adds a kind of database.
package database

import "github.com/pintail-data/pintail/internal/db/sqlbuild"

// SQL is the type of an operator's field whose template values are escaped for
// the place in the statement where each stands. Its String method gives the text.
type SQL = sqlbuild.SQL

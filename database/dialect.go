package database

import (
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// A Dialect is what differs in the SQL of one kind of database. Types are in
// DuckDB's spelling, as everywhere, unless they are called native.
//
// All the rest is written once, in SQL that each database must accept: '…' with
// backslashes as plain characters, "…", true and false, WITH v(a) AS (VALUES …),
// UPDATE … FROM, NOT EXISTS and ALTER TABLE … ADD COLUMN.
type Dialect interface {
	sqlbuild.ValueDialect

	// NativeType returns the type with which a column is made.
	NativeType(kind string) string
	// Convert returns SQL that turns a column of one type into values for a
	// stored column, and a condition that is true where that loses nothing. The
	// condition must not fail, and is asked only about values that are not NULL.
	// It is empty if it always holds. With nothing to do, converted is column.
	Convert(column, kind string, to StoredColumn) (converted, intact string)

	// Temporary returns the whole name of a table that ends with its connection,
	// such as pg_temp.name.
	Temporary(name string) sqltext.Name
	// Markers names the table that records the writes which must not happen twice.
	Markers() sqltext.Name
}

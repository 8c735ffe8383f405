package sqlbuild

import "github.com/pintail-data/pintail/database/sqltext"

// A ValueDialect is how one kind of database has values written in its SQL.
type ValueDialect interface {
	// Syntax says how the SQL is cut into tokens.
	Syntax() sqltext.Syntax
	// Placeholder returns the mark for the argument of Conn.Run at a position,
	// from 1. A mark may stand in a statement more than once.
	Placeholder(position int, arg any) string
	// Cast returns SQL for a value of a type. The operand is NULL, a quoted
	// string or the placeholder of one, spelt as in a Batch. A BOOLEAN is 'true'
	// or 'false', a number its digits, 'NaN' or '[-]Infinity', and a BLOB its hex.
	Cast(operand, kind string) string
	// List returns SQL for a list, given SQL for each item.
	List(items []string) string
	// Object returns SQL for an object, given its quoted keys and SQL for each value.
	Object(keys, values []string) string
	// Stored returns the name by which the database knows a table that a user
	// has named, which is where names are folded or schemas imitated.
	Stored(table sqltext.Name) sqltext.Name
}

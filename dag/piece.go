package dag

import "fmt"

// A Literal describes a value that is text from its template's own source,
// such as 'id' passed to a macro, and not from a param or a result.
type Literal struct {
	// At is where the template prints it, and Variable the name that it is printed by, if any.
	At       Position
	Variable string
	// IsSyntax says that it joins parts of a statement, as in {{ ',' if not loop.last }}.
	IsSyntax bool
}

// A Position is a place in a user's file. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, max(p.Column, 1))
}

// A Piece is a stretch of a rendered template: either text that the DAG's
// author wrote, or a value that {{ … }} gave. Keeping the two apart lets SQL,
// shell and paths each escape a value for the place where it stands.
type Piece struct {
	// Text is the author's text, or the value as Jinja prints it.
	Text string
	// IsValue says that the piece is Value, which may be nil.
	IsValue bool
	// Value is a value, a time.Time, a Date, a time.Duration or an Ident.
	Value any
	// Literal is set if Value is text from the template's own source.
	Literal *Literal
}

// An Ident is text that the ident filter marked as an SQL identifier.
type Ident string

// A Date is a calendar day, as YYYY-MM-DD.
type Date string

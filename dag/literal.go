package dag

// A Literal describes a value that is text from its template's own source,
// such as 'id' passed to a macro, and not from a param or a result.
type Literal struct {
	// At is where the template prints it, and Variable the name that it is printed by, if any.
	At       Position
	Variable string
	// IsSyntax says that it joins parts of a statement, as in {{ ',' if not loop.last }}.
	IsSyntax bool
}

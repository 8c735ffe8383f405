package sqltext

import "strings"

// A Definition is a column or a constraint in a CREATE TABLE statement.
type Definition struct {
	// Column is the name of a column, and empty for a constraint of the table.
	Column string
	// Clauses are what follows a column's type, or all of a constraint.
	Clauses Tokens
	// A column's type lies between these offsets in the statement.
	typeStart, typeEnd int
}

// Definitions returns the columns and constraints of a CREATE TABLE statement.
func (s Syntax) Definitions(statement string) (definitions []Definition) {
	tokens, depth, start := s.Significant(statement), 0, 0
	for i, token := range tokens {
		if depth == 1 && token.Is(",", ")") && i > start {
			definitions, start = append(definitions, parseDefinition(tokens[start:i])), i+1
		}
		switch depth += token.nesting(); {
		case depth == 1 && token.Is("("):
			start = i + 1
		case depth == 0 && token.Is(")"):
			return definitions
		}
	}
	return definitions
}

func (t Token) nesting() int {
	switch {
	case t.Is("(", "["):
		return 1
	case t.Is(")", "]"):
		return -1
	}
	return 0
}

func (t Token) end() int { return t.Offset + len(t.Text) }

func parseDefinition(tokens Tokens) Definition {
	if tokens[0].Is("CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN") {
		return Definition{Clauses: tokens}
	}
	end := 1
	for depth := 0; end < len(tokens) && (depth > 0 || !tokens[end].startsClause()); end++ {
		depth += tokens[end].nesting()
	}
	return Definition{Column: tokens[0].Unquoted(), Clauses: tokens[end:], typeStart: tokens[0].end(), typeEnd: tokens[end-1].end()}
}

func (t Token) startsClause() bool {
	return t.Is("CONSTRAINT", "PRIMARY", "NOT", "NULL", "UNIQUE", "CHECK", "DEFAULT", "COLLATE", "REFERENCES", "GENERATED", "AS", "USING")
}

// SplitClauses returns each constraint, default or collation of a column by itself.
// A constraint of the table is one clause.
func (d Definition) SplitClauses() (clauses []Tokens) {
	tokens, depth, start := d.Clauses, 0, 0
	for i, token := range tokens {
		depth += token.nesting()
		next := tokens.At(i + 1)
		continues := token.Is("NOT", "DEFAULT", "SET", "ALWAYS") && !tokens.At(i-1).Is("SET") || tokens.At(i-1).Is("CONSTRAINT") || tokens.At(i+2).Is("DEFERRABLE") && next.Is("NOT")
		if i+1 == len(tokens) || d.Column != "" && depth == 0 && !continues && (next.startsClause() || next.Is("AUTOINCREMENT")) {
			clauses, start = append(clauses, tokens[start:i+1]), i+1
		}
	}
	return clauses
}

// In returns the stretch of a statement that some of its tokens cover.
func (t Tokens) In(statement string) string { return statement[t[0].Offset:t[len(t)-1].end()] }

// WithType returns the statement that a column's definition is from, with another type for that column.
func (d Definition) WithType(statement, kind string) string {
	return statement[:d.typeStart] + strings.TrimRight(" "+kind, " ") + statement[d.typeEnd:]
}

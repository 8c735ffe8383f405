package database

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/excerpt"
)

const (
	namePart = `(?:[\pL_][\pL\pM\pN_$]*|"[^"]+"|\*)`
	listItem = namePart + `(?:\.` + namePart + `)*(?i:\s+(?:ASC|DESC|AS\s+` + namePart + `))?`
)

// namesPattern matches a name or a list of them, and expressionPattern the
// usual ways to compute something from one.
var (
	namesPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*` + listItem + `(?:\s*,\s*` + listItem + `)*\s*$`)
	})
	expressionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:[\pL_]\w*\(.*\)\s*$|` + listItem + `(?:\s*\|\||::\pL| [*+] \w))`)
	})
)

// checkBareLiteral refuses text from a template's own source that would become
// a string, where its author may well have meant a column.
func checkBareLiteral(piece dag.Piece, at place) error {
	if piece.Literal == nil || len(at.tokens) == 1 { // By itself, text names a table.
		return nil
	}
	variable := cmp.Or(piece.Literal.Variable, "c")
	refuse := func(looks, fixes string) error {
		return &dag.Problem{At: piece.Literal.At, IsCertain: true, Message: fmt.Sprintf(
			"%q looks like %s, but by itself in SQL it would be a constant; write %s", excerpt.Of(piece.Text, 60), looks, strings.ReplaceAll(fixes, "VAR", variable))}
	}
	const asText = "'{{ VAR }}' for the text, or "
	switch value := piece.Value.(type) {
	case []any:
		if at.takesColumns() && !slices.ContainsFunc(value, func(item any) bool { return !namesPattern().MatchString(plainText(item)) }) {
			return refuse("a list of names", asText+"{{ VAR | ident | join(', ') }} for the columns")
		}
	case string:
		switch isNames := namesPattern().MatchString(value); {
		case at.isReadAsGlob() && strings.Contains(value, "."): // A file's name.
		case isNames && strings.Contains(value, ","):
			return refuse("a list of names", asText+"{{ VAR | ident }} for each name, as in {{ names | ident | join(', ') }}")
		case isNames:
			return refuse("a name", asText+"{{ VAR | ident }} for the column or table ({{ VAR | safe }} for other SQL)")
		case expressionPattern().MatchString(value):
			return refuse("SQL", asText+"{{ VAR | safe }} for the SQL ({{ VAR | ident }} for a name)")
		}
	}
	return nil
}

// takesColumns reports whether a list here is far more likely to be of columns
// than of values, as those after IN and in most calls are.
func (p place) takesColumns() bool {
	before := p.near(-1)
	if before.Is("(") {
		before = p.near(-2)
	}
	return before.Is("BY", "DISTINCT", "ON", "USING", "EXCLUDE", "HASH", "MD5", "SHA1", "SHA256", "CONCAT", "COALESCE", "COUNT", "CAST", "ROW") ||
		p.near(-1).Is("SELECT")
}

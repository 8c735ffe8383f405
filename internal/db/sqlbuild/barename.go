package sqlbuild

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/lib/excerpt"
	"github.com/pintail-data/pintail/internal/model"
)

const (
	namePart = `(?:[\pL_][\pL\pM\pN_$]*|"[^"]+"|\*)`
	listItem = namePart + `(?:\.` + namePart + `)*(?i:\s+(?:ASC|DESC|AS\s+` + namePart + `))?`
)

// namesPattern matches a name or a list of them, and expressionPattern the
// usual ways to compute something from one. phrasePattern matches what is as
// likely to be a value, such as Order Id or price*qty.
var (
	namesPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*` + listItem + `(?:\s*,\s*` + listItem + `)*\s*$`)
	})
	phrasePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\pL_][\pL\pM\pN_ .()#%*/+-]*$`)
	})
	expressionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:[\pL_]\w*\(.*\)\s*$|` + listItem + `(?:\s*\|\||::\pL| [*+] \w))`)
	})
)

// checkBareLiteral refuses text from a template's own source that would become
// a string, where its author may well have meant a column.
func checkBareLiteral(piece dag.Piece, at position) error {
	if piece.Literal == nil || len(at.tokens) == 1 { // By itself, text names a table.
		return nil
	}
	variable := cmp.Or(piece.Literal.Variable, "c")
	refuse := func(looks, fixes string) error {
		return &model.Problem{At: piece.Literal.At, IsCertain: true, Message: fmt.Sprintf(
			"%q looks like %s, but by itself in SQL it would be a constant; write %s", excerpt.Of(piece.Text, 60), looks, strings.ReplaceAll(fixes, "VAR", variable))}
	}
	const asText = "'{{ VAR }}' for the text, or "
	switch value := piece.Value.(type) {
	case []any:
		if !at.takesValues() && !slices.ContainsFunc(value, func(item any) bool { return !at.looksLikeName(PlainText(item)) }) {
			return refuse("a list of names", "{{ VAR | ident | join(', ') }} for the columns, or '{{ VAR }}' for the text; a list of values can stand after IN, or be a param")
		}
	case string:
		switch isNames := namesPattern().MatchString(value); {
		case at.isReadAsGlob() && strings.Contains(value, "."): // A file's name.
		case isNames && strings.Contains(value, ","):
			return refuse("a list of names", asText+"{{ VAR | ident }} for each name, as in {{ names | ident | join(', ') }}")
		case !isNames && expressionPattern().MatchString(value):
			return refuse("SQL", asText+"{{ VAR | safe }} for the SQL ({{ VAR | ident }} for a name)")
		case at.looksLikeName(value):
			return refuse("a name", asText+"{{ VAR | ident }} for the column or table ({{ VAR | safe }} for other SQL)")
		}
	}
	return nil
}

// looksLikeName reports whether text here could well be a column's name. A
// phrase counts only where a constant would be of no use.
func (p position) looksLikeName(text string) bool {
	needsColumn := p.near(-1).Is("BY") || p.near(-1).Is("DISTINCT") && !p.near(1).Is("AS") || p.near(-1).Is("(") && p.near(-2).Is(
		"HASH", "MD5", "SHA1", "SHA256", "CAST", "TRY_CAST", "COALESCE", "COUNT", "SUM", "AVG", "MIN", "MAX")
	return namesPattern().MatchString(text) || needsColumn && phrasePattern().MatchString(text)
}

// takesValues reports whether a list here is one of values: after IN, as an
// option or a side of a comparison, or given to a function of lists.
func (p position) takesValues() bool {
	before := p.near(-1)
	if before.Is("(") {
		before = p.near(-2)
	}
	name := strings.ToUpper(before.Text)
	return before.Is("IN", "ANY", "ALL", "SOME", "VALUES", "ENUM", "UNNEST", "CONTAINS") || p.isReadAsGlob() ||
		strings.HasPrefix(name, "LIST_") || strings.HasPrefix(name, "ARRAY_") || before.Kind == sqltext.Symbol && strings.ContainsAny(name, "=<>")
}

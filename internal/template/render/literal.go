package render

import (
	"regexp"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// syntaxPattern matches text that can only be meant to join or extend parts of an SQL statement.
var syntaxPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(,|\|\||(;|\+)\s*$|(AND|OR|NOT|UNION|INTERSECT|EXCEPT|DISTINCT|ASC|DESC|WHERE|HAVING|QUALIFY|LIMIT|(ORDER|GROUP)\s+BY)(\s|\(|$))`)
})

// piecesOf gives a template's output, with each of its literals placed in the user's file.
func piecesOf(t model.Template, markup jinja.Markup) []dag.Piece {
	pieces := make([]dag.Piece, len(markup))
	positions := map[int]dag.Position{} // A loop prints from the same few places.
	locator := newLocator(t)
	for i, piece := range markup {
		pieces[i] = dag.Piece{Text: piece.Text, IsValue: piece.IsValue, Value: piece.Value}
		if literal := piece.Literal; literal != nil {
			at, known := positions[literal.Offset]
			if !known {
				at = locator.at(literal.Offset)
				positions[literal.Offset] = at
			}
			isSyntax := literal.Optional != "" && syntaxPattern().MatchString(literal.Optional)
			pieces[i].Literal = &dag.Literal{At: at, Variable: literal.Variable, IsSyntax: isSyntax}
		}
	}
	return pieces
}

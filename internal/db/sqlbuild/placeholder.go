package sqlbuild

import "github.com/pintail-data/pintail/database/sqltext"

// A style reads one way of writing placeholders. It returns the name or number
// of the one at a place, if it has one, and counts its tokens, or returns 0.
type style func(at position) (name string, length int)

// percentSign is the name of %%, which stands for itself.
const percentSign = "%"

// styleOf chooses the first style that a script uses. The later ones have other
// meanings, which they keep beside an earlier one: a % s, or PostgreSQL's a ? b.
func styleOf(syntax sqltext.Syntax, tokens sqltext.Tokens) style {
	styles := []style{nativeStyle, percentStyle, colonStyle}
	if syntax == sqltext.PostgreSQL {
		styles = []style{dollarStyle, percentStyle, colonStyle, nativeStyle}
	}
	for _, read := range styles {
		for i := range tokens {
			if name, length := read(position{tokens, i}); length > 0 && name != percentSign {
				return read
			}
		}
	}
	return styles[0]
}

// nativeStyle reads ?, ?1, $1 and $name.
func nativeStyle(at position) (string, int) {
	if token := at.near(0); token.Kind == sqltext.Parameter {
		return token.Text[1:], 1
	}
	return "", 0
}

// dollarStyle reads $1 and $name.
func dollarStyle(at position) (string, int) {
	if at.near(0).Text[0] != '$' {
		return "", 0
	}
	return nativeStyle(at)
}

// percentStyle reads %s, %(name)s and %%.
func percentStyle(at position) (string, int) {
	switch {
	case !at.near(0).Is("%") || !at.touches(0):
		return "", 0
	case at.near(1).Is("%"):
		return percentSign, 2
	case at.near(1).Text == "s":
		return "", 2
	case at.near(1).Is("(") && at.near(2).Kind == sqltext.Word && at.near(3).Is(")") && at.touches(3) && at.near(4).Text == "s":
		return at.near(2).Text, 5
	}
	return "", 0
}

// colonStyle reads :name, but not the colon of a cast, a slice or a struct.
func colonStyle(at position) (string, int) {
	before := at.near(-1)
	continues := at.touches(-1) && (before.Kind != sqltext.Symbol || before.Is(":", "[", "]", ")"))
	if !at.near(0).Is(":") || continues || !at.touches(0) || at.near(1).Kind != sqltext.Word {
		return "", 0
	}
	return at.near(1).Text, 2
}

package jinja

import "slices"

// A literalText is a string that comes only from the template's own source.
// It behaves as any other, but its Piece says so.
type literalText string

// A Literal says where a literalText was printed.
type Literal struct {
	Offset int
	// Variable is the name that was printed, if the expression was no more than that.
	Variable string
	// Optional, if set, is the text of an inline if that gives either that or nothing.
	Optional string
}

// derived marks a result as the template's own if all the text that it was
// computed from is. reads is what s.hostReads was before the operands were evaluated.
func (s *state) derived(result any, reads int, operands ...[]any) any {
	list, isList := result.(*List)
	isPlain := is[string](result) || isList && slices.ContainsFunc(list.Items, is[string])
	if !isPlain || s.hostReads != reads {
		return result
	}
	found := false
	for _, values := range operands {
		if !s.allLiteral(values, &found, 0) {
			return result
		}
	}
	switch {
	case !found:
		return result
	case !isList:
		return literalText(result.(string))
	}
	return mapItems(list.Items, func(item any) any {
		if text, ok := item.(string); ok {
			return literalText(text)
		}
		return item
	})
}

// isLiteral reports whether a value is literal text, or a list of it.
func (s *state) isLiteral(value any) (found bool) {
	return s.allLiteral([]any{value}, &found, 0) && found
}

// allLiteral reports whether values hold nothing but literal text and plain
// numbers. It sets found if they hold any text.
func (s *state) allLiteral(values []any, found *bool, depth int) bool {
	const deepest = 3 // A list may hold itself.
	for i, value := range values {
		if i%itemsPerStep == itemsPerStep-1 {
			s.spend(1)
		}
		switch value.(type) {
		case nil, bool, int64:
		case literalText:
			*found = true
		default:
			if items, ok := sequence(value); !ok || depth == deepest || !s.allLiteral(items, found, depth+1) {
				return false
			}
		}
	}
	return true
}

// asValues has a function take its own arguments as plain strings, so that a
// default which it returns is a value like the one that it stands in for.
func asValues(values []any) []any {
	if !slices.ContainsFunc(values, is[literalText]) {
		return values
	}
	return mapItems(values, asValue).Items
}

func asValue(value any) any {
	if text, ok := value.(literalText); ok {
		return string(text)
	}
	return value
}

// optionalText gives the text of an inline if that chooses between some text
// and nothing. printed is what it has chosen.
func (e *expr) optionalText(printed string) string {
	if e.kind != conditionalExpr {
		return ""
	}
	text, other := e.args[1], e.args[2]
	if text.value == "" {
		text, other = other, text
	}
	switch {
	case is[*undefined](other.value):
		return printed
	case other.value == "" && text.isStringLiteral():
		return text.value.(string)
	}
	return ""
}

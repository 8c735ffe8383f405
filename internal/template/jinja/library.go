package jinja

import (
	"errors"
	"slices"
)

// Macros lists the macros of a template that is only a collection of them. Text
// between them is passed over, and any other statement is an error.
func (t *Template) Macros() (names []string, err error) {
	for _, s := range t.body {
		switch s := s.(type) {
		case *macroStatement:
			names = append(names, s.name)
		case textStatement:
		default:
			return nil, errors.New("a file of macros may hold only {% macro %} blocks and comments; move the rest into a macro")
		}
	}
	return names, nil
}

// FreeNames lists the host's names that a template reads, or one of its macros if that is named.
func (t *Template) FreeNames(host Host, macro string) (names []string, err error) {
	part := *t
	if macro != "" {
		part.body = onlyMacros(t.body, []string{macro})
	}
	found, err := part.Inspect(host)
	for _, use := range found.Uses {
		if !slices.Contains(names, use.Name) {
			names = append(names, use.Name)
		}
	}
	return names, err
}

// ParseAfter reads a template that may call the named macros of a library. Its
// offsets count from the library's start, and those of source from len(library).
// The library must end with a comment, so that no text or trimming runs across the two.
func ParseAfter(library string, macros []string, source string) (*Template, error) {
	own, err := Parse(source)
	if placed, ok := errors.AsType[*Error](err); ok {
		placed.Offset += len(library)
		return nil, err
	}
	whole, err := Parse(library + source)
	if err != nil {
		return nil, err
	}
	start := len(whole.body) - len(own.body)
	whole.body = append(onlyMacros(whole.body[:start], macros), whole.body[start:]...)
	return whole, nil
}

func onlyMacros(body []statement, names []string) []statement {
	return slices.DeleteFunc(slices.Clone(body), func(s statement) bool {
		m, isMacro := s.(*macroStatement)
		return !isMacro || !slices.Contains(names, m.name)
	})
}

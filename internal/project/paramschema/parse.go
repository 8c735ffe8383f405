package paramschema

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// Parse reads text as a type that a schema states, or else that its choices or its default have.
func Parse(schema *dag.Object, text string) (any, error) {
	enum, _ := schema.Get("enum")
	choices, _ := enum.([]any)
	if slices.Contains(choices, any(text)) {
		return text, nil
	}
	types := StatedTypes(schema)
	if value, _ := schema.Get("default"); types == nil && choices == nil && value != nil {
		types = []string{typeOf(value)}
	}
	if types == nil {
		types = []string{"string"} // So that the refusal of any other text lists the choices.
		for _, choice := range choices {
			types = append(types, typeOf(choice))
		}
	}
	return parseAs(text, types)
}

// parseAs reads text as one of the types. Any text is a string, so that comes last.
func parseAs(text string, types []string) (any, error) {
	trimmed, takesText := strings.TrimSpace(text), slices.Contains(types, "string")
	if strings.EqualFold(trimmed, "true") || strings.EqualFold(trimmed, "false") {
		trimmed = strings.ToLower(trimmed)
	}
	value, err := dag.ParseJSON([]byte(trimmed))
	if err != nil && !takesText {
		value, err = dag.ParseNumber(trimmed) // JSON lacks 08, +1 and .5.
	}
	switch {
	case err == nil && typeOf(value) != "string" && HasAnyType(value, types):
		return value, nil
	case takesText:
		return text, nil
	}
	return nil, wrongType(types)
}

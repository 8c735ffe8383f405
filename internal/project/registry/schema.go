package registry

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// Patterns of the text that decode accepts, in the syntax that Go and JavaScript share.
const (
	// MarkupPattern matches what HasMarkup reports.
	MarkupPattern   = `\{[{%#]`
	oneValuePattern = `^\s*\{[{%#][\s\S]*\}\s*$`
	boolPattern     = `^\s*([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])\s*$`
	intPattern      = `^\s*[-+]?[0-9]+\s*$`
	floatPattern    = `^\s*[-+]?[0-9.]+([Ee][-+]?[0-9]+)?\s*$`
	durationPattern = `^\s*\+?([0-9.]+|([0-9.]+(ns|us|µs|ms|s|m|h|d))+)\s*$`
)

// A Schemer writes the JSON Schemas (draft 7) of keys.
type Schemer struct {
	// Definitions gets a schema for each struct, and belongs at the document's root.
	Definitions *dag.Object
	// Templates says that a template may stand for any value.
	Templates bool
}

// Keyed makes an object of keys and their values, in turn.
func Keyed(pairs ...any) *dag.Object {
	object := &dag.Object{}
	for i := 0; i < len(pairs); i += 2 {
		object.Set(pairs[i].(string), pairs[i+1])
	}
	return object
}

// Values lists texts as JSON values.
func Values[T ~string](texts ...T) []any {
	values := make([]any, len(texts))
	for i, text := range texts {
		values[i] = string(text)
	}
	return values
}

// KeysOf describes the tagged fields of one of Pintail's own structs.
func KeysOf[T any]() []Key {
	s, err := shapeOf(reflect.TypeFor[T](), nil)
	if err != nil {
		panic(err)
	}
	return s.keys
}

// Inner lists the keys of the struct that a key's value, or each of its items, is.
func (k *Key) Inner() []Key {
	s := k.shape
	for s.elem != nil {
		s = s.elem
	}
	return s.keys
}

// Properties gives the schema of each key, by name.
func (w Schemer) Properties(keys []Key) *dag.Object {
	properties := &dag.Object{}
	for _, key := range keys {
		schema := w.key(key, !key.Required)
		if key.entries != nil {
			entries := Keyed("type", "object", "minProperties", int64(1), "additionalProperties", w.key(key.entry(), key.entries.shape.elem.form == formPointer))
			schema = Keyed("anyOf", []any{schema, entries})
		}
		if key.Doc != "" {
			schema.Set("description", key.Doc)
		}
		if key.Default != "" {
			value, err := dag.ParseJSON([]byte(key.Default))
			if err != nil || key.shape.form == formText {
				value = key.Default
			}
			schema.Set("default", value)
		}
		properties.Set(key.Name, schema)
	}
	return properties
}

// key gives the schema of a key's value. Where that may name a file, the loader also joins a list.
func (w Schemer) key(key Key, nullable bool) *dag.Object {
	schema := w.value(key.Type, key.shape, key.Enum, nullable)
	if key.File == "" || key.shape.form == formList {
		return schema
	}
	return Keyed("anyOf", []any{schema, Keyed("type", "array", "minItems", int64(1), "items", Keyed("type", "string"))})
}

// value gives the schema of what decode accepts for a type.
func (w Schemer) value(t reflect.Type, s *shape, enum []string, nullable bool) *dag.Object {
	typed := func(types ...string) *dag.Object {
		if nullable {
			types = append(types, "null")
		}
		return Keyed("type", Values(types...))
	}
	// Editors show patternErrorMessage in place of the pattern.
	spelled := func(name, pattern, want string) *dag.Object {
		if w.Templates {
			pattern, want = pattern+"|"+MarkupPattern, want+", or a template"
		}
		return typed(name, "string").Set("pattern", pattern).Set("patternErrorMessage", "Expected "+want+".")
	}
	object := func() *dag.Object {
		if !w.Templates {
			return typed("object")
		}
		return typed("object", "string").Set("pattern", oneValuePattern).Set("patternErrorMessage", "Expected a map, or a template that gives one.")
	}
	switch s.form {
	case formBool:
		return spelled("boolean", boolPattern, "true or false")
	case formInt:
		return spelled("integer", intPattern, "a whole number")
	case formFloat:
		return spelled("number", floatPattern, "a number")
	case formDuration:
		return spelled("number", durationPattern, "a duration such as 30s, 15m, 2h or 1d").Set("minimum", int64(0))
	case formPointer:
		return w.value(t.Elem(), s.elem, enum, nullable)
	case formList:
		one := w.value(t.Elem(), s.elem, enum, false)
		return Keyed("anyOf", []any{one, typed("array").Set("items", w.item(t, s, enum))})
	case formMap:
		return object().Set("additionalProperties", w.item(t, s, enum))
	case formObject:
		return object()
	case formStruct:
		keys := []any{w.define(t, s)}
		if short := s.shortKey(); short != nil {
			return Keyed("allOf", keys, "if", typed("object"), "else", w.value(short.Type, short.shape, short.Enum, false))
		}
		return object().Set("allOf", keys)
	case formAny:
		return typed("string", "number", "boolean", "array", "object")
	}
	if enum == nil {
		return typed("string", "number", "boolean")
	}
	return w.oneOf(enum, nullable)
}

// item gives the schema of the items of a list or a map.
func (w Schemer) item(t reflect.Type, s *shape, enum []string) *dag.Object {
	leaf := s.elem
	for leaf.form == formList {
		leaf = leaf.elem
	}
	return w.value(t.Elem(), s.elem, enum, leaf.form == formPointer || leaf.form == formAny)
}

func (w Schemer) oneOf(enum []string, nullable bool) *dag.Object {
	values := Values(enum...)
	for _, text := range enum {
		// A bare 1 or true fills a key that takes text.
		switch value, _ := dag.ParseJSON([]byte(text)); value.(type) {
		case bool, int64, float64:
			values = append(values, value)
		}
	}
	if nullable {
		values = append(values, nil)
	}
	if !w.Templates {
		return Keyed("enum", values)
	}
	return Keyed("anyOf", []any{Keyed("enum", values), Keyed("type", "string", "pattern", MarkupPattern,
		"patternErrorMessage", "Expected one of "+strings.Join(enum, ", ")+", or a template.")})
}

// define gives a reference to a struct's keys, which are written once however many operators have them.
func (w Schemer) define(t reflect.Type, s *shape) *dag.Object {
	var required []string
	for _, key := range s.keys {
		if key.Required {
			required = append(required, key.Name)
		}
	}
	schema := Keyed("properties", w.Properties(s.keys), "required", Values(required...), "additionalProperties", false)
	typeName, _, _ := strings.Cut(t.Name(), "[")
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s.%d", typeName, n)
		known, taken := w.Definitions.Get(name)
		if !taken || reflect.DeepEqual(known, schema) {
			w.Definitions.Set(name, schema)
			return Keyed("$ref", "#/definitions/"+name)
		}
	}
}

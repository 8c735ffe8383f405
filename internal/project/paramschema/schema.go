// Package paramschema checks a param's value against its JSON Schema.
//
// The library compiles its meta-schemas when the program starts, in about 3 ms.
// Those that do not fall short: google/jsonschema-go v0.4.4 ignores formats and
// keeps limits as floats, and kaptinlin/jsonschema v0.9.8 passes any value
// against a $ref that leads nowhere. Neither has a hook to limit the steps.
package paramschema

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pintail-data/pintail/dag"
)

// Validator returns a function that checks a value against a JSON Schema. A
// schema that asks for no more than a type is not worth compiling.
func Validator(schema *dag.Object) (func(value any) error, error) {
	asksMore := func(keyword string) bool {
		return !slices.Contains([]string{"type", "default", "title", "description"}, keyword)
	}
	if !slices.ContainsFunc(schema.Keys(), asksMore) {
		types := StatedTypes(schema)
		return func(value any) error {
			if types != nil && !HasAnyType(value, types) {
				return wrongType(types)
			}
			return nil
		}, nil
	}
	const url = "pintail:///param"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // With no schemes, $ref reaches no file or host.
	compiler.AssertFormat()
	steps := countSteps(compiler)
	if err := compiler.AddResource(url, forValidation(schema)); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(url)
	if err != nil {
		return nil, flatten(err)
	}
	return func(value any) error { return flatten(steps.validate(compiled, value)) }, nil
}

func forValidation(value any) any {
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(dag.AppendJSON(nil, value))) // It is valid JSON.
	return document
}

// flatten reduces the library's tree of errors to one line of their causes.
func flatten(err error) error {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	if _, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return errors.New("it may refer only to parts of itself")
	}
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		const most = 20
		all := slices.Compact(causes(failure))
		return errors.New(strings.Join(all[:min(len(all), most)], "; "))
	}
	return err
}

func causes(failure *jsonschema.ValidationError) []string {
	if len(failure.Causes) == 0 {
		return []string{strings.TrimPrefix(failure.Error(), "at '': ")}
	}
	var all []string
	for _, cause := range failure.Causes {
		all = append(all, causes(cause)...)
	}
	return all
}

// StatedTypes returns the names under a schema's type, or nil if it has none.
func StatedTypes(schema *dag.Object) []string {
	stated, found := schema.Get("type")
	if !found {
		return nil
	}
	list, isList := stated.([]any)
	if !isList || len(list) == 0 {
		list = []any{stated}
	}
	names := make([]string, len(list))
	for i, name := range list {
		names[i] = strings.Trim(string(dag.AppendJSON(nil, name)), `"`)
	}
	return names
}

func typeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int64, *big.Int:
		return "integer"
	case float64, dag.Decimal:
		return "number"
	case []any:
		return "array"
	case *dag.Object:
		return "object"
	}
	return "string"
}

// HasAnyType reports whether a value has one of the named JSON types.
func HasAnyType(value any, types []string) bool {
	name := typeOf(value)
	return slices.Contains(types, name) || name == "integer" && slices.Contains(types, "number")
}

func wrongType(types []string) error {
	words := map[string]string{
		"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false",
		"array": `a JSON list such as ["a", "b"]`, "object": `a JSON object such as {"a": 1}`, "null": "null",
	}
	wanted := make([]string, len(types))
	for i, name := range types {
		wanted[i] = words[name]
	}
	return fmt.Errorf("expected %s", strings.Join(wanted, " or "))
}

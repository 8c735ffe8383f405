package parampolicy

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// An input is a value that the user chose, as it reaches some place.
type input struct {
	// param is empty for the run id.
	param string
	// isNumber, isWord and staysPut say how little harm its text can do. A word
	// has only letters, digits and _, and what stays put can form no ".." step.
	isNumber, isWord, staysPut bool
	// isHarmless says that the user gave only harmless words.
	isHarmless bool
	// checked says that it lies within a path or table that has been checked, and
	// inRows that it is only in the contents, and not in the name.
	checked, inRows bool
}

func anyInput(input) bool { return true }

func isText(in input) bool { return !in.isNumber }

func inputOf(param string, value any) input {
	in := input{param: param}
	switch value := value.(type) {
	case string:
		in.isWord = strings.TrimFunc(value, isWordRune) == ""
		in.staysPut = !strings.Contains(value, "..") && strings.Trim(value, ".") == value
	case []any:
		in.isNumber, in.isWord, in.staysPut = true, true, true
		for _, item := range value {
			each := inputOf(param, item)
			in.isNumber, in.isWord, in.staysPut = in.isNumber && each.isNumber, in.isWord && each.isWord, in.staysPut && each.staysPut
		}
	case *dag.Object:
	default:
		in.isNumber, in.isWord, in.staysPut = true, true, true
	}
	return in
}

func isWordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// reworked gives the inputs as they are once a task may have made anything of their text.
func reworked(inputs []input) (changed []input) {
	for _, in := range inputs {
		changed = union(changed, input{param: in.param, isHarmless: in.isHarmless, isNumber: in.isNumber, isWord: in.isNumber, staysPut: in.isNumber})
	}
	return changed
}

func union(inputs []input, more ...input) []input {
	for _, in := range more {
		if !slices.Contains(inputs, in) {
			inputs = append(slices.Clip(inputs), in)
		}
	}
	return inputs
}

// schemaOf gives nil for a param that is not declared.
func schemaOf(d *model.DAG, name string) *dag.Object {
	for _, param := range d.Params {
		if param.Name == name {
			return param.Schema
		}
	}
	return nil
}

func isDefault(schema *dag.Object, value any) bool {
	fallback, _ := schema.Get("default")
	return bytes.Equal(dag.AppendJSON(nil, fallback), dag.AppendJSON(nil, value))
}

// isPinned reports whether the author has said which values there may be. The
// value fits the schema.
func isPinned(schema *dag.Object, value any) bool {
	has := func(keyword string) bool {
		_, found := schema.Get(keyword)
		return found
	}
	if has("enum") || has("const") {
		return true
	}
	switch value := value.(type) {
	case nil, bool:
		return true
	case string:
		return has("pattern")
	case []any:
		items, _ := schema.Get("items")
		each, _ := items.(*dag.Object)
		return !has("prefixItems") && !slices.ContainsFunc(value, func(item any) bool { return !isPinned(each, item) })
	}
	return false
}

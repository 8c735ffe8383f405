package effects

import (
	"encoding/hex"
	"regexp"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
)

// A placeholder is a template's markup in hex, between two private-use
// characters. SQL and paths read it as part of a name, in any case.
const placeholderStart, placeholderEnd = "\uE000", "\uE001"

var (
	markup      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}`) })
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(placeholderStart + `[0-9a-f]*` + placeholderEnd) })
)

// AsWritten gives a task's effects from its definition alone, with placeholders for its templates.
func AsWritten(operators *registry.Registry, task *model.Task) Effects {
	kind := operators.Kind(task.Operator)
	if !Declares(kind) {
		return Effects{}
	}
	op := kind.BuildPartly(task.Args, func(t model.Template) ([]dag.Piece, error) { return Placeholders(t), nil })
	return Try(op, &operator.Task{TaskID: task.ID, MapIndex: model.NotMapped})
}

// Declares reports whether operators of a kind, which may be nil, declare their effects.
func Declares(kind *registry.Kind) bool {
	if kind == nil {
		return false
	}
	_, declares := kind.Prototype.(operator.Declarer)
	return declares
}

// Placeholders stands in for rendering a template. A lone ref becomes a path, so
// that it is a reference even under a key that takes any value.
func Placeholders(t model.Template) []dag.Piece {
	text := strings.TrimSuffix(t.Source, "\n")
	if !registry.HasMarkup(t) {
		return []dag.Piece{{Text: text}}
	}
	isLoneRef := false
	hidden := markup().ReplaceAllStringFunc(text, func(source string) string {
		isLoneRef = source == text && strings.Contains(source, "ref(")
		return placeholderStart + hex.EncodeToString([]byte(source)) + placeholderEnd
	})
	if isLoneRef {
		return []dag.Piece{{Text: hidden, IsValue: true, Value: dag.Path{URL: hidden}}}
	}
	return []dag.Piece{{Text: hidden}}
}

// HasPlaceholder reports whether text depends on a template.
func HasPlaceholder(text string) bool { return strings.Contains(text, placeholderStart) }

// Source puts the templates back in place of text's placeholders.
func Source(text string) string {
	if !HasPlaceholder(text) {
		return text
	}
	return placeholder().ReplaceAllStringFunc(text, func(found string) string {
		source, _ := hex.DecodeString(strings.Trim(found, placeholderStart+placeholderEnd)) // Only hex digits match.
		return string(source)
	})
}

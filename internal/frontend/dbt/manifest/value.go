package manifest

import (
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// Dict returns a value that is a map, or else an empty one.
func Dict(value any) *jinja.Dict {
	if dict, _ := value.(*jinja.Dict); dict != nil {
		return dict
	}
	return &jinja.Dict{}
}

// Get follows keys through maps. It returns nil where one is missing.
func Get(value any, keys ...string) any {
	for _, key := range keys {
		dict, _ := value.(*jinja.Dict)
		if dict == nil {
			return nil
		}
		value, _ = dict.Get(key)
	}
	return value
}

// NewDict makes a map from keys and values in turn.
func NewDict(pairs ...any) *jinja.Dict {
	dict := &jinja.Dict{}
	for i := 0; i < len(pairs); i += 2 {
		dict.Set(pairs[i], pairs[i+1])
	}
	return dict
}

// Joined makes one map of several. Later ones win.
func Joined(dicts ...*jinja.Dict) *jinja.Dict {
	joined := &jinja.Dict{}
	for _, dict := range dicts {
		for key, value := range Dict(dict).All() {
			joined.Set(key, value)
		}
	}
	return joined
}

// Items returns the items of a list. Any other value but nil is a list of one.
func Items(value any) []any {
	switch value := value.(type) {
	case *jinja.List:
		return value.Items
	case jinja.Tuple:
		return value
	case nil:
		return nil
	}
	return []any{value}
}

// List makes a template's list.
func List[T any](items []T) *jinja.List {
	list := &jinja.List{Items: make([]any, len(items))}
	for i, item := range items {
		list.Items[i] = item
	}
	return list
}

// Text prints a value. nil is empty.
func Text(value any) string {
	if value == nil {
		return ""
	}
	return jinja.Str(value)
}

// Texts prints each of Items.
func Texts(value any) (texts []string) {
	for _, item := range Items(value) {
		texts = append(texts, Text(item))
	}
	return texts
}

// Flag reads true or false, which a template may have left as text.
func Flag(value any) bool {
	if text, isText := value.(string); isText && strings.EqualFold(strings.TrimSpace(text), "false") {
		return false
	}
	return jinja.Truth(value)
}

// OrNone gives None for empty text.
func OrNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// Map copies lists and maps at any depth, and replaces each other value.
func Map(value any, change func(any) any) any {
	switch value := value.(type) {
	case *jinja.List:
		list := &jinja.List{Items: make([]any, len(value.Items))}
		for i, item := range value.Items {
			list.Items[i] = Map(item, change)
		}
		return list
	case *jinja.Dict:
		dict := &jinja.Dict{}
		for key, item := range Dict(value).All() {
			dict.Set(key, Map(item, change))
		}
		return dict
	}
	return change(value)
}

// Copy gives a template a value that it may change.
func Copy(value any) any { return Map(value, func(leaf any) any { return leaf }) }

// FromDAG turns one of package dag's values into a template's.
func FromDAG(value any) any {
	switch value := value.(type) {
	case dag.Decimal:
		if decimal, _, err := apd.NewFromString(string(value)); err == nil {
			return decimal
		}
		return string(value)
	case []any:
		list := &jinja.List{}
		for _, item := range value {
			list.Items = append(list.Items, FromDAG(item))
		}
		return list
	case *dag.Rows:
		return FromDAG(value.Objects())
	case *dag.Object:
		dict := &jinja.Dict{}
		for key, item := range value.All() {
			dict.Set(key, FromDAG(item))
		}
		return dict
	case dag.Table:
		return value.Name
	case dag.Path:
		return value.URL
	}
	return value
}

// ToDAG is the reverse of FromDAG. What has no counterpart becomes text.
func ToDAG(value any) any {
	switch value := value.(type) {
	case nil, bool, string, int64, float64:
		return value
	case *jinja.List, jinja.Tuple:
		items := []any{}
		for _, item := range Items(value) {
			items = append(items, ToDAG(item))
		}
		return items
	case *jinja.Dict:
		object := &dag.Object{}
		for key, item := range Dict(value).All() {
			object.Set(Text(key), ToDAG(item))
		}
		return object
	}
	return Text(value)
}

// FromYAML reads a value from a command line or a template.
func FromYAML(text string) (any, error) {
	root, err := ParseYAML("", text)
	return YAMLValue(root), err
}

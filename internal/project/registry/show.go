package registry

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/operator"
)

// show prints a field for people, with a line for each item or key.
func show(field reflect.Value, s *shape) string {
	var lines []string
	switch s.form {
	case formComposer:
		addressable := reflect.New(field.Type())
		addressable.Elem().Set(field)
		return addressable.Interface().(operator.Composer).String()
	case formPointer:
		if !field.IsNil() {
			return show(field.Elem(), s.elem)
		}
	case formList:
		for _, item := range field.Seq2() {
			lines = append(lines, show(item, s.elem))
		}
	case formMap:
		for key, item := range field.Seq2() {
			lines = append(lines, key.String()+": "+show(item, s.elem))
		}
		slices.Sort(lines)
	case formEntries:
		for _, entry := range field.Seq2() {
			lines = append(lines, entry.Field(0).String()+": "+show(entry.Field(1), s.elem))
		}
	case formStruct:
		for _, key := range s.keys {
			if item := field.FieldByIndex(key.index); !item.IsZero() {
				lines = append(lines, key.Name+": "+show(item, key.shape))
			}
		}
	case formAny, formObject:
		for _, item := range asList(field.Interface()) {
			lines = append(lines, printed(item))
		}
	default:
		return fmt.Sprint(field.Interface())
	}
	return strings.Join(lines, "\n")
}

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// printed returns a value's text. For scalars it is what {{ … }} would write.
func printed(value any) string {
	switch value := plainLeaf(value).(type) {
	case string:
		return value
	case dag.Path:
		return value.URL
	case dag.Table:
		return value.Name
	case nil:
		return "None"
	case bool:
		if value {
			return "True"
		}
		return "False"
	default:
		return string(dag.AppendJSON(nil, value))
	}
}

package registry

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// Encode gives the keys that would fill a struct as it is now, the reverse of
// building it. It leaves out zero fields, but for the first if keepFirst is set.
func Encode(filled any, keepFirst bool) (*dag.Object, error) {
	fields := reflect.Indirect(reflect.ValueOf(filled))
	s, err := shapeOf(fields.Type(), nil)
	if err != nil {
		return nil, err
	}
	return encodeKeys(fields, s.keys, keepFirst)
}

func encodeKeys(fields reflect.Value, keys []Key, keepFirst bool) (*dag.Object, error) {
	object := &dag.Object{}
	for i, key := range keys {
		name := key.Name
		if key.entries != nil && !fields.FieldByIndex(key.entries.index).IsNil() {
			key = *key.entries
		}
		if field := fields.FieldByIndex(key.index); !field.IsZero() || i == 0 && keepFirst {
			value, err := encodeValue(field, key.shape)
			if err != nil {
				return nil, within(name, err)
			}
			object.Set(name, value)
		}
	}
	return object, nil
}

func encodeValue(field reflect.Value, s *shape) (value any, err error) {
	add := func(field reflect.Value) (value any) {
		if err == nil {
			value, err = encodeValue(field, s.elem)
		}
		return value
	}
	object := &dag.Object{}
	switch s.form {
	case formComposer, formDuration:
		return show(field, s), nil
	case formPointer:
		if field.IsNil() {
			return nil, nil
		}
		return encodeValue(field.Elem(), s.elem)
	case formStruct:
		return encodeKeys(field, s.keys, false)
	case formList:
		list := []any{}
		for _, item := range field.Seq2() {
			list = append(list, add(item))
		}
		return list, err
	case formMap:
		names := field.MapKeys()
		slices.SortFunc(names, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, name := range names {
			object.Set(name.String(), add(field.MapIndex(name)))
		}
		return object, err
	case formEntries:
		for _, entry := range field.Seq2() {
			object.Set(entry.Field(0).String(), add(entry.Field(1)))
		}
		return object, err
	}
	return Plain(field.Interface())
}

// Plain turns what JSON can hold into a value.
func Plain(held any) (any, error) {
	text, err := json.Marshal(held)
	if err != nil {
		return nil, err
	}
	return dag.ParseJSON(text)
}

package registry

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/operator"
)

// A Key is one tagged field of an operator.
type Key struct {
	Name, Doc string
	// Default is read as if the user had written it.
	Default  string
	Enum     []string
	Required bool
	// Short says that this key's value may stand for the whole of its struct.
	Short bool
	// File is the suffix, such as .sql, of a value that names a file to read.
	File string
	Type reflect.Type

	index []int
	shape *shape
	// entries, if set, is the field for a value that is written as a map.
	entries *Key
}

// A form is one of the ways in which a Go type is read.
type form uint8

const (
	formText form = iota
	formComposer
	formBool
	formInt
	formFloat
	formDuration
	formPointer
	formList
	formMap
	formStruct
	formObject
	formAny
	formEntries
)

// A shape is what reflection found out about a type, kept so that building an
// operator need not ask again.
type shape struct {
	form form
	elem *shape // Of a pointer, list or map.
	keys []Key  // Of a struct.
}

// shapeOf describes a type that stands inside the types outer.
func shapeOf(t reflect.Type, outer []reflect.Type) (*shape, error) {
	form, supported := formOf(t)
	if !supported {
		return nil, fmt.Errorf("a key cannot have type %s", t)
	}
	if slices.Contains(outer, t) {
		return nil, fmt.Errorf("type %s contains itself", t)
	}
	s := &shape{form: form}
	var err error
	switch form {
	case formPointer, formList, formMap:
		s.elem, err = shapeOf(t.Elem(), append(outer, t))
	case formStruct:
		if err = s.addKeys(t, nil, append(outer, t)); err == nil && len(s.keys) == 0 {
			err = fmt.Errorf("%s has no field with a key tag", t)
		}
	}
	return s, err
}

func formOf(t reflect.Type) (f form, supported bool) {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return formDuration, true
	case t == reflect.TypeFor[*dag.Object]():
		return formObject, true
	case reflect.PointerTo(t).Implements(reflect.TypeFor[operator.Composer]()):
		return formComposer, true
	}
	switch t.Kind() {
	case reflect.String:
		return formText, true
	case reflect.Bool:
		return formBool, true
	case reflect.Int, reflect.Int64:
		return formInt, true
	case reflect.Float64:
		return formFloat, true
	case reflect.Pointer:
		return formPointer, true
	case reflect.Slice:
		return formList, true
	case reflect.Map:
		return formMap, t.Key().Kind() == reflect.String
	case reflect.Struct:
		return formStruct, true
	case reflect.Interface:
		return formAny, t.NumMethod() == 0
	default:
		return 0, false
	}
}

// addKeys adds the tagged fields of a struct, which is embedded at index.
func (s *shape) addKeys(t reflect.Type, index []int, outer []reflect.Type) error {
	for field := range t.Fields() {
		field.Index = slices.Concat(index, field.Index)
		var err error
		switch name, tagged := field.Tag.Lookup("key"); {
		case tagged && findKey(s.keys, name) != nil:
			err = fmt.Errorf("the key %q is given twice", name)
		case tagged:
			var key Key
			key, err = describeKey(field, outer)
			s.keys = append(s.keys, key)
		case field.Tag.Get("entries") != "":
			err = s.addEntries(field, outer)
		case field.Anonymous && field.Type.Kind() == reflect.Struct:
			err = s.addKeys(field.Type, field.Index, outer)
		case strings.Contains(string(field.Tag), "key:"):
			err = errors.New(`the tag is malformed; write key:"name"`)
		}
		if err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}

func describeKey(field reflect.StructField, outer []reflect.Type) (key Key, err error) {
	tag := field.Tag
	key = Key{
		Name: tag.Get("key"), Doc: tag.Get("doc"), Default: tag.Get("default"), File: tag.Get("file"),
		Short: tag.Get("short") == "true", Type: field.Type, index: field.Index,
	}
	if key.Required, err = strconv.ParseBool(cmp.Or(tag.Get("required"), "false")); err != nil {
		return key, errors.New(`the required tag must be "true" or "false"`)
	}
	if key.shape, err = shapeOf(field.Type, outer); err != nil {
		return key, err
	}
	if enum := tag.Get("enum"); enum != "" {
		key.Enum = strings.Split(enum, ",")
	}
	return key, key.checkTags(field.IsExported())
}

func (k *Key) checkTags(exported bool) error {
	leaf := k.shape
	for leaf.elem != nil {
		leaf = leaf.elem
	}
	switch {
	case !exported:
		return errors.New("a field with a key must be exported")
	case k.Name == "" || strings.Trim(k.Name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "":
		return fmt.Errorf("the key %q must have only lower-case letters, digits and _", k.Name)
	case k.Enum != nil && leaf.form != formText:
		return errors.New("only text can have an enum")
	case k.File != "" && (k.File[0] != '.' || leaf.form != formText && leaf.form != formComposer):
		return errors.New(`the file tag takes a suffix such as ".sql", on a key that takes text`)
	case k.Default != "" && k.Required:
		return errors.New("a required key cannot have a default")
	case k.Default != "":
		if err := new(decoder).key(reflect.New(k.Type).Elem(), k, nil); err != nil {
			return fmt.Errorf("bad default: %w", err)
		}
	}
	return nil
}

func findKey(keys []Key, name string) *Key {
	for i := range keys {
		if keys[i].Name == name {
			return &keys[i]
		}
	}
	return nil
}

func keyNames(keys []Key) []string {
	names := make([]string, len(keys))
	for i := range keys {
		names[i] = keys[i].Name
	}
	return names
}

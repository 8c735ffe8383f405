package registry

import (
	"errors"
	"reflect"

	"github.com/pintail-data/pintail/dag"
)

// addEntries describes a field tagged entries:"KEY". It takes that key's value
// when it is written as a map, and keeps the order: it is a list of structs,
// each a name and then a value.
func (s *shape) addEntries(field reflect.StructField, outer []reflect.Type) error {
	key, t := findKey(s.keys, field.Tag.Get("entries")), field.Type
	if key == nil || t.Kind() != reflect.Slice || t.Elem().Kind() != reflect.Struct || t.Elem().NumField() != 2 ||
		t.Elem().Field(0).Type.Kind() != reflect.String {
		return errors.New("the entries tag names an earlier key, on a list of structs with a name and a value")
	}
	elem, err := shapeOf(t.Elem().Field(1).Type, outer)
	key.entries = &Key{Name: key.Name, Enum: key.Enum, Type: t, index: field.Index, shape: &shape{form: formEntries, elem: elem}}
	return err
}

// fieldFor returns the key as the field that takes a raw value describes it.
func (k *Key) fieldFor(raw any) *Key {
	if _, isMap := raw.(*dag.Object); isMap && k.entries != nil {
		return k.entries
	}
	return k
}

func (d *decoder) entries(target reflect.Value, s *shape, enum []string, in input) error {
	object := in.value.(*dag.Object)
	if object.Len() == 0 {
		return errors.New("the map is empty")
	}
	target.Set(reflect.MakeSlice(target.Type(), object.Len(), object.Len()))
	for i, name := range object.Keys() {
		raw, _ := object.Get(name)
		target.Index(i).Field(0).SetString(name)
		if err := d.decode(target.Index(i).Field(1), s.elem, enum, raw); err != nil {
			return within(name, err)
		}
	}
	return nil
}

// entry describes one value of a key that is written as a map.
func (k *Key) entry() Key {
	return Key{File: k.File, Enum: k.Enum, Type: k.entries.Type.Elem().Field(1).Type, shape: k.entries.shape.elem}
}

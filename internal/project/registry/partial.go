package registry

import (
	"reflect"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// BuildPartly is like Build, for a render that gives placeholders. It checks no
// enum, validates nothing, and leaves unfilled any key that does not fit its field.
func (k *Kind) BuildPartly(args []model.Arg, render Render) operator.Operator {
	prototype := reflect.ValueOf(k.Prototype).Elem()
	fresh := reflect.New(prototype.Type())
	fresh.Elem().Set(prototype)
	for i := range k.Keys {
		value := findArg(args, k.Keys[i].Name).Value
		key := *k.Keys[i].fieldFor(value)
		key.Enum = nil
		_ = (&decoder{render: render}).key(fresh.Elem().FieldByIndex(key.index), &key, value) // Build reports it.
	}
	return fresh.Interface().(operator.Operator)
}

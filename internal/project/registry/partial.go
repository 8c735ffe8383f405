package registry

import (
	"reflect"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// BuildOnly is like Build, but fills only those of the named keys that the
// operator has, and validates nothing.
func (k *Kind) BuildOnly(args []model.Arg, render Render, names ...string) (operator.Operator, error) {
	prototype := reflect.ValueOf(k.Prototype).Elem()
	fresh := reflect.New(prototype.Type())
	fresh.Elem().Set(prototype)
	for _, name := range names {
		if key, arg := k.Key(name), findArg(args, name); key != nil {
			if err := (&decoder{render: render}).key(fresh.Elem().FieldByIndex(key.index), key, arg.Value); err != nil {
				return nil, problemAt(arg.At, err)
			}
		}
	}
	return fresh.Interface().(operator.Operator), nil
}

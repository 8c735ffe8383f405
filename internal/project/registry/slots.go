package registry

import (
	"reflect"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// A Slot is a template among a task's keys, and what it fills.
type Slot struct {
	model.Template
	// Key is the task's own key, and Inner the innermost key or name under that.
	Key, Inner string
	// Type is the Go type that is filled, less any pointer, list or map around it.
	Type reflect.Type
}

// Slots lists the templates in a task's keys. One that stands for a whole map
// of keys is listed for each of them.
func (k *Kind) Slots(args []model.Arg) (slots []Slot) {
	var walk func(at Slot, s *shape, raw any)
	walk = func(at Slot, s *shape, raw any) {
		for ; s.elem != nil; s = s.elem {
			at.Type = at.Type.Elem()
		}
		enter := func(key *Key, raw any) { walk(Slot{Key: at.Key, Inner: key.Name, Type: key.Type}, key.shape, raw) }
		switch raw := raw.(type) {
		case []any:
			for _, item := range raw {
				walk(at, s, item)
			}
		case *dag.Object:
			for name, item := range raw.All() {
				if key := findKey(s.keys, name); key != nil {
					enter(key, item)
				} else {
					walk(Slot{Key: at.Key, Inner: name, Type: at.Type}, s, item)
				}
			}
		case model.Template:
			if at.Template = raw; s.form != formStruct {
				slots = append(slots, at)
			}
			for i := range s.keys {
				enter(&s.keys[i], raw)
			}
		}
	}
	for _, arg := range args {
		if key := k.Key(arg.Key); key != nil {
			walk(Slot{Key: key.Name, Type: key.Type}, key.shape, arg.Value)
		}
	}
	return slots
}

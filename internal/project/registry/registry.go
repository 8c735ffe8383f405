// Package registry describes operators by reflection over their structs, and
// fills them in from a task's keys.
package registry

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/pintail-data/pintail/operator"
)

// A Registry is the set of operators that DAG files may use.
type Registry struct {
	kinds  []*Kind
	byName map[string]*Kind
}

// A Kind describes one operator.
type Kind struct {
	Name string
	// Keys has the main argument first.
	Keys []Key
	// Prototype is the value that was registered. Each operator that is built
	// starts as a copy of it, so its untagged fields carry over.
	Prototype operator.Operator
}

// CommonKeys lists the keys that every task accepts.
func CommonKeys() []string {
	return []string{
		"depends_on", "trigger_rule", "teardown", "retries", "retry_delay", "retry_exponential_backoff",
		"max_retry_delay", "execution_timeout", "depends_on_past", "pool", "pool_slots",
		"priority_weight", "queue", "description", "doc_md", "outlets", "tags", "expand",
	}
}

// YieldsToOperator reports whether an operator may have a key of its own in place of a common one.
// These are newer than some operators.
func YieldsToOperator(key string) bool { return key == "description" || key == "tags" }

// New describes the prototypes, which are pointers to structs.
func New(prototypes ...operator.Operator) (*Registry, error) {
	c := &Registry{byName: map[string]*Kind{}}
	for _, prototype := range prototypes {
		kind, err := describeKind(prototype)
		if err != nil {
			return nil, fmt.Errorf("operator %T: %w", prototype, err)
		}
		if other := c.byName[kind.Name]; other != nil {
			return nil, fmt.Errorf("operators %T and %T are both called %q", other.Prototype, prototype, kind.Name)
		}
		c.kinds, c.byName[kind.Name] = append(c.kinds, kind), kind
	}
	reserved := append(CommonKeys(), "tasks", "default_args")
	for _, kind := range c.kinds {
		for _, key := range kind.Keys {
			if slices.Contains(reserved, key.Name) && !YieldsToOperator(key.Name) {
				return nil, fmt.Errorf("operator %T: the key %q belongs to every task or group", kind.Prototype, key.Name)
			}
			if other := c.byName[key.Name]; other != nil && other != kind {
				return nil, fmt.Errorf("operator %T: the key %q is the name of operator %T", kind.Prototype, key.Name, other.Prototype)
			}
		}
	}
	return c, nil
}

func describeKind(prototype operator.Operator) (*Kind, error) {
	pointer := reflect.ValueOf(prototype)
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return nil, fmt.Errorf("want a pointer to a struct, not %s", pointer.Kind())
	}
	shape, err := shapeOf(pointer.Elem().Type(), nil)
	if err != nil {
		return nil, err
	}
	if shape.form != formStruct {
		return nil, fmt.Errorf("%s is a Composer, so it cannot have keys", pointer.Type())
	}
	shape.keys[0].Required = true
	return &Kind{Name: shape.keys[0].Name, Keys: shape.keys, Prototype: prototype}, nil
}

// Kind returns the operator with the given name, or nil.
func (c *Registry) Kind(name string) *Kind { return c.byName[name] }

// Without returns a registry of all the other operators.
func (c *Registry) Without(name string) *Registry {
	others := &Registry{kinds: slices.DeleteFunc(c.Kinds(), func(kind *Kind) bool { return kind.Name == name }), byName: maps.Clone(c.byName)}
	delete(others.byName, name)
	return others
}

// Kinds returns the operators in the order that they were given.
func (c *Registry) Kinds() []*Kind { return slices.Clone(c.kinds) }

// Key returns the operator's key with the given name, or nil.
func (k *Kind) Key(name string) *Key { return findKey(k.Keys, name) }

// KeyNames lists the operator's keys, the main argument first.
func (k *Kind) KeyNames() []string { return keyNames(k.Keys) }

package jinja

import "slices"

// choices are all the values that something can have, if those are known
// before the template runs.
type choices struct {
	values []any
	known  bool
}

func (c choices) or(other choices) choices {
	if !c.known || !other.known || len(c.values)+len(other.values) > maxChoices {
		return choices{}
	}
	return choices{slices.Concat(c.values, other.values), true}
}

// flatMap replaces each value by those that change gives. If that fails, nothing is known.
func (c choices) flatMap(change func(any) []any) (result choices) {
	var err error
	defer catch(&err, new(int))
	var values []any
	for _, value := range c.values {
		if values = append(values, change(value)...); len(values) > maxChoices {
			return choices{}
		}
	}
	return choices{values, c.known}
}

// bindings are to inspection what a scope is to rendering.
type bindings struct {
	parent *bindings
	names  map[string]choices
}

func (b *bindings) set(name string, values choices) {
	if b.names == nil {
		b.names = map[string]choices{}
	}
	b.names[name] = values
}

func (b *bindings) owner(name string) *bindings {
	for ; b != nil; b = b.parent {
		if _, found := b.names[name]; found {
			break
		}
	}
	return b
}

func (b *bindings) get(name string) choices {
	if owner := b.owner(name); owner != nil {
		return owner.names[name]
	}
	return choices{}
}

// forget drops what is known about the variable that e is, or is part of.
func (b *bindings) forget(e *expr) {
	for e.kind == attrExpr || e.kind == itemExpr {
		e = e.args[0]
	}
	if owner := b.owner(e.name); e.kind == nameExpr && owner != nil {
		owner.set(e.name, choices{})
	}
}

// merge takes in what the branches of an if have set.
func (b *bindings) merge(outcomes []*bindings, exhaustive bool) {
	merged, setters := map[string]choices{}, map[string]int{}
	for _, outcome := range outcomes {
		for name, values := range outcome.names {
			if setters[name]++; setters[name] > 1 {
				values = merged[name].or(values)
			}
			merged[name] = values
		}
	}
	for name, values := range merged {
		if (!exhaustive || setters[name] < len(outcomes)) && b.owner(name) != nil {
			values = b.get(name).or(values)
		}
		b.set(name, values)
	}
}

// possible works out the values of an expression that is made of constants.
func (i *inspector) possible(e *expr, in *bindings) choices {
	switch {
	case e.kind == literalExpr:
		return choices{[]any{e.value}, true}
	case e.kind == nameExpr:
		if global, found := i.globals[e.name]; found && in.owner(e.name) == nil && (e.name == "range" || e.name == "dict") {
			return choices{[]any{global}, true}
		}
		return in.get(e.name)
	case e.kind == conditionalExpr:
		return i.possible(e.args[1], in).or(i.possible(e.args[2], in))
	case e.kind == captureExpr || e.kind == filterExpr && e.name == "random" || e.kind == attrExpr && changesOwner(e.name):
		return choices{}
	}
	return i.combinations(e, in).flatMap(func(values any) []any {
		constant := *e
		constant.args = nil
		for _, value := range values.(Tuple) {
			constant.args = append(constant.args, literal(e.offset, value))
		}
		return []any{plain(i.eval(&constant, nil))}
	})
}

// combinations gives a Tuple for each way to choose the arguments of e.
func (i *inspector) combinations(e *expr, in *bindings) choices {
	all := choices{[]any{Tuple{}}, true}
	for _, arg := range e.args {
		next := i.possible(arg, in)
		if !next.known {
			return choices{}
		}
		all = all.flatMap(func(chosen any) []any {
			i.spend(len(next.values))
			return mapItems(next.values, func(value any) any {
				if len(next.values) > 1 {
					chosen = slices.Clip(chosen.(Tuple))
				}
				return append(chosen.(Tuple), value)
			}).Items
		})
	}
	return all
}

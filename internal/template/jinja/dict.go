package jinja

import (
	"fmt"
	"iter"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// A Dict is Python's dict, which keeps the order of its keys. The zero value
// is empty.
type Dict struct {
	keys, values []any
	index        map[any]int
}

// Len returns the number of keys.
func (d *Dict) Len() int { return len(d.keys) }

// Get returns the value under key, and whether there is one.
func (d *Dict) Get(key any) (any, bool) {
	if i, found := d.index[hashKey(key)]; found {
		return d.values[i], true
	}
	return nil, false
}

// Set stores a value under key.
func (d *Dict) Set(key, value any) {
	hash := hashKey(key)
	if i, found := d.index[hash]; found {
		d.values[i] = value
		return
	}
	if d.index == nil {
		d.index = map[any]int{}
	}
	d.index[hash] = len(d.keys)
	d.keys, d.values = append(d.keys, key), append(d.values, value)
}

// All yields each key and its value, in order.
func (d *Dict) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for i, key := range d.keys {
			if !yield(key, d.values[i]) {
				return
			}
		}
	}
}

func (d *Dict) remove(key any) {
	hash := hashKey(key)
	at := d.index[hash]
	delete(d.index, hash)
	for other, i := range d.index {
		if i > at {
			d.index[other] = i - 1
		}
	}
	d.keys = slices.Concat(d.keys[:at], d.keys[at+1:]) // A loop may be reading the old keys.
	d.values = slices.Delete(d.values, at, at+1)
}

// A composite is the hash key of a value that Go's maps would not compare as
// Python does. No string is equal to one.
type composite string

// hashKey gives equal values, such as 1, 1.0 and true, the same map key.
func hashKey(key any) any {
	switch typed := plain(key).(type) {
	case nil, int64, Opaque:
		return typed
	case string:
		if is[string](key) {
			return key
		}
		return typed
	case *undefined:
		return composite("undefined")
	case Tuple:
		return tupleKey(typed)
	case interface{ Repr() string }:
		return composite(typed.Repr())
	}
	if !isNumber(key) {
		Failf("%s cannot be a key", TypeName(key))
	}
	return numberKey(numeric(key))
}

func numberKey(number any) any {
	switch typed := number.(type) {
	case int64:
		return typed
	case float64:
		if typed != math.Trunc(typed) || math.IsInf(typed, 0) {
			return typed
		}
		whole, _ := big.NewFloat(typed).Int(nil)
		return numberKey(integer(whole))
	case *apd.Decimal:
		reduced, _ := new(apd.Decimal).Reduce(typed)
		if reduced.Exponent >= 0 {
			return numberKey(integer(toBig(reduced)))
		}
		if float, err := reduced.Float64(); err == nil && toDecimal(float).Cmp(reduced) == 0 {
			return float
		}
		return composite(reduced.String())
	}
	return composite(toBig(number).Text(16))
}

func tupleKey(tuple Tuple) composite {
	const maxKeyBytes = 4096
	var out []byte
	var write func(value any)
	write = func(value any) {
		if len(out) > maxKeyBytes {
			Failf("a tuple that is a key may take at most %d bytes", maxKeyBytes)
		}
		switch value := plain(value).(type) {
		case Tuple:
			out = append(out, '(')
			for _, item := range value {
				write(item)
			}
			out = append(out, ')')
		case string:
			out = strconv.AppendQuote(out, value)
		default:
			out = fmt.Append(out, hashKey(value), ",")
		}
	}
	write(tuple)
	return composite(out)
}

func (s *state) pairs(d *Dict) *List {
	list := &List{}
	for key, value := range d.All() {
		list.Items = s.push(list.Items, Tuple{key, value})
	}
	return list
}

// update does what dict() and dict.update do with their arguments.
func (c *Call) update(d *Dict) *Dict {
	for _, source := range []any{c.Or(0, Tuple{}), &c.Keywords} {
		if other, ok := source.(*Dict); ok {
			source = c.pairs(other)
		}
		for _, pair := range c.items(source) {
			parts := c.unpack(pair, 2)
			d.Set(parts[0], parts[1])
		}
	}
	return d
}

func dictMethods() map[string]Func {
	method := methodOf[*Dict]
	return map[string]Func{
		"items":  method("", func(d *Dict, c *Call) any { return c.pairs(d) }),
		"keys":   method("", func(d *Dict, c *Call) any { return listOf(c.state, slices.Values(d.keys)) }),
		"values": method("", func(d *Dict, c *Call) any { return listOf(c.state, slices.Values(d.values)) }),
		"update": method("other? **", func(d *Dict, c *Call) any { c.update(d); return nil }),
		"clear":  method("", func(d *Dict, _ *Call) any { *d = Dict{}; return nil }),
		"copy":   method("", func(d *Dict, c *Call) any { c.args = []any{d}; return c.update(&Dict{}) }),
		"get": method("key default?", func(d *Dict, c *Call) any {
			if value, found := d.Get(c.Arg(0)); found {
				return value
			}
			return c.Arg(1)
		}),
		"setdefault": method("key default?", func(d *Dict, c *Call) any {
			if value, found := d.Get(c.Arg(0)); found {
				return value
			}
			d.Set(c.Arg(0), c.Arg(1))
			return c.Arg(1)
		}),
		"pop": method("key default?", func(d *Dict, c *Call) any {
			value, found := d.Get(c.Arg(0))
			if !found {
				if !c.Has(1) {
					Failf("pop: the dict has no such key")
				}
				return c.Arg(1)
			}
			c.spend(d.Len())
			d.remove(c.Arg(0))
			return value
		}),
	}
}

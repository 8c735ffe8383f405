// Package govalue turns Go values into the values and tables of package dag,
// and back again.
package govalue

import (
	"cmp"
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pintail-data/pintail/dag"
)

// A notation is how values are spelt where JSON and SQL differ.
type notation bool

const (
	// inJSON has fields under their json tags, and bytes as base64.
	inJSON notation = false
	// inSQL has fields under their columns' names, and values as a query gives them.
	inSQL notation = true
)

// A field is one of a struct's own, or of a struct that it embeds.
type field struct {
	reflect.StructField
	// key is its name in a notation, and options the rest of its json tag.
	key     string
	options []string
}

// fields lists the fields of a struct. One hides any deeper one with its key.
func (n notation) fields(t reflect.Type) ([]field, error) {
	all := n.allFields(t, nil, nil)
	var visible []field
	for i, next := range all {
		isHidden := false
		for j, other := range all {
			if i == j || other.key != next.key && (n == inJSON || !strings.EqualFold(other.key, next.key)) {
				continue
			}
			if len(other.Index) == len(next.Index) && !isHidden {
				return nil, fmt.Errorf("fields %s and %s of %s are both named %q; rename one with a tag", next.Name, other.Name, t, next.key)
			}
			isHidden = isHidden || len(other.Index) < len(next.Index)
		}
		if !isHidden {
			visible = append(visible, next)
		}
	}
	return visible, nil
}

func (n notation) allFields(t reflect.Type, index []int, within []reflect.Type) []field {
	if slices.Contains(within, t) {
		return nil
	}
	var all []field
	for next := range t.Fields() {
		next.Index = slices.Concat(index, next.Index)
		tag, fallback := next.Tag.Get("json"), next.Name
		options := strings.Split(tag, ",")
		name := options[0]
		if n == inSQL {
			tag, fallback, options = cmp.Or(next.Tag.Get("db"), tag), snakeCase(next.Name), options[:1]
			own, _, _ := strings.Cut(tag, ",")
			name = cmp.Or(own, name)
		}
		switch inner := pointee(next.Type); {
		case tag == "-":
		case next.Anonymous && name == "" && isRecord(inner):
			all = append(all, n.allFields(inner, next.Index, append(within, t))...)
		case next.IsExported():
			all = append(all, field{next, cmp.Or(name, fallback), options[1:]})
		}
	}
	return all
}

// of returns the field of a struct, or nothing if it is behind a nil pointer.
func (f *field) of(record reflect.Value) reflect.Value {
	value, _ := record.FieldByIndexErr(f.Index)
	return value
}

// snakeCase turns UserID into user_id, HTTPStatus into http_status and IDs into ids.
func snakeCase(name string) string {
	var out []rune
	runes := []rune(name + "_")
	for i, r := range runes[:len(runes)-1] {
		if i > 0 && unicode.IsUpper(r) && runes[i-1] != '_' {
			isPlural := runes[i+1] == 's' && !unicode.IsLower(runes[i+2])
			if !unicode.IsUpper(runes[i-1]) || unicode.IsLower(runes[i+1]) && !isPlural {
				out = append(out, '_')
			}
		}
		out = append(out, unicode.ToLower(r))
	}
	return string(out)
}

// findName returns the place of a name among others, or -1. Case and
// underscores count only where they tell names apart.
func findName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	name = strings.ReplaceAll(name, "_", "")
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(strings.ReplaceAll(other, "_", ""), name) })
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

func is[T any](t reflect.Type) bool { return t == reflect.TypeFor[T]() }

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !marshals(t.Elem())
}

func marshals(t reflect.Type) bool {
	return implements[json.Marshaler](t) || implements[encoding.TextMarshaler](t)
}

// isNullable reports whether a type is like sql.NullString: a value, then Valid.
func isNullable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(0).IsExported() &&
		t.Field(1).Name == "Valid" && is[bool](t.Field(1).Type) && implements[driver.Valuer](t)
}

func isReference(t reflect.Type) bool { return is[dag.Table](t) || is[dag.Path](t) }

// isRecord reports whether a type is a struct of fields, and not one value such as a time.
func isRecord(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || isReference(t) || isNullable(t) || is[dag.Rows](t) || is[time.Time](t) || is[big.Int](t) {
		return false
	}
	return !marshals(t) || slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}

// holdsReference reports whether a table or a path may be anywhere within a type.
func holdsReference(t reflect.Type, seen map[reflect.Type]bool) bool {
	if isReference(t) || seen[t] {
		return isReference(t)
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return holdsReference(t.Elem(), seen)
	case reflect.Struct:
		return slices.ContainsFunc(inJSON.allFields(t, nil, nil), func(f field) bool { return holdsReference(f.Type, seen) })
	}
	return false
}

// pointerTo gives a value's address, or a copy's, which has all its methods.
func pointerTo(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer.Interface()
}

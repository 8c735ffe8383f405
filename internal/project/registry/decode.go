package registry

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// A decoder stores raw values in Go fields. Without render it only checks
// them, and passes over templates.
type decoder struct {
	render Render
	// incomplete says that a template was passed over.
	incomplete bool
}

// key fills a field. A raw value of nil means that the key is absent.
func (d *decoder) key(target reflect.Value, key *Key, raw any) error {
	if in, ok := raw.(input); raw == nil || ok && in.value == nil {
		switch {
		case key.Required:
			return fmt.Errorf("the key %q needs a value", key.Name)
		case key.Default == "":
			return nil
		}
		raw = key.Default
	}
	return within(key.Name, d.decode(target, key.shape, key.Enum, raw))
}

func (d *decoder) decode(target reflect.Value, s *shape, enum []string, raw any) error {
	in, err := d.read(raw)
	if err != nil {
		return err
	}
	target.SetZero()
	if in.unknown && (!s.takesMap() || mayBeOneValue(in.value.(string))) {
		return nil
	}
	switch s.form {
	case formPointer:
		if in.value == nil {
			return nil
		}
		target.Set(reflect.New(target.Type().Elem()))
		return d.decode(target.Elem(), s.elem, enum, in)
	case formList:
		return d.list(target, s, enum, in)
	case formMap, formStruct, formObject:
		return d.object(target, s, enum, in)
	case formEntries:
		return d.entries(target, s, enum, in)
	case formAny:
		return d.store(target, in)
	case formComposer:
		if !in.computed && !in.isScalar() {
			return in.mismatch("text")
		}
		return target.Addr().Interface().(operator.Composer).Compose(in.asPieces())
	case formText:
		return setText(target, enum, in)
	default:
		return setScalar(target, s.form, in)
	}
}

func (s *shape) takesMap() bool {
	return s.form == formMap || s.form == formStruct && s.shortKey() == nil || s.form == formObject
}

func (s *shape) shortKey() *Key {
	if i := slices.IndexFunc(s.keys, func(key Key) bool { return key.Short }); i >= 0 {
		return &s.keys[i]
	}
	return nil
}

func mayBeOneValue(template string) bool {
	template = strings.TrimSpace(template)
	return strings.HasPrefix(template, "{") && strings.HasSuffix(template, "}")
}

func (d *decoder) list(target reflect.Value, s *shape, enum []string, in input) error {
	target.Set(reflect.MakeSlice(target.Type(), 0, 1))
	items, isList := in.value.([]any)
	if !isList {
		return d.appendItem(target, s.elem, enum, in)
	}
	for i, item := range items {
		if err := d.appendItem(target, s.elem, enum, in.inner(item)); err != nil {
			return within("item "+strconv.Itoa(i+1), err)
		}
	}
	return nil
}

// appendItem adds an item to a list. A computed list adds its own items,
// unless the list can hold lists.
func (d *decoder) appendItem(list reflect.Value, elem *shape, enum []string, raw any) error {
	in, err := d.read(raw)
	if err != nil {
		return err
	}
	if items, isList := in.value.([]any); isList && in.computed && elem.form != formList && elem.form != formAny {
		for _, item := range items {
			if err := d.appendItem(list, elem, enum, in.inner(item)); err != nil {
				return err
			}
		}
		return nil
	}
	list.Grow(1)
	list.SetLen(list.Len() + 1)
	return d.decode(list.Index(list.Len()-1), elem, enum, in)
}

func (d *decoder) object(target reflect.Value, s *shape, enum []string, in input) error {
	object, ok := in.value.(*dag.Object)
	short := s.shortKey()
	switch {
	case !ok && short != nil:
		return d.key(target.FieldByIndex(short.index), short, in)
	case !ok:
		return in.mismatch("a map")
	case s.form == formObject:
		return d.store(target, in)
	case s.form == formStruct:
		return d.fields(target, s.keys, object, in)
	}
	target.Set(reflect.MakeMapWithSize(target.Type(), object.Len()))
	item := reflect.New(target.Type().Elem()).Elem()
	for name, raw := range object.All() {
		if err := d.decode(item, s.elem, enum, in.inner(raw)); err != nil {
			return within(name, err)
		}
		target.SetMapIndex(reflect.ValueOf(name).Convert(target.Type().Key()), item)
	}
	return nil
}

func (d *decoder) fields(target reflect.Value, keys []Key, object *dag.Object, in input) error {
	for name := range object.All() {
		if findKey(keys, name) == nil {
			return fmt.Errorf("unknown key %q%s", name, suggest.Hint(name, keyNames(keys)))
		}
	}
	for i := range keys {
		raw, _ := object.Get(keys[i].Name)
		if err := d.key(target.FieldByIndex(keys[i].index), &keys[i], in.inner(raw)); err != nil {
			return err
		}
	}
	return nil
}

// store fills a field that holds a plain value.
func (d *decoder) store(target reflect.Value, in input) error {
	value, err := d.value(in)
	if value != nil {
		target.Set(reflect.ValueOf(value))
	}
	return err
}

func (d *decoder) value(raw any) (any, error) {
	in, err := d.read(raw)
	if err != nil {
		return nil, err
	}
	if in.rows != nil {
		return in.rows, nil
	}
	if in.computed {
		return model.Transform(in.value, plainLeaf), nil
	}
	switch in.value.(type) {
	case []any, *dag.Object:
		value := model.Transform(in.value, func(leaf any) (rendered any) {
			if err == nil {
				rendered, err = d.value(leaf)
			}
			return rendered
		})
		return value, err
	}
	return in.value, nil
}

func setText(target reflect.Value, enum []string, in input) error {
	if !in.isScalar() {
		return in.mismatch("text")
	}
	text := in.text()
	if enum != nil && !slices.Contains(enum, text) {
		return fmt.Errorf("%q is not allowed%s", text, suggest.Hint(text, enum))
	}
	target.SetString(text)
	return nil
}

// setScalar reads a boolean, number or duration, from its type or its text.
func setScalar(target reflect.Value, f form, in input) error {
	text := ""
	switch value := in.value.(type) {
	case time.Duration:
		text = value.String()
	case string:
		text = strings.TrimSpace(value)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	case nil, []any, *dag.Object:
	default:
		text = printed(value)
	}
	var want string
	var err error
	switch f {
	case formBool:
		want, err = "true or false", setBool(target, text)
	case formInt:
		want, err = "a whole number", setInt(target, text)
	case formFloat:
		want, err = "a number", setFloat(target, text)
	default:
		want, err = "a duration such as 30s, 15m, 2h or 1d", setDuration(target, text)
	}
	if err != nil {
		return in.mismatch(want)
	}
	return nil
}

func setBool(target reflect.Value, text string) error {
	target.SetBool(strings.EqualFold(text, "true"))
	if !target.Bool() && !strings.EqualFold(text, "false") {
		return errors.ErrUnsupported
	}
	return nil
}

func setInt(target reflect.Value, text string) error {
	number, err := strconv.ParseInt(text, 10, target.Type().Bits())
	target.SetInt(number)
	return err
}

func setFloat(target reflect.Value, text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if math.IsNaN(number) {
		return errors.ErrUnsupported
	}
	target.SetFloat(number)
	return err
}

func setDuration(target reflect.Value, text string) error {
	duration, err := model.ParseDuration(text)
	target.SetInt(int64(duration))
	return err
}

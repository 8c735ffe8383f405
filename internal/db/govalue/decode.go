package govalue

import (
	"context"
	"encoding"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/operator"
)

// Decode stores a dag value in what target points to. A table is read, unless
// the target can hold the reference itself.
func Decode(ctx context.Context, task *operator.Task, value any, target any) error {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("a value cannot be stored in a %T; pass a pointer", target)
	}
	pointer.Elem().SetZero()
	return decoder{ctx, task, inJSON}.decode(value, pointer.Elem())
}

type decoder struct {
	ctx  context.Context
	task *operator.Task
	notation
}

// decode sets to, which holds its zero value.
func (d decoder) decode(value any, to reflect.Value) error {
	t := to.Type()
	switch {
	case value == nil:
		if d.notation == inSQL && !takesNull(t) {
			return fmt.Errorf("NULL does not fit %s; use *%[1]s, or coalesce in the query", t)
		}
		return nil
	case t == reflect.TypeOf(value) && t.Kind() != reflect.Slice:
		to.Set(reflect.ValueOf(value))
		return nil
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		to.Set(reflect.ValueOf(native(value)))
		return nil
	}
	if source := d.rowSource(value, t); source != nil {
		return d.readInto(to, source)
	}
	switch {
	case t.Kind() == reflect.Pointer:
		to.Set(reflect.New(t.Elem()))
		return d.decode(value, to.Elem())
	case t.PkgPath() == "":
		return d.decodeKind(value, to)
	case isNullable(t):
		to.Field(1).SetBool(true)
		return d.decode(value, to.Field(0))
	}
	return d.decodeNamed(value, to)
}

func takesNull(t reflect.Type) bool {
	kind := t.Kind()
	return kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map || isNullable(t) || is[dag.Date](t)
}

// native gives a value with maps for objects, as encoding/json would.
func native(value any) any {
	switch value := value.(type) {
	case *dag.Rows:
		return native(value.Objects())
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = native(item)
		}
		return list
	case *dag.Object:
		object := make(map[string]any, value.Len())
		for key, item := range value.All() {
			object[key] = native(item)
		}
		return object
	}
	return value
}

func (d decoder) decodeNamed(value any, to reflect.Value) error {
	text, isText := value.(string)
	digits, isNumber := numberText(value)
	fits := false
	switch target := to.Addr().Interface().(type) {
	case *time.Time:
		*target, fits = parseTime(text)
	case *time.Duration:
		if !isText {
			return d.decodeKind(value, to)
		}
		*target, fits = parseDuration(text)
	case *dag.Path:
		target.URL, fits = text, isText
	case *dag.Date:
		moment, isTime := parseTime(text)
		if fits = isText && text == ""; isTime {
			*target, fits = dag.Date(moment.Format(time.DateOnly)), moment.Equal(moment.Truncate(24*time.Hour))
		}
	case *dag.Decimal:
		var err error
		*target, err = plainDecimal(digits + text)
		fits = err == nil && digits+text != ""
	case *json.Number:
		*target, fits = json.Number(digits), isNumber
	case *big.Int:
		_, fits = target.SetString(withoutZeroFraction(digits+text), 10)
	default:
		return d.unmarshal(value, to)
	}
	return misfitUnless(fits, value, to.Type())
}

// unmarshal lets a type read itself, if it can.
func (d decoder) unmarshal(value any, to reflect.Value) error {
	text, isText := value.(string)
	digits, isNumber := numberText(value)
	fromText, readsText := to.Addr().Interface().(encoding.TextUnmarshaler)
	fromJSON, readsJSON := to.Addr().Interface().(json.Unmarshaler)
	switch {
	case readsText && (isText && (d.notation == inSQL || !readsJSON) || isNumber && to.Kind() == reflect.Struct && !readsJSON):
		return fromText.UnmarshalText([]byte(text + digits))
	case readsJSON:
		return fromJSON.UnmarshalJSON(dag.AppendJSON(nil, value))
	}
	return d.decodeKind(value, to)
}

func (d decoder) decodeKind(value any, to reflect.Value) error {
	switch value := value.(type) {
	case []any:
		return d.decodeList(value, to)
	case *dag.Object:
		return d.decodeObject(value, to)
	case string:
		return d.decodeText(value, to)
	case dag.Path:
		return d.decodeText(value.URL, to)
	case bool:
		if to.Kind() == reflect.Bool {
			to.SetBool(value)
			return nil
		}
	case int64:
		if to.CanInt() && !to.OverflowInt(value) {
			to.SetInt(value)
			return nil
		}
		if to.Kind() == reflect.Bool && d.notation == inSQL && (value == 0 || value == 1) { // SQLite has no other booleans.
			to.SetBool(value == 1)
			return nil
		}
	case float64:
		if to.CanFloat() && !to.OverflowFloat(value) {
			to.SetFloat(value)
			return nil
		}
	}
	digits, isNumber := numberText(value)
	return misfitUnless(isNumber && setNumber(digits, to), value, to.Type())
}

func numberText(value any) (string, bool) {
	switch value := value.(type) {
	case int64, *big.Int, dag.Decimal:
		return fmt.Sprint(value), true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), !math.IsNaN(value) && !math.IsInf(value, 0)
	}
	return "", false
}

func withoutZeroFraction(digits string) string {
	if whole, fraction, _ := strings.Cut(digits, "."); strings.Trim(fraction, "0") == "" {
		return whole
	}
	return digits
}

// setNumber reports whether a number fits. A float takes the nearest that it has.
func setNumber(digits string, to reflect.Value) bool {
	switch {
	case to.CanInt():
		number, err := strconv.ParseInt(withoutZeroFraction(digits), 10, to.Type().Bits())
		to.SetInt(number)
		return err == nil
	case to.CanUint():
		number, err := strconv.ParseUint(withoutZeroFraction(digits), 10, to.Type().Bits())
		to.SetUint(number)
		return err == nil
	case to.CanFloat():
		number, err := strconv.ParseFloat(digits, to.Type().Bits())
		to.SetFloat(number)
		return err == nil
	}
	return false
}

func (d decoder) decodeText(text string, to reflect.Value) error {
	switch kind := to.Kind(); {
	case kind == reflect.String:
		to.SetString(text)
		return nil
	case isBytes(to.Type()):
		blob, err := choose(d.notation, base64.StdEncoding.DecodeString, parseBlob)(text)
		to.SetBytes(blob)
		return err
	case to.CanFloat() && (text == "NaN" || strings.TrimPrefix(text, "-") == "Infinity"):
		return misfitUnless(setNumber(text, to), text, to.Type())
	case d.notation == inSQL && (kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map || kind == reflect.Struct):
		// A database with no nested types keeps them as JSON text.
		if value, err := dag.ParseJSON([]byte(text)); err == nil {
			return d.decode(value, to)
		}
	}
	return misfitUnless(false, text, to.Type())
}

// parseBlob undoes database.BlobText.
func parseBlob(text string) (blob []byte, err error) {
	for blob = make([]byte, 0, len(text)); ; {
		plain, rest, found := strings.Cut(text, `\x`)
		if blob = append(blob, plain...); !found {
			return blob, nil
		}
		if blob, err = hex.AppendDecode(blob, []byte(rest[:min(2, len(rest))])); err != nil || len(rest) < 2 {
			return nil, errors.New("the text is not a blob; read it as a string")
		}
		text = rest[2:]
	}
}

func (d decoder) decodeList(list []any, to reflect.Value) error {
	if to.Kind() == reflect.Slice {
		to.Set(reflect.MakeSlice(to.Type(), len(list), len(list)))
	} else if to.Kind() != reflect.Array || to.Len() != len(list) {
		return misfitUnless(false, list, to.Type())
	}
	for i, item := range list {
		if err := d.decode(item, to.Index(i)); err != nil {
			return within(fmt.Sprint("item ", i), err)
		}
	}
	return nil
}

func (d decoder) decodeObject(object *dag.Object, to reflect.Value) error {
	if isRecord(to.Type()) {
		return d.decodeStruct(object, to)
	}
	if to.Kind() != reflect.Map {
		return misfitUnless(false, object, to.Type())
	}
	to.Set(reflect.MakeMapWithSize(to.Type(), object.Len()))
	for name, value := range object.All() {
		key, item := reflect.New(to.Type().Key()).Elem(), reflect.New(to.Type().Elem()).Elem()
		var err error
		if !setNumber(name, key) {
			err = d.decode(name, key)
		}
		if err := errors.Join(err, d.decode(value, item)); err != nil {
			return within(fmt.Sprintf("key %q", name), err)
		}
		to.SetMapIndex(key, item)
	}
	return nil
}

// decodeStruct leaves alone the fields that have no key, as encoding/json does.
func (d decoder) decodeStruct(object *dag.Object, to reflect.Value) error {
	keys := object.Keys()
	fields, err := d.fields(to.Type())
	if err != nil {
		return err
	}
	for i, at := range match(fields, keys) {
		if at < 0 {
			continue
		}
		value, _ := object.Get(keys[at])
		if text, isText := value.(string); isText && fields[i].isQuoted() {
			value, err = dag.ParseJSON([]byte(text))
		}
		if err == nil {
			err = d.decodeField(value, &fields[i], to)
		}
		if err != nil {
			return within("field "+fields[i].Name, err)
		}
	}
	return nil
}

// match gives each field's place among names, or -1. A name that is exactly
// one field's is no other's.
func match(fields []field, names []string) []int {
	places, free := make([]int, len(fields)), slices.Clone(names)
	for i, f := range fields {
		if places[i] = findName(names, f.key); places[i] >= 0 && names[places[i]] == f.key {
			free[places[i]] = "\x00"
		} else {
			places[i] = -1
		}
	}
	for i, f := range fields {
		column, _, _ := strings.Cut(f.Tag.Get("db"), ",")
		for _, name := range []string{f.key, column} {
			if places[i] < 0 && name != "" {
				places[i] = findName(free, name)
			}
		}
	}
	return places
}

// decodeField makes the embedded structs on the way to a field, unless it is NULL.
func (d decoder) decodeField(value any, f *field, to reflect.Value) error {
	for _, i := range f.Index {
		if to.Kind() == reflect.Pointer {
			switch {
			case !to.IsNil():
			case value == nil:
				return nil
			case !to.CanSet():
				return fmt.Errorf("the embedded %s cannot be made; export it, or embed it by value", to.Type())
			default:
				to.Set(reflect.New(to.Type().Elem()))
			}
			to = to.Elem()
		}
		to = to.Field(i)
	}
	return d.decode(value, to)
}

// misfitUnless shows a whole value or none, since part of a secret would not be masked.
func misfitUnless(fits bool, value any, t reflect.Type) error {
	if fits {
		return nil
	}
	const longest = 80
	shown := string(dag.AppendJSON(nil, value))
	if len(shown) > longest || strings.Contains(shown, `\`) {
		shown = "the value"
	}
	return fmt.Errorf("%s does not fit %s", shown, t)
}

package govalue

import (
	"context"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/operator"
)

const maxDepth = 200

var errTooDeep = fmt.Errorf("the value is nested over %d deep, or contains itself", maxDepth)

// Encode turns a task's result into a dag value. A slice or an iterator of
// structs becomes a temporary table, unless it is a slice that holds tables or paths.
func Encode(ctx context.Context, task *operator.Task, value any) (_ any, err error) {
	switch {
	case isValue(value, 0):
	case becomesTable(reflect.TypeOf(value)):
		value, err = openNearby(ctx, task).Write(ctx, tablewrite.Write{}, value)
	default:
		value, err = inJSON.encode(reflect.ValueOf(value), 0)
	}
	if err != nil {
		return nil, err
	}
	if value != nil {
		attemptOf(task).spare(value)
	}
	return value, nil
}

func becomesTable(t reflect.Type) bool {
	row := rowType(t)
	return row != nil && (t.Kind() == reflect.Func || !holdsReference(row, map[reflect.Type]bool{}))
}

// isValue reports whether a value is a dag value through and through.
func isValue(value any, depth int) bool {
	switch value := value.(type) {
	case nil, bool, string, int64, float64, dag.Table, dag.Path:
		return true
	case *dag.Rows:
		return value != nil
	case []any:
		return depth < maxDepth && !slices.ContainsFunc(value, func(item any) bool { return !isValue(item, depth+1) })
	case *dag.Object:
		for _, item := range value.All() {
			if depth >= maxDepth || !isValue(item, depth+1) {
				return false
			}
		}
		return true
	}
	return false
}

// present follows pointers, interfaces and nullables to a value, which is not valid for NULL.
func present(v reflect.Value) reflect.Value {
	for range maxDepth {
		switch kind := v.Kind(); {
		case kind == reflect.Pointer || kind == reflect.Interface:
			v = v.Elem()
		case kind == reflect.Struct && isNullable(v.Type()):
			if !v.Field(1).Bool() {
				return reflect.Value{}
			}
			v = v.Field(0)
		default:
			return v
		}
	}
	return v
}

func (n notation) encode(v reflect.Value, depth int) (any, error) {
	if v = present(v); !v.IsValid() {
		return nil, nil
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if v.Type().PkgPath() == "" && v.Kind() != reflect.Struct {
		return n.encodeKind(v, depth)
	}
	switch value := pointerTo(v).(type) {
	case *dag.Table:
		return choose[any](n, *value, value.Name), nil
	case *dag.Path:
		return choose[any](n, *value, value.URL), nil
	case *dag.Rows:
		return value, nil
	case *dag.Object:
		return n.encodeEntries(value.Keys(), depth, func(key string) reflect.Value {
			item, _ := value.Get(key)
			return reflect.ValueOf(item)
		})
	case *time.Time:
		return value.UTC().Format(time.RFC3339Nano), nil
	case *time.Duration:
		return choose[any](n, int64(*value), spellInterval(*value)), nil
	case *big.Int:
		return choose[any](n, dag.Integer(new(big.Int).Set(value)), value.String()), nil
	case *dag.Date:
		if *value == "" && n == inSQL {
			return nil, nil
		}
	case *dag.Decimal:
		exact, err := plainDecimal(string(*value))
		return choose[any](n, exact, string(exact)), err
	case *json.Number:
		return dag.ParseNumber(value.String())
	case json.Marshaler:
		if n == inJSON || !implements[encoding.TextMarshaler](v.Type()) {
			text, err := value.MarshalJSON()
			if err != nil {
				return nil, err
			}
			return dag.ParseJSON(text)
		}
	}
	if value, ok := pointerTo(v).(encoding.TextMarshaler); ok {
		text, err := value.MarshalText()
		return string(text), err
	}
	return n.encodeKind(v, depth)
}

func choose[T any](n notation, forJSON, forSQL T) T {
	if n == inSQL {
		return forSQL
	}
	return forJSON
}

func (n notation) encodeKind(v reflect.Value, depth int) (any, error) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return v.Bool(), nil
	case kind == reflect.String:
		return v.String(), nil
	case v.CanInt():
		return v.Int(), nil
	case v.CanUint():
		return dag.Integer(new(big.Int).SetUint64(v.Uint())), nil
	case v.CanFloat():
		return floatOf(v), nil
	case kind == reflect.Struct:
		return n.encodeStruct(v, depth)
	case kind == reflect.Map && !v.IsNil():
		return n.encodeMap(v, depth)
	case kind == reflect.Map, kind == reflect.Slice && v.IsNil() && (n == inSQL || isBytes(v.Type())):
		return nil, nil
	case isBytes(v.Type()):
		return choose(n, base64.StdEncoding.EncodeToString, func(blob []byte) string { return sqlbuild.BlobText(string(blob)) })(v.Bytes()), nil
	case kind == reflect.Slice || kind == reflect.Array:
		// A nil slice is an empty list, since nil would say that the task was skipped.
		list := make([]any, v.Len())
		for i := range list {
			var err error
			if list[i], err = n.encode(v.Index(i), depth+1); err != nil {
				return nil, within(fmt.Sprint("item ", i), err)
			}
		}
		return list, nil
	}
	return nil, unsupported(v.Type())
}

func unsupported(t reflect.Type) error {
	return fmt.Errorf("a %s cannot be stored; use numbers, text, times, slices, maps and structs", t)
}

// within says where an error is, unless that would take hundreds of steps.
func within(place string, err error) error {
	if err == nil || errors.Is(err, errTooDeep) {
		return err
	}
	return fmt.Errorf("%s: %w", place, err)
}

// floatOf gives 0.1 for the float32 0.1, and not 0.10000000149.
func floatOf(v reflect.Value) float64 {
	if v.Kind() == reflect.Float64 {
		return v.Float()
	}
	widened, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 32), 64) // It has just been printed.
	return widened
}

// plainDecimal spells a decimal as JSON would. The zero value is 0.
func plainDecimal(text string) (dag.Decimal, error) {
	if text == "" {
		return "0", nil
	}
	number, ok := new(big.Rat), strings.Trim(text, "+-.0123456789") == ""
	if ok {
		_, ok = number.SetString(text)
	}
	if !ok {
		return "", errors.New("a decimal must be digits with an optional sign and point")
	}
	_, fraction, _ := strings.Cut(text, ".")
	return dag.Decimal(number.FloatString(len(fraction))), nil
}

func (n notation) encodeMap(v reflect.Value, depth int) (any, error) {
	items := make(map[string]reflect.Value, v.Len())
	for key, item := range v.Seq2() {
		encoded, err := inJSON.encode(key, depth+1)
		switch encoded.(type) {
		case string, int64, *big.Int:
			items[fmt.Sprint(encoded)] = item
		default:
			return nil, errors.Join(err, fmt.Errorf("the keys of a %s cannot be stored; use text or integers", v.Type()))
		}
	}
	return n.encodeEntries(slices.Sorted(maps.Keys(items)), depth, func(key string) reflect.Value { return items[key] })
}

func (n notation) encodeEntries(keys []string, depth int, item func(key string) reflect.Value) (any, error) {
	object := &dag.Object{}
	for _, key := range keys {
		value, err := n.encode(item(key), depth+1)
		if err != nil {
			return nil, within(fmt.Sprintf("key %q", key), err)
		}
		object.Set(key, value)
	}
	return object, nil
}

func (n notation) encodeStruct(v reflect.Value, depth int) (any, error) {
	fields, err := n.fields(v.Type())
	if err != nil {
		return nil, err
	}
	object := &dag.Object{}
	for _, f := range fields {
		item := f.of(v)
		if n == inJSON && (!item.IsValid() || f.omits(item)) {
			continue
		}
		value, err := n.encode(item, depth+1)
		if err != nil {
			return nil, within("field "+f.Name, err)
		}
		if value != nil && f.isQuoted() {
			value = string(dag.AppendJSON(nil, value))
		}
		object.Set(f.key, value)
	}
	return object, nil
}

// omits follows the omitempty and omitzero of encoding/json.
func (f *field) omits(v reflect.Value) bool {
	isEmpty := v.IsZero() && v.Kind() != reflect.Struct
	if kind := v.Kind(); kind == reflect.Slice || kind == reflect.Map || kind == reflect.Array {
		isEmpty = v.Len() == 0
	}
	return isEmpty && slices.Contains(f.options, "omitempty") || v.IsZero() && slices.Contains(f.options, "omitzero")
}

// isQuoted follows the string option of encoding/json.
func (f *field) isQuoted() bool {
	kind := pointee(f.Type).Kind()
	return slices.Contains(f.options, "string") && (kind <= reflect.Float64 || kind == reflect.String)
}

package govalue

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

const zonedType = "TIMESTAMP WITH TIME ZONE"

// A layout is how a struct is stored as a row.
type layout struct {
	fields  []field
	columns []dag.Column
	adders  []adder
	// surveys says that the columns' types are not known until every row has been added.
	surveys bool
}

// An adder adds a field's value to its column.
type adder func(*database.Vector, reflect.Value) error

func errNoFields(row reflect.Type) error {
	return fmt.Errorf("%s has no exported fields to be columns; begin their names with capitals", row)
}

func newLayout(row reflect.Type) (*layout, error) {
	fields, err := inSQL.fields(row)
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 {
		return nil, errNoFields(row)
	}
	l := &layout{fields: fields, columns: make([]dag.Column, len(fields))}
	for i, f := range fields {
		kind, err := sqlType(f.Type, []reflect.Type{row})
		if err != nil {
			return nil, fmt.Errorf("field %s of %s: %w", f.Name, row, err)
		}
		l.columns[i] = dag.Column{Name: f.key, Type: kind}
		l.adders = append(l.adders, l.adder(f.Type, &l.columns[i]))
	}
	return l, nil
}

// sqlType returns the DuckDB type for a Go type that lies within some others.
func sqlType(t reflect.Type, outer []reflect.Type) (string, error) {
	t = pointee(t)
	if isNullable(t) {
		return sqlType(t.Field(0).Type, outer)
	}
	if name := scalarType(t); name != "" {
		return name, nil
	}
	if slices.Contains(outer, t) {
		return "JSON", nil
	}
	outer = append(outer, t)
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		item, err := sqlType(t.Elem(), outer)
		return item + "[]", err
	case reflect.Map:
		item, err := sqlType(t.Elem(), outer)
		return "MAP(VARCHAR, " + item + ")", err
	case reflect.Struct:
		return structType(t, outer)
	}
	return "", unsupported(t)
}

func structType(t reflect.Type, outer []reflect.Type) (string, error) {
	fields, err := inSQL.fields(t)
	if err != nil {
		return "", err
	}
	if len(fields) == 0 {
		return "", errNoFields(t)
	}
	members := make([]string, len(fields))
	for i, f := range fields {
		kind, err := sqlType(f.Type, outer)
		if err != nil {
			return "", within("field "+f.Name, err)
		}
		members[i] = sqltext.QuoteName(f.key) + " " + kind
	}
	return "STRUCT(" + strings.Join(members, ", ") + ")", nil
}

func scalarType(t reflect.Type) string {
	switch {
	case is[time.Time](t):
		return zonedType
	case is[time.Duration](t):
		return "INTERVAL"
	case is[dag.Date](t):
		return "DATE"
	case is[big.Int](t):
		return "HUGEINT"
	case implements[encoding.TextMarshaler](t) && t.Name() == "UUID":
		return "UUID"
	case implements[encoding.TextMarshaler](t), isReference(t):
		return "VARCHAR"
	case implements[json.Marshaler](t), is[json.Number](t), is[dag.Rows](t):
		return "JSON"
	case isBytes(t):
		return "BLOB"
	}
	return [reflect.UnsafePointer + 1]string{
		reflect.Bool: "BOOLEAN", reflect.String: "VARCHAR", reflect.Float32: "FLOAT", reflect.Float64: "DOUBLE", reflect.Interface: "JSON",
		reflect.Int8: "TINYINT", reflect.Int16: "SMALLINT", reflect.Int32: "INTEGER", reflect.Int64: "BIGINT", reflect.Int: "BIGINT",
		reflect.Uint8: "UTINYINT", reflect.Uint16: "USMALLINT", reflect.Uint32: "UINTEGER", reflect.Uint64: "UBIGINT", reflect.Uint: "UBIGINT",
	}[t.Kind()]
}

func (l *layout) adder(t reflect.Type, column *dag.Column) adder {
	switch {
	case t.Kind() == reflect.Pointer:
		return orNull(reflect.Value.IsNil, reflect.Value.Elem, l.adder(t.Elem(), column))
	case isNullable(t):
		return orNull(func(v reflect.Value) bool { return !v.Field(1).Bool() },
			func(v reflect.Value) reflect.Value { return v.Field(0) }, l.adder(t.Field(0).Type, column))
	case is[dag.Decimal](t):
		l.surveys = true
		return decimalAdder(column)
	case column.Type == "BLOB":
		return orNull(reflect.Value.IsNil, func(v reflect.Value) reflect.Value { return v },
			func(to *database.Vector, v reflect.Value) error { to.AddBytes(v.Bytes()); return nil })
	}
	if add := quickAdder(t, column.Type); add != nil {
		return add
	}
	isJSON := column.Type == "JSON" || len(sqltext.ParseType(column.Type).Members) > 0
	return func(to *database.Vector, v reflect.Value) error {
		value, err := inSQL.encode(v, 0)
		switch text, isText := value.(string); {
		case value == nil:
			to.AddNull()
		case isText && !isJSON:
			to.AddString(text)
		default:
			to.AddBytes(dag.AppendJSON(nil, value))
		}
		return err
	}
}

// quickAdder serves the common types without allocating.
func quickAdder(t reflect.Type, kind string) adder {
	switch form, zero := database.FormOf(kind), reflect.Zero(t); {
	case form == database.AsInt && zero.CanInt():
		return func(to *database.Vector, v reflect.Value) error { to.AddInt(v.Int()); return nil }
	case form == database.AsInt:
		return func(to *database.Vector, v reflect.Value) error { to.AddInt(int64(v.Uint())); return nil }
	case form == database.AsFloat:
		return func(to *database.Vector, v reflect.Value) error { to.AddFloat(floatOf(v)); return nil }
	case form == database.AsBool:
		return func(to *database.Vector, v reflect.Value) error {
			if to.AddInt(0); v.Bool() {
				to.Ints[len(to.Ints)-1] = 1
			}
			return nil
		}
	case kind == "VARCHAR" && t.Kind() == reflect.String && !marshals(t):
		return func(to *database.Vector, v reflect.Value) error { to.AddString(v.String()); return nil }
	case kind == "UBIGINT":
		return func(to *database.Vector, v reflect.Value) error {
			to.AddBytes(strconv.AppendUint(make([]byte, 0, 20), v.Uint(), 10))
			return nil
		}
	case kind == zonedType:
		return func(to *database.Vector, v reflect.Value) error {
			moment, _ := reflect.TypeAssert[time.Time](v)
			to.AddBytes(appendMoment(make([]byte, 0, 48), moment))
			return nil
		}
	}
	return nil
}

func orNull(isNull func(reflect.Value) bool, inner func(reflect.Value) reflect.Value, add adder) adder {
	return func(to *database.Vector, v reflect.Value) error {
		if isNull(v) {
			to.AddNull()
			return nil
		}
		return add(to, inner(v))
	}
}

// decimalAdder gives its column as many places as the longest fraction has.
func decimalAdder(column *dag.Column) adder {
	const width = 38
	scale := 0
	column.Type = fmt.Sprintf("DECIMAL(%d,0)", width)
	return func(to *database.Vector, v reflect.Value) error {
		exact, err := plainDecimal(v.String())
		_, fraction, _ := strings.Cut(string(exact), ".")
		if len(fraction) > width {
			return fmt.Errorf("a decimal has %d places, and SQL holds %d; round it", len(fraction), width)
		}
		if len(fraction) > scale {
			scale = len(fraction)
			column.Type = fmt.Sprintf("DECIMAL(%d,%d)", width, scale)
		}
		to.AddString(string(exact))
		return err
	}
}

// add adds a struct, or a pointer to one, to a batch.
func (l *layout) add(batch *database.Batch, row reflect.Value) error {
	for row.Kind() == reflect.Pointer {
		row = row.Elem()
	}
	if !row.IsValid() {
		return errors.New("it is a nil pointer")
	}
	for i := range l.fields {
		if value := l.fields[i].of(row); !value.IsValid() {
			batch.Vectors[i].AddNull()
		} else if err := l.adders[i](&batch.Vectors[i], value); err != nil {
			return within("field "+l.fields[i].Name, err)
		}
	}
	return nil
}

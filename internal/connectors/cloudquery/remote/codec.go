package remote

import (
	"fmt"
	"reflect"

	"google.golang.org/protobuf/encoding/protowire"
)

// codec is Protocol Buffers for the structs in wire.go, in which a field's
// number is its position, counted from 1. Generated code would do the same,
// but would register its descriptors at every start-up.
type codec struct{}

func (codec) Name() string { return "proto" }

func (codec) Marshal(message any) ([]byte, error) {
	return appendMessage(nil, reflect.ValueOf(message).Elem()), nil
}

// Unmarshal leaves byte fields pointing into data.
func (codec) Unmarshal(data []byte, message any) error {
	return parseMessage(data, reflect.ValueOf(message).Elem())
}

func appendMessage(out []byte, message reflect.Value) []byte {
	for i := range message.NumField() {
		if field := message.Field(i); !field.IsZero() {
			out = appendField(out, protowire.Number(i+1), field)
		}
	}
	return out
}

func appendField(out []byte, number protowire.Number, field reflect.Value) []byte {
	delimited := func(value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(out, number, protowire.BytesType), value)
	}
	varint := func(value uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(out, number, protowire.VarintType), value)
	}
	switch value := field.Interface().(type) {
	case bool:
		return varint(protowire.EncodeBool(value))
	case int64:
		return varint(uint64(value))
	case string:
		return delimited([]byte(value))
	case []byte:
		return delimited(value)
	}
	if field.Kind() != reflect.Slice {
		return delimited(appendMessage(nil, reflect.Indirect(field)))
	}
	for i := range field.Len() {
		out = appendField(out, number, field.Index(i))
	}
	return out
}

// parseMessage skips the fields that it does not know.
func parseMessage(data []byte, message reflect.Value) error {
	for len(data) > 0 {
		number, kind, length := protowire.ConsumeField(data)
		if length < 0 {
			return protowire.ParseError(length)
		}
		if int(number) <= message.NumField() {
			_, _, tagLength := protowire.ConsumeTag(data)
			if err := parseField(data[tagLength:length], kind, message.Field(int(number)-1)); err != nil {
				return fmt.Errorf("field %d: %w", number, err)
			}
		}
		data = data[length:]
	}
	return nil
}

// parseField is given one whole value of the wire type kind.
func parseField(data []byte, kind protowire.Type, field reflect.Value) error {
	isNumber := field.Kind() == reflect.Bool || field.Kind() == reflect.Int64
	if numbers, ok := field.Addr().Interface().(*[]int64); ok {
		return parseNumbers(data, kind, numbers)
	}
	if isNumber && kind != protowire.VarintType || !isNumber && kind != protowire.BytesType {
		return fmt.Errorf("unexpected wire type %d", kind)
	}
	number, _ := protowire.ConsumeVarint(data)
	content, _ := protowire.ConsumeBytes(data)
	switch target := field.Addr().Interface().(type) {
	case *bool:
		*target = protowire.DecodeBool(number)
	case *int64:
		*target = int64(number)
	case *string:
		*target = string(content)
	case *[]byte:
		*target = content
	default:
		switch field.Kind() {
		case reflect.Slice:
			field.Set(reflect.Append(field, reflect.Zero(field.Type().Elem())))
			return parseField(data, kind, field.Index(field.Len()-1))
		case reflect.Pointer:
			field.Set(reflect.New(field.Type().Elem()))
		}
		return parseMessage(content, reflect.Indirect(field))
	}
	return nil
}

// parseNumbers reads a repeated integer, which may come packed or singly.
func parseNumbers(data []byte, kind protowire.Type, numbers *[]int64) error {
	if kind == protowire.BytesType {
		data, _ = protowire.ConsumeBytes(data)
	}
	for len(data) > 0 {
		number, length := protowire.ConsumeVarint(data)
		if length < 0 {
			return protowire.ParseError(length)
		}
		*numbers, data = append(*numbers, int64(number)), data[length:]
	}
	return nil
}

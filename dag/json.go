package dag

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// AppendJSON appends a value as users see it. Numbers keep every digit. Those
// that JSON lacks become the strings NaN, Infinity and -Infinity.
func AppendJSON(out []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, value)
	case int64:
		return strconv.AppendInt(out, value, 10)
	case *big.Int:
		return value.Append(out, 10)
	case Decimal:
		return append(out, value...)
	case float64:
		return appendFloat(out, value)
	case string:
		return appendString(out, value)
	case []any:
		out = append(out, '[')
		for i, item := range value {
			out = AppendJSON(appendComma(out, i), item)
		}
		return append(out, ']')
	case *Object:
		out = append(out, '{')
		for i := range value.Len() {
			key := value.keys[i]
			out = append(appendString(appendComma(out, i), key), ':')
			out = AppendJSON(out, value.values[key])
		}
		return append(out, '}')
	case *Rows:
		return AppendJSON(out, value.Objects())
	case Table:
		table := new(Object).Set("type", "table").Set("conn_id", value.ConnID).Set("name", value.Name).Set("rows", value.Rows)
		if value.Inserted+value.Updated > 0 {
			table.Set("inserted", value.Inserted).Set("updated", value.Updated)
		}
		if value.SchemaChange != "" {
			table.Set("schema_change", value.SchemaChange)
		}
		if value.Warning != "" {
			table.Set("warning", value.Warning)
		}
		if value.Reused {
			table.Set("reused", true)
		}
		return AppendJSON(out, table)
	case Path:
		return AppendJSON(out, new(Object).Set("type", "path").Set("url", value.URL))
	}
	return appendString(out, fmt.Sprint(value))
}

// MarshalJSON writes the keys in order.
func (o *Object) MarshalJSON() ([]byte, error) { return AppendJSON(nil, o), nil }

func appendComma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

func appendFloat(out []byte, number float64) []byte {
	switch {
	case math.IsNaN(number):
		return appendString(out, "NaN")
	case math.IsInf(number, 1):
		return appendString(out, "Infinity")
	case math.IsInf(number, -1):
		return appendString(out, "-Infinity")
	}
	text, _ := json.Marshal(number) // Every finite number marshals.
	if !bytes.ContainsAny(text, ".e") {
		text = append(text, ".0"...) // So that it reads back as a float.
	}
	return append(out, text...)
}

func appendString(out []byte, text string) []byte {
	plain := strings.IndexFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) < 0
	if plain {
		return append(append(append(out, '"'), text...), '"')
	}
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Every string encodes.
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// ParseJSON reads one JSON document as a value, keeping the order of keys and
// every digit of numbers.
func ParseJSON(data []byte) (any, error) {
	// Unmarshal words errors better than the token stream, and bounds nesting.
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return parseValue(decoder)
}

func parseValue(decoder *json.Decoder) (any, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token {
	case json.Delim('['):
		list := []any{}
		for {
			item, err := parseValue(decoder)
			if err != nil {
				return list, ignoreEnd(err)
			}
			list = append(list, item)
		}
	case json.Delim('{'):
		object := &Object{}
		for {
			key, err := parseValue(decoder)
			if err != nil {
				return object, ignoreEnd(err)
			}
			item, err := parseValue(decoder)
			if err != nil {
				return nil, err
			}
			object.Set(key.(string), item)
		}
	case json.Delim(']'), json.Delim('}'):
		return nil, io.EOF
	}
	if number, ok := token.(json.Number); ok {
		return ParseNumber(string(number))
	}
	return token, nil
}

func ignoreEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// ParseNumber reads decimal text as an integer or a float64, or as a Decimal
// where a float64 would lose digits.
func ParseNumber(text string) (any, error) {
	if whole, ok := new(big.Int).SetString(text, 10); ok {
		return Integer(whole), nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789+-.eE") != "" {
		return nil, fmt.Errorf("%q is not a number", text)
	}
	if strings.ContainsAny(text, "eE") {
		return number, nil
	}
	exact, _ := new(big.Rat).SetString(text)
	shortest, _ := new(big.Rat).SetString(strconv.FormatFloat(number, 'f', -1, 64))
	if exact.Cmp(shortest) == 0 {
		return number, nil
	}
	return Decimal(exact.FloatString(len(text) - strings.IndexByte(text, '.') - 1)), nil
}

// Integer returns whole as an int64 if it fits, and otherwise as it is.
func Integer(whole *big.Int) any {
	if whole.IsInt64() {
		return whole.Int64()
	}
	return whole
}

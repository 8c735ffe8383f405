package dag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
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
	if !json.Valid(data) { // It also bounds nesting.
		return nil, json.Unmarshal(data, new(json.RawMessage))
	}
	rest := validJSON(data)
	return rest.value()
}

// validJSON is what is left to read of a valid document. Walking it is several
// times as fast as json.Decoder's tokens.
type validJSON []byte

// next skips to the next value or closing bracket, and returns its first byte.
func (j *validJSON) next() byte {
	for (*j)[0] <= ' ' || (*j)[0] == ',' || (*j)[0] == ':' {
		*j = (*j)[1:]
	}
	return (*j)[0]
}

func (j *validJSON) take(length int) []byte {
	taken := (*j)[:length]
	*j = (*j)[length:]
	return taken
}

func (j *validJSON) value() (any, error) {
	switch j.next() {
	case '[':
		return j.list()
	case '{':
		return j.object()
	case '"':
		return j.text(), nil
	}
	end := slices.IndexFunc(*j, func(c byte) bool { return c <= ' ' || c == ',' || c == ']' || c == '}' })
	if end < 0 {
		end = len(*j)
	}
	switch word := string(j.take(end)); word {
	case "null":
		return nil, nil
	case "true", "false":
		return word == "true", nil
	default:
		return ParseNumber(word)
	}
}

func (j *validJSON) list() (any, error) {
	list := []any{}
	for j.take(1); j.next() != ']'; {
		item, err := j.value()
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	j.take(1)
	return list, nil
}

func (j *validJSON) object() (any, error) {
	object := &Object{}
	for j.take(1); j.next() != '}'; {
		key := j.text()
		item, err := j.value()
		if err != nil {
			return nil, err
		}
		object.Set(key, item)
	}
	j.take(1)
	return object, nil
}

func (j *validJSON) text() string {
	end, hasEscapes := 1, false
	for ; (*j)[end] != '"'; end++ {
		if (*j)[end] == '\\' {
			end, hasEscapes = end+1, true
		}
	}
	quoted := j.take(end + 1)
	if !hasEscapes && utf8.Valid(quoted) {
		return string(quoted[1:end])
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // It is valid.
	return text
}

// ParseNumber reads decimal text as an integer or a float64, or as a Decimal
// where a float64 would lose digits.
func ParseNumber(text string) (any, error) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole, nil
	}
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
	printed := strconv.FormatFloat(number, 'f', -1, 64)
	if printed == text {
		return number, nil
	}
	exact, _ := new(big.Rat).SetString(text)
	shortest, _ := new(big.Rat).SetString(printed)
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

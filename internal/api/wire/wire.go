// Package wire declares what the service takes and gives, for the server, its
// client and the web UI alike. The tags path, query and doc describe a field to
// the HTTP router, and the tag ts gives its type in web/src/api/wire.ts.
package wire

import (
	"bytes"
	"encoding/json"

	"github.com/pintail-data/pintail/dag"
)

//go:generate go test . -run TestTypeScriptIsFresh -update

// OrNull gives nil, which JSON has as null, for a zero value.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// orZero undoes OrNull.
func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// A Value is any JSON, with the order of its keys and every digit of its numbers.
type Value struct{ Any any }

// MarshalJSON writes the value.
func (v Value) MarshalJSON() ([]byte, error) { return dag.AppendJSON(nil, v.Any), nil }

// UnmarshalJSON reads the value.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	v.Any, err = dag.ParseJSON(data)
	return err
}

// Marshal is json.Marshal, but leaves <, > and & as they are.
func Marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// ReadEach calls read for each member of the list or object that comes next.
func ReadEach(decoder *json.Decoder, read func() error) error {
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		err = read()
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return err
}

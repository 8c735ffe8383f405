package store

import (
	"bytes"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/redact"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

// An timestamp is a time as stored: microseconds since the epoch, or NULL.
type timestamp time.Time

func (i timestamp) Value() (driver.Value, error) {
	if time.Time(i).IsZero() {
		return nil, nil
	}
	return time.Time(i).UnixMicro(), nil
}

func (i *timestamp) Scan(stored any) error {
	if micros, ok := stored.(int64); ok {
		*i = timestamp(time.UnixMicro(micros).UTC())
	}
	return nil
}

// runOptions scans a run's options from their JSON.
type runOptions model.RunOptions

// storedOptions are a run's options, with the part that no request has.
type storedOptions struct {
	model.RunOptions
	Selection *model.Selection `json:"selection,omitempty"`
}

func (o *runOptions) Scan(stored any) error {
	if text, _ := stored.(string); text != "{}" {
		options, err := fromJSON[storedOptions](text)
		*o = runOptions(options.RunOptions)
		o.Selection = options.Selection
		return err
	}
	return nil
}

// The first byte of a blob says what follows.
const (
	plainBlob  = 'p'
	sealedBlob = 's'
)

// protect makes a blob of data, encrypted if the text that it encodes holds
// secrets, or some are given. A line before the data lists them, since its
// reader may have other connections by then.
func (s *Store) protect(data []byte, text string, secrets ...string) ([]byte, error) {
	if len(secrets) == 0 && !s.masker.Holds(text) {
		return append([]byte{plainBlob}, data...), nil
	}
	sealed, err := s.cipher.Seal(append([]byte(toJSON(append(s.masker.In(text), secrets...))+"\n"), data...))
	s.masker.Add(s.cipher.Key()) // Sealing may have made it.
	return append([]byte{sealedBlob}, sealed...), err
}

// unseal gives the data of a blob, and the secrets in it.
func (s *Store) unseal(blob []byte) (data []byte, secrets []string, err error) {
	if len(blob) == 0 {
		return nil, nil, errors.New("a record is empty")
	}
	if blob[0] != sealedBlob {
		return blob[1:], nil, nil
	}
	opened, err := s.cipher.Open(blob[1:])
	if err != nil {
		return nil, nil, err
	}
	line, data, _ := bytes.Cut(opened, []byte("\n"))
	secrets, err = fromJSON[[]string](string(line))
	return data, secrets, err
}

// decodeSource gives a definition, with its secrets attached to its files.
func (s *Store) decodeSource(blob []byte) (model.Source, error) {
	data, secrets, err := s.unseal(blob)
	if err != nil {
		return model.Source{}, err
	}
	source, err := fromJSON[model.Source](string(data))
	for name, text := range source.Files {
		source.Files[name] = secret.Attach(text, secrets).(string)
	}
	return source, err
}

func (s *Store) encodeValue(value any) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	data := dag.AppendJSON(nil, tag(value))
	return s.protect(data, string(data), secret.Attached(value)...)
}

// decodeValue gives a value with its secrets attached, so they mask nothing else.
func (s *Store) decodeValue(blob []byte) (any, error) {
	if len(blob) == 0 {
		return nil, nil
	}
	data, secrets, err := s.unseal(blob)
	if err != nil {
		return nil, err
	}
	tagged, err := dag.ParseJSON(data)
	if err != nil {
		return nil, err
	}
	value, err := untag(tagged)
	if err != nil || len(secrets) == 0 {
		return value, err
	}
	// Nothing can be attached to a number, such as a param that is a PIN.
	for _, named := range redact.SecretsOf("", value) {
		if _, err := dag.ParseNumber(named); err == nil && slices.Contains(secrets, named) {
			s.masker.Add(named)
		}
	}
	return secret.Attach(value, secrets), nil
}

// tag encodes a value in plain JSON without losing its types. Every JSON object
// becomes {kind: content}, so no object of the user's can pass for a table.
func tag(value any) any {
	as := func(kind string, content any) any { return new(dag.Object).Set(kind, content) }
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = tag(item)
		}
		return list
	case *dag.Object:
		pairs := []any{}
		for key, item := range value.All() {
			pairs = append(pairs, key, tag(item))
		}
		return as("object", pairs)
	case *dag.Rows:
		if value.Statement != "" {
			return as("statement", []any{value.Statement, tag(&dag.Rows{Columns: value.Columns, Values: value.Values})})
		}
		lines := []any{toJSON(value.Columns)}
		for _, row := range value.Values {
			lines = append(lines, tag(row))
		}
		return as("rows", lines)
	case dag.Table:
		return as("table", toJSON(value))
	case dag.Path:
		return as("path", toJSON(value))
	case dag.Decimal:
		return as("decimal", string(value))
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return as("float", fmt.Sprint(value))
		}
	}
	return value
}

func untag(tagged any) (value any, err error) {
	switch tagged := tagged.(type) {
	case []any:
		for i := 0; i < len(tagged) && err == nil; i++ {
			tagged[i], err = untag(tagged[i])
		}
		return tagged, err
	case *dag.Object:
		for kind, content := range tagged.All() {
			if content, err = untag(content); err != nil {
				return nil, err
			}
			return fromTagged(kind, content)
		}
	}
	return tagged, nil
}

func fromTagged(kind string, content any) (any, error) {
	text, _ := content.(string)
	list, _ := content.([]any)
	switch {
	case kind == "object":
		object := &dag.Object{}
		for i := 0; i+1 < len(list); i += 2 {
			object.Set(fmt.Sprint(list[i]), list[i+1])
		}
		return object, nil
	case kind == "rows" && len(list) > 0:
		columns, err := fromJSON[[]dag.Column](fmt.Sprint(list[0]))
		rows := &dag.Rows{Columns: columns, Values: make([][]any, len(list)-1)}
		for i, row := range list[1:] {
			rows.Values[i], _ = row.([]any)
		}
		return rows, err
	case kind == "statement" && len(list) == 2:
		if rows, ok := list[1].(*dag.Rows); ok {
			rows.Statement = fmt.Sprint(list[0])
			return rows, nil
		}
	case kind == "table":
		return fromJSON[dag.Table](text)
	case kind == "path":
		return fromJSON[dag.Path](text)
	case kind == "decimal":
		return dag.Decimal(text), nil
	case kind == "float":
		return strconv.ParseFloat(text, 64)
	}
	return nil, fmt.Errorf("a stored value has the unknown kind %q", kind)
}

// toJSON is for this package's own structs, which always marshal.
func toJSON(record any) string {
	data, _ := json.Marshal(record)
	return string(data)
}

func fromJSON[T any](text string) (record T, err error) {
	err = json.Unmarshal([]byte(text), &record)
	return record, err
}

func encodeProblem(problem *model.Problem) any {
	if problem == nil {
		return nil
	}
	return toJSON(problem)
}

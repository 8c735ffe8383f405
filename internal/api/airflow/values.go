package airflow

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/dag"
)

// wildcard stands for any DAG, run or task in a list's path.
const wildcard = "~"

// A moment is a time in a query, a request or a reply. The zero time is null.
type moment struct{ time.Time }

// MarshalJSON writes the time in UTC, as Airflow does.
func (m moment) MarshalJSON() ([]byte, error) {
	switch {
	case m.IsZero():
		return []byte("null"), nil
	case m.Nanosecond() == 0:
		return json.Marshal(m.UTC().Format(time.RFC3339))
	}
	return json.Marshal(m.UTC().Format("2006-01-02T15:04:05.000000Z"))
}

// UnmarshalText reads a date, or a date and time. With no zone it is in UTC.
func (m *moment) UnmarshalText(text []byte) error {
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z07:00",
		"2006-01-02T15:04:05", time.DateTime, time.DateOnly,
	} {
		if parsed, err := time.Parse(layout, string(text)); err == nil {
			m.Time = parsed.UTC().Truncate(time.Microsecond)
			return nil
		}
	}
	return errors.New("write a time as 2025-01-31T12:00:00Z, and in a query write + as %2B")
}

// UnmarshalJSON reads null, or what UnmarshalText does.
func (m *moment) UnmarshalJSON(data []byte) error {
	var text *string
	if err := json.Unmarshal(data, &text); err != nil || text == nil {
		return err
	}
	return m.UnmarshalText([]byte(*text))
}

// Schema describes a moment to huma.
func (moment) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Nullable: true, Examples: []any{"2025-01-31T12:00:00Z"}}
}

// An object is a JSON object, or null, that keeps its keys' order and every
// digit of its numbers.
type object struct{ value *dag.Object }

// MarshalJSON writes the object.
func (o object) MarshalJSON() ([]byte, error) {
	if o.value == nil {
		return []byte("null"), nil
	}
	return o.value.MarshalJSON()
}

// UnmarshalJSON reads the object.
func (o *object) UnmarshalJSON(data []byte) error {
	value, err := dag.ParseJSON(data)
	o.value, _ = value.(*dag.Object)
	return err
}

// Schema describes an object to huma.
func (object) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, Nullable: true, AdditionalProperties: true}
}

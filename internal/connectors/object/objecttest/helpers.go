package objecttest

import (
	"io"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

// Must returns value, and panics if there is an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check ends the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Connection parses a connection, given as a URI or as JSON.
func Connection(text string) connection.Connection { return Must(connection.Parse("test", text)) }

// Read returns part of an object in the bucket "data".
func Read(t testing.TB, s object.Store, key string, part object.Range) (string, object.Info) {
	t.Helper()
	body, info, err := s.Read(t.Context(), "data", key, part)
	if err != nil {
		t.Fatalf("reading %s %+v: %v", key, part, err)
	}
	defer func() { Check(t, body.Close()) }()
	return string(Must(io.ReadAll(body))), info
}

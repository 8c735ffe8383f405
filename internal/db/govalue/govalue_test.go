package govalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"ID": "id", "UserID": "user_id", "HTTPStatus": "http_status", "UserIDs": "user_ids", "URLsSeen": "urls_seen",
		"Line2": "line2", "S3Path": "s3_path", "Has_Mark": "has_mark", "ÉtéX": "été_x", "X": "x",
	} {
		if got := snakeCase(name); got != want {
			t.Errorf("%s gave %s, want %s", name, got, want)
		}
	}
}

func TestIntervals(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1 day": 24 * time.Hour, "-2 days +03:00:00.5": -45*time.Hour + time.Second/2, "-00:00:01": -time.Second, "1h30m": 90 * time.Minute,
		"1 month": 0, "1 mon 2 days": 0, "999999 days": 0, "106751 days 9999:00:00": 0, "": 0,
	} {
		if got, ok := parseDuration(text); ok != (want != 0) || ok && got != want {
			t.Errorf("%q gave %v and %v, want %v", text, got, ok, want)
		}
	}
}

func TestJSONAgrees(t *testing.T) {
	type Inner struct{ Name, Hidden string }
	type sample struct {
		Inner
		Hidden int16  `json:",omitempty"`
		Big    uint64 `json:"big,string"`
		Counts map[int8]*bool
		Blob   []byte
		Pair   [2]time.Duration
	}
	rapid.Check(t, func(t *rapid.T) {
		given := rapid.Make[sample]().Draw(t, "sample")
		value, err := inJSON.encode(reflect.ValueOf(given), 0)
		text, marshalErr := json.Marshal(given)
		var want, viaText, viaValue sample
		err = errors.Join(err, marshalErr, json.Unmarshal(text, &want),
			json.Unmarshal(dag.AppendJSON(nil, value), &viaText), Decode(t.Context(), nil, value, &viaValue))
		if err != nil || !reflect.DeepEqual(viaText, want) || !reflect.DeepEqual(viaValue, want) {
			t.Fatalf("got %+v and %+v, want %+v: %v", viaText, viaValue, want, err)
		}
	})
}

func TestCycleIsRefused(t *testing.T) {
	list := []any{nil}
	list[0] = list
	if _, err := Encode(t.Context(), nil, list); !errors.Is(err, errTooDeep) {
		t.Errorf("got %v", err)
	}
}

func FuzzBlob(f *testing.F) {
	f.Add([]byte("\\x4\x00'"))
	f.Fuzz(func(t *testing.T, blob []byte) {
		if got, err := parseBlob(sqlbuild.BlobText(string(blob))); err != nil || !bytes.Equal(got, blob) {
			t.Errorf("%q came back as %q: %v", blob, got, err)
		}
	})
}

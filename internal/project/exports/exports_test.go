package exports_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/project/exports"
)

func TestValuesStayAsTheyWereWritten(t *testing.T) {
	for _, c := range []struct {
		kind             connection.Kind
		name, text, want string
	}{
		{connection.Variables, "v.json", "{\"a\": \"x y\",\n\"b\": 1.10,\n\n\"c\": [NaN, \"a  b\"]}", `1 a=x y;2 b=1.10;4 c=[NaN,"a  b"];`},
		{connection.Variables, "-", `{"a": {"description": "note", "value": "x"}, "b": {"value": 1}}`, `1 a=x(note);1 b={"value":1};`},
		{connection.Variables, "v.YML", "a: 0123\nb: {pin: 007, on: true}", `1 a=0123;2 b={"pin":"007","on":true};`},
		{connection.Variables, "v.env", "# note\r\n\r\n a = b=c\r\n", "3 a= b=c;"},
		{connection.Connections, "c.env", "pg= postgres://u:p@h/db ", "1 pg=postgres://u:p@h/db;"},
		{connection.Connections, "c.yaml", "pg: {conn_type: postgres, password: 0123}", `1 pg={"conn_type":"postgres","password":"0123"};`},
	} {
		entries, err := exports.Read(c.kind, c.name, c.text)
		var got strings.Builder
		for _, e := range entries {
			fmt.Fprintf(&got, "%d %s=%s", e.Line, e.Key, e.Text)
			if e.Description != "" {
				fmt.Fprintf(&got, "(%s)", e.Description)
			}
			got.WriteString(";")
		}
		if got.String() != c.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", c.text, &got, err, c.want)
		}
	}
}

func TestMistakesGiveTheLineAndNoValue(t *testing.T) {
	for _, c := range [][3]string{
		{"c.json", "{\n\"a\": hunter2}", "c.json: line 2 is not valid JSON"},
		{"c.json", `["hunter2"]`, "must map each name"},
		{"c.yaml", "- hunter2", "must map each name"},
		{"c.env", "\nhunter2", "line 2 is not of the form NAME=value"},
		{"c.json", `{"a": {"password": "hunter2"}}`, `line 1: connection "a" has no conn_type`},
		{"c.env", "a=http://h\na=http://u:hunter2@h", `line 2: connection "a" is on line 1 too`},
	} {
		_, err := exports.Read(connection.Connections, c[0], c[1])
		if got := fmt.Sprint(err); !strings.Contains(got, c[2]) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %s, want %s", c[1], got, c[2])
		}
	}
}

func TestAnyTextSurvivesAJSONExport(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"NaN", `\"Infinity`, `{"value": 1, "description": 2}`}))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(text, text).Draw(t, "variables")
		file, err := json.MarshalIndent(want, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		entries, err := exports.Read(connection.Variables, "v.json", string(file))
		got := map[string]string{}
		for _, entry := range entries {
			got[entry.Key] = entry.Text
		}
		if err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(`{"a": {"value": [NaN, -Infinity], "description": "x"}}`)
	f.Add("a: {conn_type: http, value: 1}\nb=c")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"f.json", "f.yaml", "f.env"} {
			for _, kind := range []connection.Kind{connection.Connections, connection.Variables} {
				if _, err := exports.Read(kind, name, text); err != nil && !strings.HasPrefix(err.Error(), name+": ") {
					t.Fatalf("the error does not name the file: %v", err)
				}
			}
		}
	})
}

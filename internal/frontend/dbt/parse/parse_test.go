package parse_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/frontend/dbt/parse"
	"github.com/pintail-data/pintail/internal/frontend/dbt/selector"
)

func read(pairs ...string) (*manifest.Manifest, error) {
	files := parse.Files{Read: func(string) (string, error) { return "", fs.ErrNotExist }, Kept: map[string]string{"dbt_project.yml": "name: p"}}
	for i := 0; i < len(pairs); i += 2 {
		files.Kept[pairs[i]] = pairs[i+1]
	}
	m, _, err := parse.Project(files, parse.Options{Dir: "."})
	if err == nil && m.Nodes[0].Refusal != nil {
		return m, m.Nodes[0].Refusal
	}
	return m, err
}

func TestProblemsHaveTheirPlaces(t *testing.T) {
	for want, files := range map[string][]string{
		"macros/m.sql:2:15: no\n  called from models/a.sql:3:": {
			"macros/m.sql", "{% macro m() %}\n{{ exceptions.raise_compiler_error('no') }}{% endmacro %}", "models/a.sql", "\n\n{{ m() }}",
		},
		`models/a.sql:1:4: there is no enabled model, seed or snapshot "b"`: {"models/a.sql", "{{ ref('b') }}", "models/b.sql", "{{ config(enabled=false) }}"},
		"models/a.py:1:1: a is a Python model":                              {"models/a.py", "def model(dbt, session): ..."},
		"a → b → a":                                                         {"models/a.sql", "{{ ref('b') }}", "models/b.sql", "{{ ref('a') }}"},
		`macros/m.sql:1:4: the custom materialization "table"`: {
			"macros/m.sql", "{% materialization table, default %}{% endmaterialization %}", "models/a.sql", "{{ config(materialized='table') }}",
		},
	} {
		if _, err := read(files...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSelectorsChooseAsDBTsDo(t *testing.T) {
	m, err := read("models/in/a.sql", "{{ config(tags='x') }}", "models/in/b.sql", "", "models/c.sql", "{{ ref('a') }}{{ ref('b') }}",
		"models/d.sql", "{{ ref('c') }}", "tests/t.sql", "{{ ref('a') }}{{ ref('d') }}")
	if err != nil {
		t.Fatal(err)
	}
	for criteria, want := range map[string]string{
		"b": "b", "a": "at", "b+1": "bc", "1+c": "abct", "@b": "abcdt", "in": "abt", "models/in,tag:x": "at", "b c.sql": "bc", "test_type:singular": "t", "e": "",
	} {
		nodes, _, err := selector.Selection{Select: []string{criteria}}.Choose(m)
		var got string
		for _, n := range nodes {
			got += n.Name
		}
		if got != want || err != nil {
			t.Errorf("%s chose %q (%v), want %q", criteria, got, err, want)
		}
	}
}

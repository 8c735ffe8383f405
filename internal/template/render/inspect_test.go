package render

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

func joined(uses []Use) string {
	var names []string
	for _, use := range uses {
		names = append(names, use.Name)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func inspect(t *testing.T, source string) Uses {
	uses, err := Inspect(model.Template{Source: source, At: dag.Position{Line: 1, Column: 1}, Verbatim: true})
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return uses
}

func TestInspectFindsRefs(t *testing.T) {
	for source, want := range map[string]string{
		`{{ ref('a' if params.x else 'b') }}`:                                  "a b",
		`{% for t in ['a', 'b'] %}{{ ref('load_' ~ t) }}{% endfor %}`:          "load_a load_b",
		`{% for t, n in {'a': 1, 'b': 2}.items() %}{{ ref(t) }}{% endfor %}`:   "a b",
		`{% for i in range(2) %}{{ ref('p%d' % i) }}{% endfor %}`:              "p0 p1",
		`{% set t = 'a' %}{% if ds %}{% set t = 'b' %}{% endif %}{{ ref(t) }}`: "a b",
		`{% set t = 'a' %}{% set t = 'b' %}{{ ref(task_id=t) }}`:               "b",
		`{% macro ref(t) %}{% endmacro %}{{ ref('a') }}`:                       "",
		`{{ ref(params.t) }}`:                                                     "dynamic",
		`{% macro m(t) %}{{ ref(t) }}{% endmacro %}`:                              "dynamic",
		`{% set l = ['a'] %}{% do l.append(ds) %}{{ ref(l[-1]) }}`:                "dynamic",
		`{% set l = ['a'] %}{% for t in l %}{{ ref(t) }}{% endfor %}{{ ref(1) }}`: "adynamic",
	} {
		uses := inspect(t, source)
		if got := joined(uses.Refs) + strings.Repeat("dynamic", len(uses.DynamicRefs)); got != want {
			t.Errorf("%s gave %q, want %q", source, got, want)
		}
	}
}

func TestInspectFindsNamesAndParams(t *testing.T) {
	for source, want := range map[string]string{
		`{{ ds }} {{ params.a }} {{ params['b'].c }} {{ range(1) }}`:                         "ds params; a b",
		`{{ a | default(b) }} {{ params.a | d(1) }} {{ params.get('b') }}`:                   "b params; ",
		`{% if item is defined %}{{ item }}{% endif %}`:                                      "; ",
		`{% if 'a' in params and params.b is defined %}{{ params.a ~ params.b }}{% endif %}`: "params; ",
		`{% for x in y %}{{ x }}{{ loop.index }}{% endfor %}{{ x }}`:                         "x y; ",
		`{% macro m(a) %}{{ a ~ late ~ b }}{% endmacro %}{% set late = 1 %}{{ m(1) }}`:       "b; ",
	} {
		uses := inspect(t, source)
		if got := joined(uses.Names) + "; " + joined(uses.Params); got != want {
			t.Errorf("%s gave %q, want %q", source, got, want)
		}
	}
}

func TestInspectGivesPositions(t *testing.T) {
	want := []Use{{"a", dag.Position{Line: 2, Column: 4}}}
	if got := inspect(t, "x\n{{ last_result('a', 0) }}").LastResults; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	_, err := Inspect(model.Template{Source: "{% if false %}{{ 1 | idnt }}{% endif %}", At: dag.Position{File: "f", Line: 1, Column: 1}})
	if want := `f:1:22: there is no filter 'idnt'; did you mean "ident"?`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

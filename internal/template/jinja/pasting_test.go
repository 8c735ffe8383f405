package jinja

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
)

func TestPastingFollowsJinjasDefaults(t *testing.T) {
	leave := Func{Params: "value", Run: func(c *Call) any { Return(c.Arg(0)); return nil }}
	host := Host{Lookup: func(name string) (any, bool) { return leave, name == "return" }}
	for source, want := range map[string]string{
		"a{{ x }}{{ x is none }}{{ x | length }}{% for i in x %}!{% endfor %}{{ none | map('lower') | list }}":             "aFalse0[]",
		"{% macro m() %}lost{{ return([1]) }}{% endmacro %}<{{ m() + [2] }}>":                                              "<[1, 2]>",
		"{% macro m() %}{{ caller(1) }}{{ varargs }}{{ kwargs }}{% endmacro %}{% call(n) m(2, k=3) %}{{ n }}{% endcall %}": "1(2,){'k': 3}",
		"{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i == 3 %}{% break %}{% endif %}{{ i }}{% endfor %}":   "02",
		"\n{{ x.y }}": "f:2: 'x' is undefined",
	} {
		file, err := ParseFile(source, dag.Position{File: "f", Line: 1, Column: 1})
		if err != nil {
			t.Fatal(err)
		}
		var got string
		if traced, failed := errors.AsType[*TracedError](Do(host, false, func(c *Call) { got = c.Render(file.Template).Text })); failed {
			got = fmt.Sprintf("%s:%d: %v", traced.Trace[0].File, traced.Trace[0].Line, traced)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %q, want %q", source, got, want)
		}
	}
}

package jinja

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"
)

type recording struct{ Template, Expected, Error string }

func recordings(t testing.TB) (all []recording) {
	data, err := os.ReadFile("testdata/recorded.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var r recording
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

func render(source string) (string, error) {
	template, err := Parse(source)
	if err != nil {
		return "", err
	}
	decimal := Func{Params: "text", Run: func(c *Call) any {
		number, _, err := apd.NewFromString(c.Text(0))
		return Must(number, err)
	}}
	markup, err := template.Render(Host{Lookup: func(name string) (any, bool) { return decimal, name == "decimal" }})
	return markup.String(), err
}

func TestAgreesWithJinja2(t *testing.T) {
	for _, r := range recordings(t) {
		got, err := render(r.Template)
		if got != r.Expected || (err != nil) != (r.Error != "") {
			t.Errorf("%s\n got %q, %v\nwant %q %s", r.Template, got, err, r.Expected, r.Error)
		}
	}
}

func TestDiffersFromJinja2(t *testing.T) {
	for source, want := range map[string]string{
		`echo ${#names[@]} {{ 1 }}`:                 `echo ${#names[@]} 1`,
		`{{ {'items': 1}.items }}`:                  `1`,
		`{{ [1, 2] | map('string') }}`:              `['1', '2']`,
		`{{ decimal('0.10') + 0.2 }}`:               `0.30`,
		`{{ decimal('0.10') == 0.1 }}`:              `True`,
		`{{ decimal('0.00000001') }}`:               `0.00000001`,
		`{{ decimal('0.1') + 10 ** 30 }}`:           `1000000000000000000000000000000.1`,
		`{{ '%.2f' % decimal('2.675') }}`:           `2.68`,
		"a\r\n{{ 1 }}\r\n":                          "a\r\n1",
		`{{ decimal('0.001') | round(0, 'ceil') }}`: `1`,
	} {
		if got, err := render(source); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const doubled = `{% set n = namespace(v=(1,)) %}{% for i in range(60) %}{% set n.v = (n.v, n.v) %}{% endfor %}`
	for _, c := range []struct{ source, want string }{
		{`{% set total = 1 %}{{ totl }}`, `did you mean "total"`},
		{`{{ 1 | uper }}`, `did you mean "upper"`},
		{`{% include 'a' %}`, "not supported"},
		{`{{ 'a'.upper }}`, "add ()"},
		{`{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}`, "100 deep"},
		{"{{ " + strings.Repeat("(", 100_000), "200 deep"},
		{"{{ " + strings.Repeat("not ", 100_000), "200 deep"},
		{"{{ 1" + strings.Repeat("+1", 100_000), "200 deep"},
		{strings.Repeat("{% if 1 %}", 100_000), "200 deep"},
		{`{% set l = [] %}{% do l.append(l) %}{{ l }}`, "200 deep"},
		{`{{ range(10 ** 18) }}`, "1000000 items"},
		{`{{ [1] * 10 ** 18 }}`, "1000000 items"},
		{`{{ 'ab' * 10 ** 18 }}`, "32 MiB"},
		{`{{ '%999999999999s' % 1 }}`, "32 MiB"},
		{`{{ 'a'.center(10 ** 12) }}`, "32 MiB"},
		{`{{ ('a' * 100000).replace('a', 'b' * 100000) }}`, "32 MiB"},
		{`{% for i in range(1000) %}{{ 'a' * 100000 }}{% endfor %}`, "32 MiB"},
		{`{{ 9 ** (9 ** 9) }}`, "4300 digits"},
		{`{% for i in range(100000) %}{% for j in range(100000) %}{% endfor %}{% endfor %}`, "too much work"},
		{doubled + `{{ n.v == n.v }}`, "too much work"},
		{doubled + `{{ {n.v: 1} }}`, "4096 bytes"},
	} {
		if _, err := render(c.source); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s gave %v, want %q", c.source, err, c.want)
		}
	}
}

func TestLargeTemplatesWork(t *testing.T) {
	for source, want := range map[string]int{
		strings.Repeat("text {a}", 2<<20) + "{{ 1 }}":                                                16<<20 + 1,
		`{% for i in range(100000) %}{{ '%05d' % i }}{% if not loop.last %},{% endif %}{% endfor %}`: 599_999,
		`{{ range(100000) | map('string') | sort | unique | list | length }}`:                        6,
	} {
		if got, err := render(source); len(got) != want || err != nil {
			t.Errorf("%.80s gave %d bytes, %v; want %d", source, len(got), err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, r := range recordings(f) {
		f.Add(r.Template)
	}
	f.Fuzz(func(t *testing.T, source string) {
		_, renderErr := render(source)
		template, err := Parse(source)
		if err == nil {
			_, err = template.Inspect(Host{})
		}
		for _, err := range []error{renderErr, err} {
			if placed, ok := errors.AsType[*Error](err); err != nil && (!ok || placed.Offset > len(source)) {
				t.Fatalf("%v has no place in the source", err)
			}
		}
	})
}

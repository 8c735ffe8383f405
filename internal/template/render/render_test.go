package render

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

var noon = time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)

func sampleContext() *Context {
	results := map[string]any{
		"rows":    &dag.Rows{Columns: []dag.Column{{Name: "n", Type: "INTEGER"}}, Values: [][]any{{int64(1)}}},
		"table":   dag.Table{ConnID: "db", Name: "shop.orders", Rows: 7},
		"path":    dag.Path{URL: "s3://b/k"},
		"price":   dag.Decimal("12345678901234567890.10"),
		"object":  object(`{"k": 1}`),
		"unknown": Unknown{},
	}
	return &Context{
		DAG: &model.DAG{ID: "d"}, Task: &model.Task{ID: "t"}, LogicalDate: noon, MapIndex: -1,
		Params: object(`{"x": "it's", "cols": ["a", "b"], "sep": ";"}`),
		Result: func(id string) (any, error) {
			if result, found := results[id]; found {
				return result, nil
			}
			return nil, errors.New("no such task")
		},
		LastResult: func(id string) (any, bool, error) { return "mark", id == "seen", nil },
		OwnTable:   func() (*OwnTable, error) { return &OwnTable{Table: dag.Table{Name: "own"}}, nil },
	}
}

func renderText(t *testing.T, source string, c *Context) (string, error) {
	pieces, err := new(Renderer).Render(t.Context(), model.Template{Source: source}, c)
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
	}
	return text.String(), err
}

// outline writes the author's text as it is, and each value as <type:value>.
func outline(t *testing.T, source string, c *Context) string {
	pieces, err := new(Renderer).Render(t.Context(), model.Template{Source: source}, c)
	if err != nil {
		t.Errorf("%s: %v", source, err)
	}
	var out strings.Builder
	for _, piece := range pieces {
		if piece.IsValue {
			fmt.Fprintf(&out, "<%s:%v>", strings.TrimPrefix(fmt.Sprintf("%T", piece.Value), "dag."), piece.Value)
		} else {
			out.WriteString(piece.Text)
		}
	}
	return out.String()
}

func TestPieces(t *testing.T) {
	const macro = "{% macro is(c, v) %} {{ c | ident }} =\n{{ v }} {% endmacro %}"
	for source, want := range map[string]string{
		"plain\n":                                                               "plain",
		`a {{ params.x }} {{ params.x | safe }}`:                                `a <string:it's> it's`,
		`{{ params.cols | map('ident') | join(', ') }}`:                         `<Ident:a>, <Ident:b>`,
		`{{ ', '.join(params.cols | ident) }}`:                                  `<Ident:a>, <Ident:b>`,
		`{{ params.cols | ident | join(params.sep) }}`:                          `<Ident:a><string:;><Ident:b>`,
		`{{ params.cols | join(', ') }}`:                                        `<string:a, b>`,
		`{{ params.cols | join(', ' | safe) }}`:                                 `<string:a>, <string:b>`,
		`{{ 'a' | ident ~ ' = ' ~ params.x }}`:                                  `<Ident:a> = <string:it's>`,
		`{{ 't.' + 'a' | ident }}`:                                              `t.<Ident:a>`,
		macro + `{{ is('a', 1) | trim | indent(1) }}`:                           "<Ident:a> =\n <int64:1>",
		macro + `{{ is('a', 1) | safe }}`:                                       " <Ident:a> =\n<int64:1> ",
		`{{ ('%s' | safe) | format(params.x) }}`:                                `<string:it's>`,
		`{{ ('?' | safe) | replace('?', params.x) }}`:                           `<string:it's>`,
		`{{ ref('price') * 3 | round(1) }}`:                                     `<Decimal:37037036703703703670.30>`,
		`{{ logical_date.date() }}`:                                             `<Date:2026-03-31>`,
		`{{ ref('unknown')[0].a(1)[1:] + 1 | int }}`:                            `<Ident:unknown>`,
		`{% for a, b in ref('unknown') %}{{ macros.ds_add(a, b) }}{% endfor %}`: `<Ident:unknown>`,
		`{{ last_result('seen') }}{{ last_result('new', 0) }}`:                  `<string:mark><int64:0>`,
		`{{ ti.xcom_pull(task_ids='object', key='k') }}`:                        `<int64:1>`,
		`{{ ref('table').rows }}{{ ref('path').url }}`:                          `<int64:7><string:s3://b/k>`,
	} {
		if got := outline(t, source, sampleContext()); got != want {
			t.Errorf("%s gave %q, want %q", source, got, want)
		}
	}
}

func TestWholeValues(t *testing.T) {
	c := sampleContext()
	result := func(id string) any { value, _ := c.Result(id); return value }
	for source, want := range map[string]any{
		"{{ ref('rows') }}\n":                                       result("rows"),
		`{{ ti.xcom_pull(['table', 'path']) }}`:                     []any{result("table"), result("path")},
		`{{ params.cols | ident }}`:                                 []any{dag.Ident("a"), dag.Ident("b")},
		`{{ (logical_date, macros.timedelta(hours=1)) }}`:           []any{noon, time.Hour},
		`{% if true %}{{ none }}{% endif %}{{ '' | safe }}`:         nil,
		`{% set r = ref('rows') %}{% do r[0].update(n=2) %}{{ r }}`: []any{object(`{"n": 2}`)},
	} {
		pieces, err := new(Renderer).Render(t.Context(), model.Template{Source: source}, c)
		if err != nil || len(pieces) != 1 || !pieces[0].IsValue || !reflect.DeepEqual(pieces[0].Value, want) {
			t.Errorf("%s gave %#v, %v; want %#v", source, pieces, err, want)
		}
	}
}

func TestValuesNeverBecomeText(t *testing.T) {
	steps := []string{
		"m(%s)", "(%s | trim)", "(%s | indent)", "(%s | tojson)", "(%s | e)", "(%s ~ ('-' | safe))", "('-' + m(%s))",
		"([%s, 'a' | ident] | join(', '))", "(['a', 'b'] | ident | join(%s))", "(%s).join(['a', 'b'] | ident)",
		"(m(1) | replace('1', %s))", "('{}' | safe).format(%s)", "(m('a\nb') | indent(%s | string))", "(none | default(%s, true))",
	}
	rapid.Check(t, func(r *rapid.T) {
		source := "params.x"
		for _, step := range rapid.SliceOfN(rapid.SampledFrom(steps), 1, 5).Draw(r, "steps") {
			source = fmt.Sprintf(step, source)
		}
		c := &Context{Params: object(`{"x": "USER"}`)}
		pieces, err := new(Renderer).Render(t.Context(), model.Template{Source: "{% macro m(v) %} ({{ v }}) {% endmacro %}{{ " + source + " }}"}, c)
		if err != nil {
			r.Fatal(err)
		}
		for _, piece := range pieces {
			if !piece.IsValue && strings.Contains(piece.Text, "USER") {
				r.Fatalf("%s made the text %q", source, piece.Text)
			}
		}
	})
}

func TestDatesAndMacros(t *testing.T) {
	const relative = "macros.dateutil.relativedelta"
	for source, want := range map[string]string{
		`logical_date.subtract(months=1) | ds`:                                                          "2026-02-28",
		`logical_date.end_of('week') | ds`:                                                              "2026-04-05",
		`logical_date.next(1) ~ logical_date.previous(0).day`:                                           "2026-04-07 00:00:00+00:0030",
		`logical_date.in_tz('America/Santiago').set(month=9, day=6).start_of('day')`:                    "2026-09-06 01:00:00-03:00",
		`logical_date.in_tz('America/New_York') | ts_nodash_with_tz`:                                    "20260331T080000-0400",
		`logical_date.replace(tzinfo=none)`:                                                             "2026-03-31 12:00:00",
		`'{:%d.%m.}'.format(logical_date)`:                                                              "31.03.",
		`logical_date.format('Qo DDDo dd SS x a')`:                                                      "1st 90th Tu 00 1774958400000 pm",
		`logical_date.date() - macros.timedelta(hours=25)`:                                              "2026-03-30",
		`(logical_date + ` + relative + `.relativedelta(day=31, weekday=` + relative + `.FR(-1))) | ds`: "2026-03-27",
		`-macros.timedelta(days=1.5) / 2`:                                                               "-1 day, 6:00:00",
		`macros.timedelta(days=1) // macros.timedelta(hours=5)`:                                         "4",
		`macros.datetime.fromisoformat('2026-01-02T03:04:05.6Z') < logical_date`:                        "True",
		`macros.datetime.fromtimestamp(86400.5)`:                                                        "1970-01-02 00:00:00.500000",
		`macros.ds_format('1/3/2026', '%d/%m/%Y', '%F%z')`:                                              "2026-03-01",
		`macros.json.loads('{"a": [1]}').a`:                                                             "[1]",
		`macros.json.dumps({'é': 1}, separators=(',', ':'), ensure_ascii=false)`:                        `{"é":1}`,
		`macros.uuid.uuid5(macros.uuid.NAMESPACE_DNS, 'python.org')`:                                    "886313e1-3b8a-5372-9b90-0c9aee199e5d",
		`ref('path') | tojson`:                                                                          `{"type": "path", "url": "s3://b/k"}`,
	} {
		if got, err := renderText(t, "{{ "+source+" }}", sampleContext()); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"é\né {{ ds_nodsh }}":                   `f:11:10: 'ds_nodsh' is undefined; did you mean "ds_nodash"?`,
		`{{ params.col }}`:                      `f:10:15: params has no 'col'; did you mean "cols"?`,
		`{{ item }}`:                            `f:10:8: 'item' is undefined here`,
		`{{ ref('nope') }}`:                     `f:10:8: no such task`,
		"\n{% if ds %}":                         `f:11:5: this if has no {% endif %}`,
		`{{ last_result('new') }}`:              "give a default",
		`{{ macros.ds_add('2026-02-30', 1) }}`:  "is not a date",
		`{{ macros.ds_add('26-02-10', 1) }}`:    "is not a date",
		`{{ logical_date.replace(month=4) }}`:   "there is no date",
		`{{ logical_date.add(years=9000) }}`:    "outside the years",
		`{{ ti }}`:                              "pick one of its attributes",
		`{{ ti.xcom_pull('object', key='x') }}`: `has no key "x"`,
	} {
		template := model.Template{Source: source, At: dag.Position{File: "f", Line: 10, Column: 5}, Verbatim: true}
		_, err := new(Renderer).Render(t.Context(), template, sampleContext())
		if _, ok := errors.AsType[*model.Problem](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", source, err, want)
		}
	}
}

func TestEveryNameIsDefined(t *testing.T) {
	c := sampleContext()
	c.MapIndex, c.DataIntervalStart, c.DataIntervalEnd = 0, noon, noon
	for _, name := range Names() {
		if got, err := renderText(t, "{{ "+name+" is defined }}", c); got != "True" {
			t.Errorf("%s is undefined: %v", name, err)
		}
	}
}

func TestRenderingsShareNothing(t *testing.T) {
	var renderer Renderer
	var group sync.WaitGroup
	c, template := sampleContext(), model.Template{Source: `{% do params.cols.append(ds) %}{{ params.cols | length }}`}
	for range 8 {
		group.Go(func() {
			if pieces, err := renderer.Render(t.Context(), template, c); err != nil || pieces[0].Text != "3" {
				t.Errorf("got %v, %v", pieces, err)
			}
		})
	}
	group.Wait()
}

func BenchmarkRender(b *testing.B) {
	for name, source := range map[string]string{
		"plain": "/bin/true",
		"query": "SELECT * FROM {{ ref('table') }} WHERE day = '{{ ds }}' AND x = {{ params.x }}",
	} {
		b.Run(name, func(b *testing.B) {
			var renderer Renderer
			c := sampleContext()
			for b.Loop() {
				if _, err := renderer.Render(b.Context(), model.Template{Source: source}, c); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package render

import (
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
)

func sqlOf(t *testing.T, source string) (string, error) {
	pieces, err := new(Renderer).Render(t.Context(), model.Template{Source: source}, sampleContext())
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	var sql sqlbuild.SQL
	err = sql.Compose(pieces)
	return sql.String(), err
}

func TestBareNamesAreRefused(t *testing.T) {
	for _, source := range []string{
		`{% macro m(c) %}md5({{ c }}){% endmacro %}SELECT {{ m('id') }}`,
		`{% macro m(c='o.id') %}md5({{ c }}){% endmacro %}SELECT {{ m() | trim }}`,
		`{% macro m(c) %}md5({{ c }}){% endmacro %}SELECT {{ m(c='lower(email)') }}`,
		`{% for c in ['a', 'b'] %}count({{ c }}){% endfor %}`,
		`{% for c in 'a b'.split() %}count(t.{{ c | upper }}){% endfor %}`,
		`{% for c in ['b', 'a'] | sort | map('trim') %}count({{ 'o.' ~ c }}){% endfor %}`,
		`{% for i in range(2) %}count({{ 'q%d' % i }}){% endfor %}`,
		`{% for c, v in {'region': params.x}.items() %}WHERE {{ c }} = {{ v }}{% endfor %}`,
		`{% for c in [{'name': 'id'}] | map(attribute='name') %}md5({{ c }}){% endfor %}`,
		`{% for c in ['id'] + params.cols %}md5({{ c }}){% endfor %}`,
		`{% set l = [] %}{% do l.append('größe') %}md5({{ l | first }})`,
		`{% set n = namespace(c='id') %}md5({{ n.c }})`,
		`{% set l = ['a', 'b'] %}SELECT {{ l | join(', ') }}`,
		`{% set l = ['a', 'b'] %}md5(concat({{ l | join(', ' | safe) }}))`,
		`{% set l = ['a', 'b'] %}GROUP BY {{ l }}`,
		`SELECT hash({{ ['a', 'b'] }})`, `md5(concat_ws('|', {{ ['a', 'b'] }}))`, `SELECT x, {{ ['a', 'b'] }}`,
		`OVER (PARTITION BY x, {{ ['a', 'b'] }})`, `greatest({{ ['a', 'b'] }})`, `GROUP BY {{ ['Order Id', 'b'] }}`,
		`{% for c in ['Order Id'] %}md5(CAST({{ c }} AS TEXT)){% endfor %}`, `md5({{ 'first-name' }})`, `sum({{ 'price*qty' }})`,
		`ORDER BY {{ 'a DESC, b' if params.x else 'c' }}`,
		`ORDER BY {{ {';': 'a'}[params.sep] }}`,
		`SELECT {{ '"Order Id"' }}`, `SELECT {{ "a || '-' || b" }}`, `SELECT {{ '*' }}`,
	} {
		if text, err := sqlOf(t, source); err == nil || !strings.Contains(err.Error(), " }}' for the text") || !strings.Contains(err.Error(), "| ident") {
			t.Errorf("%s gave %s, %v", source, text, err)
		}
	}
}

func TestTextThatIsMeantAsWritten(t *testing.T) {
	for source, want := range map[string]string{
		`{% for c in ['a', 'b'] %}'{{ c }}' AS x_{{ c }}{{ ',' if not loop.last }}{% endfor %}`:               `'a' AS x_a,'b' AS x_b`,
		`{% for c in ['a', 'b'] %}{{ c | ident }}{{ '' if loop.last else ', ' }}{% endfor %}`:                 `"a", "b"`,
		`{% for c in params.cols %}{{ ' UNION ALL ' if not loop.first }}SELECT {{ c }}{% endfor %}`:           `SELECT 'a' UNION ALL SELECT 'b'`,
		`{% set s = ',' %}{% for n in [1, 2] %}{{ n }}{{ s if not loop.last }}{% endfor %}`:                   `1,2`,
		`x {{ "AND y = 'a'" if params.x }} ORDER BY x {{ 'desc' if params.x }}`:                               `x AND y = 'a' ORDER BY x desc`,
		`f({{ params.sep if params.x }}, {{ ',' }}, {{ 'n/a' if not params.x else '' }})`:                     `f(';', ',', '')`,
		`{% if params.cols[0] == 'a' %}f({{ params.cols[0] }}, {{ params.cols | join(', ') }}){% endif %}`:    `f('a', 'a, b')`,
		`f({{ params.none | default('a') }}, {{ params.get('none', 'b') }}, {{ params.get('none') or 'c' }})`: `f('a', 'b', 'c')`,
		`f({{ last_result('new', 'a') }}, {{ last_result('seen') }}, {{ 'day_' ~ ds_nodash[:2] }})`:           `f('a', 'mark', 'day_20')`,
		`f({{ 'New York' }}, {{ '2026-01-01' }}, {{ '%a%' }}, {{ "it's" }}, {{ 'a' | safe }})`:                `f('New York', '2026-01-01', '%a%', 'it''s', a)`,
		`x IN {{ ['a', 'b'] }} AND y IN (FROM read_csv({{ 'a.csv' }}))`:                                       `x IN ('a', 'b') AND y IN (FROM read_csv('a.csv'))`,
		`f(unnest({{ ['a'] }}), list_contains({{ ['a'] }}, x), x = ANY({{ ['a'] }}), x NOT IN ({{ ['a'] }}))`: `f(unnest(['a']), list_contains(['a'], x), x = ANY(['a']), x NOT IN ('a'))`,
		`{% for c in ['a', 'b'] %}{{ c | ident }}{{ " || '-' || " if not loop.last }}{% endfor %}`:            `"a" || '-' || "b"`,
		`FROM {{ this }}, {{ this | ident }} -- {{ 'a' }}`:                                                    `FROM "own", "own" -- a`,
	} {
		if got, err := sqlOf(t, source); got != want || err != nil {
			t.Errorf("%s gave %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestDatesAreInTheDAGsZone(t *testing.T) {
	c := sampleContext()
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	c.DAG.Schedule.Location, c.LogicalDate = london, time.Date(2025, 3, 31, 0, 0, 0, 0, london)
	for expression, want := range map[string]string{
		"ds": "2025-03-31", "ds_nodash": "20250331", "task_instance_key_str": "d__t__20250331", "macros.ds_add(ds, -1)": "2025-03-30",
		"ts": "2025-03-30T23:00:00+00:00", "logical_date": "2025-03-30 23:00:00+00:00", "logical_date | ds": "2025-03-31",
		"dag_run.logical_date | ds": "2025-03-31", "logical_date.subtract(days=1) | ds": "2025-03-30",
		"(logical_date - macros.timedelta(days=1)) | ds": "2025-03-30", "logical_date.add(days=1).start_of('month') | ds": "2025-04-01",
		"logical_date.in_timezone('UTC') | ds": "2025-03-30",
	} {
		if got, err := renderText(t, "{{ "+expression+" }}", c); got != want {
			t.Errorf("%s gave %s, %v; want %s", expression, got, err, want)
		}
	}
}

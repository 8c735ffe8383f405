// Package incremental tests tables that change over time, and what describes and checks them.
package incremental

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestAFullRefreshRebuildsOnlyWhatGoesOn(t *testing.T) {
	t.Parallel()
	harness.InEachSetting(t, []string{"in/a.csv", "id\n1\n2\n", "dags/d.yaml", `
tasks:
  files: {load: in, only: new, output_table: files}
  marked:
    transform: SELECT id, {{ item }} AS part FROM {{ ref('files') }} WHERE id % 2 = {{ item }} AND id > {{ high_water('id', 0) }} - 9
    expand: [0, 1]
    output_table: marked
    if_exists: merge
    key: [id]
  plain: {transform: SELECT 1 AS n, output_table: plain, if_exists: append}
`}, func(_ *testing.T, p, at *harness.Project) {
		const all = "SELECT (SELECT list(id ORDER BY id) FROM files) AS f, (SELECT list(id ORDER BY id) FROM marked) AS m, (SELECT count(*) FROM plain) AS p"
		at.Run(0, "run", "d")
		p.Write("in/a.csv", "id\n3\n4\n5\n")
		at.Run(0, "run", "d")
		at.ExpectRows(all, `[{"f":[3,4,5],"m":[1,2,3,4,5],"p":2}]`)
		at.Run(0, "run", "d", "--full-refresh")
		at.ExpectRows(all, `[{"f":[3,4,5],"m":[3,4,5],"p":3}]`)
	})
}

func TestOnlyNewReadsPartitionsInABucket(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `
params: {day: 1, n: 1}
tasks:
  out: {export: "SELECT {{ params.day }} AS day, {{ params.n }} AS n", to: "s3://bucket/t", partition_by: [day]}
  in: {load: "{{ ref('out') }}", only: new, output_table: t}
`)
	p.Env = []string{"AIRFLOW_CONN_AWS_DEFAULT=" + objecttest.StartS3(t)}
	p.Says(0, "fs", "mkdir", "s3://bucket")
	p.Run(0, "run", "d")
	p.Run(0, "run", "d", "-p", "day=2")
	p.Run(0, "run", "d", "-p", "n=7")
	harness.ExpectAll(t, p.Says(0, "logs", "d", "in"), "the 1 of 2 files")
	p.ExpectRows("FROM t ORDER BY day",
		`[{"n":7,"day":1,"_file":"s3://bucket/t/day=1/data_0.parquet"},{"n":1,"day":2,"_file":"s3://bucket/t/day=2/data_0.parquet"}]`)
}

func TestMacrosAreFrozenWithTheRun(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t,
		"macros/a.sql", "-- Text here is ignored.\n{% macro scaled(name) -%}\n{{ name | ident }} * {{ factor() }}\n{%- endmacro -%}\n",
		"macros/b.sql", `{% macro factor() %}2{% endmacro %}
{% macro numbers() %}{{ ref('numbers') }}{% endmacro %}
{% macro unused() %}{{ ref('missing') }} {{ item }}{% endmacro %}
{% macro broken() %}{{ 1 / 0 }}{% endmacro %}`,
		"dags/d.yaml", `
tasks:
  scaled: {sql: ["SELECT 1", "SELECT {{ scaled('n') }} AS n FROM {{ numbers() }}"], depends_on: gate}
  numbers: {transform: SELECT 21 AS n}
  gate: {bash: "[ -e open ]"}
`, "dags/bad.yaml", "tasks: {a: {bash: 'echo {{ broken() }}'}}")
	p.Run(1, "run", "d")
	harness.ExpectAll(t, p.Says(1, "run", "bad"), "macros/b.sql:4:")

	p.Write("open", "")
	p.Write("macros/b.sql", strings.Replace(p.Read("macros/b.sql"), "%}2{%", "%}3{%", 1))
	if got := string(p.Run(0, "retry", "d").Tasks["scaled"].Result); got != `[{"n":42}]` {
		t.Errorf("the retry gives %s", got)
	}
	if got := string(p.Run(0, "run", "d").Tasks["scaled"].Result); got != `[{"n":63}]` {
		t.Errorf("a new run gives %s", got)
	}

	p.Write("dags/later.yaml", "tasks: {a: {bash: 'echo {{ later() }}'}}")
	s := p.Serve()
	p.Write("macros/c.sql", "{% macro later() %}soon{% endmacro %}")
	s.AwaitAnswer("/api/pintail/dags/later/source", "macros/c.sql")

	p.Write("macros/d.sql", "{% macro factor() %}{% endmacro %}")
	harness.ExpectAll(t, p.Says(2, "run", "dags/d.yaml"), "the macro factor is also defined in macros/b.sql")
}

func TestWarningsAreShownEverywhere(t *testing.T) {
	t.Parallel()
	in := harness.NewReceiver(t, nil)
	p := harness.NewProject(t, "dags/d.yaml", `
on_success: {conn_id: hook}
tasks:
  customers: {transform: SELECT 1 AS id}
  orders:
    transform: SELECT 2 AS customer, DATE '2020-01-01' AS day
    output_table: orders
    description: All orders
    checks:
      columns:
        customer: {references: "{{ ref('customers') }}.id", severity: warn, description: Who ordered}
  recent:
    view: FROM {{ ref('orders') }}
    output_table: recent
  audit:
    check: "{{ ref('recent') }}"
    checks: {severity: warn, columns: {day: {fresh: 24h}}}
`)
	in.Hooks(p, "hook")
	p.Says(0, "check")
	harness.ExpectAll(t, p.Says(0, "run", "d"), "Warning: orders: customer.references", "Warning: audit: day.fresh")
	p.ExpectRows("SELECT comment FROM duckdb_tables() WHERE table_name = 'orders'", `[{"comment":"All orders"}]`)

	s := p.Serve()
	run := s.Call(http.StatusOK, http.MethodPost, "/api/v2/dags/d/dagRuns", `{"logical_date": null, "full_refresh": true}`)["dag_run_id"].(string)
	harness.ExpectAll(t, in.Await("/hook", 1)[0], `"warning_count":2`, "customer.references", "day.fresh")
	harness.ExpectAll(t, s.Fetch("/api/pintail/dags/d/runs/"+run+"?results=brief"), `"warnings":["customer.references`, `"warnings":["day.fresh`)
	harness.ExpectAll(t, s.Remote().Says(0, "run", "d"), "Warning: orders: customer.references", "Warning: audit: day.fresh")
}

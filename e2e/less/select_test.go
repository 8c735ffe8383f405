// Package less tests the ways to run less: selection, reuse and environments.
package less

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const shop = `schedule: "@daily"
start_date: 2100-01-01
tasks:
  orders: {load: orders.csv, output_table: raw.orders}
  paid: {transform: "FROM {{ ref('orders') }} WHERE amount > 0", output_table: paid, tags: [daily]}
  scratch: {transform: "SELECT sum(amount)::INT AS total FROM {{ ref('paid') }}"}
  marts:
    tasks:
      total: {transform: "SELECT total, {{ ref('paid').rows }} AS n FROM {{ ref('scratch') }}", output_table: total, tags: [daily]}
      report: {export: "{{ ref('total') }}", to: out/total.csv}
`

var shopFiles = []string{"dags/shop.yaml", shop, "orders.csv", "id,amount\n1,10\n2,0\n3,5\n"}

func expectTasks(t *testing.T, run harness.Report, want string) {
	t.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(run.Tasks)), " "); got != want {
		t.Errorf("the run has the tasks %s, want %s", got, want)
	}
}

func TestATaskThatIsLeftOutIsItsTable(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, shopFiles...)
	harness.ExpectAll(t, p.Says(0, "run", "shop", "-s", "paid"), "orders runs too, since paid reads its result, and there is no table raw.orders")
	p.Write("orders.csv", "id,amount\n9,99\n")
	expectTasks(t, p.Run(0, "run", "shop", "--select", "paid+", "--exclude", "*.report"), "marts.total paid scratch")
	expectTasks(t, p.Run(0, "run", "shop", "-s", "marts"), "marts.report marts.total scratch")
	p.ExpectRows("FROM total", `[{"total":15,"n":2}]`)
	expectTasks(t, p.Run(0, "run", "shop", "--task", "paid"), "orders paid")
	harness.ExpectAll(t, p.Says(2, "run", "shop", "-s", "tag:dayly"), `no task has the tag "dayly"`, "daily")
}

func TestASelectionKeepsItsOrderAndOutlastsARetry(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `tasks:
  base: {transform: SELECT 1 AS n, output_table: base}
  first: {bash: "test -f ok"}
  between: {bash: "exit 1", depends_on: first}
  last: {transform: "FROM {{ ref('base') }}", output_table: last, depends_on: between}
`)
	p.Run(0, "run", "d", "-s", "base")
	harness.ExpectOutcomes(t, p.Run(1, "run", "d", "-s", "first,last"), map[string]string{"last": "upstream_failed"})
	p.Write("ok", "")
	expectTasks(t, p.Run(0, "retry", "d"), "first last")
	p.ExpectRows("FROM last", `[{"n":1}]`)
}

func TestAServerRunsASelection(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, shopFiles...)
	p.Run(0, "run", "shop")
	s := p.Serve()
	expectTasks(t, s.Remote().Run(0, "trigger", "shop", "-s", "tag:daily", "--wait"), "marts.total paid scratch")
	const runs = "/api/v2/dags/shop/dagRuns"
	made := s.Call(http.StatusOK, "POST", runs, `{"logical_date": null, "select": ["marts.report"]}`)
	expectTasks(t, s.Finish("shop", made["dag_run_id"].(string), "success"), "marts.report")
	s.Call(http.StatusBadRequest, "POST", runs, `{"logical_date": null, "select": ["nothing"]}`)
}

func TestABackfillRunsASelectionOnce(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `schedule: "@daily"
tasks:
  a: {transform: "SELECT '{{ ds }}' AS day", output_table: a, if_exists: append}
  b: {transform: "SELECT '{{ ds }}' AS day", output_table: b, if_exists: append, depends_on: a}
`)
	days := []string{"d", "--from", "2024-01-01", "--to", "2024-01-02"}
	p.ExpectBackfill(0, 2, 0, append(days, "-s", "b")...)
	p.ExpectBackfill(0, 0, 0, append(days, "-s", "b")...)
	p.ExpectBackfill(0, 2, 0, append(days, "--exclude", "b")...)
	p.ExpectRows("SELECT (SELECT count(*) FROM a) AS a, count(*) AS b FROM b", `[{"a":2,"b":2}]`)
	p.ExpectBackfill(0, 2, 0, days...)
}

package analysis

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

var shop = []string{
	"orders.csv", "id,region,amount\n1,north,5\n2,south,7\n",
	"dags/shop.yaml", `tasks:
  orders: {load: orders.csv, output_table: raw.orders}
  staged: {transform: staged.sql, output_table: staged}
  sales: {transform: sales.sql, output_table: sales}
  big:
    transform: >-
      SELECT id FROM {{ ref('staged') }}
      WHERE amount > 6
  out: {export: "SELECT amount FROM {{ ref('staged') }}", to: out.csv}
  test:
    check: "{{ ref('staged') }}"
    checks:
      columns: {amount: {not_null: true}}
      rules: {positive: min(amount) > 0}
`,
	"dags/staged.sql", "SELECT id, region, amount FROM {{ ref('orders') }}\n",
	"dags/sales.sql", "{# amount #}\n{% set n = 2 %}\nSELECT region,\n{% for i in range(n) %}\n  {{ i }} AS \"c{{ i }}\",\n{% endfor %}\n  {{ n }} * sum(amount) AS total\nFROM {{ ref('staged') }} GROUP BY ALL\n",
	"dags/report.yaml", "tasks:\n  top: {transform: SELECT max(amount) AS most FROM staged, output_table: top}\n",
}

func TestARenamedColumnBreaksEveryReader(t *testing.T) {
	p := newProject(t, shop...)
	expectCheck(p, "", "")
	if p.Has(".pintail") || p.Has("out.csv") {
		t.Errorf("check wrote %v", p.Matches(".pintail/*"))
	}
	p.Run(0, "run", "shop")
	p.Write("dags/staged.sql", "SELECT id, region, amount AS paid FROM {{ ref('orders') }}\n")
	expectCheck(p, "dags/report.yaml:2:31 dags/sales.sql:7:17 dags/shop.yaml:13:17 dags/shop.yaml:14:29 dags/shop.yaml:8:13 dags/shop.yaml:9:25", "")
	harness.ExpectAll(t, p.Says(2, "check", "dags/report.yaml"), "report.yaml:2:31", `"amount" not found`)
	harness.ExpectAll(t, p.Says(1, "run", "shop"), "sales.sql:7:17", "shop.yaml:8:13", "shop.yaml:9:25")

	s := p.Serve()
	s.AwaitAnswer("/api/pintail/problems?dag_id=shop", "sales.sql:7:17")
	s.AwaitTask("shop", s.Trigger("shop"), "staged", "success")
}

func TestProblemsAndWhatCannotBeKnown(t *testing.T) {
	const a = "tasks:\n  a: {transform: \"SELECT 1 AS n, 'x' AS s\", output_table: a}\n"
	for name, c := range map[string]struct{ tasks, places, unchecked string }{
		"missing table":  {"  b: {transform: FROM nowhere}", "dags/d.yaml:3:23", ""},
		"a bare name":    {"  b: {export: nowhere, to: b.csv}", "dags/d.yaml:3:15", ""},
		"wrong type":     {"  b: {transform: SELECT sum(s) FROM a, depends_on: a}", "dags/d.yaml:3:25", ""},
		"no dependency":  {"  b: {transform: FROM a}", "dags/d.yaml:3:23", "b"},
		"two replace":    {"  b: {transform: SELECT 2, output_table: a}", "dags/d.yaml:3:42", ""},
		"two branches":   {"  pick: {branch: b}\n  b: {transform: SELECT 2, output_table: t, depends_on: pick}\n  c: {transform: SELECT 3, output_table: t, depends_on: pick}", "", ""},
		"a key":          {"  b: {transform: SELECT 1 AS id, output_table: b, if_exists: merge, key: [di]}", "dags/d.yaml:3:75", ""},
		"an item":        {"  b: {transform: \"SELECT {{ item | ident }} FROM {{ ref('a') }}\", expand: [n, m]}", "dags/d.yaml:3:26", ""},
		"items' tables":  {"  b: {transform: \"SELECT {{ item }} AS i\", expand: [1, 2]}\n  c: {transform: \"SELECT i, j FROM {{ ref('b') }}\"}", "dags/d.yaml:4:29", ""},
		"a second place": {"  b: {transform: \"SELECT 1 AS m UNION SELECT m FROM (SELECT 1 AS m) UNION SELECT m FROM {{ ref('a') }}\"}", "dags/d.yaml:3:82", ""},
		"a script":       {"  b: {sql: CREATE TABLE b (k INT); INSERT INTO b SELECT n FROM a; UPDATE b SET k = z, depends_on: a}", "dags/d.yaml:3:84", ""},
		"a macro":        {"  b: {sql: CREATE MACRO twice(x) AS x * 2}\n  c: {transform: SELECT twice(n) FROM a, depends_on: [a, b]}", "", ""},
		"no function":    {"  c: {transform: SELECT twice(n) FROM a, depends_on: a}", "dags/d.yaml:3:25", ""},
		"after a shell":  {"  b: {bash: 'true'}\n  c: {transform: FROM made, depends_on: b}", "", "c"},
		"a remote file":  {"  b: {load: 'http://127.0.0.1:1/x.csv'}\n  c: {transform: \"SELECT z FROM {{ ref('b') }}\"}", "", "b c"},
		"a later file":   {"  b: {export: \"{{ ref('a') }}\", to: a.csv}\n  c: {load: a.csv, depends_on: b}", "", "c"},
		"a pivot":        {"  b: {transform: \"PIVOT {{ ref('a') }} ON s USING sum(n)\"}\n  c: {transform: \"SELECT x FROM {{ ref('b') }}\"}", "", "b c"},
		"elsewhere":      {"  b: {transform: FROM nowhere, conn_id: unheard}", "", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			expectCheck(newProject(t, "dags/d.yaml", a+c.tasks+"\n"), c.places, c.unchecked)
		})
	}
}

func TestCheckReadsTheDatabaseButNeverWaitsForIt(t *testing.T) {
	harness.Need(t, "duckdb")
	p := newProject(t, "pintail.yaml", "connections:\n  duckdb_default: {conn_type: duckdb, host: lake.duckdb}\n",
		"dags/d.yaml", "tasks:\n  a: {transform: 'SELECT plus(n), m FROM lake.main.v'}\n")
	p.Says(0, "query", "CREATE TABLE t (n INT); CREATE VIEW v AS FROM t; CREATE MACRO plus(x) AS x + 1")
	expectCheck(p, "dags/d.yaml:2:35", "")

	holder := p.Command("duckdb", "lake.duckdb")
	input, err := holder.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	holder.Begin()
	if _, err := io.WriteString(input, "COPY t TO 'held';\n"); err != nil {
		t.Fatal(err)
	}
	p.AwaitFile("held")
	expectCheck(p, "", "a")
	if err := input.Close(); err != nil {
		t.Fatal(err)
	}
}

// TestWhateverRunsAlsoChecks edits random pipelines, and compares check with a run after each edit.
func TestWhateverRunsAlsoChecks(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newProject(t, "source.csv", sourceCSV(""))
			for round := range uint64(3) {
				p.Write("dags/d.yaml", randomDAG(seed*10+round, true))
				check := p.Start("check", "--json")
				_ = check.Wait() // Either status may be right.
				status := check.ProcessState.ExitCode()
				verdicts := harness.Decode[[]struct{ Problems []struct{ Line int } }](check)
				ran := p.Says(min(status, 1), "run", "d")
				for _, problem := range verdicts[0].Problems {
					if !strings.Contains(ran, fmt.Sprintf("d.yaml:%d:", problem.Line)) {
						t.Errorf("line %d ran, but did not check:\n%s\n%s", problem.Line, p.Read("dags/d.yaml"), ran)
					}
				}
			}
		})
	}
}

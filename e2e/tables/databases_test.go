package tables

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestTheShopGivesTheSameAnswers(t *testing.T) {
	harness.OnEachDatabase(t, func(t *testing.T, p *harness.Project) {
		if err := os.CopyFS(p.Dir, os.DirFS("../../examples/shop")); err != nil {
			t.Fatal(err)
		}
		p.Write("dags/back.yaml", "tasks: {sales: {load: out/report.xlsx, sheet: Sales, output_table: sales}}")
		for range 2 {
			p.Run(0, "run", "shop", "--param", "database=db")
			if got, want := p.Read("out/totals.csv"), "category,orders,cents\nbooks,1,4900\nfeed,2,5950\noptics,2,58800\n"; got != want {
				t.Errorf("the totals are\n%swant\n%s", got, want)
			}
		}
		p.Run(0, "run", "back")
		p.ExpectRows("FROM sales WHERE order_id = 5", `[{"order_id":5,"day":"2026-02-17","category":"optics","cents":39900}]`)
	})
}

func TestChecks(t *testing.T) {
	cases := []struct{ checks, fault string }{
		{"columns: {id: {not_null: true, min: 1, max: 3}, kind: {accepted: [a, b]}}", ""},
		{"columns: {day: {min: 2026-01-01, max: {less_than: 2026-02-01}}}", ""},
		{"columns: {KIND: {not_null: true}}", "KIND.not_null: NULL in 1 of 4 rows\n  " + `{"id":3,"kind":null,"price":40,"day":"2026-01-04"}`},
		{"columns: {id: {unique: true}}", "in 1 of 4 rows\n  " + `{"id":3,`},
		{"columns: {id: {unique: true, where: kind IS NOT NULL}}", ""},
		{"columns: {price: {min: 0}}", "price.min: a value < 0 in 1 of 4 rows\n  " + `{"id":2,`},
		{"columns: {kind: {accepted: [a]}}", "another value in 1 of 4 rows"},
		{"columns: {kind: {null_check: {equal_to: 1}, distinct_check: {geq_to: 2, less_than: 3}, unique_check: 1}}", ""},
		{"columns: {price: {max: {leq_to: 37, tolerance: 0.1}, min: {equal_to: -5.5, tolerance: 0.1}}}", ""},
		{"columns: {price: {max: {leq_to: 36, tolerance: 0.1}}}", "found 40 in 4 rows, but wanted <= 36"},
		{"columns: {price: {min: {equal_to: 0}}}, partition_clause: id > 9", ""},
		{"columns: {prise: {min: 0}}", `did you mean "price"`},
		{"rules: {some: count(*) = 4, rising: 'id >= lag(id, 1, id) OVER (ORDER BY day)'}", ""},
		{"rules: {many: count(*) > 4}", "many: found"},
		{"rules: {named: kind <> ''}", "does not hold in 1 of 4 rows\n  " + `{"id":3,"kind":null`},
		{"rules: {paid: {check_statement: price > 0, partition_clause: kind = 'a'}}, where: id < 9", ""},
	}
	harness.OnEachDatabase(t, func(t *testing.T, p *harness.Project) {
		p.Write("rows.csv", "id,kind,price,day\n1,a,10,2026-01-01\n2,b,-5,2026-01-02\n3,a,30,2026-01-03\n3,,40,2026-01-04\n")
		text := `
default_args: {conn_id: db}
tasks:
  rows: {load: rows.csv, output_table: items}
  guarded:
    transform: SELECT 9 AS id, -1 AS price
    output_table: items
    if_exists: append
    checks: {columns: {id: {max: 3}}}
    depends_on: rows
`
		for i, c := range cases {
			text += fmt.Sprintf("  case%d: {check: \"{{ ref('rows') }}\", checks: {%s}}\n", i, c.checks)
		}
		p.Write("d.yaml", text)
		got := p.Run(1, "run", "d.yaml")
		for i, c := range cases {
			if task := got.Tasks[fmt.Sprint("case", i)]; (task.State == "success") != (c.fault == "") || !strings.Contains(task.Error, c.fault) {
				t.Errorf("%s: %s, %s\nwant %q", c.checks, task.State, task.Error, c.fault)
			}
		}
		if fault := got.Tasks["guarded"].Error; !strings.Contains(fault, "id.max: a value > 3 in 1 of 5 rows") {
			t.Errorf("the append says %q", fault)
		}
		p.ExpectRows("SELECT count(*) AS n FROM items", `[{"n":4}]`, "--conn-id", "db")
	})
}

func TestTwoRunsAtOnceReplaceOneDay(t *testing.T) {
	harness.OnEachDatabase(t, func(_ *testing.T, p *harness.Project) {
		p.Write("d.yaml", `
max_active_runs: 4
tasks:
  day: {transform: "SELECT {{ logical_date.date() }} AS day, range AS n FROM range(10)"}
  keep:
    transform: SELECT * FROM {{ ref('day') }}
    conn_id: db
    output_table: days
    if_exists: replace_where
    where: day = '{{ ds }}'
`)
		var runs []*harness.Process
		for _, day := range []string{"2026-01-01", "2026-01-02", "2026-01-02", "2026-01-02"} {
			runs = append(runs, p.Start("run", "d.yaml", "--logical-date", day))
		}
		for _, run := range runs {
			run.Expect(0)
		}
		p.ExpectRows("SELECT count(*) AS n FROM days GROUP BY day", `[{"n":10},{"n":10}]`, "--conn-id", "db")
	})
}

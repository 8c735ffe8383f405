package analysis

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestLineageCrossesDAGsAndTemporaryTables(t *testing.T) {
	p := newProject(t, append(slices.Clone(shop), "dags/more.yaml", `tasks:
  setup: {sql: "CREATE OR REPLACE MACRO twice(x) AS x * 2; CREATE TABLE IF NOT EXISTS log (what TEXT, n INT); INSERT INTO log (n) SELECT id FROM staged"}
  some: {transform: "SELECT twice(total) AS t, region FROM main.sales WHERE c0 = 0", depends_on: setup}
  kept: {transform: "SELECT t, f.id FROM {{ ref('some') }}, read_csv('orders.csv') f", output_table: kept}
  size: {transform: SELECT count(*) AS n FROM top, output_table: size}
`)...)
	for args, want := range map[string]string{
		"sales --column total":                    "raw.orders.amount>staged.amount raw.orders.region>staged.region staged.amount>sales.total staged.region>sales",
		"raw.orders --column amount --downstream": "raw.orders.amount>staged.amount sales.total>kept.t staged.amount>sales.total staged.amount>top.most top>size",
		"main.LOG":         "raw.orders.id>staged.id staged.id>log.n",
		"kept --column id": "raw.orders.region>staged.region sales.c0>kept staged.region>sales",
	} {
		if got := strings.Join(lineage(p, strings.Fields(args)...), " "); got != want {
			t.Errorf("lineage %s:\n got %s\nwant %s", args, got, want)
		}
	}
	harness.ExpectAll(t, p.Says(0, "lineage"), "staged.amount", "sales.total", "value")
	harness.ExpectAll(t, p.Says(2, "lineage", "sale"), `"sales"`)
	harness.ExpectAll(t, p.Says(2, "lineage", "sales", "--column", "totl"), `"total"`)
}

var columns = []string{"a", "b", "c", "d", "e", "f"}

// queries each give the columns a to f, or some of them. T and U are tables, and X, Y and Z columns.
var queries = []string{
	"SELECT X AS a, Y + 1 AS b, CASE WHEN Z > 2 THEN 1 ELSE 0 END AS c FROM T",
	"SELECT * EXCLUDE (X) FROM T WHERE Y > 1",
	"SELECT COLUMNS('[ab]'), X AS c FROM T",
	"WITH w AS (SELECT X AS p, Y AS q, Z AS r FROM T) SELECT w.p AS a, v.q AS b, 1 AS c FROM w JOIN w v ON w.p = v.p",
	"SELECT X AS a, sum(Y) AS b, count(*) FILTER (Z > 1) AS c FROM T GROUP BY ROLLUP (1)",
	"SELECT sum(X) OVER (PARTITION BY Y) AS a, rank() OVER (ORDER BY Z) AS b, 0 AS c FROM T",
	"SELECT X AS a, Y AS b, 1 AS c FROM T UNION ALL BY NAME SELECT Z AS b FROM U",
	"SELECT X AS a, 1 AS b, 2 AS c FROM T EXCEPT SELECT Y, 1, 2 FROM U",
	"SELECT t.X AS a, (SELECT max(u.Y) FROM U u WHERE u.Z = t.X) AS b, (t.Y IN (SELECT Z FROM U))::INT AS c FROM T t",
	"SELECT X AS a, 1 AS b, 2 AS c FROM T t WHERE NOT EXISTS (FROM U u WHERE u.Y = t.Z + 2)",
	"SELECT t.X AS a, n AS b, 2 AS c FROM T t, unnest([t.Y, 1]) AS l(n)",
	"SELECT list_sum(list_transform([X, 1], lambda v: v + Y)) AS a, 1 AS b, 2 AS c FROM T",
	"WITH RECURSIVE r(p, q, n) AS (SELECT X, Y, 0 FROM T UNION ALL SELECT q, p, n + 1 FROM r WHERE n < 1) SELECT p AS a, n AS b, 2 AS c FROM r",
	"SELECT t.X AS a, u.Y AS b, 3 AS c FROM T t LEFT JOIN U u ON t.Z < u.Z OR t.X = 0",
	"SELECT t.X AS a, 1 AS b, 2 AS c FROM T t SEMI JOIN U u ON t.Y = u.Z + 2",
	"SELECT \"1\" AS a, \"2\" AS b, r AS c FROM (SELECT X AS p, Y AS q, Z AS r FROM T) PIVOT (sum(p) FOR q IN (1, 2))",
	"SELECT X AS a, 1 AS b, 2 AS c FROM T ORDER BY Y, X LIMIT 3",
}

// randomDAG makes models m0, m1 and so on. If they are chained, they read each
// other in any mode, and may name a column that their input lacks.
func randomDAG(seed uint64, chained bool) string {
	random := rand.New(rand.NewPCG(seed, 1))
	text := "tasks:\n  source: {load: source.csv, output_table: source}\n"
	for i, query := range queries {
		table, column, keys := func() string { return "{{ ref('source') }}" }, func() string { return columns[random.IntN(len(columns))] }, ""
		if chained {
			query, keys = queries[random.IntN(len(queries))], []string{"", "", ", if_exists: append"}[random.IntN(3)]
			column = func() string { return columns[random.IntN(3)+random.IntN(40)/39] }
			table = func() string {
				if other := random.IntN(2*i + 1); other < i {
					return fmt.Sprintf("{{ ref('m%d') }}", other)
				}
				return "{{ ref('source') }}"
			}
		}
		query = strings.NewReplacer(" T ", " "+table()+" ", " T)", " "+table()+")", " U ", " "+table()+" ", " U)", " "+table()+")",
			"EXC", "EXC", "EXISTS", "EXISTS", "BY", "BY", "X", column(), "Y", column(), "Z", column()).Replace(query + " ")
		text += fmt.Sprintf("  m%d: {transform: %q, output_table: m%[1]d%[3]s}\n", i, query, keys)
	}
	return text
}

// sourceCSV gives the same rows each time, but for one column.
func sourceCSV(changed string) string {
	random := rand.New(rand.NewPCG(1, 1))
	text := strings.Join(columns, ",") + "\n"
	for row := range 8 {
		var cells []string
		for _, column := range columns {
			value := random.IntN(5)
			if column == changed {
				value = (value + row + 1) % 7
			}
			cells = append(cells, fmt.Sprint(value))
		}
		text += strings.Join(cells, ",") + "\n"
	}
	return text
}

// TestAColumnThatLineageLeavesOutChangesNothing changes each column of the source in turn.
func TestAColumnThatLineageLeavesOutChangesNothing(t *testing.T) {
	p := newProject(t, "dags/d.yaml", randomDAG(1, false))
	outputs := func(changed string) map[string]string {
		p.Write("source.csv", sourceCSV(changed))
		p.Run(0, "run", "d")
		var parts []string
		for i := range queries {
			parts = append(parts, fmt.Sprintf("SELECT 'm%d.' || name AS name, list_sort(list(value))::TEXT AS value FROM (SELECT coalesce(COLUMNS(*)::TEXT, '') FROM m%[1]d) UNPIVOT (value FOR name IN (COLUMNS(*))) GROUP BY 1", i))
		}
		var rows []struct{ Name, Value string }
		decode(p, &rows, 0, "query", strings.Join(parts, " UNION ALL "))
		values := map[string]string{}
		for _, row := range rows {
			values[row.Name] = row.Value
		}
		return values
	}
	before, edges, unused := outputs(""), lineage(p), 0
	for _, column := range columns {
		after := outputs(column)
		for output, values := range before {
			table, _, _ := strings.Cut(output, ".")
			if slices.Contains(edges, "source."+column+">"+output) || slices.Contains(edges, "source."+column+">"+table) {
				continue
			}
			if unused++; after[output] != values {
				t.Errorf("%s changed with %s, which lineage leaves out", output, column)
			}
		}
	}
	if unused < len(before)*len(columns)/2 || slices.ContainsFunc(edges, func(e string) bool { return strings.HasPrefix(e, "source>") }) {
		t.Errorf("only %d pairs have no edge, or a table was not traced: %v", unused, edges)
	}
}

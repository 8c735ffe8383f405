package less

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

// ran lists the tasks that were not reused.
func ran(run harness.Report) string {
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(run.Tasks)), func(id string) bool {
		return strings.Contains(harness.Compact(run.Tasks[id].Result), `"reused":true`)
	}), " ")
}

func expectRan(t *testing.T, p *harness.Project, want string, flags ...string) {
	t.Helper()
	if got := ran(p.Run(0, append([]string{"run", "d"}, flags...)...)); got != want {
		t.Errorf("these ran: %q, want %q\n%s", got, want, p.Says(0, "logs", "d"))
	}
}

// rewrite changes a file, and keeps its time.
func rewrite(t *testing.T, p *harness.Project, name, text string) {
	t.Helper()
	info, err := os.Stat(p.Path(name))
	if err != nil {
		t.Fatal(err)
	}
	p.Write(name, text)
	if err := os.Chtimes(p.Path(name), info.ModTime(), info.ModTime()); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyWhatMayDifferRuns(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "a.csv", "n\n1\n", "b.csv", "n\n1\n", "dags/d.yaml", `reuse: true
params: {k: 1}
tasks:
  a: {load: a.csv, output_table: raw.a, outlets: [mine]}
  b: {transform: "SELECT n * {{ params.k }} AS n FROM {{ ref('a') }}", output_table: b, checks: {rules: {some: count(*) > 0}}}
  c: {transform: "SELECT twice(n) AS n FROM v", output_table: c, checks: {columns: {n: {references: allowed.n}}}}
  file: {transform: "FROM read_csv('b.csv', header = true) UNION ALL FROM 'b.csv'", output_table: file}
  view: {view: "FROM {{ ref('b') }}", output_table: shown}
`)
	p.Says(0, "query", "CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW v AS FROM t; CREATE MACRO twice(x) AS 2 * x; CREATE TABLE allowed AS FROM range(9) r(n)")
	expectRan(t, p, "a b c file view")
	events := p.Stored("SELECT count(*) FROM asset_events")
	expectRan(t, p, "")
	expectRan(t, p, "")
	if now := p.Stored("SELECT count(*) FROM asset_events"); now != events {
		t.Errorf("there are %s asset events, and were %s", now, events)
	}
	rewrite(t, p, "a.csv", "n\n2\n")
	rewrite(t, p, "b.csv", "n\n2\n")
	expectRan(t, p, "a b file view")
	harness.ExpectAll(t, p.Says(0, "logs", "d"), "a.csv has changed")
	for sql, want := range map[string]string{
		"UPDATE t SET n = n + 1":                     "c",
		"UPDATE b SET n = 7":                         "b",
		"DROP TABLE raw.a":                           "a",
		"CREATE OR REPLACE MACRO twice(x) AS x + x":  "c",
		"CREATE OR REPLACE VIEW v AS FROM t LIMIT 5": "c",
		"INSERT INTO allowed VALUES (10)":            "c",
		"CREATE TABLE unrelated AS SELECT 1":         "",
	} {
		p.Says(0, "query", sql)
		expectRan(t, p, want)
	}
	expectRan(t, p, "b view", "-p", "k=3")
	p.ExpectRows("FROM shown", `[{"n":6}]`)
	expectRan(t, p, "b", "--env", "dev", "-s", "b")
	expectRan(t, p, "", "--env", "dev", "-s", "b")
	p.Says(0, "query", "UPDATE raw.a SET n = 5")
	expectRan(t, p, "b", "--env", "dev", "-s", "b")
}

func TestWhatIsUncertainRunsAndSaysWhy(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "a.txt", "a", "dags/d.yaml", `tasks:
  append: {transform: SELECT 1 AS n, output_table: append, if_exists: append}
  clock: {transform: FROM today, output_table: clock}
  fresh: {transform: "SELECT TIMESTAMP '2200-01-01' AS t", output_table: fresh, checks: {columns: {t: {fresh: 1h}}}}
  other: {transform: "FROM read_text('a.txt')", output_table: other}
  own: {transform: SELECT n + 1 AS n FROM own, output_table: own}
  rule: {transform: SELECT 1 AS n, output_table: rule, checks: {rules: {luck: n > random() - 1}}}
  steady: {transform: SELECT 1 AS n, output_table: steady}
`)
	p.Says(0, "query", "CREATE VIEW today AS SELECT current_date; CREATE TABLE own AS SELECT 0 AS n")
	p.Run(0, "run", "d", "--reuse")
	expectRan(t, p, "append clock fresh other own rule", "--reuse")
	opaque := "read_text"
	if edition.Is2 { // It can write no plan of that function.
		opaque = "cannot tell what it reads"
	}
	harness.ExpectAll(t, p.Says(0, "logs", "d"), "does not simply replace", "current_date", opaque, "its own table", "random")
	expectRan(t, p, "append clock fresh other own rule steady")
}

// Two projects get the same edits. One reuses, and the other always runs everything.
func TestReuseEndsInTheTablesOfAFreshRun(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "the store has no part in it")
	const models = 5
	random := rand.New(rand.NewPCG(1, 9))
	reusing, fresh := harness.NewProject(t, "a.csv", "n\n1\n2\n"), harness.NewProject(t, "a.csv", "n\n1\n2\n")
	queries := make([]string, models)
	edit := func(i int) {
		shape := []string{"SELECT n + %d AS n FROM %s", "SELECT n * %d AS n FROM %s LIMIT 1", "SELECT %d AS n UNION ALL FROM %s", "SELECT n + k + %d AS n FROM %s, outside"}
		queries[i] = fmt.Sprintf(shape[random.IntN(len(shape))], random.IntN(2), fmt.Sprintf("{{ ref('m%d') }}", random.IntN(i)))
	}
	both := func(do func(*harness.Project)) { do(reusing); do(fresh) }
	both(func(p *harness.Project) { p.Says(0, "query", "CREATE TABLE outside AS SELECT 0 AS k") })
	all := "SELECT list(n)::VARCHAR FROM m0"
	for i := 1; i < models; i++ {
		edit(i)
		all += fmt.Sprintf(" UNION ALL SELECT list(n)::VARCHAR FROM m%d", i)
	}
	reused := 0
	for step := range 15 {
		text := "tasks:\n  m0: {load: a.csv, output_table: m0}\n"
		for i := 1; i < models; i++ {
			text += fmt.Sprintf("  m%d: {transform: %q, output_table: m%[1]d}\n", i, queries[i])
		}
		both(func(p *harness.Project) { p.Write("dags/d.yaml", text) })
		reused += models - len(strings.Fields(ran(reusing.Run(0, "run", "d", "--reuse"))))
		fresh.Run(0, "run", "d")
		if got, want := reusing.Says(0, "query", all), fresh.Says(0, "query", all); got != want {
			t.Fatalf("step %d gives\n%s\nwant\n%s\n%s", step, got, want, text)
		}
		switch a, b := random.IntN(3), random.IntN(3); random.IntN(5) {
		case 0:
			edit(1 + random.IntN(models-1))
		case 1:
			both(func(p *harness.Project) { rewrite(t, p, "a.csv", fmt.Sprintf("n\n%d\n%d\n", a, b)) })
		case 2:
			both(func(p *harness.Project) { p.Says(0, "query", fmt.Sprint("UPDATE outside SET k = ", a)) })
		case 3:
			reusing.Says(0, "query", fmt.Sprintf("UPDATE m%d SET n = n + 1", random.IntN(models)))
		default:
			reusing.Says(0, "query", fmt.Sprintf("CREATE OR REPLACE TABLE m%d AS FROM m%[1]d ORDER BY rowid DESC", random.IntN(models)))
		}
	}
	if reused == 0 {
		t.Error("nothing was ever reused")
	}
}

package sharing

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// busy has a task that keeps the file until it is cancelled.
const busy = `
tasks:
  make: {sql: "CREATE OR REPLACE TABLE small AS SELECT 1 AS n"}
  long:
    sql: "COPY (SELECT 1) TO 'begun.csv'; SELECT sleep_ms(100) FROM range(100000)"
    depends_on: make
`

const everyKind = `SELECT 1.50 AS d, 2.0::DOUBLE AS f, 'nan'::DOUBLE AS nan, 170141183460469231731687303715884105727 AS huge, NULL AS nothing,
	DATE '2026-01-02' AS day, {'z': [1.5], 'a': 'é<'} AS nested, '\x00\xFF'::BLOB AS blob, '{"n": 1.10}'::JSON AS doc, n FROM range(600) r(n)`

func expectAnswersBesideALongTask(t *testing.T, start func(p *harness.Project)) {
	t.Helper()
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", busy)
	questions := [][]string{{"query", everyKind}, {"query", "--json", everyKind}, {"query", "SELECT 1 AS n LIMIT 0"}, {"query", "--limit", "2", everyKind}}
	var alone []string
	for _, args := range questions {
		alone = append(alone, p.Says(0, args...))
	}
	harness.ExpectAll(t, alone[3], "more rows than these 2")
	start(p)
	p.AwaitFile("begun.csv")
	for i, args := range questions {
		if got := p.Says(0, args...); got != alone[i] {
			t.Errorf("%s\ngives %.400s\nalone %.400s", strings.Join(args, " "), got, alone[i])
		}
	}
	p.Says(0, "query", "INSERT INTO small VALUES (2)")
	p.ExpectRows("SET default_order = 'desc'; FROM small ORDER BY n", `[{"n":2},{"n":1}]`)
	harness.ExpectAll(t, p.Says(1, "query", "SELECT 1;\nFROM missing"), "missing does not exist", "At line 2, column 6")
}

func TestQueryIsAnsweredByARun(t *testing.T) {
	expectAnswersBesideALongTask(t, func(p *harness.Project) { p.Start("run", "d") })
}

func TestQueryIsAnsweredByAServer(t *testing.T) {
	harness.SQLiteOnly(t, "on PostgreSQL the query goes to the worker as any machine's does")
	expectAnswersBesideALongTask(t, func(p *harness.Project) {
		s := p.Serve()
		t.Cleanup(s.Kill) // It would wait for its task.
		s.Trigger("d")
	})
}

func TestQueryKeepsItsOwnConnections(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", busy)
	p.Start("run", "d")
	p.AwaitFile("begun.csv")
	query := p.Command(p.Program, "query", "SELECT current_database()")
	query.Env = append(query.Env, "AIRFLOW_CONN_DUCKDB_DEFAULT=duckdb:///mine.duckdb")
	harness.ExpectAll(t, query.Begin().Expect(0).Stdout.String(), "mine")
}

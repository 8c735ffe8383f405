package less

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

func expectDiff(t *testing.T, p *harness.Project, want string, args ...string) {
	t.Helper()
	got := p.Start(append([]string{"diff", "--json", "--env", "dev"}, args...)...).Expect(0).Stdout.String()
	if harness.Compact([]byte(got)) != want {
		t.Errorf("diff %v gives %s, want %s", args, got, want)
	}
}

func TestAnEditIsTriedOnTopOfTheMainTables(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, shopFiles...)
	p.Run(0, "run", "shop")
	p.Write("dags/shop.yaml", strings.Replace(shop, "FROM {{ ref('orders') }} WHERE amount > 0",
		"SELECT id::INT AS id, amount + id // 3 AS amount, 1 AS one FROM {{ ref('orders') }} WHERE id > 1", 1))
	run := p.Run(0, "run", "shop", "-s", "paid+", "--env", "dev")
	expectTasks(t, run, "marts.report marts.total paid scratch")

	p.ExpectRows("FROM total", `[{"total":15,"n":2}]`)
	p.ExpectRows("FROM total, (SELECT count(*) AS raw FROM raw.orders)", `[{"total":6,"n":2,"raw":3}]`, "--env", "dev")
	harness.ExpectAll(t, p.Read("out/total.csv")+p.Read(".pintail/envs/dev/files/out/total.csv"), "15,2\ntotal,n\n6,2")
	harness.ExpectNone(t, p.Says(0, "runs", "--json"), run.RunID)

	const columns = `"columns":{"added":["one"],"removed":[],"retyped":["id"]}}`
	expectDiff(t, p, `{"added":1,"removed":1,"changed":1,`+columns, "paid", "--key", "id")
	expectDiff(t, p, `{"added":2,"removed":2,"changed":0,`+columns, "paid")
	harness.ExpectAll(t, p.Says(0, "diff", "paid", "--env", "dev", "--key", "id"), "1 changed", "Column id is INTEGER, and was BIGINT", "amount")
	harness.ExpectAll(t, p.Says(0, "diff", "raw.orders", "--env", "dev"), "is the same")
	harness.ExpectAll(t, p.Says(2, "diff", "nothing", "--env", "dev"), "there is no table nothing")
	harness.ExpectAll(t, p.Says(2, "runs", "--env", "../up"), "an environment's name")
}

func TestAnEnvironmentChangesItsOwnCopy(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `tasks:
  more: {transform: "SELECT {{ high_water('n', 0) }} + 1 AS n", output_table: s.log, if_exists: append}
  new: {load: "in/*.csv", only: new, output_table: files}
  shown: {view: "SELECT max(n) AS n FROM {{ ref('more') }}", output_table: shown}
  script:
    sql: |
      CREATE TABLE IF NOT EXISTS counts (id INT PRIMARY KEY, n INT DEFAULT 1);
      INSERT INTO counts (id) VALUES (1) ON CONFLICT DO UPDATE SET n = n + 1;
      DROP TABLE IF EXISTS t;
      CREATE TABLE t AS FROM counts;
      COPY t TO 't.csv';
`, "in/a.csv", "n\n1\n")
	p.Run(0, "run", "d")
	p.Write("in/b.csv", "n\n2\n")
	p.Env = append(p.Env, "PINTAIL_ENV=dev")
	p.Run(0, "run", "d")
	const all = "SELECT (SELECT sum(n) FROM s.log)::INT AS log, (SELECT sum(n) FROM files)::INT AS files, (FROM shown) AS shown, n FROM t"
	p.ExpectRows(all, `[{"log":3,"files":3,"shown":2,"n":2}]`)
	p.ExpectRows(all, `[{"log":1,"files":1,"shown":1,"n":1}]`, "--env", "")
	p.Says(0, "query", "DROP TABLE IF EXISTS log; CREATE VIEW later AS FROM s.log")
	p.ExpectRows("SELECT count(*) AS n FROM later", `[{"n":2}]`)
	p.Says(0, "query", "DROP TABLE s.log")
	p.ExpectRows("SELECT count(*) AS n FROM later", `[{"n":1}]`)
	harness.ExpectAll(t, p.Read("t.csv")+p.Read(".pintail/envs/dev/files/t.csv"), "1,1\nid,n\n1,2")
}

func TestAnEnvironmentWritesOnlyWhatItDefines(t *testing.T) {
	t.Parallel()
	store := "http://127.0.0.1:1"
	if edition.Is2 { // It looks for an object before it writes one.
		empty := httptest.NewServer(http.NotFoundHandler())
		defer empty.Close()
		store = empty.URL
	}
	p := harness.NewProject(t, "pintail.yaml", `connections:
  lake: {conn_type: duckdb, host: lake.duckdb}
  app: {conn_type: sqlite, host: app.db}
  aws_default: {conn_type: aws, login: a, password: test-secret, extra: {endpoint_url: "`+store+`"}}
  smtp_default: {conn_type: smtp, host: 127.0.0.1, port: 1}
variables: {n: 1}
environments:
  dev:
    connections:
      lake: {conn_type: duckdb, host: dev.duckdb}
    variables: {n: 2}
`, "dags/d.yaml", `tasks:
  lake: {transform: "SELECT {{ var.value.n | int }} + {{ var.value.stored | int }} AS n", conn_id: lake, output_table: t}
  app: {transform: SELECT 1 AS n, conn_id: app, output_table: t}
  script: {sql: DELETE FROM t WHERE n = 2, conn_id: app, depends_on: app, trigger_rule: all_done}
  aside: {transform: SELECT 1 AS n, hook_params: {database: lake.duckdb}, output_table: aside}
  attach: {sql: "ATTACH 'lake.duckdb' AS l; CREATE OR REPLACE TABLE l.attached AS SELECT 1"}
  read: {export: t, conn_id: app, to: t.csv, depends_on: app, trigger_rule: all_done}
  copy: {copy: keep.txt, to: out/}
  remove: {delete: keep.txt}
  bucket: {export: SELECT 1, to: "s3://bucket/a.csv"}
  tell: {mail: ann@example.com}
`, "keep.txt", "kept")
	p.Says(0, "variables", "add", "stored", "10")
	p.Run(0, "run", "d", "--exclude", "bucket,remove,copy,tell")
	harness.ExpectOutcomes(t, p.Run(1, "run", "d", "--env", "dev"), map[string]string{
		"lake": "success", "read": "success", "app": "does not define the connection app", "script": "does not define the connection app",
		"aside": "does not define the database", "attach": "only with READ_ONLY", "bucket": "does not define the connection aws_default",
		"tell": "does not define the connection smtp_default",
	})
	harness.ExpectAll(t, p.Read("keep.txt")+p.Read(".pintail/envs/dev/files/out/keep.txt"), "keptkept")
	harness.ExpectNone(t, p.Read("out/keep.txt"), "kept")
	p.ExpectRows("FROM t", `[{"n":11}]`, "--conn-id", "lake")
	p.ExpectRows("FROM t", `[{"n":12}]`, "--conn-id", "lake", "--env", "dev")
}

func TestAnEnvironmentNotifiesOnlyThroughItsOwnConnections(t *testing.T) {
	harness.SQLiteOnly(t, "an environment's store is always its own, on SQLite")
	t.Parallel()
	const task = "tasks: {a: {transform: SELECT 1}}\n"
	p := harness.NewProject(t, "dags/loud.yaml", task+"on_success: {conn_id: team}", "dags/quiet.yaml", task+"on_success: {conn_id: mine}")
	in := harness.NewReceiver(t, nil)
	in.Hooks(p, "team")
	p.Says(0, "connections", "add", "mine", `{"conn_type": "http", "host": "`+in.URL+`/mine"}`, "--env", "dev")
	p.Env = append(p.Env, "PINTAIL_ENV=dev")
	s := p.Serve()
	s.AwaitRun("loud", s.Trigger("loud"), "success")
	s.Trigger("quiet")
	in.Await("/mine", 1)
	if got := in.Got("/team"); len(got) > 0 {
		t.Errorf("the main environment's connection got %v", got)
	}
}

func TestAnEnvironmentOnlyReadsEachDatabase(t *testing.T) {
	harness.OnEachDatabase(t, func(_ *testing.T, p *harness.Project) {
		p.Says(0, "query", "--conn-id", "db", "CREATE TABLE t AS SELECT 1 AS n")
		p.Says(1, "query", "--conn-id", "db", "--env", "dev", "DELETE FROM t")
		p.Says(1, "query", "--conn-id", "db", "--env", "dev", "SELECT 2 AS n INTO u")
		p.ExpectRows("SELECT * FROM t", `[{"n":1}]`, "--conn-id", "db", "--env", "dev")
	})
}

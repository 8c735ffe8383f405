package extract_test

import (
	"context"
	"sync"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

func TestPostgreSQL(t *testing.T) {
	once(t)
	a := postgresApp(t)
	a.exec(`CREATE TYPE mood AS ENUM ('calm', 'wild');
		CREATE TABLE kinds (id int PRIMARY KEY, wide numeric, at timestamptz, tags text[], doc jsonb, mood mood, raw bytea, "Odd ""name" real);
		INSERT INTO kinds VALUES (1, 1e40 + 0.5, '2026-01-02 03:04:05.678+02', '{a,NULL,"b,c"}', '{"a": 1}', 'wild', '\x00ff', 0.1);
		CREATE TABLE grid AS SELECT '{{1},{2}}'::int[] AS cells;
		CREATE TABLE debits AS SELECT i AS id, 0 AS n, repeat('x', 400) AS pad FROM generate_series(1, 60000) i; CREATE INDEX ON debits (id);
		CREATE TABLE credits AS SELECT 0 AS n`)
	p := a.project("dags/kinds.yaml", "tasks: {t: {extract: public.k*, from_conn_id: app, output_schema: raw}}",
		"dags/grid.yaml", "tasks: {t: {extract: grid, from_conn_id: app}}")
	p.Run(0, "run", "kinds")
	p.ExpectRows("SELECT * REPLACE (epoch_ms(\"at\") AS \"at\", hex(raw) AS raw) FROM raw.kinds",
		`[{"id":1,"wide":"10000000000000000000000000000000000000000.5","at":1767315845678,"tags":["a",null,"b,c"],"doc":{"a":1},"mood":"wild","raw":"00FF","Odd \"name":0.1}]`)
	harness.ExpectAll(t, p.Run(1, "run", "grid").Tasks["t"].Error, "table grid", `column "cells"`)
	expectOneSnapshot(a, 60000, `[{"n":60000,"ids":60000,"balance":0}]`, true)
}

func TestMariaDB(t *testing.T) {
	once(t)
	a := mariaDBApp(t)
	a.exec(`SET sql_mode = '', time_zone = '+02:00';
		CREATE TABLE kinds (id BIGINT UNSIGNED PRIMARY KEY, wide DECIMAL(65,2), price DECIMAL(8,2) ZEROFILL, f FLOAT, flag BIT(1), bits BIT(64), tiny TINYINT(1),
			at TIMESTAMP(6), span TIME, y YEAR, mood ENUM('calm', 'wild'), name VARCHAR(9) CHARACTER SET latin1, raw BLOB, u UUID);
		INSERT INTO kinds VALUES (18446744073709551615, 10000000000000000000000000000000000000000.5, 1.5, 16777215, 1, 18446744073709551615, 7,
			'2026-01-02 03:04:05.678', '-838:59:59', 2026, 'wild', 'café', x'00ff', '123e4567-e89b-12d3-a456-426614174000');
		CREATE TABLE old (day DATE); INSERT INTO old VALUES ('0000-00-00');
		CREATE TABLE debits (id INT PRIMARY KEY, n INT) SELECT seq AS id, 0 AS n FROM seq_1_to_250000; ANALYZE TABLE debits;
		CREATE TABLE credits SELECT 0 AS n`)
	p := a.project("dags/kinds.yaml", "tasks: {t: {extract: kinds, from_conn_id: app, cursor: id}}",
		"dags/old.yaml", "tasks: {strict: {extract: old, from_conn_id: app}, lax: {extract: old, from_conn_id: app, null_zero_dates: true, output_table: lax}}")
	p.Says(0, "connections", "test", "app")
	p.Says(0, "check")
	p.Run(0, "run", "kinds")
	harness.ExpectAll(t, harness.Compact(p.Run(0, "run", "kinds").Tasks["t"].Result), `"updated":1`)
	p.ExpectRows(`SELECT concat_ws(' ', id, wide, price, f::INT, flag, bits, tiny, epoch_ms("at"), span, y, mood, name, hex(raw), u) AS v FROM kinds`,
		`[{"v":"18446744073709551615 10000000000000000000000000000000000000000.50 1.50 16777215 true 18446744073709551615 7 1767315845678 -838:59:59 2026 wild café 00FF 123e4567-e89b-12d3-a456-426614174000"}]`)
	harness.ExpectAll(t, p.Run(1, "run", "old").Tasks["strict"].Error, `column "day"`, "0000-00-00", "null_zero_dates")
	p.ExpectRows("FROM lax", `[{"day":null}]`)
	for _, busy := range []bool{false, true} { // It reads in parallel only if no commit falls between its snapshots.
		expectOneSnapshot(a, 250000, `[{"n":250000,"ids":250000,"balance":0}]`, busy)
	}
}

// expectOneSnapshot copies two tables, perhaps while transactions add to both.
func expectOneSnapshot(a app, rows int, want string, busy bool) {
	p := a.project("dags/d.yaml", "tasks: {t: {extract: [debits, credits], from_conn_id: app}}")
	ctx, stop := context.WithCancel(a.t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for id := 1; busy && ctx.Err() == nil; id = id*7919%rows + 1 {
			a.exec("BEGIN; UPDATE debits SET n = n + 1 WHERE id = %d; UPDATE credits SET n = n + 1; COMMIT", id)
		}
	})
	p.Run(0, "run", "d")
	p.ExpectRows("SELECT count(*) AS n, count(DISTINCT id) AS ids, (sum(n) - (FROM credits))::INT AS balance FROM debits", want)
}

func TestTheNextDay(t *testing.T) {
	once(t)
	a := sqliteApp(t)
	a.exec(`CREATE TABLE orders (id INTEGER PRIMARY KEY, card TEXT, at TEXT);
		INSERT INTO orders VALUES (1, 'x', '2026-01-01T08:00:00Z'), (2, 'y', '2026-01-01T12:00:00Z')`)
	p := a.project("dags/d.yaml", `
tasks:
  app: {extract: [orders], from_conn_id: app, output_schema: raw, cursor: at, exclude_columns: card, checks: {columns: {id: {max: 9}}}}
  total: {transform: "SELECT count(*) AS n FROM {{ ref('app').orders }}", output_table: total}`)
	expectRun := func(want string, flags ...string) {
		t.Helper()
		harness.ExpectAll(t, harness.Compact(p.Run(0, append([]string{"run", "d"}, flags...)...).Tasks["app"].Result), want)
	}
	p.Says(0, "check")
	expectRun(`"rows":2`)
	a.exec(`INSERT INTO orders VALUES (3, 'z', '2026-01-01 11:30:00'); DELETE FROM orders WHERE id = 1`)
	expectRun(`"rows":3,"inserted":1,"updated":1`)
	a.exec(`INSERT INTO orders VALUES (4, 'z', '2025-01-01'); ALTER TABLE orders ADD COLUMN tier INT DEFAULT 5`)
	expectRun(`"schema_change":"added tier"`)
	p.ExpectRows("SELECT list(tier ORDER BY id) AS tiers FROM raw.orders", `[{"tiers":[null,5,5,5]}]`)
	expectRun(`"rows":3`, "--full-refresh")
	a.exec(`INSERT INTO orders VALUES (10, 'z', '2026-02-01', 1)`)
	p.Run(1, "run", "d")
	p.ExpectRows("SELECT count(*) AS n FROM raw.orders", `[{"n":3}]`)
	p.ExpectRows("SELECT column_name FROM (DESCRIBE raw.orders)", `[{"column_name":"id"},{"column_name":"at"},{"column_name":"tier"}]`)
}

func TestRowsThatCommitOutOfOrder(t *testing.T) {
	once(t)
	for name, into := range map[string]func(testing.TB) string{
		"duckdb":   func(testing.TB) string { return "duckdb:///db.duckdb" },
		"sqlite":   func(testing.TB) string { return "sqlite:///db.sqlite" },
		"postgres": postgrestest.Start,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := postgresApp(t)
			a.exec(`CREATE TABLE t (id int PRIMARY KEY, version bigint, code text);
				INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b'), (4, 4, 'd'), (90000, 90000, 'z')`)
			p := a.project("dags/d.yaml", `
default_args: {from_conn_id: app, conn_id: db}
tasks:
  id: {extract: t, cursor: id, output_table: by_id}
  version: {extract: t, cursor: version, output_table: by_version}
  code: {extract: t, cursor: code, output_table: by_code}
  trusting: {extract: t, cursor: code, lookback: 0, output_table: trusting}`)
			p.Env = append(p.Env, "AIRFLOW_CONN_DB="+into(t))
			p.Run(0, "run", "d")
			// The source has as many rows as before.
			a.exec("DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 3, 'c'); UPDATE t SET version = 5 WHERE id = 4")
			p.Run(0, "run", "d")
			for _, table := range []string{"by_id", "by_version", "by_code"} {
				p.ExpectRows("SELECT version AS v FROM "+table+" ORDER BY id", `[{"v":1},{"v":2},{"v":3},{"v":5},{"v":90000}]`, "--conn-id", "db")
			}
			p.ExpectRows("SELECT count(*) AS n FROM trusting", `[{"n":4}]`, "--conn-id", "db")
			// With nothing late, only the last row is read again.
			harness.ExpectAll(t, harness.Compact(p.Run(0, "run", "d").Tasks["id"].Result), `"updated":1`)
		})
	}
}

func TestRowsBehindATimeThatIsFarAhead(t *testing.T) {
	once(t)
	for _, a := range []app{postgresApp(t), sqliteApp(t)} {
		a.exec(`CREATE TABLE wrong (id int PRIMARY KEY, at timestamp); CREATE TABLE slow (id int PRIMARY KEY, at timestamp);
			INSERT INTO wrong VALUES (1, '2999-01-01 00:00:00'); INSERT INTO slow VALUES (1, '2026-01-01 12:00:00')`)
		p := a.project("dags/d.yaml", `
default_args: {from_conn_id: app, cursor: at}
tasks:
  wrong: {extract: wrong}
  slow: {extract: slow, deletes: delete}`)
		p.Run(0, "run", "d")
		a.exec("INSERT INTO wrong VALUES (2, '2026-01-01 09:00:00'); INSERT INTO slow VALUES (2, '2026-01-01 09:00:00')")
		p.Run(0, "run", "d")
		p.ExpectRows("SELECT count(*) AS n FROM (FROM wrong UNION ALL FROM slow)", `[{"n":4}]`)
	}
}

func TestAGlobHasAssetsAndRunsInAnEnvironment(t *testing.T) {
	once(t)
	a := sqliteApp(t)
	a.exec("CREATE TABLE orders (id INTEGER PRIMARY KEY); INSERT INTO orders VALUES (1)")
	p := a.project("dags/d.yaml", `
tasks:
  app: {extract: "*", from_conn_id: app, output_schema: raw, cursor: id}
  total: {transform: SELECT count(*) AS n FROM raw.orders, output_table: total, depends_on: app}`)
	p.Says(0, "check")
	p.Run(0, "run", "d")
	p.AwaitStored("SELECT count(*) FROM asset_events JOIN assets ON assets.id = asset WHERE uri LIKE '%orders'", "1")
	a.exec("INSERT INTO orders VALUES (2)")
	p.Run(0, "run", "d", "--env", "dev")
	p.ExpectRows("FROM total", `[{"n":2}]`, "--env", "dev")
	p.ExpectRows("SELECT count(*) AS n FROM raw.orders", `[{"n":1}]`)
}

func TestDuckDBAndMistakes(t *testing.T) {
	once(t)
	p := harness.NewProject(t, "pintail.yaml", "connections: {app: {conn_type: duckdb, host: app.duckdb}}", "dags/d.yaml", `
default_args: {from_conn_id: app}
tasks:
  good: {extract: t, output_table: copy, cursor: id, deletes: delete}
  within: {extract: t, conn_id: app, output_schema: backup}
  table: {extract: tt}
  key: {extract: v, cursor: id}
  cursor: {extract: t, cursor: idd}
  lookback: {extract: t, cursor: id, lookback: 1h}
  exclude: {extract: "t*", exclude_columns: secret}
  itself: {extract: t, conn_id: app}`)
	p.Says(0, "query", "--conn-id", "app", "CREATE TABLE t (id HUGEINT PRIMARY KEY, s STRUCT(a INT[])); INSERT INTO t VALUES (1, {a: [2]}); CREATE VIEW v AS FROM t")
	tasks := p.Run(1, "run", "d").Tasks
	for id, want := range map[string]string{"good": "", "within": "", "table": `no table "tt"`, "key": "no primary key", "cursor": `did you mean "id"`,
		"lookback": "must be one too", "exclude": `names "secret"`, "itself": "would overwrite"} {
		if harness.ExpectAll(t, tasks[id].Error, want); want == "" && tasks[id].State != "success" {
			t.Errorf("%s: %s", id, tasks[id].Error)
		}
	}
	p.ExpectRows("SELECT s FROM copy", `[{"s":{"a":[2]}}]`)
}

func TestDuckDBFilesAreCopiedInEveryDirectionAtOnce(t *testing.T) {
	once(t)
	p := harness.NewProject(t, "pintail.yaml", "connections: {a: {conn_type: duckdb, host: a.duckdb}, b: {conn_type: duckdb, host: b.duckdb}}", "dags/d.yaml", `
params: {run: 0}
default_args: {execution_timeout: 5m, output_table: "{{ task.task_id }}_{{ params.run }}_{{ item }}"}
tasks:
  aa: {expand: [1, 2, 3], extract: t, from_conn_id: a, conn_id: a}
  ab: {expand: [1, 2, 3], extract: t, from_conn_id: a, conn_id: b}
  ba: {expand: [1, 2, 3], extract: t, from_conn_id: b, conn_id: a}
  both: {expand: [1, 2, 3], sql: "ATTACH 'b.duckdb'; FROM b.t", conn_id: a}`)
	for _, id := range []string{"a", "b"} {
		p.Says(0, "query", "--conn-id", id, "CREATE TABLE t AS FROM range(1000)")
	}
	other := p.Start("run", "d", "--param", "run=1")
	p.Run(0, "run", "d")
	other.Expect(0)
	p.ExpectRows("SELECT count(*) AS n FROM duckdb_tables() WHERE estimated_size = 1000", `[{"n":13}]`, "--conn-id", "a")
}

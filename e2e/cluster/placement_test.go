package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

const (
	warehouse = ".pintail/warehouse.duckdb"
	appendDAG = "tasks:\n  add: {transform: SELECT 1 AS n, output_table: log, if_exists: append}"
)

func answer(s *harness.Server, status int, method, path, body string) string {
	s.T.Helper()
	text, _ := json.Marshal(s.Call(status, method, "/api/pintail"+path, body))
	return string(text)
}

// retire stops a worker, which then is no member.
func retire(s *harness.Server) {
	s.Signal(syscall.SIGTERM)
	s.Process.Expect(0)
}

func exampleFiles(t *testing.T, names ...string) (files []string) {
	for _, name := range names {
		root := filepath.Join("../..", "examples", name)
		err := filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.Contains(path, "/.pintail/") || strings.Contains(path, "/out/") {
				return err
			}
			text, err := os.ReadFile(path)
			files = append(files, strings.TrimPrefix(path, root+"/"), string(text))
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestUnchangedExamplesKeepOneCopyOfEachFile(t *testing.T) {
	c := harness.NewCluster(t, exampleFiles(t, "ducks", "shop")...)
	s, one, two := c.Serve(), c.Worker("--concurrency", "1"), c.Worker("--concurrency", "1")
	onDuckDB, ducks := s.Trigger("shop"), s.Trigger("ducks")
	onSQLite := s.Call(http.StatusOK, "POST", "/api/v2/dags/shop/dagRuns", `{"logical_date": null, "conf": {"database": "shop_sqlite"}}`)["dag_run_id"].(string)
	s.Finish("ducks", ducks, "success")
	s.Finish("shop", onDuckDB, "success")
	s.Finish("shop", onSQLite, "success")
	if harness.SoleHolder(t, warehouse, s, one, two) == s || harness.SoleHolder(t, ".pintail/shop.db", s, one, two) == s {
		t.Error("the server has a database file")
	}

	c.ExpectRows("SELECT count(*) AS n FROM three_random_ducks", `[{"n":3}]`)
	c.ExpectRows("SELECT count(*) > 0 AS n FROM sales_by_category", `[{"n":1}]`, "--conn-id", "shop_sqlite")
	c.ExpectRows("SELECT 1.50::DECIMAL(4, 2) AS d, 2::HUGEINT ** 0 AS f, {'a': [NULL]} AS s", `[{"d":1.50,"f":1.0,"s":{"a":[null]}}]`)
	harness.ExpectAll(t, answer(s, http.StatusOK, "GET", "/dags/shop/runs/"+url.PathEscape(onSQLite)+"/tasks/by_category/preview", ""), `"name":"category"`)
	harness.ExpectAll(t, answer(s, http.StatusNotFound, "GET", "/dags/shop/runs/"+url.PathEscape(onDuckDB)+"/tasks/sales/preview", ""), "is gone")
	harness.ExpectAll(t, answer(s, http.StatusOK, "GET", "/query/tables", ""), "three_random_ducks", "sales_by_category")
	harness.ExpectAll(t, answer(s, http.StatusOK, "POST", "/query", `{"sql": "FROM range(10000000)", "limit": 2}`), `"rows":[[0],[1]]`, `"truncated":true`)
	harness.ExpectAll(t, c.Start("query", "SELECT repeat('x', 1000000) FROM range(40)").Expect(1).Stderr.String(), "32 MiB")
	c.Start("connections", "test", "duckdb_default").Expect(0)
	if c.Has(warehouse) || s.Has(warehouse) {
		t.Error("asking about the warehouse made another")
	}
}

func TestTablesCrossBetweenMachines(t *testing.T) {
	harness.NeedPython(t)
	c := harness.NewCluster(t, "pintail.yaml", `
connections:
  lake: {conn_type: duckdb, host: data/lake.duckdb, extra: {queue: north}}
  shop: {conn_type: sqlite, host: shop.db, extra: {queue: south}}
  memory: {conn_type: duckdb}`, "dags/f.py", `
import os
def total(rows): return [int(rows.n.sum()), os.getcwd()]
def same(rows): return rows`, "dags/cross.yaml", `
tasks:
  north: {transform: "SELECT range AS n FROM range(3000)", conn_id: lake}
  aside: {transform: "SELECT 7 AS n", conn_id: lake, hook_params: {database: aside.duckdb}}
  south: {transform: "SELECT n FROM {{ ref('north') }} WHERE n < 3 UNION ALL SELECT n FROM {{ ref('aside') }}", conn_id: shop, output_table: few}
  back: {sql: "SELECT sum(n) AS n FROM {{ ref('south') }}", conn_id: lake}
  anywhere: {sql: "SELECT count(*) AS n FROM {{ ref('north') }}", conn_id: memory, queue: south}
  each: {bash: "echo {{ item.n }}", expand: "{{ ref('south') }}", queue: north}
  look: {wait: {sql: SELECT count(*) FROM few}, conn_id: shop, depends_on: south}
  lent: {bash: "echo $PINTAIL_DUCKDB_PATH", conn_id: lake}
  home: {transform: SELECT 1 AS n, queue: north}
  frame: {python: "f.py:same", args: {rows: "{{ ref('north') }}"}, queue: south, depends_on: home}
  total: {python: "f.py:total", args: {rows: "{{ ref('frame') }}"}, queue: north}`, "dags/wrong.yaml", `
tasks:
  queue: {sql: SELECT 1, conn_id: lake, queue: south}
  attach: {sql: "ATTACH 'data/lake.duckdb' AS lake", conn_id: memory, queue: south}`, "dags/local.yaml", "tasks:\n  t: {sql: SELECT 1, conn_id: lake}")
	harness.ExpectOutcomes(t, c.Run(1, "run", "local"), map[string]string{"t": `belongs to the queue "north"`})
	s, north, south := c.Serve(), c.Worker("--queue", "north"), c.Worker("--queue", "south")
	harness.ExpectOutcomes(t, s.Finish("cross", s.Trigger("cross"), "success"), map[string]string{
		"back": `[{"n":10}]`, "anywhere": `[{"n":3000}]`, "each": `["0","1","2","7"]`, "look": ":4}",
		"lent": north.Path("data/lake.duckdb"), "total": fmt.Sprintf("[4498500,%q]", north.Dir),
	})
	for name, want := range map[string]*harness.Server{"data/lake.duckdb": north, "aside.duckdb": north, warehouse: north, "shop.db": south} {
		if got := harness.SoleHolder(t, name, s, north, south); got != want {
			t.Errorf("%s is in %s, want %s", name, got.Dir, want.Dir)
		}
	}
	c.ExpectRows("SELECT count(*) AS n FROM duckdb_tables() WHERE table_name LIKE '_tmp%'", `[{"n":0}]`, "--conn-id", "lake")

	lives := "at " + north.Path("data/lake.duckdb")
	harness.ExpectOutcomes(t, s.Finish("wrong", s.Trigger("wrong"), "failed"), map[string]string{"queue": `the task's queue is "south"`, "attach": lives})
	harness.ExpectOutcomes(t, c.Run(1, "run", "local"), map[string]string{"t": lives})
	if south.Has("data") || c.Has("data") {
		t.Error("a refused task made its own copy")
	}
}

func TestTasksWaitForAFileUntilItIsMovedOrForgotten(t *testing.T) {
	c := harness.NewCluster(t, "dags/add.yaml", appendDAG)
	s, first := c.Serve(), c.Worker()
	s.Finish("add", s.Trigger("add"), "success")
	harness.ExpectAll(t, c.Start("databases", "forget", "duckdb_default").Expect(1).Stderr.String(), "stop that first")
	retire(first)

	// A copy of the whole home, marker and all, does not pass for the file.
	second := c.Machine(warehouse, first.Read(warehouse), warehouse+".claim", first.Read(warehouse+".claim")).Worker()
	second.Process.AwaitMessage("copy of a database file is not used")
	waiting := s.Trigger("add")
	harness.Eventually(t, "the task to wait for the file", func() bool {
		listed := c.Start("databases", "list", "--json").Expect(0).Stdout.String()
		return strings.Contains(listed, `"workers":0,"waiting":1`) && strings.Contains(listed, first.Path(warehouse))
	})
	harness.ExpectAll(t, c.Start("query", "FROM log").Expect(1).Stderr.String(), first.Path(warehouse), "no worker there answers")

	second.Start("databases", "claim", "duckdb_default").Expect(0)
	s.Finish("add", waiting, "success")
	c.ExpectRows("SELECT count(*) AS n FROM log", `[{"n":2}]`)
	retire(second)

	third := c.Worker()
	waiting = s.Trigger("add")
	s.AwaitTask("add", waiting, "add", "queued")
	harness.ExpectAll(t, c.Start("databases", "forget", "lake.duckdb").Expect(1).Stderr.String(), "no machine has claimed lake.duckdb")
	c.Start("databases", "forget", "$PINTAIL_HOME/warehouse.duckdb").Expect(0)
	s.Finish("add", waiting, "success")
	c.ExpectRows("SELECT count(*) AS n FROM log", `[{"n":1}]`)
	if !third.Has(warehouse) {
		t.Error("the new warehouse is not with the worker that is up")
	}
}

func TestARunEndsWhileItsFilesWorkerIsFrozen(t *testing.T) {
	c := harness.NewCluster(t, "dags/d.yaml", `
tasks:
  make: {transform: SELECT 1 AS n}
  last: {bash: "until [ -e $OUTSIDE/go ]; do sleep 0.05; done", queue: other, depends_on: make}`)
	s, holder := c.Serve(), c.Worker()
	c.Worker("--queue", "other")
	run := s.Trigger("d")
	s.AwaitTask("d", run, "last", "running")
	holder.SignalAll(syscall.SIGSTOP)
	c.Write("go", "")
	s.Finish("d", run, "success")
}

func TestWorkersOnOneDiskShareItsFiles(t *testing.T) {
	c := harness.NewCluster(t, "dags/add.yaml", appendDAG)
	s, first := c.Serve(), c.Worker()
	s.Finish("add", s.Trigger("add"), "success")
	first.Worker()
	retire(first)
	s.Finish("add", s.Trigger("add"), "success")
	c.ExpectRows("SELECT count(*) AS n FROM log", `[{"n":2}]`)
}

func TestAWarehouseFromBeforeTheClusterStaysTheOne(t *testing.T) {
	for _, way := range []string{"store copy", "worker"} {
		t.Run(way, func(t *testing.T) {
			c := harness.NewCluster(t, "dags/add.yaml", appendDAG)
			old := c.Machine()
			old.Env = []string{"PINTAIL_DATABASE_URL=", "PINTAIL_SECRET_KEY=the key that every machine has"}
			old.Run(0, "run", "add")
			if old.Has(warehouse + ".claim") {
				t.Error("a SQLite store claims files")
			}
			if old.Env = c.Env; way == "worker" {
				retire(old.Worker())
			} else {
				harness.ExpectAll(t, old.Start("store", "copy").Expect(0).Stderr.String(), "warehouse.duckdb stays on this machine")
			}
			s, other := c.Serve(), c.Worker()
			run := s.Trigger("add")
			s.AwaitTask("add", run, "add", "queued")
			holder := old.Worker()
			s.Finish("add", run, "success")
			c.ExpectRows("SELECT count(*) AS n FROM log", `[{"n":2}]`)
			harness.SoleHolder(t, warehouse, s, other, holder)
		})
	}
}

func TestALinkedFolderHoldsTheSameFileAndReadOnlyOnesNeedNoClaim(t *testing.T) {
	local := harness.NewProject(t)
	local.Start("query", "CREATE TABLE birds AS SELECT 5 AS n").Expect(0)
	c := harness.NewCluster(t, "birds.duckdb", local.Read(warehouse), "pintail.yaml", `
connections:
  lake: {conn_type: duckdb, host: data/lake.duckdb}
  birds: {conn_type: duckdb, host: birds.duckdb, extra: {read_only: true}}`, "dags/d.yaml", `
tasks:
  here: {sql: FROM birds, conn_id: birds}
  there: {sql: FROM birds, conn_id: birds, queue: other}
  make: {transform: SELECT 1 AS n, conn_id: lake, output_table: t}
  attach: {sql: "ATTACH 'data/lake.duckdb'", hook_params: {database: ":memory:"}, queue: other, depends_on: make}`)
	linked, volume := c.Machine(), t.TempDir()
	if err := os.Symlink(volume, linked.Path("data")); err != nil {
		t.Fatal(err)
	}
	s, holder, other := c.Serve(), linked.Worker(), c.Worker("--queue", "other")
	harness.ExpectOutcomes(t, s.Finish("d", s.Trigger("d"), "failed"), map[string]string{"here": `[{"n":5}]`, "there": `[{"n":5}]`, "attach": "at " + volume})
	harness.SoleHolder(t, "data/lake.duckdb", s, holder, other)
}

package e2e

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
)

const (
	warehouse = ".pintail/warehouse.duckdb"
	appendDAG = "tasks:\n  add: {transform: SELECT 1 AS n, output_table: log, if_exists: append}"
)

func (p *project) has(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

// soleHolder returns the one of some processes that has a file in its folder.
func soleHolder(t *testing.T, name string, among ...*server) (holder *server) {
	t.Helper()
	for _, s := range among {
		if s.has(name) && holder != nil {
			t.Fatalf("both %s and %s have %s", holder.dir, s.dir, name)
		} else if s.has(name) {
			holder = s
		}
	}
	if holder == nil {
		t.Fatalf("nobody has %s", name)
	}
	return holder
}

// finish waits for a run to end in a state, and reports on it.
func (s *server) finish(dagID, runID, state string) (run report) {
	s.t.Helper()
	eventually(s.t, dagID+" to end", func() bool {
		now := s.call(http.StatusOK, "GET", runPath(dagID, runID), "")["state"]
		return now == "success" || now == "failed"
	})
	shown := s.start("runs", runID, "--json")
	_ = shown.Wait()
	if run = decode[report](shown); run.State != state {
		s.t.Fatalf("%s is %s, want %s: %s", dagID, run.State, state, &shown.stdout)
	}
	return run
}

func (s *server) answer(status int, method, path, body string) string {
	s.t.Helper()
	text, _ := json.Marshal(s.call(status, method, "/api/pintail"+path, body))
	return string(text)
}

// retire stops a worker, which then is no member.
func (s *server) retire() {
	s.signal(syscall.SIGTERM)
	s.process.expect(0)
}

func exampleFiles(t *testing.T, names ...string) (files []string) {
	for _, name := range names {
		root := filepath.Join("..", "examples", name)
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
	c := newCluster(t, exampleFiles(t, "ducks", "shop")...)
	s, one, two := c.serve(), c.worker("--concurrency", "1"), c.worker("--concurrency", "1")
	onDuckDB, ducks := s.trigger("shop"), s.trigger("ducks")
	onSQLite := s.call(http.StatusOK, "POST", "/api/v2/dags/shop/dagRuns", `{"logical_date": null, "conf": {"database": "shop_sqlite"}}`)["dag_run_id"].(string)
	s.finish("ducks", ducks, "success")
	s.finish("shop", onDuckDB, "success")
	s.finish("shop", onSQLite, "success")
	if soleHolder(t, warehouse, s, one, two) == s || soleHolder(t, ".pintail/shop.db", s, one, two) == s {
		t.Error("the server has a database file")
	}

	c.expectRows("SELECT count(*) AS n FROM three_random_ducks", `[{"n":3}]`)
	c.expectRows("SELECT count(*) > 0 AS n FROM sales_by_category", `[{"n":1}]`, "--conn-id", "shop_sqlite")
	c.expectRows("SELECT 1.50::DECIMAL(4, 2) AS d, 2::HUGEINT ** 0 AS f, {'a': [NULL]} AS s", `[{"d":1.50,"f":1.0,"s":{"a":[null]}}]`)
	expectAll(t, s.answer(http.StatusOK, "GET", "/dags/shop/runs/"+url.PathEscape(onSQLite)+"/tasks/by_category/preview", ""), `"name":"category"`)
	expectAll(t, s.answer(http.StatusNotFound, "GET", "/dags/shop/runs/"+url.PathEscape(onDuckDB)+"/tasks/sales/preview", ""), "is gone")
	expectAll(t, s.answer(http.StatusOK, "GET", "/query/tables", ""), "three_random_ducks", "sales_by_category")
	expectAll(t, s.answer(http.StatusOK, "POST", "/query", `{"sql": "FROM range(10000000)", "limit": 2}`), `"rows":[[0],[1]]`, `"truncated":true`)
	expectAll(t, c.start("query", "SELECT repeat('x', 1000000) FROM range(40)").expect(1).stderr.String(), "32 MiB")
	c.start("connections", "test", "duckdb_default").expect(0)
	if c.has(warehouse) || s.has(warehouse) {
		t.Error("asking about the warehouse made another")
	}
}

func TestTablesCrossBetweenMachines(t *testing.T) {
	needPython(t)
	c := newCluster(t, "pintail.yaml", `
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
	expectOutcomes(t, c.run(1, "run", "local"), map[string]string{"t": `belongs to the queue "north"`})
	s, north, south := c.serve(), c.worker("--queue", "north"), c.worker("--queue", "south")
	expectOutcomes(t, s.finish("cross", s.trigger("cross"), "success"), map[string]string{
		"back": `[{"n":10}]`, "anywhere": `[{"n":3000}]`, "each": `["0","1","2","7"]`, "look": ":4}",
		"lent": north.path("data/lake.duckdb"), "total": fmt.Sprintf("[4498500,%q]", north.dir),
	})
	for name, want := range map[string]*server{"data/lake.duckdb": north, "aside.duckdb": north, warehouse: north, "shop.db": south} {
		if got := soleHolder(t, name, s, north, south); got != want {
			t.Errorf("%s is in %s, want %s", name, got.dir, want.dir)
		}
	}
	c.expectRows("SELECT count(*) AS n FROM duckdb_tables() WHERE table_name LIKE '_tmp%'", `[{"n":0}]`, "--conn-id", "lake")

	lives := "at " + north.path("data/lake.duckdb")
	expectOutcomes(t, s.finish("wrong", s.trigger("wrong"), "failed"), map[string]string{"queue": `the task's queue is "south"`, "attach": lives})
	expectOutcomes(t, c.run(1, "run", "local"), map[string]string{"t": lives})
	if south.has("data") || c.has("data") {
		t.Error("a refused task made its own copy")
	}
}

func TestTasksWaitForAFileUntilItIsMovedOrForgotten(t *testing.T) {
	c := newCluster(t, "dags/add.yaml", appendDAG)
	s, first := c.serve(), c.worker()
	s.finish("add", s.trigger("add"), "success")
	expectAll(t, c.start("databases", "forget", "duckdb_default").expect(1).stderr.String(), "stop that first")
	first.retire()

	// A copy of the whole home, marker and all, does not pass for the file.
	second := c.machine(warehouse, first.read(warehouse), warehouse+".claim", first.read(warehouse+".claim")).worker()
	second.process.awaitMessage("copy of a database file is not used")
	waiting := s.trigger("add")
	eventually(t, "the task to wait for the file", func() bool {
		listed := c.start("databases", "list", "--json").expect(0).stdout.String()
		return strings.Contains(listed, `"workers":0,"waiting":1`) && strings.Contains(listed, first.path(warehouse))
	})
	expectAll(t, c.start("query", "FROM log").expect(1).stderr.String(), first.path(warehouse), "no worker there answers")

	second.start("databases", "claim", "duckdb_default").expect(0)
	s.finish("add", waiting, "success")
	c.expectRows("SELECT count(*) AS n FROM log", `[{"n":2}]`)
	second.retire()

	third := c.worker()
	waiting = s.trigger("add")
	s.awaitTask("add", waiting, "add", "queued")
	expectAll(t, c.start("databases", "forget", "lake.duckdb").expect(1).stderr.String(), "no machine has claimed lake.duckdb")
	c.start("databases", "forget", "$PINTAIL_HOME/warehouse.duckdb").expect(0)
	s.finish("add", waiting, "success")
	c.expectRows("SELECT count(*) AS n FROM log", `[{"n":1}]`)
	if !third.has(warehouse) {
		t.Error("the new warehouse is not with the worker that is up")
	}
}

func TestARunEndsWhileItsFilesWorkerIsFrozen(t *testing.T) {
	c := newCluster(t, "dags/d.yaml", `
tasks:
  make: {transform: SELECT 1 AS n}
  last: {bash: "until [ -e $OUTSIDE/go ]; do sleep 0.05; done", queue: other, depends_on: make}`)
	s, holder := c.serve(), c.worker()
	c.worker("--queue", "other")
	run := s.trigger("d")
	s.awaitTask("d", run, "last", "running")
	holder.signal(syscall.SIGSTOP)
	for _, pid := range holder.children() {
		_ = syscall.Kill(pid, syscall.SIGSTOP)
	}
	c.write("go", "")
	s.finish("d", run, "success")
}

func TestWorkersOnOneDiskShareItsFiles(t *testing.T) {
	c := newCluster(t, "dags/add.yaml", appendDAG)
	s, first := c.serve(), c.worker()
	s.finish("add", s.trigger("add"), "success")
	first.worker()
	first.retire()
	s.finish("add", s.trigger("add"), "success")
	c.expectRows("SELECT count(*) AS n FROM log", `[{"n":2}]`)
}

func TestAWarehouseFromBeforeTheClusterStaysTheOne(t *testing.T) {
	for _, way := range []string{"store copy", "worker"} {
		t.Run(way, func(t *testing.T) {
			c := newCluster(t, "dags/add.yaml", appendDAG)
			old := c.machine()
			old.env = []string{"PINTAIL_DATABASE_URL=", "PINTAIL_SECRET_KEY=the key that every machine has"}
			old.run(0, "run", "add")
			if old.has(warehouse + ".claim") {
				t.Error("a SQLite store claims files")
			}
			if old.env = c.env; way == "worker" {
				old.worker().retire()
			} else {
				expectAll(t, old.start("store", "copy").expect(0).stderr.String(), "warehouse.duckdb stays on this machine")
			}
			s, other := c.serve(), c.worker()
			run := s.trigger("add")
			s.awaitTask("add", run, "add", "queued")
			holder := old.worker()
			s.finish("add", run, "success")
			c.expectRows("SELECT count(*) AS n FROM log", `[{"n":2}]`)
			soleHolder(t, warehouse, s, other, holder)
		})
	}
}

func TestALinkedFolderHoldsTheSameFileAndReadOnlyOnesNeedNoClaim(t *testing.T) {
	local := newProject(t)
	local.start("query", "CREATE TABLE birds AS SELECT 5 AS n").expect(0)
	c := newCluster(t, "birds.duckdb", local.read(warehouse), "pintail.yaml", `
connections:
  lake: {conn_type: duckdb, host: data/lake.duckdb}
  birds: {conn_type: duckdb, host: birds.duckdb, extra: {read_only: true}}`, "dags/d.yaml", `
tasks:
  here: {sql: FROM birds, conn_id: birds}
  there: {sql: FROM birds, conn_id: birds, queue: other}
  make: {transform: SELECT 1 AS n, conn_id: lake, output_table: t}
  attach: {sql: "ATTACH 'data/lake.duckdb'", hook_params: {database: ":memory:"}, queue: other, depends_on: make}`)
	linked, volume := c.machine(), t.TempDir()
	if err := os.Symlink(volume, linked.path("data")); err != nil {
		t.Fatal(err)
	}
	s, holder, other := c.serve(), linked.worker(), c.worker("--queue", "other")
	expectOutcomes(t, s.finish("d", s.trigger("d"), "failed"), map[string]string{"here": `[{"n":5}]`, "there": `[{"n":5}]`, "attach": "at " + volume})
	soleHolder(t, "data/lake.duckdb", s, holder, other)
}

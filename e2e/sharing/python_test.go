package sharing

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// helpers are the start of each test's Python file.
const helpers = `
import os, pathlib, subprocess, sys, time
import duckdb
from duckdb import connect

def say(name): pathlib.Path(name).touch()
def hear(*names):
    while not all(map(os.path.exists, names)): time.sleep(0.01)
def bump(db, table="n"):
    (n,) = db.execute(f"FROM {table}").fetchone()
    time.sleep(0.05)
    db.execute(f"UPDATE {table} SET n = ?", [n + 1])
`

const lake = "connections: {lake: {conn_type: duckdb, host: lake.duckdb}}"

func pythonProject(t *testing.T, code, dag string) *harness.Project {
	t.Helper()
	harness.NeedPython(t)
	p := harness.NewProject(t, "pintail.yaml", lake, "f.py", helpers+code, "dags/d.yaml", dag)
	p.Says(0, "query", "--conn-id", "lake", "CREATE TABLE n AS SELECT 0 AS n")
	return p
}

const everyWay = `
def by_name(): bump(connect("lake.duckdb"))
def by_path():
    with duckdb.connect(database=pathlib.Path("dags/../lake.duckdb")) as db: bump(db)
def by_cursor(): bump(duckdb.connect("lake.duckdb").cursor())
def by_attach():
    duckdb.sql("SET threads = 1; ATTACH 'lake.duckdb' AS lake")
    bump(duckdb, "lake.n")
def by_attach_twice():
    db = connect()
    for _ in range(2):
        db.execute(query="/* ; */ attach 'lake.duckdb' AS lake")
        bump(db, "lake.n")
        db.execute("DETACH lake")
def by_subprocess(): subprocess.run([sys.executable, "-c", "import f; f.by_name()"], check=True)
def by_forks():
    import multiprocessing
    children = [multiprocessing.get_context("fork").Process(target=by_name) for _ in range(2)]
    for child in children: child.start()
    for child in children: child.join()
def with_a_frame():
    import pyarrow
    one = pyarrow.table({"more": [1]})
    connect("lake.duckdb").execute("UPDATE n SET n = n + more FROM one")
    return duckdb.sql("FROM one").fetchall()
`

const everyWayDAG = `
max_active_tasks: 16
tasks:
  a: {python: "f.py:by_name"}
  b: {python: "f.py:by_path"}
  c: {python: "f.py:by_cursor"}
  d: {python: "f.py:by_attach"}
  e: {python: "f.py:by_attach_twice"}
  f: {python: "f.py:by_subprocess"}
  g: {python: "f.py:by_forks"}
  h: {python: "f.py:with_a_frame"}
  i: {sql: UPDATE n SET n = n + 1, conn_id: lake}
`

func TestPythonTakesTurnsHoweverItReachesTheFile(t *testing.T) {
	p := pythonProject(t, everyWay, everyWayDAG)
	first, second := p.Start("run", "d"), p.Start("run", "d", "--logical-date", "2026-01-01")
	first.Expect(0)
	second.Expect(0)
	p.ExpectRows("FROM n", `[{"n":22}]`, "--conn-id", "lake")
	if left := p.Matches("lake.duckdb.*"); len(left) > 0 && !strings.HasSuffix(left[0], ".claim") {
		t.Errorf("left behind: %v", left)
	}
}

func TestPythonTakesTurnsOnAWorker(t *testing.T) {
	harness.NeedPython(t)
	c := harness.NewCluster(t, "pintail.yaml", lake, "f.py", helpers+everyWay, "dags/d.yaml", everyWayDAG)
	machine := c.Machine()
	machine.Says(0, "query", "--conn-id", "lake", "CREATE TABLE n AS SELECT 0 AS n")
	s := c.Serve()
	machine.Worker()
	s.AwaitRun("d", s.Trigger("d"), "success")
	machine.ExpectRows("FROM n", `[{"n":11}]`, "--conn-id", "lake")
}

func TestATurnEndsWithItsConnectionOrProcess(t *testing.T) {
	p := pythonProject(t, `
def read(me):
    db = connect("lake.duckdb", read_only=True)
    say(me)
    hear("one", "two", "go")
    if me == "one": os.kill(os.getpid(), 9)
    db.close()
    hear("written")
def write():
    hear("one", "two")
    bump(connect("lake.duckdb"))
    say("written")
`, `
tasks:
  one: {python: "f.py:read", args: {me: one}}
  two: {python: "f.py:read", args: {me: two}}
  write: {python: "f.py:write"}
`)
	run := p.Start("run", "d", "--json")
	run.AwaitMessage("lake.duckdb, which is handed over to task ")
	p.Write("go", "")
	harness.ExpectOutcomes(t, harness.Decode[harness.Report](run.Expect(1)), map[string]string{"one": "failed", "two": "success", "write": "success"})
	p.ExpectRows("FROM n", `[{"n":1}]`, "--conn-id", "lake")
}

func TestOppositeOrdersDoNotHang(t *testing.T) {
	p := pythonProject(t, `
def both(first, second):
    db = connect(first + ".duckdb")
    say(first)
    hear(second)
    db.execute(f"ATTACH '{second}.duckdb'; CREATE TABLE {second}.t AS SELECT 1 AS n")
def under_itself():
    db = connect("lake.duckdb")
    return subprocess.run([sys.executable, "-c", "import f; f.connect('lake.duckdb')"], capture_output=True, text=True).stderr[-200:]
`, `
default_args: {retries: 1, retry_delay: 0s}
tasks:
  xy: {python: "f.py:both", args: {first: x, second: "y"}}
  yx: {python: "f.py:both", args: {first: "y", second: x}}
  nested: {python: "f.py:under_itself"}
`)
	run := p.Start("run", "d", "--json")
	harness.ExpectOutcomes(t, harness.Decode[harness.Report](run.Expect(0)), map[string]string{"nested": "close it there first"})
	harness.ExpectAll(t, run.Stderr.String(), "deadlock: this task waits for", "in the same order")
}

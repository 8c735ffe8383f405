package tables

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestPythonCallsFunctions(t *testing.T) {
	harness.NeedPython(t)
	p := harness.NewProject(t, "dags/helper.py", "WORD = 'one'\n", "dags/f.py", `
import decimal, os, pathlib, sys
import helper
calls = []
class AirflowSkipException(Exception): pass
def echo(**args): return args
def exact(n, d): return [n + 1, d + decimal.Decimal("0.10"), 0.1, float("inf")]
def context(ds, ts, logical_date, params, task_id, map_index): return [ds, ts, logical_date.year, params, task_id, map_index]
def path(): return pathlib.Path("out.txt")
def kind(value): return type(value).__name__
def edit():
    calls.append(os.environ.get("LEAK"))
    os.environ["LEAK"] = "yes"
    pathlib.Path(helper.__file__).write_text("WORD = 'two'\n")
    return [helper.WORD, calls]
async def later(): return 7
def fail():
    print("so far so good")
    return {}["duck"]
def skip(): raise AirflowSkipException("nothing new")
def leave(status): sys.exit(status)
def crash(): os.kill(os.getpid(), 9)
def lacking(): import no_such_package
def odd(): return object()
def untidy():
    global note
    import atexit
    note = open("note", "w")
    note.write("unflushed")
    atexit.register(note.write, ", then more")
`, "dags/d.yaml", `
params: {n: 1}
tasks:
  echo: {python: "f.py:echo", args: {a: {decimal: "é"}, b: [null, true]}}
  exact: {python: "dags/f.py:exact", args: {n: 123456789012345678901234567890, d: 0.12345678901234567890123}}
  context: {python: "f.py:context"}
  path: {python: "f.py:path"}
  kind: {python: "f.py:kind", args: {value: "{{ ref('path') }}"}}
  later: {python: "f.py:later"}
  fail: {python: "f.py:fail"}
  skip: {python: "f.py:skip"}
  leave: {python: "f.py:leave", args: {status: 99}}
  quit: {python: "f.py:leave", args: {status: 3}}
  crash: {python: "f.py:crash"}
  lacking: {python: "f.py:lacking"}
  untidy: {python: "f.py:untidy"}
  odd: {python: "f.py:odd"}
  missing: {python: "f.py:exact", args: {n: 1}}
  surplus: {python: "f.py:kind", args: {valeu: 1}}
  misspelt: {python: "f.py:ecko"}
  no_file: {python: "g.py:echo"}
  no_python: {python: "f.py:echo", interpreter: "false"}
  no_table: {python: "f.py:later", output_table: t}
`, "dags/edit.yaml", `
tasks:
  first: {python: "f.py:edit"}
  second: {python: "f.py:edit", depends_on: first}
`)
	run := p.Run(1, "run", "d", "--logical-date", "2026-03-01")
	harness.ExpectOutcomes(t, run, map[string]string{
		"echo":    `{"a":{"decimal":"é"},"b":[null,true]}`,
		"exact":   `[123456789012345678901234567891,0.22345678901234567890123,0.1,"Infinity"]`,
		"context": `["2026-03-01","2026-03-01T00:00:00+00:00",2026,{"n":1},"context",-1]`,
		"path":    `{"type":"path","url":"/`, "kind": `"str"`, "later": "success 7",
		"fail": "KeyError: 'duck'", "skip": "skipped", "leave": "skipped", "quit": "exit status 3", "crash": "SIGKILL",
		"lacking": " install no_such_package", "odd": "cannot be a result",
		"missing": "exact() needs d,", "surplus": `did you mean "value"`, "misspelt": `did you mean "echo"`,
		"no_file": "no file g.py", "no_python": "false stopped: exit status 1", "no_table": "must return a data frame",
	})
	harness.ExpectAll(t, p.Read("note"), "unflushed, then more")
	log := p.Start("logs", run.RunID, "fail").Expect(0).Stdout.String()
	harness.ExpectAll(t, log, "so far so good", `f.py", line 19, in fail`)
	if strings.Contains(log, "<pintail") {
		t.Errorf("the traceback has our frames:\n%s", log)
	}
	harness.ExpectOutcomes(t, p.Run(0, "run", "edit"), map[string]string{"first": `["one",[null]]`, "second": `["two",[null]]`})
}

func TestPythonFramesKeepTheirValues(t *testing.T) {
	harness.NeedPython(t)
	p := harness.NewProject(t, "pintail.yaml", "connections:\n  lite: {conn_type: sqlite, host: lite.db}\n", "f.py", `
from typing import TYPE_CHECKING, Optional
import numpy, pandas as pd, pyarrow as pa
if TYPE_CHECKING:
    from polars import DataFrame, LazyFrame
def same(frame, kind):
    assert kind in str(type(frame)), type(frame)
    return frame
def plain(frame): return same(frame, "pandas")
def arrow(frame: Optional[pa.Table]): return same(frame, "pyarrow")
def eager(frame: "DataFrame | None"): return same(frame, "polars.dataframe")
def lazy(frame: Optional["LazyFrame"]): return same(frame, "LazyFrame")
def grouped(frame: pd.DataFrame): return frame.groupby("k").agg({"n": ["sum"]})
def draw(): return numpy.random.rand()
def mixed(): return pd.DataFrame({"a": [1, "x"]})
def wide():
    import polars as pl
    return pl.Series("n", [2**70], pl.Int128)
def records(): return [{"a": 1}, {"a": 2}]
`, "d.yaml", `
tasks:
  source:
    transform: |
      SELECT * FROM (VALUES (9007199254740993, 1.25::DECIMAL(9, 2), 'é', DATE '2026-03-01', TIMESTAMP '2026-03-01 01:02:03.000004',
        true, [9007199254740993, NULL], INTERVAL 90 MINUTE, 5::HUGEINT), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)) t(a, b, c, d, e, f, g, h, i)
    output_table: source
  copies: {expand: [plain, arrow, eager, lazy], python: "f.py:{{ item }}", args: {frame: "{{ ref('source') }}"}, output_table: "by_{{ item }}"}
  rows: {sql: "SELECT 'a' AS k, 1 AS n UNION ALL SELECT 'a', 2"}
  grouped: {python: "f.py:grouped", args: {frame: "{{ ref('rows') }}"}, output_table: grouped, conn_id: lite}
  back: {python: "f.py:plain", args: {frame: "{{ ref('grouped') }}"}, output_table: back}
  days: {expand: [1, 2], sql: "SELECT DATE '2026-03-01' + {{ item }} AS d, TIMESTAMP '2026-03-01 01:02:03' AS t"}
  united: {expand: [arrow, eager], python: "f.py:{{ item }}", args: {frame: "{{ ref('days') }}"}, output_table: "days_{{ item }}"}
  checked: {python: "f.py:plain", args: {frame: "{{ ref('source') }}"}, checks: {columns: {a: {not_null: true}}}}
  draws: {expand: [1, 2], python: "f.py:draw"}
  differ: {bash: "test {{ ref('draws')[0] }} != {{ ref('draws')[1] }}"}
  wide: {python: "f.py:wide", output_table: wide}
  mixed: {python: "f.py:mixed"}
  records: {python: "f.py:records", output_table: records}
`)
	harness.ExpectOutcomes(t, p.Run(1, "run", "d.yaml"), map[string]string{
		"copies": "success", "back": "success", "united": "success", "checked": "not_null", "differ": "success", "records": `"rows":2`,
		"mixed": "column a",
	})
	for _, kind := range []string{"plain", "arrow", "eager", "lazy"} {
		p.ExpectRows("SELECT count(*) AS n FROM (SELECT COLUMNS(*)::VARCHAR FROM source INTERSECT SELECT COLUMNS(*)::VARCHAR FROM by_"+kind+")", `[{"n":2}]`)
	}
	p.ExpectRows("FROM wide", `[{"n":1180591620717411303424}]`)
	p.ExpectRows("FROM back", `[{"k":"a","n_sum":3}]`)
	p.ExpectRows("SELECT DISTINCT typeof(d) AS d, t::VARCHAR AS t FROM (FROM days_arrow UNION ALL FROM days_eager)", `[{"d":"DATE","t":"2026-03-01 01:02:03"}]`)
}

func TestPythonGetsResultsWithTheirTypesAndItems(t *testing.T) {
	harness.NeedPython(t)
	p := harness.NewProject(t, "f.py", `
import pyarrow as pa
def types(frame: pa.Table): return f"{len(frame)}: " + " ".join(str(field.type) for field in frame.schema)
def plain(rows): return rows[0]["i"]
def double(item): return 2 * item
def size(item): return len(item)
`, "d.yaml", `
tasks:
  rows:
    expand: [0, 1]
    sql: SELECT 1 AS i, NULL::TEXT AS s, 'a'::BLOB AS b, 18446744073709551615::UBIGINT AS u, INTERVAL 1 DAY AS v LIMIT {{ item }}
  none: {python: "f.py:types", args: {frame: "{{ ref('rows')[0] }}"}}
  one: {python: "f.py:types", args: {frame: "{{ ref('rows')[1] }}"}}
  plain: {python: "f.py:plain", args: {rows: "{{ ref('rows')[1] }}"}}
  double: {expand: [1, a], python: "f.py:double"}
  table: {transform: FROM range(3)}
  size: {expand: "{{ [ref('table')] }}", python: "f.py:size"}
`)
	const types = "int32 string binary uint64 duration[us]"
	harness.ExpectOutcomes(t, p.Run(0, "run", "d.yaml"), map[string]string{
		"none": "0: " + types, "one": "1: " + types, "plain": "success 1", "double": `[2,"aa"]`, "size": "[3]",
	})
}

func TestPythonAndBashAreHandedTheFile(t *testing.T) {
	harness.NeedPython(t)
	p := harness.NewProject(t, "f.py", `
import duckdb, os, pathlib, time
def own(frame):
    pathlib.Path("begun").touch()
    while not os.path.exists("go"): time.sleep(0.01)
    duckdb.connect(os.environ["PINTAIL_DUCKDB_PATH"]).execute("CREATE TABLE own AS SELECT 2 AS n")
    return frame
`, "d.yaml", `
tasks:
  source: {transform: SELECT 1 AS n}
  own: {python: "f.py:own", conn_id: duckdb_default, args: {frame: "{{ ref('source') }}"}, output_table: copy}
  pause: {bash: "until [ -e begun ]; do sleep 0.01; done"}
  held: {sql: FROM own, depends_on: pause}
  shell: {bash: "test -f $PINTAIL_DUCKDB_PATH; pintail query 'FROM copy'", conn_id: duckdb_default, depends_on: own}
`)
	run := p.Start("run", "d.yaml", "--json")
	run.AwaitMessage("handed over to task own")
	outsider := p.Start("query", "--json", "FROM own")
	outsider.AwaitMessage("handed over to task own")
	p.Write("go", "")
	harness.ExpectOutcomes(t, harness.Decode[harness.Report](run.Expect(0)), map[string]string{"own": `"rows":1`, "held": `[{"n":2}]`, "shell": `"1"`})
	harness.ExpectAll(t, outsider.Expect(0).Stdout.String(), `{"n":2}`)
}

func TestPythonEndsWithItsTask(t *testing.T) {
	harness.NeedPython(t)
	const hang = `
import os, pathlib, subprocess, time
def hang():
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    pathlib.Path("children").write_text(f"{os.getppid()} {os.getpid()} {child.pid}")
    pathlib.Path("begun").touch()
    time.sleep(600)
`
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		p := harness.NewProject(t, "f.py", hang, "d.yaml", "tasks:\n  hang: {python: 'f.py:hang'}\n")
		run := p.Start("run", "d.yaml")
		p.AwaitFile("begun")
		if err := run.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		_ = run.Wait()
		p.AwaitNoChildren()
	}
	p := harness.NewProject(t, "f.py", hang, "d.yaml", "tasks:\n  hang: {python: 'f.py:hang', execution_timeout: 1s}\n")
	harness.ExpectOutcomes(t, p.Run(1, "run", "d.yaml"), map[string]string{"hang": "timed out"})
	p.AwaitNoChildren()
}

func TestPythonExample(t *testing.T) {
	harness.NeedPython(t)
	p := harness.NewProject(t)
	for _, folder := range []string{"dags", "include"} {
		if err := os.CopyFS(p.Path(folder), os.DirFS("../../examples/frames/"+folder)); err != nil {
			t.Fatal(err)
		}
	}
	p.Start("check").Expect(0)
	p.Run(0, "run", "garden")
	p.Run(0, "run", "ducks")
	p.ExpectRows("SELECT sum(ducks) AS n FROM ducks_garden", `[{"n":10}]`)
	p.ExpectRows("SELECT count(*) AS n FROM three_random_ducks JOIN 'include/ducks.csv' USING (name, genus, dives)", `[{"n":3}]`)
}

package runs

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestTwoRunsAndAShellTakeTurnsAtOneFile(t *testing.T) {
	t.Parallel()
	harness.Need(t, "duckdb")
	const writers = `
tasks:
  add:
    expand: "{{ range(8) | list }}"
    transform: SELECT {{ item }} AS n
    output_table: shared
    if_exists: append
`
	p := harness.NewProject(t, "a.yaml", writers, "b.yaml", writers)
	p.Env = []string{"AIRFLOW_CONN_DUCKDB_DEFAULT=duckdb://shared.duckdb"}
	shell := p.Command("duckdb", "shared.duckdb")
	typing, _ := shell.StdinPipe()
	shell.Begin()
	_, _ = io.WriteString(typing, "CREATE TABLE shared AS SELECT 100 AS n;\n.shell touch held\n")
	p.AwaitFile("held")

	a, b := p.Start("run", "a.yaml"), p.Start("run", "b.yaml")
	a.AwaitMessage(strconv.Itoa(shell.Process.Pid))
	b.AwaitMessage(strconv.Itoa(shell.Process.Pid))
	_ = typing.Close()
	shell.Expect(0)
	a.Expect(0)
	b.Expect(0)
	p.ExpectRows("SELECT count(*) AS n, sum(n) AS total FROM shared", `[{"n":17,"total":156}]`)
}

func TestTheFileIsFreeWhileNoTaskUsesIt(t *testing.T) {
	t.Parallel()
	harness.Need(t, "duckdb")
	p := harness.NewProject(t, "d.yaml", `
tasks:
  make: {transform: SELECT 7 AS n, output_table: t}
  outside:
    bash: duckdb -csv -noheader .pintail/warehouse.duckdb 'FROM t'
    depends_on: make
`)
	if got := p.Run(0, "run", "d.yaml").Tasks["outside"].Result; string(got) != `"7"` {
		t.Errorf("the shell read %s", got)
	}
}

func TestFortyTasksUpdateOneRow(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "d.yaml", `
max_active_tasks: 40
tasks:
  make: {sql: CREATE TABLE counter AS SELECT 0 AS n}
  add:
    expand: "{{ range(40) | list }}"
    sql: UPDATE counter SET n = n + 1
    depends_on: make
`)
	p.Run(0, "run", "d.yaml")
	p.ExpectRows("FROM counter", `[{"n":40}]`)
}

// alone is a script that fails if another task is in it too.
const alone = "mkdir busy; sleep 0.02; rmdir busy"

func TestAPoolHoldsAcrossProcesses(t *testing.T) {
	t.Parallel()
	text := fmt.Sprintf("tasks:\n  work: {bash: %q, expand: [1, 2, 3, 4], pool: pair, pool_slots: 2}\n", alone)
	p := harness.NewProject(t, "pintail.yaml", "pools: {pair: 3}", "a.yaml", text, "b.yaml", text, "c.yaml", text)
	for _, run := range []*harness.Process{p.Start("run", "a.yaml"), p.Start("run", "b.yaml"), p.Start("run", "c.yaml")} {
		run.Expect(0)
	}
}

func TestADeadRunGivesUpItsPoolAndItsTurn(t *testing.T) {
	t.Parallel()
	text := "tasks:\n  work: {bash: '[ -e held ] || { touch held; sleep 600; }', pool: one}\n"
	p := harness.NewProject(t, "pintail.yaml", "pools: {one: 1}", "a.yaml", text, "b.yaml", text)
	holder := p.Start("run", "a.yaml")
	p.AwaitFile("held")
	sameDAG, samePool := p.Start("run", "a.yaml"), p.Start("run", "b.yaml")
	sameDAG.AwaitMessage("waiting for another run of a")
	samePool.AwaitMessage("waiting for a slot in pool one")
	_ = holder.Process.Kill()
	holder.Expect(-1)
	sameDAG.Expect(0)
	samePool.Expect(0)
}

func TestRunsOverlapUnlessTheyShareATable(t *testing.T) {
	t.Parallel()
	const text = `
max_active_runs: 2
tasks:
  make: {transform: SELECT 1, output_table: %q}
  hold: {bash: 'touch in_{{ ds }}; until [ -e go ]; do sleep 0.01; done', depends_on: make}
`
	for table, overlap := range map[string]bool{"day_{{ ds_nodash }}": true, "fixed": false} {
		p := harness.NewProject(t, "d.yaml", fmt.Sprintf(text, table))
		first := p.Start("run", "d.yaml", "--logical-date", "2026-01-01")
		p.AwaitFile("in_2026-01-01")
		second := p.Start("run", "d.yaml", "--logical-date", "2026-01-02")
		if overlap {
			p.AwaitFile("in_2026-01-02")
		} else {
			second.AwaitMessage("at most 1 at a time")
		}
		p.Write("go", "")
		first.Expect(0)
		if said := second.Expect(0).Stderr.String(); strings.Contains(said, "waiting for another run") == overlap {
			t.Errorf("with table %s the second run said:\n%s", table, said)
		}
	}
}

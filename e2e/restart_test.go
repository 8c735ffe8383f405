package e2e

import (
	"context"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pintail-data/pintail"
)

// crashingSQL overflows DuckDB's stack.
const crashingSQL = `SELECT json_structure(repeat('[', 1000000) || repeat(']', 1000000)) AS shape`

const crashLine = "the process crashed, and starts again"

func (s *server) expectCrashes(want int) {
	s.t.Helper()
	if got := strings.Count(s.process.stderr.String(), crashLine); got != want {
		s.t.Errorf("the process crashed %d times, want %d", got, want)
	}
}

func TestATaskThatCrashesTheServerFailsAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/calm.yaml", `
tasks:
  list: {bash: echo ready}
  slow: {bash: `+gatedScript+`, depends_on: list}
  items:
    expand: [7]
    bash: touch item; until [ -e go ]; do sleep 0.01; done; echo {{ item + 1 }} {{ ref('list') }}
  add: {transform: SELECT 1 AS n, output_table: t, if_exists: append, depends_on: slow}
`, "dags/bad.yaml", "tasks:\n  deep: {transform: \""+crashingSQL+"\", retries: 1, retry_delay: 0}\n")
	s := p.serve()
	calm := s.trigger("calm")
	p.awaitFile("slow.tries")
	p.awaitFile("item")
	bad := p.run(1, "trigger", "bad", "--wait").RunID
	p.expectTasks(bad, map[string]string{"deep": "failed 2: the task crashed its process"})
	expectAll(t, p.says(0, "logs", bad, "deep"), "in a process of its own")

	// It is remembered, and does no more harm.
	s.awaitRun("bad", s.trigger("bad"), "failed")
	p.run(1, "retry", bad)
	p.write("go", "")
	s.awaitRun("calm", calm, "success")
	p.expectTasks(calm, map[string]string{"slow": "success 1", "items": "success 1: 8 ready", "add": "success 1"})
	p.expectRows("SELECT count(*) AS n FROM t", `[{"n":1}]`)
	s.expectCrashes(1)

	// Tasks that have succeeded are back in the server's process.
	again := s.trigger("calm")
	s.awaitRun("calm", again, "success")
	if log := p.says(0, "logs", again, "slow"); strings.Contains(log, "process of its own") {
		t.Errorf("the next run's log is %q", log)
	}
	s.signal(syscall.SIGTERM)
	s.process.expect(0)
}

func TestItemsThatCrashTheServerDoSoOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", `
max_active_tasks: 1
params: {depths: [1000000, 1, 1000000]}
tasks:
  deep:
    expand: '{{ params.depths }}'
    transform: SELECT length(json_structure(repeat('[', {{ item }}) || repeat(']', {{ item }}))) AS n
`)
	s := p.serve()
	p.expectTasks(p.run(1, "trigger", "d", "--wait").RunID, map[string]string{"deep": "failed 1: 2 of 3 items failed; deep[0]: the task crashed its process"})
	p.run(1, "trigger", "d", "--wait", "--param", "depths=[1, 1000000]")
	s.expectCrashes(1)

	p.run(0, "trigger", "d", "--wait", "--param", "depths=[1]")
	again := p.run(0, "trigger", "d", "--wait", "--param", "depths=[1]").RunID
	if log := p.says(0, "logs", again, "deep[0]"); strings.Contains(log, "process of its own") {
		t.Errorf("after the task has succeeded, the next run's log is %q", log)
	}
}

func TestAServerThatCrashesWithBrokenSettingsComesBackOnceTheyAreMended(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+gatedScript+"}\n")
	s := p.serve()
	run := s.trigger("d")
	p.awaitTries("slow", 1)
	p.write("pintail.yaml", "parallelism: [")
	_ = syscall.Kill(s.children()[0], syscall.SIGKILL)
	s.process.awaitMessage("could not start, and is tried again")
	p.write("pintail.yaml", "parallelism: 2")
	p.awaitTries("slow", 2)
	p.write("go", "")
	eventually(t, "the run to end", func() bool { return p.run(0, "runs", run).State == "success" })
	p.expectTasks(run, map[string]string{"slow": "success 1"})
}

func TestQueriesThatCrashTheServerCostTasksNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+gatedScript+"}\n")
	s := p.serve()
	run := s.trigger("d")
	remote := s.remote()
	for crashes := range 2 {
		p.awaitTries("slow", crashes+1)
		remote.start("query", crashingSQL).expect(1)
	}
	p.awaitTries("slow", 3)
	p.write("go", "")
	s.awaitRun("d", run, "success")
	p.expectTasks(run, map[string]string{"slow": "success 1"})
	s.expectCrashes(2)
}

func TestKillingTheServerAfterACrashLeavesNoProcess(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: 'echo $PPID >> children; "+strings.Trim(gatedScript, "'")+"'}\n")
	s := p.serve()
	run := s.trigger("d")
	p.awaitTries("slow", 1)
	_ = syscall.Kill(s.children()[0], syscall.SIGKILL) // As when memory runs out.
	p.awaitTries("slow", 2)
	p.write("children", p.read("children")+strconv.Itoa(s.children()[0]))
	s.kill()
	p.awaitNoChildren()

	// That was no crash, so the usual rule holds.
	p.serve().awaitRun("d", run, "failed")
}

func TestAnIsolatedTaskIsCancelledAndDrained(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+gatedScript+"}\n")
	s := p.serve()
	run := s.trigger("d")
	p.awaitTries("slow", 1)
	_ = syscall.Kill(s.children()[0], syscall.SIGKILL)
	p.awaitTries("slow", 2)
	p.run(0, "cancel", run)
	p.awaitNoChildren()
	p.expectTasks(run, map[string]string{"slow": "failed 1: marked failed"})

	run = s.trigger("d")
	p.awaitTries("slow", 3)
	// A terminal sends Ctrl-C to both processes.
	_ = syscall.Kill(s.children()[0], syscall.SIGINT)
	s.signal(syscall.SIGINT)
	s.process.awaitMessage("stopping")
	p.write("go", "")
	s.process.expect(0)
	p.serve().awaitRun("d", run, "success")
	p.expectTasks(run, map[string]string{"slow": "success 1"})
}

func TestRetryNamesTheTaskThatCrashedARun(t *testing.T) {
	t.Parallel()
	p := newProject(t, "d.yaml", "tasks:\n  deep: {transform: \""+crashingSQL+"\"}\n  fine: {transform: SELECT 1 AS n, output_table: t}\n")
	if p.start("run", "d.yaml").Wait() == nil {
		t.Fatal("the run succeeded")
	}
	p.expectTasks(p.run(1, "retry", "d").RunID, map[string]string{"deep": "failed 2: the task crashed its process"})
	p.expectRows("FROM t", `[{"n":1}]`)
}

func TestClusterOutlastsATaskThatCrashesWorkers(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "dags/calm.yaml", "tasks:\n  slow: {bash: "+gatedOutside+"}\n",
		"dags/bad.yaml", "tasks:\n  deep: {sql: \""+crashingSQL+"\", hook_params: {database: ':memory:'}, queue: near}\n")
	s, near := c.serve(), c.worker("--queue", "default,near")
	calm := s.trigger("calm")
	c.awaitTries("slow", 1)
	other := c.worker("--queue", "far")
	bad := s.trigger("bad")
	s.awaitRun("bad", bad, "failed")
	c.write("go", "")
	s.awaitRun("calm", calm, "success")
	c.expectTasks(bad, map[string]string{"deep": "failed 1: the task crashed its process"})
	c.expectTasks(calm, map[string]string{"slow": "success 1"})
	near.expectCrashes(1)
	other.expectCrashes(0)
	s.expectCrashes(0)
}

func mainWithCrashingTasks() {
	app := pintail.New()
	d := app.DAG("crashing", pintail.DAGOptions{})
	pintail.Task(d, "stray", func(ctx context.Context) (int, error) {
		go panic("in a goroutine")
		<-ctx.Done()
		return 0, nil
	})
	pintail.Task(d, "exits", func(context.Context) (int, error) { os.Exit(0); return 0, nil })
	first := pintail.Task(d, "twenty", func(context.Context) (int, error) { return 20, nil })
	pintail.Task1(d, "one_more", func(_ context.Context, n int) (int, error) { return n + 1, nil }, first)
	app.Main()
}

func TestGoTasksThatEndTheProcessFailAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.program = "pintail-with-crashing-tasks"
	s := p.serve()
	run := p.run(1, "trigger", "crashing", "--wait").RunID
	p.expectTasks(run, map[string]string{
		"stray": "failed 1: panic: in a goroutine", "exits": "failed 1: exit status 0", "one_more": "success 1: 21",
	})
	expectAll(t, p.says(0, "logs", run, "stray"), "restart_test.go")
	s.call(http.StatusOK, "GET", "/api/v2/dags/crashing", "")
}

func TestACrashAtStartIsNotRepeated(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	// The server waits here for its settings, and is killed meanwhile.
	if err := syscall.Mkfifo(p.path(".env"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := p.service("serve", "--listen", "127.0.0.1:0")
	eventually(t, "the server's process", func() bool { return len(s.children()) > 0 })
	_ = syscall.Kill(s.children()[0], syscall.SIGKILL)
	expectAll(t, s.process.expect(1).stderr.String(), "crashed as it started")
	s.expectCrashes(0)

	expectAll(t, newProject(t).says(2, "serve", "--listen", "nowhere"), "--listen takes")
}

package crash

import (
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// crashingSQL overflows DuckDB's stack, in both 1.5 and 2.0.
const crashingSQL = `SELECT json_contains(repeat('[', 1000000) || repeat(']', 1000000), '1') AS found`

const crashLine = "the process crashed, and starts again"

func expectCrashes(s *harness.Server, want int) {
	s.T.Helper()
	if got := strings.Count(s.Process.Stderr.String(), crashLine); got != want {
		s.T.Errorf("the process crashed %d times, want %d", got, want)
	}
}

func TestATaskThatCrashesTheServerFailsAlone(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/calm.yaml", `
tasks:
  list: {bash: echo ready}
  slow: {bash: `+harness.GatedScript+`, depends_on: list}
  items:
    expand: [7]
    bash: touch item; until [ -e go ]; do sleep 0.01; done; echo {{ item + 1 }} {{ ref('list') }}
  add: {transform: SELECT 1 AS n, output_table: t, if_exists: append, depends_on: slow}
`, "dags/bad.yaml", "tasks:\n  deep: {transform: \""+crashingSQL+"\", retries: 1, retry_delay: 0}\n")
	s := p.Serve()
	calm := s.Trigger("calm")
	p.AwaitFile("slow.tries")
	p.AwaitFile("item")
	bad := p.Run(1, "trigger", "bad", "--wait").RunID
	p.ExpectTasks(bad, map[string]string{"deep": "failed 2: the task crashed its process"})
	harness.ExpectAll(t, p.Says(0, "logs", bad, "deep"), "in a process of its own")

	// It is remembered, and does no more harm.
	s.AwaitRun("bad", s.Trigger("bad"), "failed")
	p.Run(1, "retry", bad)
	p.Write("go", "")
	s.AwaitRun("calm", calm, "success")
	p.ExpectTasks(calm, map[string]string{"slow": "success 1", "items": "success 1: 8 ready", "add": "success 1"})
	p.ExpectRows("SELECT count(*) AS n FROM t", `[{"n":1}]`)
	expectCrashes(s, 1)

	// Tasks that have succeeded are back in the server's process.
	again := s.Trigger("calm")
	s.AwaitRun("calm", again, "success")
	if log := p.Says(0, "logs", again, "slow"); strings.Contains(log, "process of its own") {
		t.Errorf("the next run's log is %q", log)
	}
	s.Signal(syscall.SIGTERM)
	s.Process.Expect(0)
}

func TestItemsThatCrashTheServerDoSoOnce(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `
max_active_tasks: 1
params: {depths: [1000000, 1, 1000000]}
tasks:
  deep:
    expand: '{{ params.depths }}'
    transform: SELECT json_contains(repeat('[', {{ item }}) || repeat(']', {{ item }}), '1') AS found
`)
	s := p.Serve()
	p.ExpectTasks(p.Run(1, "trigger", "d", "--wait").RunID, map[string]string{"deep": "failed 1: 2 of 3 items failed; deep[0]: the task crashed its process"})
	p.Run(1, "trigger", "d", "--wait", "--param", "depths=[1, 1000000]")
	expectCrashes(s, 1)

	p.Run(0, "trigger", "d", "--wait", "--param", "depths=[1]")
	again := p.Run(0, "trigger", "d", "--wait", "--param", "depths=[1]").RunID
	if log := p.Says(0, "logs", again, "deep[0]"); strings.Contains(log, "process of its own") {
		t.Errorf("after the task has succeeded, the next run's log is %q", log)
	}
}

func TestAServerThatCrashesWithBrokenSettingsComesBackOnceTheyAreMended(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+harness.GatedScript+"}\n")
	s := p.Serve()
	run := s.Trigger("d")
	p.AwaitTries("slow", 1)
	p.Write("pintail.yaml", "parallelism: [")
	_ = syscall.Kill(s.Children()[0], syscall.SIGKILL)
	s.Process.AwaitMessage("could not start, and is tried again")
	p.Write("pintail.yaml", "parallelism: 2")
	p.AwaitTries("slow", 2)
	p.Write("go", "")
	harness.Eventually(t, "the run to end", func() bool { return p.Run(0, "runs", run).State == "success" })
	p.ExpectTasks(run, map[string]string{"slow": "success 1"})
}

func TestQueriesThatCrashTheServerCostTasksNothing(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+harness.GatedScript+"}\n")
	s := p.Serve()
	run := s.Trigger("d")
	remote := s.Remote()
	for crashes := range 2 {
		p.AwaitTries("slow", crashes+1)
		remote.Start("query", crashingSQL).Expect(1)
	}
	p.AwaitTries("slow", 3)
	p.Write("go", "")
	s.AwaitRun("d", run, "success")
	p.ExpectTasks(run, map[string]string{"slow": "success 1"})
	expectCrashes(s, 2)
}

func TestKillingTheServerAfterACrashLeavesNoProcess(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: 'echo $PPID >> children; "+strings.Trim(harness.GatedScript, "'")+"'}\n")
	s := p.Serve()
	run := s.Trigger("d")
	p.AwaitTries("slow", 1)
	_ = syscall.Kill(s.Children()[0], syscall.SIGKILL) // As when memory runs out.
	p.AwaitTries("slow", 2)
	p.Write("children", p.Read("children")+strconv.Itoa(s.Children()[0]))
	s.Kill()
	p.AwaitNoChildren()

	// That was no crash, so the usual rule holds.
	p.Serve().AwaitRun("d", run, "failed")
}

func TestAnIsolatedTaskIsCancelledAndDrained(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+harness.GatedScript+"}\n")
	s := p.Serve()
	run := s.Trigger("d")
	p.AwaitTries("slow", 1)
	_ = syscall.Kill(s.Children()[0], syscall.SIGKILL)
	p.AwaitTries("slow", 2)
	p.Run(0, "cancel", run)
	p.AwaitNoChildren()
	p.ExpectTasks(run, map[string]string{"slow": "failed 1: marked failed"})

	run = s.Trigger("d")
	p.AwaitTries("slow", 3)
	// A terminal sends Ctrl-C to both processes.
	_ = syscall.Kill(s.Children()[0], syscall.SIGINT)
	s.Signal(syscall.SIGINT)
	s.Process.AwaitMessage("stopping")
	p.Write("go", "")
	s.Process.Expect(0)
	p.Serve().AwaitRun("d", run, "success")
	p.ExpectTasks(run, map[string]string{"slow": "success 1"})
}

func TestRetryNamesTheTaskThatCrashedARun(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "d.yaml", "tasks:\n  deep: {transform: \""+crashingSQL+"\"}\n  fine: {transform: SELECT 1 AS n, output_table: t}\n")
	if p.Start("run", "d.yaml").Wait() == nil {
		t.Fatal("the run succeeded")
	}
	p.ExpectTasks(p.Run(1, "retry", "d").RunID, map[string]string{"deep": "failed 2: the task crashed its process"})
	p.ExpectRows("FROM t", `[{"n":1}]`)
}

func TestClusterOutlastsATaskThatCrashesWorkers(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, "dags/calm.yaml", "tasks:\n  slow: {bash: "+harness.GatedOutside+"}\n",
		"dags/bad.yaml", "tasks:\n  deep: {sql: \""+crashingSQL+"\", hook_params: {database: ':memory:'}, queue: near}\n")
	s, near := c.Serve(), c.Worker("--queue", "default,near")
	calm := s.Trigger("calm")
	c.AwaitTries("slow", 1)
	other := c.Worker("--queue", "far")
	bad := s.Trigger("bad")
	s.AwaitRun("bad", bad, "failed")
	c.Write("go", "")
	s.AwaitRun("calm", calm, "success")
	c.ExpectTasks(bad, map[string]string{"deep": "failed 1: the task crashed its process"})
	c.ExpectTasks(calm, map[string]string{"slow": "success 1"})
	expectCrashes(near, 1)
	expectCrashes(other, 0)
	expectCrashes(s, 0)
}

func TestGoTasksThatEndTheProcessFailAlone(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t)
	p.UseProgram("pintail-with-crashing-tasks")
	s := p.Serve()
	run := p.Run(1, "trigger", "crashing", "--wait").RunID
	p.ExpectTasks(run, map[string]string{
		"stray": "failed 1: panic: in a goroutine", "exits": "failed 1: exit status 0", "one_more": "success 1: 21",
	})
	harness.ExpectAll(t, p.Says(0, "logs", run, "stray"), "crashingtasks.go")
	s.Call(http.StatusOK, "GET", "/api/v2/dags/crashing", "")
}

func TestACrashAtStartIsNotRepeated(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t)
	// The server waits here for its settings, and is killed meanwhile.
	if err := syscall.Mkfifo(p.Path(".env"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := p.Service("serve", "--listen", "127.0.0.1:0")
	harness.Eventually(t, "the server's process", func() bool { return len(s.Children()) > 0 })
	_ = syscall.Kill(s.Children()[0], syscall.SIGKILL)
	harness.ExpectAll(t, s.Process.Expect(1).Stderr.String(), "crashed as it started")
	expectCrashes(s, 0)

	harness.ExpectAll(t, harness.NewProject(t).Says(2, "serve", "--listen", "nowhere"), "--listen takes")
}

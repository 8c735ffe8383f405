package cluster

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// events follows the server's stream of events.
func events(s *harness.Server) *harness.Output {
	s.T.Helper()
	request, _ := http.NewRequestWithContext(s.T.Context(), http.MethodGet, s.URL+"/api/pintail/events", nil)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.T.Fatal(err)
	}
	heard := &harness.Output{}
	go func() {
		defer response.Body.Close()
		_, _ = io.Copy(heard, response.Body)
	}()
	return heard
}

func TestClusterTasksWaitForAWorkerOfTheirQueue(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, "dags/d.yaml", `
tasks:
  plain: {bash: pwd}
  odd: {bash: pwd, queue: "Big GPU/é"}
  later: {bash: "echo as it was; cat note", depends_on: [plain, odd]}
`)
	s := c.Serve()
	run := s.Trigger("d")
	s.AwaitTask("d", run, "plain", "queued")
	odd := c.Worker("--queue", "Big GPU/é")
	s.AwaitTask("d", run, "odd", "success")
	c.ExpectTasks(run, map[string]string{"plain": "queued 1", "odd": "success 1: " + odd.Dir})

	// The run keeps its definition, whatever the server's file and the worker's now say.
	const changed = "tasks: {plain: {bash: exit 1}}"
	s.Write("dags/d.yaml", changed)
	both := c.Machine("dags/d.yaml", changed, "note", "").Serve("--worker")
	s.AwaitRun("d", run, "success")
	c.ExpectTasks(run, map[string]string{"plain": "success 1: " + both.Dir, "later": "success 1: as it was"})
}

func TestClusterTasksPassValuesBetweenWorkers(t *testing.T) {
	t.Parallel()
	const password = "swordfish-123"
	in := harness.NewReceiver(t, nil)
	c := harness.NewCluster(t, "dags/child.yaml", "params: {n: 0}\ntasks: {a: {bash: 'echo {{ params.n }} >> $OUTSIDE/child'}}", "dags/d.yaml", `
on_success: {conn_id: good}
params: {way: left}
tasks:
  word: {bash: echo x, queue: a}
  each: {expand: "{{ [ref('word'), 'y', 3] }}", bash: "echo {{ item }}!", queue: b}
  gather: {bash: "echo {{ ref('each') }}", queue: a}
  pick: {branch: "{{ params.way }}", queue: b}
  left: {bash: "true", depends_on: pick, queue: a}
  right: {bash: "true", depends_on: pick, queue: a}
  arrived: {wait: {path: arrived}, poke_interval: 50ms, queue: b}
  flaky: {bash: "echo x >> $OUTSIDE/flaky.tries; [ $(wc -l < $OUTSIDE/flaky.tries) -eq 2 ]", retries: 1, retry_delay: 0.01s, queue: a}
  other: {trigger: child, params: {n: 7}, wait_for_completion: true, queue: b}
  secret: {bash: "echo is-{{ conn.vault.password }}", queue: a}
  relayed: {bash: "echo {{ ref('secret') }} | tee $OUTSIDE/relayed", queue: b}
`)
	in.Hooks(c.Project, "good")
	leader, follower := c.Serve(), c.Serve()
	trusted := c.Machine() // No other machine is told the secret.
	trusted.Env = append(trusted.Env, "AIRFLOW_CONN_VAULT=http://me:"+password+"@127.0.0.1")
	trusted.Worker("--queue", "a", "--queue", "default")
	other := c.Worker("--queue", "b")
	heard := events(follower)
	run := follower.Trigger("d")
	follower.AwaitTask("d", run, "arrived", "up_for_reschedule")
	other.Write("arrived", "")
	follower.AwaitRun("d", run, "success")
	c.ExpectTasks(run, map[string]string{
		"gather": "success 1: x! y! 3!", "left": "success 1", "right": "skipped 0", "arrived": "success 1", "flaky": "success 2",
		"secret": "success 1: is-***", "relayed": "success 1: is-***",
	})
	if child, relayed := c.Read("child"), c.Read("relayed"); child != "7\n" || relayed != "is-"+password+"\n" {
		t.Errorf("the triggered DAG wrote %q, and the ref to a secret gave %q", child, relayed)
	}
	harness.Eventually(t, "the follower's stream to tell of the run's end", func() bool {
		return strings.Contains(heard.String(), `"run_id":"`+run+`","state":"success"}`)
	})
	harness.ExpectAll(t, heard.String(), `"task_id":"gather"`, `"task_id":"each","map_index":2`)
	log := c.Says(0, "logs", run, "relayed")
	harness.ExpectAll(t, log, "is-***")
	inTheClear := c.Stored("SELECT count(*) FROM task_instances WHERE position('" + password + "' IN result) > 0")
	if shown := log + heard.String() + fmt.Sprint(follower.Call(http.StatusOK, "GET", harness.RunPath("d", run)+"/taskInstances", "")); strings.Contains(shown, password) || inTheClear != "0" {
		t.Errorf("%s results have the secret in the clear, or it is shown:\n%s", inTheClear, shown)
	}

	// Only the leader notifies, and the next one does not do so again.
	in.Await("/good", 1)
	second := follower.Trigger("child")
	follower.AwaitRun("child", second, "success")
	leader.Signal(syscall.SIGTERM)
	leader.Process.Expect(0)
	c.Write("flaky.tries", "x\n")
	second = follower.Trigger("d")
	if got := in.Await("/good", 2); len(got) != 2 || harness.NoticeOf(t, got[0]).RunID != run || harness.NoticeOf(t, got[1]).RunID != second {
		t.Errorf("two runs sent %q", got)
	}
}

func TestClusterChangesReachWorkersThroughAnyServer(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t,
		"dags/d.yaml", "tasks:\n  slow: {bash: "+harness.GatedOutside+"}\n  after: {bash: test -e $OUTSIDE/fixed, depends_on: slow}",
		"dags/stranded.yaml", "tasks: {slow: {bash: "+harness.GatedOutside+", retries: 3}, unserved: {bash: 'true', queue: nobody}}",
		"dags/run_limit.yaml", "dagrun_timeout: 2s\ntasks: {long: {bash: "+harness.GatedOutside+"}, unserved: {bash: 'true', queue: nobody}}",
		"dags/task_limit.yaml", "tasks: {long: {bash: "+harness.GatedOutside+", execution_timeout: 0.2s, retries: 1, retry_delay: 0.01s}}")
	servers := []*harness.Server{c.Serve(), c.Serve()}
	c.Worker()
	for _, s := range servers {
		c.Write("slow.tries", "")
		run := s.Trigger("d")
		c.AwaitTries("slow", 1)
		s.Call(http.StatusOK, "POST", "/api/v2/dags/d/clearTaskInstances", `{"dry_run": false, "only_failed": false, "task_ids": ["slow"], "dag_run_id": "`+run+`"}`)
		c.AwaitTries("slow", 2)
		s.Call(http.StatusOK, "PATCH", harness.RunPath("d", run)+"/taskInstances/slow", `{"new_state": "success"}`)
		c.AwaitNoChildren()
		s.AwaitTask("d", run, "slow", "success")
		s.AwaitRun("d", run, "failed")

		cancelled := s.Trigger("stranded")
		c.AwaitTries("slow", 3)
		s.Call(http.StatusOK, "PATCH", harness.RunPath("stranded", cancelled), `{"state": "failed"}`)
		c.AwaitNoChildren()
		c.ExpectTasks(cancelled, map[string]string{"slow": "failed 1: marked failed", "unserved": "failed 1: marked failed"})
		if tries := c.Read("slow.tries"); tries != "x\nx\nx\n" {
			t.Errorf("a task that was stopped ran again: %q", tries)
		}
	}
	s := servers[1]
	run, task := s.Trigger("run_limit"), s.Trigger("task_limit")
	s.AwaitRun("run_limit", run, "failed")
	s.AwaitRun("task_limit", task, "failed")
	c.AwaitNoChildren()
	c.ExpectTasks(run, map[string]string{"long": "failed 1: dagrun_timeout", "unserved": "failed 1: dagrun_timeout"})
	c.ExpectTasks(task, map[string]string{"long": "failed 2: execution_timeout"})

	c.Write("fixed", "")
	mended := s.Call(http.StatusOK, "GET", "/api/v2/dags/d/dagRuns", "")["dag_runs"].([]any)[0].(map[string]any)["dag_run_id"].(string)
	s.Call(http.StatusOK, "POST", harness.RunPath("d", mended)+"/clear", `{"dry_run": false, "only_failed": true}`)
	s.AwaitRun("d", mended, "success")
	c.AwaitStored("SELECT count(*) FROM attempts", "0")
}

func TestClusterProcessesStopGently(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t,
		"dags/d.yaml", "tasks:\n  first: {bash: "+harness.GatedOutside+"}\n  second: {bash: pwd, depends_on: first}",
		"dags/long.yaml", "tasks:\n  spare: {bash: "+harness.GatedOutside+", retries: 1, queue: hasty}\n  none: {bash: "+harness.GatedOutside+", queue: hasty}")
	leader, follower := c.Serve(), c.Serve()
	patient, hasty := c.Worker(), c.Machine("pintail.yaml", "drain_timeout: 0.1s").Worker("--queue", "hasty")
	run, long := follower.Trigger("d"), follower.Trigger("long")
	for _, task := range []string{"first", "spare", "none"} {
		c.AwaitTries(task, 1)
	}
	leader.Signal(syscall.SIGTERM)
	leader.Process.Expect(0)
	hasty.Signal(syscall.SIGTERM)
	hasty.Process.Expect(0)
	follower.AwaitTask("long", long, "none", "failed")

	patient.Signal(syscall.SIGTERM)
	patient.Process.AwaitMessage("stopping")
	c.Write("go", "")
	patient.Process.Expect(0)
	follower.AwaitTask("d", run, "second", "queued")
	next := c.Worker("--queue", "default,hasty")
	follower.AwaitRun("d", run, "success")
	follower.AwaitRun("long", long, "failed")
	c.ExpectTasks(run, map[string]string{"first": "success 1", "second": "success 1: " + next.Dir})
	c.ExpectTasks(long, map[string]string{"spare": "success 2", "none": "failed 1: its worker stopped"})
	if tries := c.Read("first.tries"); tries != "x\n" {
		t.Errorf("the task that was drained ran again: %q", tries)
	}
}

func TestClusterKeepsTablesAndSlotsThroughAChangeOfLeader(t *testing.T) {
	t.Parallel()
	harness.Need(t, "flock")
	c := harness.NewCluster(t, "pintail.yaml", "pools: {one: 1}", "dags/d.yaml", `
tasks:
  rows: {transform: FROM range(3)}
  stubborn: {bash: 'exec 9> $OUTSIDE/lock; flock 9; trap "" TERM; `+strings.Trim(harness.GatedOutside, "'")+`', pool: one, depends_on: rows}
  total: {sql: "SELECT count(*) AS n FROM {{ ref('rows') }}", depends_on: stubborn}
`, "dags/rival.yaml", "tasks: {a: {bash: flock -n $OUTSIDE/lock true, pool: one}}")
	leader, follower := c.Serve(), c.Serve()
	c.Worker()
	run := follower.Trigger("d")
	c.AwaitTries("stubborn", 1)
	rival := follower.Trigger("rival")
	leader.Signal(syscall.SIGTERM)
	leader.Process.Expect(0)
	c.AwaitStored("SELECT count(owner) FROM runs", "2")

	// A task keeps its slot until it has really stopped.
	follower.Call(http.StatusOK, "PATCH", harness.RunPath("d", run)+"/taskInstances/stubborn", `{"new_state": "success"}`)
	c.AwaitStored("SELECT count(ended_at) FROM runs", "2")
	c.ExpectTasks(run, map[string]string{"rows": "success 1", "total": `success 1: [{"n":3}]`})
	c.ExpectTasks(rival, map[string]string{"a": "success 1"})
}

func TestClusterWorkerSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t)
	stock := c.Worker()
	c.UseProgram("pintail-with-go-tasks")
	s := c.Machine("data/birds.csv", "n\n1\n", "job.sh", "true", "job.py", "def main(): return 1", "dags/d.yaml", `
tasks:
  script: {bash: bash job.sh}
  data: {load: data/birds.csv}
  code: {python: "job.py:main"}
`).Serve()
	files, mine := s.Trigger("d"), s.Trigger("mine")
	s.AwaitRun("d", files, "failed")
	s.AwaitRun("mine", mine, "failed")
	c.ExpectTasks(files, map[string]string{"script": "failed 1", "data": "failed 1: data/birds.csv", "code": "failed 1: job.py"})
	c.ExpectTasks(mine, map[string]string{"twenty": "failed 1: twenty"})
	harness.ExpectAll(t, c.Run(0, "runs", mine).Tasks["twenty"].Error, "Go task", fmt.Sprint(":", stock.Process.Process.Pid))
	harness.ExpectAll(t, c.Says(0, "logs", files, "script"), "job.sh")

	stock.Signal(syscall.SIGTERM)
	stock.Process.Expect(0)
	c.Worker()
	s.Call(http.StatusOK, "POST", harness.RunPath("mine", mine)+"/clear", `{"dry_run": false}`)
	s.AwaitRun("mine", mine, "success")
	c.ExpectTasks(mine, map[string]string{"twenty": "success 2", "one_more": "success 1: 21"})
}

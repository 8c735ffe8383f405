package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

const adminPassword = "a long test password"

// A server is a running `pintail serve`, with a login as admin.
type server struct {
	*project
	process    *process
	url, token string
}

// serve starts a server on the project. It is killed when the test ends.
func (p *project) serve(args ...string) *server {
	p.t.Helper()
	s := p.service(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	s.process.awaitMessage("msg=serving")
	s.url = regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(s.process.stderr.String())[1]
	s.token = s.call(http.StatusCreated, "POST", "/auth/token", `{"username": "admin", "password": "`+adminPassword+`"}`)["access_token"].(string)
	return s
}

// service starts a server or a worker, whose log is shown if the test fails.
func (p *project) service(args ...string) *server {
	p.t.Helper()
	s := &server{project: p, process: p.command(p.program, args...)}
	s.process.Env = append(s.process.Env, "PINTAIL_ADMIN_PASSWORD="+adminPassword)
	s.process.begin()
	p.t.Cleanup(func() {
		s.kill()
		if log := s.process.stderr.String(); p.t.Failed() || strings.Contains(log, "DATA RACE") {
			p.t.Errorf("%s, process %d, logged:\n%s", args[0], s.process.Process.Pid, log[max(len(log)-6000, 0):])
		}
	})
	return s
}

func (s *server) signal(signal syscall.Signal) { _ = s.process.Process.Signal(signal) }

// children lists the processes that the one which the test started has started.
func (s *server) children() (pids []int) {
	table, err := exec.Command("ps", "-A", "-o", "pid=,ppid=").Output()
	if err != nil {
		s.t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		if _, _ = fmt.Sscan(line, &pid, &parent); parent == s.process.Process.Pid {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (s *server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

// call makes a request that must get the given status, and decodes the answer.
func (s *server) call(status int, method, path, body string) (answer map[string]any) {
	s.t.Helper()
	request, _ := http.NewRequest(method, s.url+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		s.t.Fatalf("%s %s gave %d, want %d: %s", method, path, response.StatusCode, status, text)
	}
	_ = json.NewDecoder(bytes.NewReader(text)).Decode(&answer)
	return answer
}

func runPath(dagID, runID string) string {
	return "/api/v2/dags/" + dagID + "/dagRuns/" + url.PathEscape(runID)
}

// trigger starts a run, and returns its id.
func (s *server) trigger(dagID string) string {
	s.t.Helper()
	return s.call(http.StatusOK, "POST", "/api/v2/dags/"+dagID+"/dagRuns", `{"logical_date": null}`)["dag_run_id"].(string)
}

func (s *server) awaitRun(dagID, runID, state string) {
	s.t.Helper()
	eventually(s.t, dagID+" to be "+state, func() bool { return s.call(http.StatusOK, "GET", runPath(dagID, runID), "")["state"] == state })
}

func (s *server) awaitTask(dagID, runID, taskID, state string) {
	s.t.Helper()
	eventually(s.t, taskID+" to be "+state, func() bool {
		return s.call(http.StatusOK, "GET", runPath(dagID, runID)+"/taskInstances/"+taskID, "")["state"] == state
	})
}

// awaitSuccesses waits until a DAG has at least n successful runs.
func (s *server) awaitSuccesses(dagID string, n int) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint(n, " runs of ", dagID), func() bool {
		return int(s.call(http.StatusOK, "GET", "/api/v2/dags/"+dagID+"/dagRuns?state=success", "")["total_entries"].(float64)) >= n
	})
}

func TestCatchUpRunsEverySlotOnceAndOtherwiseTheLatest(t *testing.T) {
	t.Parallel()
	start := time.Now().UTC().AddDate(0, 0, -2)
	const text = "schedule: '@daily'\nstart_date: %s\ncatchup: %t\ntasks: {a: {bash: 'echo {{ ds }} >> {{ dag.dag_id }}.txt'}}"
	p := newProject(t, "dags/all.yaml", fmt.Sprintf(text, start.Format(time.DateOnly), true), "dags/latest.yaml", fmt.Sprintf(text, start.Format(time.DateOnly), false))
	s := p.serve()
	s.awaitSuccesses("all", 3)
	s.awaitSuccesses("latest", 1)
	if p.databaseURL == "" {
		expectAll(t, p.says(1, "serve", "--listen", "127.0.0.1:0"), "already using")
	}
	s.kill()

	s = p.serve()
	s.awaitRun("latest", s.trigger("latest"), "success")
	day := func(n int) string { return start.AddDate(0, 0, n).Format(time.DateOnly) + "\n" }
	if all, latest := p.read("all.txt"), p.read("latest.txt"); all != day(0)+day(1)+day(2) || latest != day(2)+day(2) {
		t.Errorf("with catch-up:\n%swithout, and one manual run:\n%s", all, latest)
	}
}

func TestEachSlotAppendsOnceThroughCrashes(t *testing.T) {
	t.Parallel()
	const slots = 40
	p := newProject(t, "dags/d.yaml", fmt.Sprintf(`
schedule: "@daily"
start_date: 2025-01-01
end_date: %s
catchup: true
max_active_runs: 3
tasks:
  rows: {transform: "SELECT '{{ ds }}' AS day FROM range(100)"}
  add: {transform: "FROM {{ ref('rows') }}", output_table: events, if_exists: append}
  rest: {wait: {until: 0.2s}, depends_on: add}
`, time.Date(2025, 1, slots, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)))
	for i := range 12 {
		crashing := p.start("serve", "--listen", "127.0.0.1:0")
		crashing.awaitMessage("msg=serving")
		time.Sleep(time.Duration(i*17) * time.Millisecond)
		_ = crashing.Process.Kill()
		crashing.expect(-1)
	}
	last := p.start("serve", "--listen", "127.0.0.1:0")
	eventually(t, "every slot", func() bool {
		return len(decode[[]report](p.start("runs", "--json", "--state", "success").expect(0))) == slots
	})
	_ = last.Process.Signal(syscall.SIGTERM)
	last.expect(0)
	p.expectRows("SELECT count(*) AS n, count(DISTINCT day) AS days FROM events", fmt.Sprintf(`[{"n":%d,"days":%d}]`, slots*100, slots))
}

const gatedScript = `'echo $$ >> children; echo x >> {{ task.task_id }}.tries; until [ -e go ]; do sleep 0.01; done'`

func TestAfterACrashAShellTaskUsesARetry(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "tasks:\n  spare: {bash: "+gatedScript+", retries: 1}\n  none: {bash: "+gatedScript+"}\n")
	s := p.serve()
	run := s.trigger("d")
	p.awaitFile("spare.tries")
	p.awaitFile("none.tries")
	s.kill()
	p.awaitNoChildren()
	p.write("dags/d.yaml", "tasks: {other: {empty: true}}")
	p.write("go", "")

	s = p.serve()
	s.awaitRun("d", run, "failed")
	got := p.run(0, "runs", run)
	if got.Tasks["spare"].State != "success" || got.Tasks["spare"].TryNumber != 2 || got.Tasks["none"].State != "failed" || p.read("none.tries") != "x\n" {
		t.Errorf("got %+v", got.Tasks)
	}
}

func TestADrainLetsRunningTasksFinish(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "tasks:\n  first: {bash: "+gatedScript+"}\n  second: {bash: touch second, depends_on: first}\n")
	s := p.serve()
	run := s.trigger("d")
	p.awaitFile("first.tries")
	_ = s.process.Process.Signal(syscall.SIGTERM)
	s.process.awaitMessage("stopping")
	p.write("go", "")
	s.process.expect(0)
	got := p.run(0, "runs", run)
	// In a cluster, either this leader or the next records the first task and queues the second.
	recorded := got.Tasks["first"].State == "success" && got.Tasks["second"].State == "" || p.databaseURL != ""
	if got.State != "running" || !recorded || p.has("second") {
		t.Errorf("after the drain: %+v", got)
	}
	p.serve().awaitRun("d", run, "success")
	if tries := p.read("first.tries"); tries != "x\n" {
		t.Errorf("the first task ran again: %q", tries)
	}
}

func TestTasksAreClearedAndMarkedWhileTheyRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+gatedScript+"}\n  after: {bash: test -e fixed, depends_on: slow}\n  last: {empty: true, depends_on: after}")
	s := p.serve()
	run := s.trigger("d")
	p.awaitFile("slow.tries")
	s.call(http.StatusOK, "POST", "/api/v2/dags/d/clearTaskInstances", `{"dry_run": false, "only_failed": false, "task_ids": ["slow"], "dag_run_id": "`+run+`"}`)
	eventually(t, "a second try", func() bool { return p.read("slow.tries") == "x\nx\n" })
	s.call(http.StatusOK, "PATCH", runPath("d", run)+"/taskInstances/slow", `{"new_state": "success"}`)
	s.awaitRun("d", run, "failed")
	p.awaitNoChildren()

	p.write("fixed", "")
	s.call(http.StatusOK, "POST", runPath("d", run)+"/clear", `{"dry_run": false, "only_failed": true}`)
	s.awaitRun("d", run, "success")
	if tries := p.read("slow.tries"); tries != "x\nx\n" {
		t.Errorf("the marked task ran again: %q", tries)
	}

	cancelled := s.trigger("d")
	s.awaitTask("d", cancelled, "slow", "running")
	s.call(http.StatusOK, "PATCH", runPath("d", cancelled), `{"state": "failed"}`)
	s.awaitTask("d", cancelled, "slow", "failed")
}

func TestDependsOnPastHoldsARunUntilTheOneBeforeIsMended(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", `
schedule: "@daily"
start_date: 2025-01-01
end_date: 2025-01-03
catchup: true
tasks:
  step: {bash: "test -e fixed; echo {{ ds }} >> done", depends_on_past: true}
`)
	s := p.serve()
	const first, second = "scheduled__2025-01-01T00:00:00+00:00", "scheduled__2025-01-02T00:00:00+00:00"
	s.process.awaitMessage("depends_on_past")
	s.awaitRun("d", second, "running")
	p.write("fixed", "")
	s.call(http.StatusOK, "POST", runPath("d", first)+"/clear", `{"dry_run": false}`)
	s.awaitSuccesses("d", 3)
	if done := p.read("done"); done != "2025-01-01\n2025-01-02\n2025-01-03\n" {
		t.Errorf("the days ran as\n%s", done)
	}
}

func TestTablesAndFilesStartTheDAGsThatWaitForThem(t *testing.T) {
	t.Parallel()
	const both = "[table://duckdb_default/orders, out/orders.csv]"
	p := newProject(t,
		"dags/table.yaml", "tasks: {a: {transform: SELECT 1 AS n, output_table: Orders}}",
		"dags/file.yaml", "tasks: {a: {export: orders, to: out/orders.csv}}",
		"dags/all.yaml", "schedule: {assets: "+both+"}\ntasks: {a: {bash: echo x >> all.txt}}",
		"dags/any.yaml", "schedule: {any_asset: "+both+"}\ntasks: {a: {empty: true}}")
	s := p.serve()
	s.awaitRun("table", s.trigger("table"), "success")
	s.awaitSuccesses("any", 1)
	if runs := s.call(http.StatusOK, "GET", "/api/v2/dags/all/dagRuns", "")["total_entries"]; runs != 0.0 {
		t.Errorf("one asset of two made %v runs", runs)
	}
	p.run(0, "run", "file") // Another process's events count too.
	s.awaitSuccesses("any", 2)
	s.awaitSuccesses("all", 1)
}

func TestWaitingTasksHoldNoSlotsAndKeepTheirDeadlines(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pintail.yaml", "pools: {one: 1}", "dags/d.yaml", `
max_active_tasks: 2
tasks:
  many: {wait: {path: never}, expand: "{{ range(200) | list }}", poke_interval: 1h, timeout: 3s, soft_fail: true, pool: one}
  work: {bash: touch worked, pool: one, priority_weight: 0}
`)
	s := p.serve()
	run := s.trigger("d")
	s.awaitTask("d", run, "work", "success")
	s.kill()
	s = p.serve()
	s.awaitRun("d", run, "success")
	if state := p.run(0, "runs", run).Tasks["many"].State; state != "skipped" {
		t.Errorf("the waiting tasks are %s", state)
	}
}

func TestATriggeredRunGoesOnWithOrWithoutAServer(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/child.yaml", "params: {n: 1}\ntasks: {a: {bash: 'echo {{ params.n }} >> seen'}}",
		"dags/parent.yaml", "tasks: {a: {trigger: child, params: {n: 7}, wait_for_completion: true}}")
	p.run(0, "run", "parent")
	s := p.serve()
	s.awaitRun("parent", s.trigger("parent"), "success")
	p.run(0, "run", "parent")
	if seen := p.read("seen"); seen != "7\n7\n7\n" {
		t.Errorf("the child saw %q", seen)
	}
}

func TestSavedFilesAreLiveAndABrokenOneHarmsNoOther(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/good.yaml", "tasks: {a: {empty: true}}")
	s := p.serve()
	count := func(path string, want float64) {
		eventually(t, path, func() bool { return s.call(http.StatusOK, "GET", path, "")["total_entries"] == want })
	}
	p.write("dags/deep/new.yaml", "tasks:\n  a: {bsah: x}")
	count("/api/v2/importErrors", 1)
	s.awaitRun("good", s.trigger("good"), "success")
	p.write("dags/deep/new.yaml", "tasks:\n  a: {bash: 'true'}")
	count("/api/v2/importErrors", 0)
	s.awaitRun("new", s.trigger("new"), "success")
}

func TestARunForLaterDoesNotHoldUpTheSchedule(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "schedule: '@once'\npaused: true\ntasks: {a: {empty: true}}")
	s := p.serve()
	for _, wait := range []time.Duration{time.Hour, time.Second} {
		s.call(http.StatusOK, "POST", "/api/v2/dags/d/dagRuns", `{"logical_date": null, "run_after": "`+time.Now().Add(wait).Format(time.RFC3339Nano)+`"}`)
	}
	s.call(http.StatusOK, "PATCH", "/api/v2/dags/d", `{"is_paused": false}`)
	s.awaitSuccesses("d", 2)
}

func TestCancellingABackfillFailsRunsThatWaitTheirTurn(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", `
schedule: "@daily"
paused: true
tasks:
  fixed: {transform: SELECT 1 AS n, output_table: shared}
  slow: {bash: `+gatedScript+`, depends_on: fixed}
`)
	s := p.serve()
	s.call(http.StatusOK, "POST", "/api/v2/backfills", `{"dag_id": "d", "from_date": "2025-01-01T00:00:00Z", "to_date": "2025-01-04T00:00:00Z"}`)
	p.awaitFile("slow.tries")
	s.call(http.StatusOK, "PUT", "/api/v2/backfills/1/cancel", "")
	p.write("go", "")
	s.awaitSuccesses("d", 1)
	if failed := s.call(http.StatusOK, "GET", "/api/v2/dags/d/dagRuns?state=failed", "")["total_entries"]; failed != 3.0 {
		t.Errorf("%v runs were cancelled, want 3", failed)
	}
}

func TestARunHearsThatItsPoolHasChanged(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "default_args: {pool: p}\ntasks:\n  a: {bash: "+gatedScript+"}\n  b: {bash: "+gatedScript+"}\n  c: {bash: "+gatedScript+"}")
	s := p.serve()
	s.call(http.StatusCreated, "POST", "/api/v2/pools", `{"name": "p", "slots": 1}`)
	run := s.trigger("d")
	p.awaitFile("a.tries")
	s.call(http.StatusOK, "PATCH", "/api/v2/pools/p?update_mask=slots", `{"slots": 2}`)
	p.awaitFile("b.tries")
	s.call(http.StatusNoContent, "DELETE", "/api/v2/pools/p", "")
	p.awaitFile("c.tries")
	p.write("go", "")
	s.awaitRun("d", run, "success")
}

func TestItemsClearedWhileTheyRunAreListedAfresh(t *testing.T) {
	t.Parallel()
	p := newProject(t, "word", "old", "dags/d.yaml", `
tasks:
  list: {bash: cat word}
  each:
    expand: "{{ [ref('list')] }}"
    bash: 'trap "sleep 0.5; exit 1" TERM; echo {{ item }} >> seen; until [ -e go ]; do sleep 0.01 & wait; done'
`)
	s := p.serve()
	run := s.trigger("d")
	p.awaitFile("seen")
	p.write("word", "new")
	s.call(http.StatusOK, "POST", runPath("d", run)+"/clear", `{"dry_run": false}`)
	p.write("go", "")
	s.awaitRun("d", run, "success")
	if seen := p.read("seen"); seen != "old\nnew\n" {
		t.Errorf("the items were %q", seen)
	}
}

func TestARunMarkedSuccessNeverFails(t *testing.T) {
	t.Parallel()
	s := newProject(t, "dags/d.yaml", "tasks: {slow: {bash: "+gatedScript+"}}").serve()
	run := s.trigger("d")
	s.awaitFile("slow.tries")
	s.call(http.StatusOK, "PATCH", runPath("d", run), `{"state": "success"}`)
	s.process.awaitMessage("run ended")
	if log := s.process.stderr.String(); !regexp.MustCompile(`run ended.*state=success`).MatchString(log) {
		t.Error("the run failed first")
	}
}

func TestDeletingARunLeavesNothingAndMakesNoDatabase(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "tasks:\n  a: {transform: SELECT 1 AS n}\n  b: {bash: echo x; test -e fixed, depends_on: a}")
	s := p.serve()
	failed := s.trigger("d")
	s.awaitRun("d", failed, "failed")
	p.write("fixed", "")
	succeeded := s.trigger("d")
	s.awaitRun("d", succeeded, "success")
	home := filepath.Join(p.dir, ".pintail")
	logs, _ := filepath.Glob(filepath.Join(home, "logs", "d", "*"))
	for _, folder := range logs {
		p.write(".pintail/scratch/"+filepath.Base(folder)+"/left", "")
	}
	warehouse := filepath.Join(home, "warehouse.duckdb")
	if err := errors.Join(os.Remove(warehouse), os.RemoveAll(warehouse+".wal")); err != nil || len(logs) != 2 {
		t.Fatal(err, logs)
	}
	for _, run := range []string{failed, succeeded} {
		s.call(http.StatusNoContent, "DELETE", runPath("d", run), "")
	}
	for _, pattern := range []string{"warehouse.duckdb", "*.wal", "scratch/*", "logs/d/*"} {
		if left, _ := filepath.Glob(filepath.Join(home, pattern)); len(left) > 0 {
			t.Errorf("there is still %s", left)
		}
	}
}

func TestClearedItemsGoWhenABranchPassesOverTheirTask(t *testing.T) {
	t.Parallel()
	p := newProject(t, "way", "left", "dags/d.yaml", `
tasks:
  way: {bash: cat way}
  choose: {branch: "{{ ref('way') }}"}
  left: {bash: "true", expand: [1, 2], depends_on: choose}
  right: {empty: true, depends_on: choose}
`)
	s := p.serve()
	run := s.trigger("d")
	s.awaitRun("d", run, "success")
	p.write("way", "right")
	s.call(http.StatusOK, "POST", runPath("d", run)+"/clear", `{"dry_run": false}`)
	s.awaitRun("d", run, "success")
	if skipped := s.call(http.StatusOK, "GET", runPath("d", run)+"/taskInstances?state=skipped", "")["total_entries"]; skipped != 1.0 {
		t.Errorf("%v tasks are skipped, want 1", skipped)
	}
}

func TestARunThatCannotGoOnLeavesNoTaskRunning(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pintail.yaml", "pools: {p: 1}", "dags/d.yaml", "tasks: {slow: {bash: "+gatedScript+", pool: p}}")
	s := p.serve()
	run := s.trigger("d")
	p.awaitFile("slow.tries")
	s.kill()
	p.write("pintail.yaml", "pools: {other: 1}")
	p.serve().awaitRun("d", run, "failed")
	if state := p.run(0, "runs", run).Tasks["slow"].State; state != "failed" {
		t.Errorf("the task is %s", state)
	}
}

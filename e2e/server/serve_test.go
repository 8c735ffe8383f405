package server

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestCatchUpRunsEverySlotOnceAndOtherwiseTheLatest(t *testing.T) {
	t.Parallel()
	start := time.Now().UTC().AddDate(0, 0, -2)
	const text = "schedule: '@daily'\nstart_date: %s\ncatchup: %t\ntasks: {a: {bash: 'echo {{ ds }} >> {{ dag.dag_id }}.txt'}}"
	p := harness.NewProject(t, "dags/all.yaml", fmt.Sprintf(text, start.Format(time.DateOnly), true), "dags/latest.yaml", fmt.Sprintf(text, start.Format(time.DateOnly), false))
	s := p.Serve()
	s.AwaitSuccesses("all", 3)
	s.AwaitSuccesses("latest", 1)
	if p.DatabaseURL == "" {
		harness.ExpectAll(t, p.Says(1, "serve", "--listen", "127.0.0.1:0"), "already using")
	}
	s.Kill()

	s = p.Serve()
	s.AwaitRun("latest", s.Trigger("latest"), "success")
	day := func(n int) string { return start.AddDate(0, 0, n).Format(time.DateOnly) + "\n" }
	if all, latest := p.Read("all.txt"), p.Read("latest.txt"); all != day(0)+day(1)+day(2) || latest != day(2)+day(2) {
		t.Errorf("with catch-up:\n%swithout, and one manual run:\n%s", all, latest)
	}
}

func TestEachSlotAppendsOnceThroughCrashes(t *testing.T) {
	t.Parallel()
	const slots = 40
	p := harness.NewProject(t, "dags/d.yaml", fmt.Sprintf(`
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
		crashing := p.Start("serve", "--listen", "127.0.0.1:0")
		crashing.AwaitMessage("msg=serving")
		time.Sleep(time.Duration(i*17) * time.Millisecond)
		_ = crashing.Process.Kill()
		crashing.Expect(-1)
	}
	last := p.Start("serve", "--listen", "127.0.0.1:0")
	harness.Eventually(t, "every slot", func() bool {
		if p.Stored("SELECT count(*) FROM runs WHERE state = 'failed'") != "0" {
			t.Fatalf("a run failed:\n%s", &last.Stderr)
		}
		return len(harness.Decode[[]harness.Report](p.Start("runs", "--json", "--state", "success").Expect(0))) == slots
	})
	_ = last.Process.Signal(syscall.SIGTERM)
	last.Expect(0)
	p.ExpectRows("SELECT count(*) AS n, count(DISTINCT day) AS days FROM events", fmt.Sprintf(`[{"n":%d,"days":%d}]`, slots*100, slots))
}

func TestAfterACrashAShellTaskUsesARetry(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks:\n  spare: {bash: "+harness.GatedScript+", retries: 1}\n  none: {bash: "+harness.GatedScript+"}\n")
	s := p.Serve()
	run := s.Trigger("d")
	p.AwaitFile("spare.tries")
	p.AwaitFile("none.tries")
	s.Kill()
	p.AwaitNoChildren()
	p.Write("dags/d.yaml", "tasks: {other: {empty: true}}")
	p.Write("go", "")

	s = p.Serve()
	s.AwaitRun("d", run, "failed")
	got := p.Run(0, "runs", run)
	if got.Tasks["spare"].State != "success" || got.Tasks["spare"].TryNumber != 2 || got.Tasks["none"].State != "failed" || p.Read("none.tries") != "x\n" {
		t.Errorf("got %+v", got.Tasks)
	}
}

func TestADrainLetsRunningTasksFinish(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks:\n  first: {bash: "+harness.GatedScript+"}\n  second: {bash: touch second, depends_on: first}\n")
	s := p.Serve()
	run := s.Trigger("d")
	p.AwaitFile("first.tries")
	_ = s.Process.Process.Signal(syscall.SIGTERM)
	s.Process.AwaitMessage("stopping")
	p.Write("go", "")
	s.Process.Expect(0)
	got := p.Run(0, "runs", run)
	// In a cluster, either this leader or the next records the first task and queues the second.
	recorded := got.Tasks["first"].State == "success" && got.Tasks["second"].State == ""
	if p.DatabaseURL != "" {
		first, second := got.Tasks["first"], got.Tasks["second"]
		// A worker does not announce the start of a task that ends at once, so that may still be queued.
		unrecorded := (first.State == "queued" || first.State == "running") && second.State == ""
		recorded = first.TryNumber == 1 && (first.State == "success" && (second.State == "" || second.State == "queued") || unrecorded)
	}
	if got.State != "running" || !recorded || p.Has("second") {
		t.Errorf("after the drain: %+v", got)
	}
	p.Serve().AwaitRun("d", run, "success")
	if tries := p.Read("first.tries"); tries != "x\n" {
		t.Errorf("the first task ran again: %q", tries)
	}
}

func TestTasksAreClearedAndMarkedWhileTheyRun(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+harness.GatedScript+"}\n  after: {bash: test -e fixed, depends_on: slow}\n  last: {empty: true, depends_on: after}")
	s := p.Serve()
	run := s.Trigger("d")
	p.AwaitFile("slow.tries")
	s.Call(http.StatusOK, "POST", "/api/v2/dags/d/clearTaskInstances", `{"dry_run": false, "only_failed": false, "task_ids": ["slow"], "dag_run_id": "`+run+`"}`)
	harness.Eventually(t, "a second try", func() bool { return p.Read("slow.tries") == "x\nx\n" })
	s.Call(http.StatusOK, "PATCH", harness.RunPath("d", run)+"/taskInstances/slow", `{"new_state": "success"}`)
	s.AwaitRun("d", run, "failed")
	p.AwaitNoChildren()

	p.Write("fixed", "")
	s.Call(http.StatusOK, "POST", harness.RunPath("d", run)+"/clear", `{"dry_run": false, "only_failed": true}`)
	s.AwaitRun("d", run, "success")
	if tries := p.Read("slow.tries"); tries != "x\nx\n" {
		t.Errorf("the marked task ran again: %q", tries)
	}

	cancelled := s.Trigger("d")
	s.AwaitTask("d", cancelled, "slow", "running")
	s.Call(http.StatusOK, "PATCH", harness.RunPath("d", cancelled), `{"state": "failed"}`)
	s.AwaitTask("d", cancelled, "slow", "failed")
}

func TestDependsOnPastHoldsARunUntilTheOneBeforeIsMended(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `
schedule: "@daily"
start_date: 2025-01-01
end_date: 2025-01-03
catchup: true
tasks:
  step: {bash: "test -e fixed; echo {{ ds }} >> done", depends_on_past: true}
`)
	s := p.Serve()
	const first, second = "scheduled__2025-01-01T00:00:00+00:00", "scheduled__2025-01-02T00:00:00+00:00"
	s.Process.AwaitMessage("depends_on_past")
	s.AwaitRun("d", second, "running")
	p.Write("fixed", "")
	s.Call(http.StatusOK, "POST", harness.RunPath("d", first)+"/clear", `{"dry_run": false}`)
	s.AwaitSuccesses("d", 3)
	if done := p.Read("done"); done != "2025-01-01\n2025-01-02\n2025-01-03\n" {
		t.Errorf("the days ran as\n%s", done)
	}
}

func TestTablesAndFilesStartTheDAGsThatWaitForThem(t *testing.T) {
	t.Parallel()
	const both = "[table://duckdb_default/orders, out/orders.csv]"
	p := harness.NewProject(t,
		"dags/table.yaml", "tasks: {a: {transform: SELECT 1 AS n, output_table: Orders}}",
		"dags/file.yaml", "tasks: {a: {export: orders, to: out/orders.csv}}",
		"dags/all.yaml", "schedule: {assets: "+both+"}\ntasks: {a: {bash: echo x >> all.txt}}",
		"dags/any.yaml", "schedule: {any_asset: "+both+"}\ntasks: {a: {empty: true}}")
	s := p.Serve()
	s.AwaitRun("table", s.Trigger("table"), "success")
	s.AwaitSuccesses("any", 1)
	if runs := s.Call(http.StatusOK, "GET", "/api/v2/dags/all/dagRuns", "")["total_entries"]; runs != 0.0 {
		t.Errorf("one asset of two made %v runs", runs)
	}
	p.Run(0, "run", "file") // Another process's events count too.
	s.AwaitSuccesses("any", 2)
	s.AwaitSuccesses("all", 1)
}

func TestWaitingTasksHoldNoSlotsAndKeepTheirDeadlines(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "pintail.yaml", "pools: {one: 1}", "dags/d.yaml", `
max_active_tasks: 2
tasks:
  many: {wait: {path: never}, expand: "{{ range(200) | list }}", poke_interval: 1h, timeout: 3s, soft_fail: true, pool: one}
  work: {bash: touch worked, pool: one, priority_weight: 0}
`)
	s := p.Serve()
	run := s.Trigger("d")
	s.AwaitTask("d", run, "work", "success")
	s.Kill()
	s = p.Serve()
	s.AwaitRun("d", run, "success")
	if state := p.Run(0, "runs", run).Tasks["many"].State; state != "skipped" {
		t.Errorf("the waiting tasks are %s", state)
	}
}

func TestATriggeredRunGoesOnWithOrWithoutAServer(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/child.yaml", "params: {n: 1}\ntasks: {a: {bash: 'echo {{ params.n }} >> seen'}}",
		"dags/parent.yaml", "tasks: {a: {trigger: child, params: {n: 7}, wait_for_completion: true}}")
	p.Run(0, "run", "parent")
	s := p.Serve()
	s.AwaitRun("parent", s.Trigger("parent"), "success")
	p.Run(0, "run", "parent")
	if seen := p.Read("seen"); seen != "7\n7\n7\n" {
		t.Errorf("the child saw %q", seen)
	}
}

func TestSavedFilesAreLiveAndABrokenOneHarmsNoOther(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/good.yaml", "tasks: {a: {empty: true}}")
	s := p.Serve()
	count := func(path string, want float64) {
		harness.Eventually(t, path, func() bool { return s.Call(http.StatusOK, "GET", path, "")["total_entries"] == want })
	}
	p.Write("dags/deep/new.yaml", "tasks:\n  a: {bsah: x}")
	count("/api/v2/importErrors", 1)
	s.AwaitRun("good", s.Trigger("good"), "success")
	p.Write("dags/deep/new.yaml", "tasks:\n  a: {bash: 'true'}")
	count("/api/v2/importErrors", 0)
	s.AwaitRun("new", s.Trigger("new"), "success")
}

func TestARunForLaterDoesNotHoldUpTheSchedule(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "schedule: '@once'\npaused: true\ntasks: {a: {empty: true}}")
	s := p.Serve()
	for _, wait := range []time.Duration{time.Hour, time.Second} {
		s.Call(http.StatusOK, "POST", "/api/v2/dags/d/dagRuns", `{"logical_date": null, "run_after": "`+time.Now().Add(wait).Format(time.RFC3339Nano)+`"}`)
	}
	s.Call(http.StatusOK, "PATCH", "/api/v2/dags/d", `{"is_paused": false}`)
	s.AwaitSuccesses("d", 2)
}

func TestCancellingABackfillFailsRunsThatWaitTheirTurn(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `
schedule: "@daily"
paused: true
tasks:
  fixed: {transform: SELECT 1 AS n, output_table: shared}
  slow: {bash: `+harness.GatedScript+`, depends_on: fixed}
`)
	s := p.Serve()
	s.Call(http.StatusOK, "POST", "/api/v2/backfills", `{"dag_id": "d", "from_date": "2025-01-01T00:00:00Z", "to_date": "2025-01-04T00:00:00Z"}`)
	p.AwaitFile("slow.tries")
	s.Call(http.StatusOK, "PUT", "/api/v2/backfills/1/cancel", "")
	p.Write("go", "")
	s.AwaitSuccesses("d", 1)
	if failed := s.Call(http.StatusOK, "GET", "/api/v2/dags/d/dagRuns?state=failed", "")["total_entries"]; failed != 3.0 {
		t.Errorf("%v runs were cancelled, want 3", failed)
	}
}

func TestARunHearsThatItsPoolHasChanged(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "default_args: {pool: p}\ntasks:\n  a: {bash: "+harness.GatedScript+"}\n  b: {bash: "+harness.GatedScript+"}\n  c: {bash: "+harness.GatedScript+"}")
	s := p.Serve()
	s.Call(http.StatusCreated, "POST", "/api/v2/pools", `{"name": "p", "slots": 1}`)
	run := s.Trigger("d")
	p.AwaitFile("a.tries")
	s.Call(http.StatusOK, "PATCH", "/api/v2/pools/p?update_mask=slots", `{"slots": 2}`)
	p.AwaitFile("b.tries")
	s.Call(http.StatusNoContent, "DELETE", "/api/v2/pools/p", "")
	p.AwaitFile("c.tries")
	p.Write("go", "")
	s.AwaitRun("d", run, "success")
}

func TestItemsClearedWhileTheyRunAreListedAfresh(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "word", "old", "dags/d.yaml", `
tasks:
  list: {bash: cat word}
  each:
    expand: "{{ [ref('list')] }}"
    bash: 'trap "sleep 0.5; exit 1" TERM; echo {{ item }} >> seen; until [ -e go ]; do sleep 0.01 & wait; done'
`)
	s := p.Serve()
	run := s.Trigger("d")
	p.AwaitFile("seen")
	p.Write("word", "new")
	s.Call(http.StatusOK, "POST", harness.RunPath("d", run)+"/clear", `{"dry_run": false}`)
	p.Write("go", "")
	s.AwaitRun("d", run, "success")
	if seen := p.Read("seen"); seen != "old\nnew\n" {
		t.Errorf("the items were %q", seen)
	}
}

func TestARunMarkedSuccessNeverFails(t *testing.T) {
	t.Parallel()
	s := harness.NewProject(t, "dags/d.yaml", "tasks: {slow: {bash: "+harness.GatedScript+"}}").Serve()
	run := s.Trigger("d")
	s.AwaitFile("slow.tries")
	s.Call(http.StatusOK, "PATCH", harness.RunPath("d", run), `{"state": "success"}`)
	s.Process.AwaitMessage("run ended")
	if log := s.Process.Stderr.String(); !regexp.MustCompile(`run ended.*state=success`).MatchString(log) {
		t.Error("the run failed first")
	}
}

func TestDeletingARunLeavesNothingAndMakesNoDatabase(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks:\n  a: {transform: SELECT 1 AS n}\n  b: {bash: echo x; test -e fixed, depends_on: a}")
	s := p.Serve()
	failed := s.Trigger("d")
	s.AwaitRun("d", failed, "failed")
	p.Write("fixed", "")
	succeeded := s.Trigger("d")
	s.AwaitRun("d", succeeded, "success")
	home := filepath.Join(p.Dir, ".pintail")
	logs, _ := filepath.Glob(filepath.Join(home, "logs", "d", "*"))
	for _, folder := range logs {
		p.Write(".pintail/scratch/"+filepath.Base(folder)+"/left", "")
	}
	warehouse := filepath.Join(home, "warehouse.duckdb")
	if err := errors.Join(os.Remove(warehouse), os.RemoveAll(warehouse+".wal")); err != nil || len(logs) != 2 {
		t.Fatal(err, logs)
	}
	for _, run := range []string{failed, succeeded} {
		s.Call(http.StatusNoContent, "DELETE", harness.RunPath("d", run), "")
	}
	for _, pattern := range []string{"warehouse.duckdb", "*.wal", "scratch/*", "logs/d/*"} {
		if left, _ := filepath.Glob(filepath.Join(home, pattern)); len(left) > 0 {
			t.Errorf("there is still %s", left)
		}
	}
}

func TestClearedItemsGoWhenABranchPassesOverTheirTask(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "way", "left", "dags/d.yaml", `
tasks:
  way: {bash: cat way}
  choose: {branch: "{{ ref('way') }}"}
  left: {bash: "true", expand: [1, 2], depends_on: choose}
  right: {empty: true, depends_on: choose}
`)
	s := p.Serve()
	run := s.Trigger("d")
	s.AwaitRun("d", run, "success")
	p.Write("way", "right")
	s.Call(http.StatusOK, "POST", harness.RunPath("d", run)+"/clear", `{"dry_run": false}`)
	s.AwaitRun("d", run, "success")
	if skipped := s.Call(http.StatusOK, "GET", harness.RunPath("d", run)+"/taskInstances?state=skipped", "")["total_entries"]; skipped != 1.0 {
		t.Errorf("%v tasks are skipped, want 1", skipped)
	}
}

func TestARunThatCannotGoOnLeavesNoTaskRunning(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "pintail.yaml", "pools: {p: 1}", "dags/d.yaml", "tasks: {slow: {bash: "+harness.GatedScript+", pool: p}}")
	s := p.Serve()
	run := s.Trigger("d")
	p.AwaitFile("slow.tries")
	s.Kill()
	p.Write("pintail.yaml", "pools: {other: 1}")
	p.Serve().AwaitRun("d", run, "failed")
	if state := p.Run(0, "runs", run).Tasks["slow"].State; state != "failed" {
		t.Errorf("the task is %s", state)
	}
}

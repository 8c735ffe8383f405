package server

import (
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestBackfillWritesEveryMonthOnce(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/months.yaml", `schedule: "@monthly"
tasks:
  month:
    transform: SELECT CAST({{ ds }} AS DATE) AS month, range AS n FROM range(10)
    output_table: months
    if_exists: replace_where
    where: month = '{{ ds }}'
`)
	months := []string{"months", "--from", "2010-01-01", "--to", "2019-12-01", "--max-active-runs", "16"}
	p.ExpectBackfill(0, 120, 0, months...)
	p.ExpectBackfill(0, 0, 0, months...)
	p.Start("pause", "months").Expect(0)
	s := p.Serve()
	remote := s.Remote()
	remote.ExpectBackfill(0, 120, 0, append(months, "--redo", "completed")...)
	remote.ExpectRows("SELECT count(DISTINCT month) AS months, count(*) AS n FROM months", `[{"months":120,"n":1200}]`)
	firstTries := s.Call(http.StatusOK, "GET", "/api/v2/dags/months/dagRuns/~/taskInstances?try_number=1", "")["total_entries"]
	if runs := harness.Decode[[]any](remote.Start("runs", "months", "--json").Expect(0)); len(runs) != 240 || firstTries != 240.0 {
		t.Errorf("there are %d runs, and %v tasks with one try; want 240 of each", len(runs), firstTries)
	}
}

func TestBackfillPicksAndRedoesDates(t *testing.T) {
	t.Parallel()
	const text = "schedule: '@daily'\ntimezone: Asia/Tokyo\nend_date: 2020-06-01\nparams: {word: hi}\n" +
		"tasks: {a: {bash: 'test {{ ds }} != 2020-01-02 -o -e fixed && echo {{ params.word }} >> words'}}"
	harness.InEachSetting(t, []string{"dags/days.yaml", text}, func(t *testing.T, p, at *harness.Project) {
		days := []string{"days", "--from-date", "2020-01-01", "--end", "2020-01-03", "-p", "word=quack"}
		planned := harness.Decode[[]map[string]string](at.Start(append([]string{"backfill", "--json", "--dry-run", "--backwards"}, days...)...).Expect(0))
		if len(planned) != 3 || planned[0]["logical_date"] != "2020-01-02T15:00:00Z" {
			t.Errorf("the dry run lists %v", planned)
		}
		harness.ExpectAll(t, at.ExpectBackfill(1, 2, 1, days...).Stderr.String(), "backfill 1: ", "--redo failed")
		p.Write("fixed", "")
		at.ExpectBackfill(0, 1, 0, append(days, "--reprocess-behavior", "failed")...)
		if got := strings.Count(p.Read("words"), "quack"); got != 3 {
			t.Errorf("%d runs wrote the param, want 3", got)
		}
		harness.ExpectAll(t, at.Says(0, "backfill", "list"), "2 succeeded, 1 failed")
		harness.ExpectAll(t, at.Says(2, "backfill", "cancel", "1"), "already ended")
		harness.ExpectAll(t, at.Says(2, "backfill", "cancel", "9"), "not found")
		harness.ExpectAll(t, at.Says(2, "backfill", "days", "--from", "2020-02-01", "--to", "2020-01-01"), "ends before it starts")
		harness.ExpectAll(t, at.Says(2, "backfill", "dayz", "--from", "2020-01-01", "--to", "2020-01-01"), "dayz")
	})
}

func TestInterruptCancelsABackfill(t *testing.T) {
	t.Parallel()
	const text = "schedule: '@daily'\nend_date: 2020-06-01\n" +
		"tasks: {a: {bash: 'touch began{{ ds }}; until test -e go; do sleep 0.02; done'}}"
	harness.InEachSetting(t, []string{"dags/days.yaml", text}, func(t *testing.T, p, at *harness.Project) {
		c := at.Start("backfill", "days", "--from", "2020-01-01", "--to", "2020-01-05", "--max-active-runs", "1")
		p.AwaitFile("began2020-01-01")
		c.AwaitMessage("1 running")
		if err := c.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		c.AwaitMessage("4 cancelled")
		p.Write("go", "")
		c.Expect(1)
		harness.Eventually(t, "the first run to end", func() bool {
			return strings.Contains(at.Says(0, "backfill", "list", "days"), "1 succeeded, 4 cancelled")
		})
		harness.ExpectAll(t, at.Says(0, "backfill", "list", "days", "--json"), `"state":"cancelled"`)
		at.ExpectBackfill(0, 5, 0, "resume", "1")
		harness.ExpectAll(t, at.Says(2, "backfill", "resume", "1"), "no cancelled runs")
	})
}

func TestAKilledBackfillIsTakenUpAgain(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/days.yaml", "schedule: '@daily'\ntasks: {a: {retries: 1, retry_delay: 1ms, bash: 'touch began; until test -e go; do sleep 0.02; done'}}")
	days := []string{"backfill", "days", "--from", "2020-01-01", "--to", "2020-01-03", "--max-active-runs", "1"}
	killed := p.Start(days...)
	p.AwaitFile("began")
	_, _ = killed.Process.Kill(), killed.Wait()
	p.Write("go", "")
	harness.ExpectAll(t, p.Says(0, days...), "nothing to run", "backfill follow 1")
	p.ExpectBackfill(0, 3, 0, "follow", "1")
}

func TestBackfillSaysWhenItWaitsOnThePast(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/days.yaml", "schedule: '@daily'\ntasks: {a: {bash: 'false', depends_on_past: true}}")
	harness.ExpectAll(t, p.ExpectBackfill(1, 0, 1, "days", "--from", "2020-01-01", "--to", "2020-01-03").Stderr.String(), "depends_on_past")
}

func TestTriggerQueuesARunUntilAServerCanStartIt(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/one.yaml", "tasks: {a: {bash: 'true'}}", "dags/two.yaml", "tasks: {a: {bash: 'true'}}", "dags/broken.yaml", "tasks: [")
	p.Start("pause", "one").Expect(0)
	harness.ExpectAll(t, p.Says(0, "dags"), "one ", "true", "broken.yaml:")
	harness.ExpectAll(t, p.Says(0, "trigger", "one", "--run-id", "first", "--json"), `"state":"queued"`, "is paused", "No server is up")
	harness.ExpectAll(t, p.Says(2, "trigger", "one", "--run-id", "first"), "first")
	harness.ExpectAll(t, p.Says(2, "trigger", "onr"), `"one"`)
	s := p.Serve()
	p.Start("unpause", "one").Expect(0)
	s.AwaitRun("one", "first", "success")
	p.Run(0, "trigger", "two", "--run-id", "first", "--wait")
	harness.ExpectAll(t, p.Says(2, "logs", "first"), "several DAGs", "two/first")
	p.Run(0, "runs", "one/first")
}

func TestRemoteCommandsPrintWhatLocalOnesDo(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/broken.yaml", "tasks: [", "dags/often.yaml", "schedule: 90m\nstart_date: 2100-01-01\ntasks: {a: {bash: 'true'}}",
		"dags/ducks.yaml", `params: {n: 1}
tasks:
  table: {transform: "SELECT {{ params.n }} AS n, 12345678901234567890.12 AS big", output_table: ducks}
  rows: {sql: "SELECT 1 AS one"}
  gate: {bash: 'printf "first\n\n  second\n"; test -e open'}
`)
	remote := p.Serve().Remote()
	failed := remote.Start("run", "ducks", "--param", "n=7").Expect(1)
	harness.ExpectAll(t, failed.Stdout.String(), "1 row → ducks", "one = 1", "Failed after")
	harness.ExpectAll(t, failed.Stderr.String(), "gate failed:", "  second", "retry manual__")
	p.Write("open", "")
	if tasks := remote.Run(0, "retry", "ducks").Tasks; tasks["gate"].TryNumber != 2 || tasks["table"].TryNumber != 1 {
		t.Errorf("after a retry the tasks are %v", tasks)
	}
	runID := remote.Run(0, "trigger", "ducks", "--wait", "--logical-date", "2020-01-01").RunID
	for _, args := range [][]string{
		{"dags"}, {"runs", "--json"}, {"runs", "ducks", "-n", "1", "--json"}, {"runs", "--state", "failed"}, {"runs", runID}, {"logs", runID}, {"pause", "often"},
		{"query", "SELECT *, [1, 2] AS l, NULL AS z, DATE '2020-01-02' AS d FROM ducks"}, {"query", "SELECT * FROM range(25000)"},
	} {
		for _, format := range []string{"--json=false", "--json"} {
			args := append([]string{format}, args...)
			here, there := p.Start(args...).Expect(0).Stdout.String(), remote.Start(args...).Expect(0).Stdout.String()
			if strings.Replace(here, ".pintail/warehouse.duckdb", "duckdb_default", 1) != there {
				t.Errorf("%v prints here:\n%.900s\nand remotely:\n%.900s", args, here, there)
			}
		}
	}
	harness.ExpectAll(t, remote.Says(0, "dags"), "broken.yaml:2:1")
	harness.ExpectAll(t, remote.Says(1, "query", "SELECT * FROM geese"), "geese")
	harness.ExpectAll(t, remote.Says(2, "run", "ducks", "-p", "m=1"), `unknown param "m"`)
	harness.ExpectAll(t, remote.Says(2, "run", "ducks", "-p", "n=many"), `"n"`)
	harness.ExpectAll(t, remote.Says(2, "logs", "geese"), `no run "geese"`)
}

func TestRemoteSettings(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "pintail.yaml", "")
	remote := p.Serve().Remote()
	remote.Start("connections", "add", "lake", "postgres://old:hunter2hunter2@Host:1/db?a=b").Expect(0)
	if said := remote.Says(0, "connections", "get", "lake") + remote.Says(0, "connections", "list"); strings.Contains(said, "hunter2") {
		t.Errorf("the password is shown: %s", said)
	}
	remote.Start("connections", "add", "lake", "duckdb://lake.duckdb").Expect(0)
	remote.Start("connections", "test", "lake").Expect(0)
	got, want := harness.Decode[any](p.Start("connections", "get", "lake", "--json").Expect(0)), harness.Decode[any](remote.Start("connections", "get", "lake", "--json").Expect(0))
	if !reflect.DeepEqual(got, want) || got.(map[string]any)["login"] == "old" {
		t.Errorf("the connection is %v here, and %v remotely", got, want)
	}
	for _, value := range []string{"2", "3"} {
		remote.Start("variables", "set", "a b/c?d", value).Expect(0)
		remote.Start("pools", "set", "pond", value).Expect(0)
	}
	harness.ExpectAll(t, remote.Says(0, "variables", "get", "a b/c?d"), "3")
	harness.ExpectAll(t, remote.Says(0, "pools", "get", "pond", "--json"), `"slots":3`)
	for family, name := range map[string]string{"connections": "lake", "variables": "a b/c?d", "pools": "pond"} {
		harness.ExpectAll(t, remote.Says(0, family, "list"), name)
		remote.Start(family, "delete", name).Expect(0)
		harness.ExpectAll(t, remote.Says(1, family, "delete", name), "there is no")
		remote.Start(family, "get", name).Expect(1)
	}
	remote.Start("connections", "test", "lake").Expect(1)
}

func TestRemoteCommandsSayWhyTheyCannotWork(t *testing.T) {
	t.Parallel()
	s := harness.NewProject(t, "dags/one.yaml", "tasks: {a: {bash: 'true'}}").Serve()
	remote := s.Remote()
	for _, args := range [][]string{{"users", "list"}, {"run", "dags/one.yaml"}, {"run", "one", "--task", "a"}, {"variables", "get", "a", "--show-secrets"}} {
		harness.ExpectAll(t, remote.Says(2, args...), "unset PINTAIL_URL")
	}
	remote.Env = append(remote.Env, "PINTAIL_TOKEN=")
	harness.ExpectAll(t, remote.Says(2, "dags"), "PINTAIL_TOKEN is not")
	remote.Env = append(remote.Env, "PINTAIL_TOKEN=wrong")
	harness.ExpectAll(t, remote.Says(1, "dags"), "refuses PINTAIL_TOKEN")
	s.Kill()
	harness.ExpectAll(t, remote.Says(1, "pools", "delete", "pond"), "cannot reach the server")
}

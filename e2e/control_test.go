package e2e

import (
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
)

type backfillReport struct {
	ID    int
	State string
	Runs  map[string]int
}

func (p *project) expectBackfill(status, succeeded, failed int, args ...string) *process {
	p.t.Helper()
	c := p.start(append([]string{"backfill", "--json"}, args...)...).expect(status)
	if runs := decode[backfillReport](c).Runs; runs["success"] != succeeded || runs["failed"] != failed {
		p.t.Errorf("backfill %v has the runs %v, want %d successes and %d failures", args, runs, succeeded, failed)
	}
	return c
}

func (p *project) says(status int, args ...string) string {
	p.t.Helper()
	c := p.start(args...).expect(status)
	return c.stdout.String() + c.stderr.String()
}

// remote gives an empty folder whose commands go to the server. It must stay empty.
func (s *server) remote() *project {
	p := newProject(s.t)
	p.databaseURL = ""
	p.env = append(p.env, "PINTAIL_URL="+s.url, "PINTAIL_TOKEN="+s.token)
	s.t.Cleanup(func() {
		if _, err := os.Stat(p.path(".pintail")); err == nil {
			s.t.Error("a remote command made a local home")
		}
	})
	return p
}

// inEachSetting runs a test with no server, beside one, and against a remote one.
// Commands go to at, and the files are in p.
func inEachSetting(t *testing.T, files []string, test func(t *testing.T, p, at *project)) {
	for name, prepare := range map[string]func(*project) *project{
		"alone":  func(p *project) *project { return p },
		"served": func(p *project) *project { return p.serve().project },
		"remote": func(p *project) *project { return p.serve().remote() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files...)
			test(t, p, prepare(p))
		})
	}
}

func TestBackfillWritesEveryMonthOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/months.yaml", `schedule: "@monthly"
tasks:
  month:
    transform: SELECT CAST({{ ds }} AS DATE) AS month, range AS n FROM range(10)
    output_table: months
    if_exists: replace_where
    where: month = '{{ ds }}'
`)
	months := []string{"months", "--from", "2010-01-01", "--to", "2019-12-01", "--max-active-runs", "16"}
	p.expectBackfill(0, 120, 0, months...)
	p.expectBackfill(0, 0, 0, months...)
	p.start("pause", "months").expect(0)
	s := p.serve()
	remote := s.remote()
	remote.expectBackfill(0, 120, 0, append(months, "--redo", "completed")...)
	remote.expectRows("SELECT count(DISTINCT month) AS months, count(*) AS n FROM months", `[{"months":120,"n":1200}]`)
	firstTries := s.call(http.StatusOK, "GET", "/api/v2/dags/months/dagRuns/~/taskInstances?try_number=1", "")["total_entries"]
	if runs := decode[[]any](remote.start("runs", "months", "--json").expect(0)); len(runs) != 240 || firstTries != 240.0 {
		t.Errorf("there are %d runs, and %v tasks with one try; want 240 of each", len(runs), firstTries)
	}
}

func TestBackfillPicksAndRedoesDates(t *testing.T) {
	t.Parallel()
	const text = "schedule: '@daily'\ntimezone: Asia/Tokyo\nend_date: 2020-06-01\nparams: {word: hi}\n" +
		"tasks: {a: {bash: 'test {{ ds }} != 2020-01-02 -o -e fixed && echo {{ params.word }} >> words'}}"
	inEachSetting(t, []string{"dags/days.yaml", text}, func(t *testing.T, p, at *project) {
		days := []string{"days", "--from-date", "2020-01-01", "--end", "2020-01-03", "-p", "word=quack"}
		planned := decode[[]map[string]string](at.start(append([]string{"backfill", "--json", "--dry-run", "--backwards"}, days...)...).expect(0))
		if len(planned) != 3 || planned[0]["logical_date"] != "2020-01-02T15:00:00Z" {
			t.Errorf("the dry run lists %v", planned)
		}
		expectAll(t, at.expectBackfill(1, 2, 1, days...).stderr.String(), "backfill 1: ", "--redo failed")
		p.write("fixed", "")
		at.expectBackfill(0, 1, 0, append(days, "--reprocess-behavior", "failed")...)
		if got := strings.Count(p.read("words"), "quack"); got != 3 {
			t.Errorf("%d runs wrote the param, want 3", got)
		}
		expectAll(t, at.says(0, "backfill", "list"), "2 succeeded, 1 failed")
		expectAll(t, at.says(2, "backfill", "cancel", "1"), "already ended")
		expectAll(t, at.says(2, "backfill", "cancel", "9"), "not found")
		expectAll(t, at.says(2, "backfill", "days", "--from", "2020-02-01", "--to", "2020-01-01"), "ends before it starts")
		expectAll(t, at.says(2, "backfill", "dayz", "--from", "2020-01-01", "--to", "2020-01-01"), "dayz")
	})
}

func TestInterruptCancelsABackfill(t *testing.T) {
	t.Parallel()
	const text = "schedule: '@daily'\nend_date: 2020-06-01\n" +
		"tasks: {a: {bash: 'touch began{{ ds }}; until test -e go; do sleep 0.02; done'}}"
	inEachSetting(t, []string{"dags/days.yaml", text}, func(t *testing.T, p, at *project) {
		c := at.start("backfill", "days", "--from", "2020-01-01", "--to", "2020-01-05", "--max-active-runs", "1")
		p.awaitFile("began2020-01-01")
		c.awaitMessage("1 running")
		if err := c.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		c.awaitMessage("4 cancelled")
		p.write("go", "")
		c.expect(1)
		eventually(t, "the first run to end", func() bool {
			return strings.Contains(at.says(0, "backfill", "list", "days"), "1 succeeded, 4 cancelled")
		})
		expectAll(t, at.says(0, "backfill", "list", "days", "--json"), `"state":"cancelled"`)
		at.expectBackfill(0, 5, 0, "resume", "1")
		expectAll(t, at.says(2, "backfill", "resume", "1"), "no cancelled runs")
	})
}

func TestAKilledBackfillIsTakenUpAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/days.yaml", "schedule: '@daily'\ntasks: {a: {retries: 1, retry_delay: 1ms, bash: 'touch began; until test -e go; do sleep 0.02; done'}}")
	days := []string{"backfill", "days", "--from", "2020-01-01", "--to", "2020-01-03", "--max-active-runs", "1"}
	killed := p.start(days...)
	p.awaitFile("began")
	_, _ = killed.Process.Kill(), killed.Wait()
	p.write("go", "")
	expectAll(t, p.says(0, days...), "nothing to run", "backfill follow 1")
	p.expectBackfill(0, 3, 0, "follow", "1")
}

func TestBackfillSaysWhenItWaitsOnThePast(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/days.yaml", "schedule: '@daily'\ntasks: {a: {bash: 'false', depends_on_past: true}}")
	expectAll(t, p.expectBackfill(1, 0, 1, "days", "--from", "2020-01-01", "--to", "2020-01-03").stderr.String(), "depends_on_past")
}

func TestTriggerQueuesARunUntilAServerCanStartIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/one.yaml", "tasks: {a: {bash: 'true'}}", "dags/two.yaml", "tasks: {a: {bash: 'true'}}", "dags/broken.yaml", "tasks: [")
	p.start("pause", "one").expect(0)
	expectAll(t, p.says(0, "dags"), "one ", "true", "broken.yaml:")
	expectAll(t, p.says(0, "trigger", "one", "--run-id", "first", "--json"), `"state":"queued"`, "is paused", "No server is up")
	expectAll(t, p.says(2, "trigger", "one", "--run-id", "first"), "first")
	expectAll(t, p.says(2, "trigger", "onr"), `"one"`)
	s := p.serve()
	p.start("unpause", "one").expect(0)
	s.awaitRun("one", "first", "success")
	p.run(0, "trigger", "two", "--run-id", "first", "--wait")
	expectAll(t, p.says(2, "logs", "first"), "several DAGs", "two/first")
	p.run(0, "runs", "one/first")
}

func TestRemoteCommandsPrintWhatLocalOnesDo(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/broken.yaml", "tasks: [", "dags/often.yaml", "schedule: 90m\nstart_date: 2100-01-01\ntasks: {a: {bash: 'true'}}",
		"dags/ducks.yaml", `params: {n: 1}
tasks:
  table: {transform: "SELECT {{ params.n }} AS n, 12345678901234567890.12 AS big", output_table: ducks}
  rows: {sql: "SELECT 1 AS one"}
  gate: {bash: 'printf "first\n\n  second\n"; test -e open'}
`)
	remote := p.serve().remote()
	failed := remote.start("run", "ducks", "--param", "n=7").expect(1)
	expectAll(t, failed.stdout.String(), "1 row → ducks", "one = 1", "Failed after")
	expectAll(t, failed.stderr.String(), "gate failed:", "  second", "retry manual__")
	p.write("open", "")
	if tasks := remote.run(0, "retry", "ducks").Tasks; tasks["gate"].TryNumber != 2 || tasks["table"].TryNumber != 1 {
		t.Errorf("after a retry the tasks are %v", tasks)
	}
	runID := remote.run(0, "trigger", "ducks", "--wait", "--logical-date", "2020-01-01").RunID
	for _, args := range [][]string{
		{"dags"}, {"runs", "--json"}, {"runs", "ducks", "-n", "1", "--json"}, {"runs", "--state", "failed"}, {"runs", runID}, {"logs", runID}, {"pause", "often"},
		{"query", "SELECT *, [1, 2] AS l, NULL AS z, DATE '2020-01-02' AS d FROM ducks"}, {"query", "SELECT * FROM range(25000)"},
	} {
		for _, format := range []string{"--json=false", "--json"} {
			args := append([]string{format}, args...)
			here, there := p.start(args...).expect(0).stdout.String(), remote.start(args...).expect(0).stdout.String()
			if strings.Replace(here, ".pintail/warehouse.duckdb", "duckdb_default", 1) != there {
				t.Errorf("%v prints here:\n%.900s\nand remotely:\n%.900s", args, here, there)
			}
		}
	}
	expectAll(t, remote.says(0, "dags"), "broken.yaml:2:1")
	expectAll(t, remote.says(1, "query", "SELECT * FROM geese"), "geese")
	expectAll(t, remote.says(2, "run", "ducks", "-p", "m=1"), `unknown param "m"`)
	expectAll(t, remote.says(2, "run", "ducks", "-p", "n=many"), `"n"`)
	expectAll(t, remote.says(2, "logs", "geese"), `no run "geese"`)
}

func TestRemoteSettings(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pintail.yaml", "")
	remote := p.serve().remote()
	remote.start("connections", "add", "lake", "postgres://old:hunter2hunter2@Host:1/db?a=b").expect(0)
	if said := remote.says(0, "connections", "get", "lake") + remote.says(0, "connections", "list"); strings.Contains(said, "hunter2") {
		t.Errorf("the password is shown: %s", said)
	}
	remote.start("connections", "add", "lake", "duckdb://lake.duckdb").expect(0)
	remote.start("connections", "test", "lake").expect(0)
	got, want := decode[any](p.start("connections", "get", "lake", "--json").expect(0)), decode[any](remote.start("connections", "get", "lake", "--json").expect(0))
	if !reflect.DeepEqual(got, want) || got.(map[string]any)["login"] == "old" {
		t.Errorf("the connection is %v here, and %v remotely", got, want)
	}
	for _, value := range []string{"2", "3"} {
		remote.start("variables", "set", "a b/c?d", value).expect(0)
		remote.start("pools", "set", "pond", value).expect(0)
	}
	expectAll(t, remote.says(0, "variables", "get", "a b/c?d"), "3")
	expectAll(t, remote.says(0, "pools", "get", "pond", "--json"), `"slots":3`)
	for family, name := range map[string]string{"connections": "lake", "variables": "a b/c?d", "pools": "pond"} {
		expectAll(t, remote.says(0, family, "list"), name)
		remote.start(family, "delete", name).expect(0)
		expectAll(t, remote.says(1, family, "delete", name), "there is no")
		remote.start(family, "get", name).expect(1)
	}
	remote.start("connections", "test", "lake").expect(1)
}

func TestRemoteCommandsSayWhyTheyCannotWork(t *testing.T) {
	t.Parallel()
	s := newProject(t, "dags/one.yaml", "tasks: {a: {bash: 'true'}}").serve()
	remote := s.remote()
	for _, args := range [][]string{{"users", "list"}, {"run", "dags/one.yaml"}, {"run", "one", "--task", "a"}, {"variables", "get", "a", "--show-secrets"}} {
		expectAll(t, remote.says(2, args...), "unset PINTAIL_URL")
	}
	remote.env = append(remote.env, "PINTAIL_TOKEN=")
	expectAll(t, remote.says(2, "dags"), "PINTAIL_TOKEN is not")
	remote.env = append(remote.env, "PINTAIL_TOKEN=wrong")
	expectAll(t, remote.says(1, "dags"), "refuses PINTAIL_TOKEN")
	s.kill()
	expectAll(t, remote.says(1, "pools", "delete", "pond"), "cannot reach the server")
}

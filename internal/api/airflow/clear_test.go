package airflow_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// steps are the parts of a clear's answer that say what runs, and why.
const steps = "task_instances.task_id task_instances.reason"

// run triggers a run of d, and waits until it has ended.
func (s *site) run(id, state string) {
	s.t.Helper()
	s.call(200, `POST /dags/d/dagRuns {"logical_date": null, "dag_run_id": "`+id+`"}`)
	s.await("GET /dags/d/dagRuns/"+id, "state", state)
}

// define saves a DAG file, and waits until the server has it.
func (s *site) define(dagID, text string) {
	s.t.Helper()
	version := fmt.Sprint("v", time.Now().UnixNano())
	s.write("dags/"+dagID+".yaml", "description: "+version+"\n"+text)
	s.await("GET /dags/"+dagID, "description", version)
}

// expectValue checks the one value that a query gives.
func (s *site) expectValue(query, want string) {
	s.t.Helper()
	_, body := s.sendTo("/api/pintail", fmt.Sprintf(`POST /query {"sql": %q}`, query), "*/*")
	if got := pluck(body, "rows"); got != "[["+want+"]]" {
		s.t.Errorf("%s gives %s, want %s", query, body, want)
	}
}

func TestAClearedWriteRunsForReal(t *testing.T) {
	s := openSite(t, "in.csv", "id,n\n1,10\n", "dags/d.yaml", `tasks:
  merged: {load: in.csv, output_table: merged, if_exists: merge, key: id}
  added: {load: in.csv, output_table: added, if_exists: append}
  inserted: {sql: 'INSERT INTO added VALUES (2, 0)', depends_on: added}
  renewed: {sql: 'CREATE TABLE IF NOT EXISTS day (n INT); DELETE FROM day; INSERT INTO day VALUES (1)'}
  last: {bash: test -e ok, depends_on: [merged, inserted]}
`).schedule()
	s.run("r", "failed")
	const clearRun, repeats = `POST /dags/d/dagRuns/r/clear `, "repeated_appends.task_id repeated_appends.table"
	s.expect(clearRun+`{"only_failed": true}`, steps+" repeated_appends", "last selected []")
	s.expect(clearRun+`{}`, repeats, "added inserted added added")

	s.write("in.csv", "id,n\n1,99\n")
	s.call(200, clearRun+`{"dry_run": false}`)
	s.await("GET /dags/d/dagRuns/r", "state", "failed")
	s.expectValue("SELECT n FROM merged", "99")
	s.expectValue("SELECT sum(n)::INT FROM added", "109")

	s.write("ok", "")
	s.call(200, clearRun+`{"dry_run": false, "only_failed": true}`)
	s.await("GET /dags/d/dagRuns/r", "state", "success")
	s.expectValue("SELECT count(*) FROM added", "4")
}

func TestItemsThatAreListedAfreshWriteForReal(t *testing.T) {
	s := openSite(t, "ok", "", "in.csv", "n\n1\n", "dags/d.yaml", `tasks:
  gate: {bash: test -e ok}
  each: {load: in.csv, output_table: added, if_exists: append, expand: [1, 2], depends_on: gate}
  last: {bash: 'false', depends_on: each}
`).schedule()
	s.run("r", "failed")
	s.remove("ok") // The items are dropped, as their task cannot run.
	s.call(200, `POST /dags/d/dagRuns/r/clear {"dry_run": false}`)
	s.await("GET /dags/d/dagRuns/r", "state", "failed")
	s.write("ok", "")
	s.call(200, `POST /dags/d/dagRuns/r/clear {"dry_run": false, "only_failed": true}`)
	s.await("GET /dags/d/dagRuns/r", "state", "failed")
	s.expectValue("SELECT count(*) FROM added", "4")
}

func TestOnlyWhatIsReadIsRemade(t *testing.T) {
	s := openSite(t, "in.csv", "n\n1\n", "dags/d.yaml", `tasks:
  raw: {load: in.csv}
  clean: {transform: "FROM {{ ref('raw') }}"}
  final: {transform: "FROM {{ ref('clean') }}", output_table: final}
  after: {bash: 'true', depends_on: raw}
  alert: {sql: "FROM {{ ref('raw') }}", trigger_rule: one_failed}
`).schedule()
	s.run("r", "success")
	const run, clearTasks = "/dags/d/dagRuns/r", `POST /dags/d/clearTaskInstances {"dag_run_id": "r", "only_failed": false, `
	s.expect(clearTasks+`"task_ids": ["final"]}`, steps, "raw clean final alert input input selected waiting")
	s.expect(clearTasks+`"task_ids": ["after"], "dry_run": false}`, steps, "after selected")
	s.await("GET "+run, "state", "success")
	s.call(200, "PATCH "+run+`/taskInstances/final {"new_state": "failed"}`)
	s.await("GET "+run, "state", "failed")
	s.expect("GET "+run+"/taskInstances?order_by=task_id", "task_instances.try_number", "2 0 1 1 1")
}

func TestThePresentDefinitionIsHonouredOrRefused(t *testing.T) {
	const slow = "tasks:\n  a: {bash: 'until test -e go; do sleep 0.02; done'}\n"
	s := openSite(t, "dags/d.yaml", slow+"  old: {empty: true, depends_on: a}\n").schedule()
	s.call(200, `POST /dags/d/dagRuns {"logical_date": null, "dag_run_id": "r"}`)
	s.await("GET /dags/d/dagRuns/r/taskInstances/a", "state", "running")
	const clearA = `POST /dags/d/clearTaskInstances {"dag_run_id": "r", "task_ids": ["a"], "only_failed": false, "include_downstream": true, "run_on_latest_version": true`
	s.expect(clearA+"}", steps, "a old selected selected")
	s.expectOwn("GET /dags/d/runs/r", "can_cancel", "true")

	s.define("d", slow+"  fresh: {empty: true, depends_on: a}\n")
	for _, ending := range []string{"}", `, "dry_run": false}`} {
		if body := s.call(409, clearA+ending); !strings.Contains(body, "under way") {
			t.Errorf("the refusal is %s", body)
		}
	}
	s.write("go", "")
	s.await("GET /dags/d/dagRuns/r", "state", "success")
	s.expectOwn("GET /dags/d/runs/r", "can_cancel", "false")
	s.expect(clearA+"}", steps, "a fresh selected new")
	s.expect(clearA+`, "dry_run": false}`, steps, "a fresh selected new")
	s.await("GET /dags/d/dagRuns/r", "state", "success")
	s.expect("GET /dags/d/dagRuns/r/taskInstances?order_by=task_id", "task_instances.task_id task_instances.try_number", "a fresh 2 1")
}

func TestThePresentDefinitionListsItemsAgain(t *testing.T) {
	const text = "tasks: {each: {bash: 'test {{ item }} != bad', expand: [%s]}}"
	s := openSite(t, "dags/d.yaml", fmt.Sprintf(text, "one, bad")).schedule()
	s.run("r", "failed")
	const retry = `POST /dags/d/dagRuns/r/clear {"only_failed": true, "run_on_latest_version": true`
	s.define("d", fmt.Sprintf(text, "other, two"))
	s.call(409, retry+"}")
	s.define("d", fmt.Sprintf(text, "one, two, three"))
	s.expect(retry+"}", "task_instances.map_index task_instances.reason", "1 2 selected new")
	s.call(200, retry+`, "dry_run": false}`)
	s.await("GET /dags/d/dagRuns/r", "state", "success")
	s.expect("GET /dags/d/dagRuns/r/taskInstances", "task_instances.try_number", "1 2 1")
}

func TestAClearedTriggerStartsAnotherRun(t *testing.T) {
	s := openSite(t, "dags/child.yaml", "tasks: {a: {bash: test -e ok}}",
		"dags/d.yaml", "tasks: {start: {trigger: child, wait_for_completion: true, poke_interval: 100ms}}").schedule()
	s.run("r", "failed")
	s.call(200, `POST /dags/d/dagRuns/r/clear {"dry_run": false, "only_failed": true}`)
	s.await("GET /dags/d/dagRuns/r", "state", "failed")
	s.expect("GET /dags/child/dagRuns", "total_entries", "1")
	s.write("ok", "")
	for _, runs := range []string{"2", "3"} {
		s.call(200, `POST /dags/d/dagRuns/r/clear {"dry_run": false}`)
		s.await("GET /dags/d/dagRuns/r", "state", "success")
		s.expect("GET /dags/child/dagRuns", "total_entries", runs)
	}
}

func TestASupersededRunIsRefused(t *testing.T) {
	s := openSite(t, "dags/d.yaml", `schedule: '@daily'
end_date: 2020-02-01
tasks:
  gate: {bash: test -e ok}
  add: {transform: SELECT 1 AS n, output_table: added, if_exists: append, depends_on: gate}
`).schedule()
	s.call(200, `POST /dags/d/dagRuns {"logical_date": "2020-01-01T00:00:00Z", "dag_run_id": "r"}`)
	s.await("GET /dags/d/dagRuns/r", "state", "failed")
	s.write("ok", "")
	s.call(200, `POST /backfills {"dag_id": "d", "from_date": "2020-01-01", "to_date": "2020-01-01", "reprocess_behavior": "completed"}`)
	s.await("GET /dags/d/dagRuns?state=success", "total_entries", "1")
	for _, request := range []string{
		`POST /dags/d/dagRuns/r/clear {"only_failed": true}`,
		`POST /dags/d/dagRuns/r/clear {"only_failed": true, "dry_run": false}`,
		`POST /dags/d/clearTaskInstances {"dag_run_id": "r", "dry_run": false}`,
		`PATCH /dags/d/dagRuns/r/taskInstances/gate {"new_state": "success"}`,
	} {
		if body := s.call(409, request); !strings.Contains(body, "superseded by backfill__2020-01-01") {
			t.Errorf("%s is refused with %s", request, body)
		}
	}
	s.expect(`POST /dags/d/clearTaskInstances {"only_failed": false, "task_ids": ["add"]}`, "task_instances.dag_run_id", "backfill__2020-01-01T00:00:00+00:00_1")
	s.expectValue("SELECT count(*) FROM added", "1")
}

func TestAScriptStartsTheReadersOfWhatItWrites(t *testing.T) {
	s := openSite(t, "dags/reader.yaml", "schedule: {assets: [table://duckdb_default/orders_eu]}\ntasks: {a: {empty: true}}",
		"dags/d.yaml", `params: {name: Orders_EU}
tasks:
  fill: {sql: "CREATE TEMP TABLE stage AS SELECT 1 AS n; CREATE TABLE IF NOT EXISTS {{ params.name | ident }} (n INT)"}
  scratch: {transform: SELECT 1 AS n}
  pad: {sql: "INSERT INTO {{ ref('scratch') }} VALUES (2)"}
  look: {sql: "FROM {{ params.name | ident }}", depends_on: fill}
  add: {sql: "INSERT INTO main.{{ params.name | ident }} VALUES (1); UPDATE orders_eu SET n = 2", depends_on: look}
`).schedule()
	s.run("r", "success")
	s.expect("GET /assets/events?order_by=timestamp", "asset_events.source_task_id asset_events.uri",
		"fill add table://duckdb_default/orders_eu table://duckdb_default/orders_eu")
	s.await("GET /dags/reader/dagRuns?limit=1", "dag_runs.state", "success")
}

func TestATeardownDoesNotDecideTheRun(t *testing.T) {
	s := openSite(t, "tidy", "", "dags/d.yaml", `tasks:
  job:
    tasks:
      work: {bash: test -e ok}
      clean: {bash: test -e tidy, depends_on: work, teardown: true}
  report: {empty: true, depends_on: job}
  choose: {branch: "{{ [] }}"}
  close: {empty: true, depends_on: choose, teardown: true}
`).schedule()
	const tasks = "GET /dags/d/dagRuns/r/taskInstances?order_by=task_id"
	s.run("r", "failed")
	s.expect(tasks, "task_instances.state", "success success success failed upstream_failed")

	s.write("ok", "")
	s.remove("tidy")
	s.expect(`POST /dags/d/dagRuns/r/clear {"only_failed": true}`, steps, "job.work job.clean report selected teardown selected")
	s.call(200, `POST /dags/d/dagRuns/r/clear {"only_failed": true, "dry_run": false}`)
	s.await("GET /dags/d/dagRuns/r", "state", "success")
	s.expect(tasks, "task_instances.state", "success success failed success success")
}

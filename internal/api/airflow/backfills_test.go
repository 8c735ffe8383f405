package airflow_test

import (
	"fmt"
	"net/http"
	"testing"
)

func TestBackfills(t *testing.T) {
	s := openSite(t, "dags/d.yaml", "schedule: '@daily'\nstart_date: 2020-01-01\nend_date: 2020-02-01\ntasks:\n  a: {empty: true}\n")
	const post = `POST /backfills {"dag_id": "d", "from_date": "2020-01-01T00:00:00Z", "to_date": "2020-01-03T00:00:00Z"`
	s.call(422, post+`, "max_active_runs": 0}`)
	s.call(422, `POST /backfills {"dag_id": "d", "from_date": "2020-01-02", "to_date": "2020-01-01"}`)
	s.call(404, `POST /backfills {"dag_id": "x", "from_date": "2020-01-01", "to_date": "2020-01-01"}`)
	s.expect(post+`, "dag_run_conf": {"token": "t", "n": 1}}`, "id completed_at dag_run_conf max_active_runs", `1 null {"token":"***","n":1} 1`)
	s.call(409, post+"}")
	s.call(200, "PUT /backfills/1/cancel")
	s.call(409, "PUT /backfills/1/cancel")
	s.call(404, "GET /backfills/9")
	s.call(422, "GET /backfills")

	s.schedule().call(200, post+`, "reprocess_behavior": "failed"}`)
	s.await("GET /dags/d/dagRuns?run_type=backfill&state=success", "total_entries", "3")
	s.expect("GET /backfills?dag_id=d&order_by=-id", "backfills.id backfills.reprocess_behavior", "2 1 failed none")
}

const threeDays = `{"dag_id": "d", "from_date": "2020-01-01T00:00:00Z", "to_date": "2020-01-03T00:00:00Z"`

// expectOwn is expect for a route under /api/pintail.
func (s *site) expectOwn(request, paths, want string) {
	s.t.Helper()
	if _, body := s.sendTo("/api/pintail", request, "*/*"); pluck(body, paths) != want {
		s.t.Errorf("%s has %s = %s, want %s, in %s", request, paths, pluck(body, paths), want, body)
	}
}

func TestRedoingAFailedRunGoesOnWithIt(t *testing.T) {
	const text = `schedule: '@daily'
end_date: 2020-02-01
params: {word: plain}
tasks:
  add: {transform: SELECT 1 AS n, output_table: added, if_exists: append}
  last: {bash: '%s', depends_on: add}
`
	s := openSite(t, "dags/d.yaml", fmt.Sprintf(text, "test {{ ds }} != 2020-01-02")).schedule()
	s.call(200, "POST /backfills "+threeDays+`, "dag_run_conf": {"word": "given"}}`)
	s.await("GET /dags/d/dagRuns", "dag_runs.state", "success failed success")
	s.define("d", fmt.Sprintf(text, "test {{ params.word }} = given"))

	const dryRun = "POST /backfills/dry_run " + threeDays
	s.expectOwn(dryRun+`, "reprocess_behavior": "completed"}`, "backfills.resumes repeated_appends.table", "false false false added added added")
	s.expectOwn(dryRun+`, "reprocess_behavior": "failed"}`, "backfills.resumes backfills.dag_run_id repeated_appends", "true backfill__2020-01-02T00:00:00+00:00 []")
	s.call(200, "POST /backfills "+threeDays+`, "reprocess_behavior": "failed"}`)
	s.await("GET /dags/d/dagRuns", "dag_runs.state", "success success success")
	s.expectValue("SELECT count(*) FROM added", "3")
	s.expectOwn("GET /backfills/1", "state runs.success runs.failed", "failed 2 1")
	s.expectOwn("GET /backfills/2", "state runs.success", "success 1")
}

func TestACancelledBackfillIsResumed(t *testing.T) {
	s := openSite(t, "dags/d.yaml", "schedule: '@daily'\nend_date: 2020-02-01\ntasks: {a: {empty: true}}")
	const standing = "state runs.success runs.failed runs.cancelled can_cancel can_resume"
	s.call(200, "POST /backfills "+threeDays+"}")
	s.expectOwn("GET /backfills/1", standing, "running 0 0 0 true false")
	s.call(200, "PUT /backfills/1/cancel")
	s.expectOwn("GET /backfills/1", standing, "cancelled 0 0 3 false true")

	s.schedule().call(200, `POST /backfills {"dag_id": "d", "from_date": "2020-01-03", "to_date": "2020-01-03", "reprocess_behavior": "completed"}`)
	s.await("GET /dags/d/dagRuns?run_type=backfill&state=success", "total_entries", "1")
	s.expectOwn("PUT /backfills/1/resume", "id", "1")
	s.await("GET /dags/d/dagRuns?run_type=backfill&state=success", "total_entries", "3")
	s.expectOwn("GET /backfills/1", standing, "cancelled 2 0 1 false false")
	if response, body := s.sendTo("/api/pintail", "PUT /backfills/1/resume", "*/*"); response.StatusCode != http.StatusConflict {
		t.Errorf("resuming a date that has had a later run gave %s", body)
	}
}

// alone fails if another run is within it at the same time.
const alone = `mkdir inside && sleep 0.05 && rmdir inside`

func TestABackfillSharesItsDAGsLimit(t *testing.T) {
	s := openSite(t, "dags/d.yaml", "schedule: '@daily'\nend_date: 2019-01-01\ntasks: {a: {bash: "+alone+"}}")
	s.call(200, "POST /backfills "+threeDays+"}")
	s.call(200, `POST /dags/d/dagRuns {"logical_date": null}`)
	s.schedule().await("GET /dags/d/dagRuns?state=success&run_type=backfill&run_type=manual", "total_entries", "4")

	// These runs end only once all three have begun.
	s.define("d", "schedule: '@daily'\nend_date: 2019-01-01\ntasks: {a: {bash: 'touch in{{ ds }}; until test $(ls in2* | wc -l) = 3; do sleep 0.02; done'}}\npaused: true")
	s.call(200, "POST /backfills "+threeDays+`, "reprocess_behavior": "completed", "max_active_runs": 3}`)
	s.await("GET /dags/d/dagRuns?state=success&run_type=backfill", "total_entries", "6")
}

func TestRunsThatShareAStagingTableDoNotOverlap(t *testing.T) {
	for name, staging := range map[string]string{
		"replaced":      "CREATE OR REPLACE TABLE stage AS SELECT '{{ ds }}' AS day",
		"truncated":     "CREATE TABLE IF NOT EXISTS stage (day TEXT); TRUNCATE stage; INSERT INTO stage VALUES ('{{ ds }}')",
		"from a result": "CREATE OR REPLACE TABLE stage AS SELECT '{{ ds }}' AS day WHERE {{ ref('one') | int + 1 }} > 0",
	} {
		t.Run(name, func(t *testing.T) {
			s := openSite(t, "dags/d.yaml", `schedule: '@daily'
end_date: 2019-01-01
tasks:
  one: {bash: echo 1}
  stage: {sql: "`+staging+`"}
  pause: {bash: sleep 0.1, depends_on: stage}
  keep: {transform: FROM stage, output_table: days, if_exists: append, depends_on: pause}
`).schedule()
			s.call(200, "POST /backfills "+threeDays+`, "max_active_runs": 3}`)
			s.await("GET /dags/d/dagRuns?state=success&run_type=backfill", "total_entries", "3")
			s.expectValue("SELECT count(DISTINCT day) FROM days WHERE day LIKE '2020%'", "3")
		})
	}
}

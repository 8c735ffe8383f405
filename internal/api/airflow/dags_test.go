package airflow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/store"
)

const (
	etl = `
tags: [a, b]
description: Loads things
dagrun_timeout: 90m
params: {n: 1, password: hunter2hunter2}
tasks:
  first: {bash: "echo one; echo two"}
  flaky: {bash: "test -e fixed", depends_on: [first], execution_timeout: 25h}
  last: {empty: true, depends_on: [flaky]}
`
	nightly = "tags: [b]\nschedule: '0 3 * * *'\npaused: true\ntasks: {only: {empty: true}}\n"
	runs    = "/dags/etl/dagRuns"
)

// finish triggers a run of etl on a day in January 2025, and waits for its end.
func (s *site) finish(day int, state string) {
	s.t.Helper()
	s.expect(fmt.Sprintf(`POST %s {"dag_run_id": "r%d", "logical_date": "2025-01-%02[2]dT00:00:00Z"}`, runs, day), "state", "queued")
	if s.t.Failed() {
		s.t.Fatal(s.call(200, "GET /importErrors"))
	}
	s.await(fmt.Sprintf("GET %s/r%d", runs, day), "state", state)
}

func TestDAGs(t *testing.T) {
	s := openSite(t, "dags/etl.yaml", etl, "dags/nightly.yaml", nightly, "dags/broken.yaml", "tasks: {a: {bosh: x}}").schedule()
	s.await("GET /monitor/health", "metadatabase.status scheduler.status", "healthy healthy")
	s.finish(1, "failed")
	for _, c := range [][3]string{
		{"GET /version", "version", "1.0"},
		{"GET /importErrors", "import_errors.filename total_entries", "dags/broken.yaml 1"},
		{"GET /importErrors?filename_pattern=other", "total_entries", "0"},
		{"GET /dags", "dags.dag_id dags.timetable_summary total_entries", "etl nightly null 0 3 * * * 2"},
		{"GET /dags?order_by=-dag_id&limit=1", "dags.dag_id total_entries", "nightly 2"},
		{"GET /dags?limit=0", "dags total_entries", "[] 2"},
		{"GET /dags?offset=1&limit=5000", "dags.dag_id", "nightly"},
		{"GET /dags?paused=False", "dags.dag_id", "etl"},
		{"GET /dags?tags=a&tags=b", "total_entries", "2"},
		{"GET /dags?tags=a&tags=b&tags_match_mode=all", "dags.dag_id", "etl"},
		{"GET /dags?dag_id_pattern=I_H%25Y", "dags.dag_id", "nightly"},
		{"GET /dags?last_dag_run_state=failed", "dags.dag_id", "etl"},
		{"GET /dags/etl/details", "dag_run_timeout params.n.value params.password.value latest_dag_version.version_number", "PT5400S 1 *** 1"},
		{"GET /dags/nightly/details", "timezone is_paused_upon_creation", "UTC true"},
		{"GET /dags/etl/tasks?order_by=-task_id", "tasks.task_id tasks.downstream_task_ids", `last flaky first [] ["last"] ["flaky"]`},
		{`PATCH /dags/etl?update_mask=is_paused {"is_paused": true}`, "is_paused", "true"},
		{`PATCH /dags/etl {"is_paused": false}`, "is_paused", "false"},
	} {
		s.expect(c[0], c[1], c[2])
	}
	s.call(204, "DELETE /dags/etl")
	s.expect("GET /dags/~/dagRuns?limit=0", "total_entries", "0")
	s.expect("GET /dags/~/dagRuns/~/taskInstances?limit=0", "total_entries", "0")
}

func TestAServerThatHasJustTakenTheLeadStaysHealthy(t *testing.T) {
	s := openSite(t)
	s.expect("GET /monitor/health", "metadatabase.status scheduler.status", "healthy unhealthy")
	if records := s.scheduler.Store; records.IsClustered() {
		member := must(records.Join(t.Context(), store.Member{Role: store.ServerRole}, nil))
		defer func() { _ = member.Leave(t.Context()) }()
		s.expect("GET /monitor/health", "metadatabase.status scheduler.status", "healthy healthy")
	}
}

func TestRefusals(t *testing.T) {
	s := openSite(t, "dags/etl.yaml", etl).schedule()
	s.finish(1, "failed")
	const task = runs + "/r1/taskInstances/first"
	for status, requests := range map[int][]string{
		400: {
			"GET /dags?order_by=colour", "GET " + runs + "?order_by=r.error", "GET " + task + "/logs/1?token=999",
			`PATCH /dags/etl?update_mask=tags {"is_paused": true}`, `POST ` + runs + ` {"logical_date": null, "dag_run_id": "../x"}`,
		},
		404: {
			"GET /dags/no", "DELETE /dags/no", "GET /dags/no/dagRuns", "GET " + runs + "/no", "GET /dags/~/dagRuns/r1",
			"GET " + runs + "/no/taskInstances", "GET " + task + "x", "GET " + task + "/logs/2", "GET " + task + "/xcomEntries/other",
			"PATCH " + task + `x {"new_state": "failed"}`, `POST /dags/no/dagRuns {"logical_date": null}`,
			"POST /dags/no/clearTaskInstances {}", "POST /dags/~/clearTaskInstances {}",
		},
		409: {`POST ` + runs + ` {"logical_date": null, "dag_run_id": "r1"}`, `POST ` + runs + ` {"logical_date": "2025-01-01T01:00:00+01:00"}`},
		422: {
			"GET /dags?owners=me", "GET /dags?limit=-1", "GET /dags?paused=maybe", "GET " + runs + "?state=done",
			"GET " + runs + "?start_date_gte=soon", "GET " + runs + "?updated_at_gte=2025-01-01", "PATCH /dags/etl {}",
			"POST " + runs + " {}", `POST ` + runs + ` {"logical_date": "soon"}`, `POST ` + runs + ` {"logical_date": null, "extra": 1}`,
			`POST ` + runs + ` {"logical_date": null, "conf": []}`, `PATCH ` + runs + `/r1 {"state": "running"}`,
			`POST /dags/etl/clearTaskInstances {"only_running": true}`, `POST /dags/etl/clearTaskInstances {"task_ids": []}`,
			`POST /dags/etl/clearTaskInstances {"task_ids": [["a"]]}`, `POST /dags/etl/clearTaskInstances {"dry_run": false, "reset_dag_runs": false}`,
		},
	} {
		for _, request := range requests {
			s.call(status, request)
		}
	}
	s.become(auth.Operator)
	s.call(403, "DELETE /dags/etl")
	s.become(auth.Viewer)
	s.call(403, "POST "+runs+` {"logical_date": null}`)
	s.token = "none"
	s.call(401, "GET /dags")
}

func TestRunsAreListedClearedAndMarked(t *testing.T) {
	s := openSite(t, "dags/etl.yaml", etl).schedule()
	for day := 1; day <= 3; day++ {
		s.finish(day, "failed")
	}
	const all, clearing, instances = "GET /dags/~/dagRuns/~/taskInstances", "POST /dags/etl/clearTaskInstances ", "task_instances.dag_run_id task_instances.task_id"
	s.write("fixed", "")
	for _, c := range [][3]string{
		{"GET " + runs + "?order_by=-logical_date&limit=2", "dag_runs.dag_run_id total_entries", "r3 r2 3"},
		{"GET /dags/~/dagRuns?state=failed&state=queued&offset=2", "dag_runs.dag_run_id total_entries", "r3 3"},
		{"GET " + runs + "?logical_date_gt=2025-01-01&logical_date_lte=2025-01-02T01:00:00%2B01:00", "dag_runs.dag_run_id", "r2"},
		{"GET " + runs + "?run_id_pattern=3&run_type=manual&dag_version=1&triggering_user_name_pattern=adm", "dag_runs.triggered_by", "rest_api"},
		{"GET " + runs + "/r1/taskInstances", "task_instances.state task_instances.operator", "success failed upstream_failed bash bash empty"},
		{all + "?limit=1", instances + " total_entries", "r1 first 9"},
		{all + "?state=failed&limit=1&order_by=-start_date", instances + " total_entries", "r3 flaky 3"},
		{all + "?state=running", "total_entries", "0"},
		{all + "?task_id=first&duration_gte=0&duration_lt=1000.5&try_number=1&limit=1", "total_entries", "3"},
		{clearing + `{"start_date": "2025-01-03T00:00:00Z", "task_ids": null}`, instances, "r3 r3 flaky last"},
		{clearing + `{"dag_run_id": "r2", "include_past": true, "only_failed": false, "task_ids": [["first", -1]]}`, instances, "r1 r2 first first"},
		{"POST " + runs + "/r1/clear {}", "total_entries", "3"},
		{"GET " + runs + "?state=failed&limit=1", "total_entries", "3"},
		{"POST " + runs + `/r1/clear {"dry_run": false, "only_failed": true}`, "state", "queued"},
		{clearing + `{"dag_run_id": "r2", "dry_run": false}`, "task_instances.state", "null null"},
		{"PATCH " + runs + `/r3/taskInstances/flaky {"new_state": "success", "note": "by hand"}`, "task_instances.state task_instances.note", "success by hand"},
	} {
		s.expect(c[0], c[1], c[2])
	}
	s.await("GET "+runs+"?state=success&limit=1", "total_entries", "3")
	s.expect(all+"?try_number=2", instances, "r1 r2 flaky flaky")
	s.expect("PATCH "+runs+`/r1?update_mask=note {"state": "failed", "note": "seen"}`, "state note", "success seen")
	s.expect("PATCH "+runs+`/r1 {"state": "failed"}`, "state note", "failed seen")
	s.expect("PATCH "+runs+`/r1 {"state": null, "note": null}`, "state note", "failed null")
	s.call(204, "DELETE "+runs+"/r3")
	s.expect(all+"?limit=1", "total_entries", "6")
	s.expect("GET "+runs+"?limit=1", "total_entries", "2")
}

func TestAnOldRunKeepsItsDefinition(t *testing.T) {
	s := openSite(t, "dags/etl.yaml", "tasks: {a: {empty: true}}").schedule()
	s.finish(1, "success")
	s.write("dags/etl.yaml", "tasks: {a: {bash: echo, retries: 4}}")
	s.await("GET /dags/etl/details", "latest_dag_version.version_number", "2")
	s.finish(2, "success")
	const fields = "task_instances.operator task_instances.max_tries task_instances.dag_version.version_number"
	s.expect("GET "+runs+"/~/taskInstances", fields, "empty bash 0 4 1 2")
	s.call(200, "POST "+runs+`/r1/clear {"dry_run": false, "run_on_latest_version": true}`)
	s.await("GET "+runs+"/r1", "state dag_versions.version_number", "success 2")
}

func TestResultsAndConfAreExactAndMasked(t *testing.T) {
	s := openSite(t, "dags/etl.yaml", `
tasks:
  tell: {bash: "echo {{ params.password }}"}
  each: {bash: "echo {{ item }}", expand: [x, y]}
`).schedule()
	const conf = `{"z":12345678901234567890.123456789,"password":"%s"}`
	s.expect("POST "+runs+` {"dag_run_id": "r", "logical_date": null, "run_after": null, "note": "with hunter2hunter2", "conf": `+
		fmt.Sprintf(conf, "hunter2hunter2")+"}", "conf note", fmt.Sprintf(conf, "***")+" with ***")
	s.await("GET "+runs+"/r", "state", "success")
	const tasks = "GET " + runs + "/r/taskInstances"
	s.expect(tasks, "task_instances.task_id task_instances.map_index", "tell each each -1 0 1")
	s.expect("GET "+runs+"/~/taskInstances?limit=0", "total_entries", "3")
	s.expect(tasks+"/tell/xcomEntries/return_value", "value", "***")
	s.expect(tasks+"/tell/logs/1", "content.event", "***")
	s.expect(tasks+"/each/xcomEntries", "xcom_entries.map_index", "0 1")
	s.expect(tasks+"/~/xcomEntries?xcom_key=other", "total_entries", "0")
	s.expect(tasks+"/each/xcomEntries/return_value?map_index=1&stringify=true", "value", "y")
	s.expect(tasks+"/each/logs/1?map_index=1", "content.event continuation_token", "y null")
	s.call(404, tasks+"/each")
}

func TestLogsComeInPages(t *testing.T) {
	text := strings.Repeat(strings.Repeat("é", 500)+"\n", 1000) + "x" + strings.Repeat("€", 500_000) + "\n"
	s := openSite(t, "long", text, "dags/etl.yaml", `
tasks:
  long: {bash: "cat long; echo end"}
  slow: {bash: "echo early; until test -e go; do sleep 0.01; done; echo late"}
`).schedule()
	s.call(200, "POST "+runs+` {"dag_run_id": "r", "logical_date": null}`)
	const slow, long = "GET " + runs + "/r/taskInstances/slow/logs/1", "GET " + runs + "/r/taskInstances/long/logs/1"
	defer s.write("go", "")
	s.await(slow, "content.event continuation_token", "early 6")
	s.write("go", "")
	s.await("GET "+runs+"/r", "state", "success")
	s.expect(slow+"?token=6", "content.event continuation_token", "late null")
	if response, body := s.send(slow, "application/x-ndjson"); body != `{"event":"early"}`+"\n"+`{"event":"late"}`+"\n" ||
		response.Header.Get("Content-Type") != "application/x-ndjson" {
		t.Errorf("the NDJSON is %q, with %v", body, response.Header)
	}

	want, got, pages := strings.ReplaceAll(text, "\n", "")+"end", "", 0
	for token := "0"; token != "null" && pages < 10; pages++ {
		body := s.call(200, long+"?token="+token)
		got, token = got+pluck(body, "content.event"), pluck(body, "continuation_token")
	}
	whole := pluck(s.call(200, long+"?full_content=true"), "content.event")
	if pages != 3 || strings.ReplaceAll(got, " ", "") != want || strings.ReplaceAll(whole, " ", "") != want {
		t.Errorf("read %d bytes in %d pages and %d at once, want %d in 3", len(got), pages, len(whole), len(want))
	}
}

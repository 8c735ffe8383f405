package airflow_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/api/auth"
)

const (
	mapped = `
tags: [x, y]
params: {password: hunter2hunter2}
tasks:
  each: {bash: "echo {{ item }}", expand: [a, b, c]}
  flaky: {bash: "test -e tried || { touch tried; exit 1; }; echo done", retries: 1, retry_delay: 1ms, retry_exponential_backoff: true}
  after: {bash: "echo {{ ref('flaky') }}", depends_on: flaky, outlets: ["test://a"]}
`
	r1      = "/dags/d/dagRuns/r1"
	r1Tasks = r1 + "/taskInstances"
)

// see is expect for the routes that the recorded spec lacks.
func (s *site) see(status int, request, paths, want string) {
	s.t.Helper()
	if got := pluck(s.status(status, "%s", request), paths); got != want {
		s.t.Errorf("%s has %s = %s, want %s", request, paths, got, want)
	}
}

// siteWithRun has a run r1 of mapped, which has succeeded.
func siteWithRun(t *testing.T, files ...string) *site {
	s := openSite(t, append(files, "dags/d.yaml", mapped)...).schedule()
	s.run("r1", "success")
	return s
}

func TestNewerFields(t *testing.T) {
	s := siteWithRun(t, "dags/nightly.yaml", nightly)
	s.expect("GET /dags", "dags.timetable_partitioned dags.timetable_periodic dags.is_backfillable", "false false false true false true")
	s.expect("GET /assets", "assets.watchers", "[]")
	s.call(200, `POST /dags/nightly/dagRuns {"logical_date": null, "partition_key": null, "not_yet_invented": null}`)
	s.expect("GET /dags/nightly/details", "active_runs_count", "1")
	s.call(201, `POST /pools {"name": "p", "slots": 1, "team_name": null}`)
	s.call(200, `POST /dags/d/clearTaskInstances {"prevent_running_task": false}`)
	for _, value := range []string{`"k"`, "{}", "[]", "0"} {
		s.see(422, `POST /dags/d/dagRuns {"logical_date": null, "partition_key": `+value+`}`, "detail.msg", "unexpected property")
	}
	for agent, want := range map[string]string{"curl/8": "true", "OpenAPI-Generator/3.1.8/python": "true", "OpenAPI-Generator/3.2.1/python": "2"} {
		req := must(http.NewRequest(http.MethodGet, s.URL+"/api/v2/dags/d/tasks/flaky", nil))
		req.Header = http.Header{"Authorization": {"Bearer " + s.token}, "User-Agent": {agent}}
		response := must(s.Client().Do(req))
		if got := pluck(string(must(io.ReadAll(response.Body))), "retry_exponential_backoff"); got != want {
			t.Errorf("%s got the backoff %s, want %s", agent, got, want)
		}
		_ = response.Body.Close()
	}
	if response, _ := s.sendTo("", `POST /auth/token/cli {"username": "admin", "password": "wrong"}`, "*/*"); response.StatusCode != http.StatusUnauthorized {
		t.Errorf("a wrong password got %d", response.StatusCode)
	}
}

func TestItemsAndTries(t *testing.T) {
	s := siteWithRun(t)
	s.see(200, "GET "+r1Tasks+"/each/listMapped?order_by=-map_index&limit=2", "task_instances.map_index total_entries", "2 1 3")
	s.see(200, "GET "+r1Tasks+"/each/1", "map_index state", "1 success")
	s.see(200, "GET "+r1Tasks+"/flaky/tries", "task_instances.try_number task_instances.state", "1 2 failed success")
	s.see(200, "GET "+r1Tasks+"/flaky/tries/1", "state", "failed")
	s.see(200, "GET "+r1Tasks+"/each/2/tries", "task_instances.map_index", "2")
	s.see(200, "GET "+r1Tasks+"/each/2/tries/1", "map_index", "2")
	s.see(200, "GET "+r1Tasks+"/flaky/links", "total_entries", "0")
	for _, path := range []string{"/flaky/listMapped", "/gone/listMapped", "/each/3", "/each/3/tries", "/flaky/tries/3"} {
		s.status(404, "GET %s%s", r1Tasks, path)
	}
	s.see(200, "PATCH "+r1Tasks+`/each/1/dry_run {"new_state": "failed", "note": "n"}`, "task_instances.state task_instances.note", "success null")
	s.see(200, "PATCH "+r1Tasks+`/flaky/dry_run {"new_state": "failed", "include_downstream": true}`, "total_entries task_instances.state", "2 success success")
	s.see(200, "PATCH "+r1Tasks+`/each/1 {"new_state": "failed"}`, "task_instances.map_index", "1")
	s.await("GET "+r1Tasks+"?task_id=each", "task_instances.state", "success failed success")
}

func TestBatchLists(t *testing.T) {
	s := siteWithRun(t, "dags/nightly.yaml", nightly)
	s.call(200, `POST /dags/nightly/dagRuns {"logical_date": null}`)
	s.become(auth.Viewer)
	const runs, tasks = "POST /dags/~/dagRuns/list ", "POST /dags/~/dagRuns/~/taskInstances/list "
	s.see(200, runs+`{"dag_ids": ["d", "nightly"], "order_by": "-dag_id", "page_limit": 1}`, "dag_runs.dag_id total_entries", "nightly 2")
	s.see(200, runs+`{"states": ["success"], "duration_gte": 0, "end_date_lt": null}`, "dag_runs.dag_id", "d")
	s.see(200, runs+`{"dag_ids": ["gone"]}`, "total_entries", "0")
	s.see(200, runs+`{"start_date_lt": "2001-01-01T00:00:00Z"}`, "total_entries", "0")
	s.see(200, tasks+`{"dag_run_ids": ["r1"], "task_ids": ["after", "flaky"]}`, "task_instances.task_id", "after flaky")
	s.see(200, tasks+`{"state": [null]}`, "task_instances.task_id", "only")
	s.see(200, "GET /dags/~/dagRuns?duration_lt=9999.5&dag_id_pattern=D", "total_entries", "1")
	s.status(422, "%s", tasks+`{"pool": ["p"]}`)
	s.status(422, "%s", runs+`{"duration_gt": "long"}`)
}

func TestOrderByDuration(t *testing.T) {
	s := openSite(t, "dags/d.yaml", "tasks: {a: {bash: 'exit 1'}, b: {empty: true, depends_on: a}, c: {bash: 'true'}}").schedule()
	s.run("r1", "failed")
	for _, order := range []string{"duration", "-duration"} {
		// A single run is sorted, and all runs come from the index.
		want := pluck(s.call(200, "GET "+r1Tasks+"?order_by="+order), "task_instances.task_id total_entries")
		s.expect("GET /dags/~/dagRuns/~/taskInstances?order_by="+order, "task_instances.task_id total_entries", want)
	}
}

func TestWaitingForARun(t *testing.T) {
	s := openSite(t, "dags/d.yaml", `
params: {password: hunter2hunter2}
tasks:
  a: {bash: "until test -e go; do sleep 0.02; done; echo {{ params.password }}"}
  b: {bash: "echo {{ item }}", expand: [x, y], depends_on: a}`).schedule()
	s.call(200, `POST /dags/d/dagRuns {"logical_date": null, "dag_run_id": "r1"}`)
	s.await("GET "+r1Tasks+"/a", "state", "running")
	s.see(200, "GET "+r1Tasks+"/a/dependencies", "dependencies", "[]")
	s.status(409, `POST /dags/d/clearTaskInstances {"dry_run": false, "only_failed": false, "prevent_running_task": true}`)
	s.status(409, `POST %s/a/xcomEntries {"key": "return_value", "value": 1}`, r1Tasks)
	s.status(404, "GET /dags/d/dagRuns/gone/wait?interval=1")
	s.status(422, "GET %s/wait?interval=0", r1)

	req := must(http.NewRequest(http.MethodGet, s.URL+"/api/v2"+r1+"/wait?interval=3000&result=a&result=b", nil))
	req.Header.Set("Authorization", "Bearer "+s.token)
	response := must(s.Client().Do(req))
	defer func() { _ = response.Body.Close() }()
	s.write("go", "")
	want := `{"state":"running"}` + "\n" + `{"state":"success","results":{"a":"***","b":["x","y"]}}` + "\n"
	if got := string(must(io.ReadAll(response.Body))); got != want || response.Header.Get("Content-Type") != "" {
		t.Errorf("got %s as %q, want %s", got, response.Header.Get("Content-Type"), want)
	}
}

func TestDependencies(t *testing.T) {
	s := openSite(t, "dags/d.yaml", mapped)
	s.call(200, `POST /dags/d/dagRuns {"logical_date": null, "dag_run_id": "r1"}`)
	s.see(200, "GET "+r1Tasks+"/after/dependencies", "dependencies.name", "Dagrun Running Trigger Rule")
	s.see(200, "GET "+r1Tasks+"/flaky/-1/dependencies", "dependencies.name", "Dagrun Running")
}

func TestWritingXComs(t *testing.T) {
	s := siteWithRun(t)
	const flaky, each = r1Tasks + "/flaky/xcomEntries", r1Tasks + "/each/xcomEntries"
	s.see(201, "POST "+flaky+` {"key": "a/b", "value": {"n": 12345678901234567, "api_key": "sesame-sesame"}}`, "value.n value.api_key", "12345678901234567 ***")
	s.status(409, `POST %s {"key": "a/b", "value": 1}`, flaky)
	s.expect("GET "+flaky, "xcom_entries.key", "a/b return_value")
	s.see(200, "PATCH "+flaky+`/a%2Fb {"value": [1]}`, "value", "[1]")
	s.expect("GET "+flaky+"/a%2Fb", "value", "[1]")
	s.status(204, "DELETE %s/a%%2Fb", flaky)
	s.status(404, `PATCH %s/a%%2Fb {"value": 1}`, flaky)
	s.status(404, "DELETE %s/a%%2Fb", flaky)
	s.status(400, `POST %s {"key": "big", "value": "%s"}`, flaky, strings.Repeat("x", 2<<20))
	s.status(200, `PATCH %s/return_value {"value": "z", "map_index": 1}`, each)
	s.expect("GET "+each+"/return_value?map_index=1", "value", "z")

	// A task that is cleared reads the new result.
	s.status(200, `PATCH %s/return_value {"value": "mended"}`, flaky)
	s.call(200, `POST /dags/d/clearTaskInstances {"dry_run": false, "only_failed": false, "task_ids": ["after"]}`)
	s.await("GET "+r1Tasks+"/after/xcomEntries/return_value", "value", "mended")
}

func TestBulkChanges(t *testing.T) {
	s := siteWithRun(t)
	bulk := func(path, action, paths, want string) {
		t.Helper()
		s.see(200, "PATCH "+path+` {"actions": [`+action+`]}`, paths, want)
	}
	const two = `"entities": [{"key": "a", "value": "2", "team_name": null}, {"key": "b", "value": [2]}]`
	bulk("/variables", `{"action": "create", "entities": [{"key": "a", "value": "1", "description": "old"}]}`, "create.success", `["a"]`)
	bulk("/variables", `{"action": "create", `+two+`}`, "create.success create.errors.status_code", "[] 409")
	bulk("/variables", `{"action": "create", "action_on_existence": "skip", `+two+`}`, "create.success", `["b"]`)
	s.expect("GET /variables", "variables.value", "1 [2]")
	bulk("/variables", `{"action": "create", "action_on_existence": "overwrite", `+two+`}`, "create.success", `["a","b"]`)
	s.expect("GET /variables/a", "value description", "2 null")
	bulk("/variables", `{"action": "delete", "entities": ["a", "c"]}`, "delete.success delete.errors.status_code", "[] 404")
	bulk("/variables", `{"action": "delete", "action_on_non_existence": "skip", "entities": ["a", "c"]}`, "delete.success", `["a"]`)
	s.status(422, `PATCH /variables {"actions": [{"action": "create", "entities": ["a"]}]}`)

	bulk("/pools", `{"action": "create", "entities": [{"name": "p", "slots": 1}, {"name": "q", "slots": 0}]},
		{"action": "update", "entities": [{"name": "p", "slots": 3}]}`, "create.success create.errors.status_code update.success", `["p"] 422 ["p"]`)
	s.expect("GET /pools/p", "slots", "3")

	const c = `{"connection_id": "c", "conn_type": "http", "host": `
	bulk("/connections", `{"action": "create", "entities": [`+c+`"a.test", "password": "sesame-sesame"}]}`, "create.success", `["c"]`)
	// A kept password is not sent to a new host.
	bulk("/connections", `{"action": "update", "entities": [`+c+`"b.test"}]}`, "update.errors.status_code", "400")
	bulk("/connections", `{"action": "create", "action_on_existence": "overwrite", "entities": [`+c+`"b.test"}]}`, "create.success", `["c"]`)
	s.expect("GET /connections/c", "host password", "b.test null")
	s.see(200, `POST /connections/test {"connection_id": "t", "conn_type": "duckdb", "host": "t.duckdb"}`, "status", "true")
	s.see(200, `POST /connections/test {"connection_id": "t", "conn_type": "unheard_of"}`, "status", "false")

	bulk(r1Tasks, `{"action": "update", "entities": [{"task_id": "each", "map_index": 2, "new_state": "skipped"}, {"task_id": "after", "note": "n"}]}`,
		"update.success", `["d.r1.each[2]","d.r1.after[-1]"]`)
	s.await("GET "+r1Tasks+"?task_id=each", "task_instances.state", "success success skipped")
	bulk("/dags/~/dagRuns/~/taskInstances", `{"action": "update", "entities": [{"dag_id": "d", "dag_run_id": "r1", "task_id": "gone"}]}`, "update.errors.status_code", "404")

	s.see(200, `PATCH /dags {"is_paused": true}`, "total_entries", "0")
	s.see(200, `PATCH /dags?dag_id_pattern=~&tags=x {"is_paused": true}`, "dags.is_paused", "true")
}

func TestSourcesAndVersions(t *testing.T) {
	s := siteWithRun(t, "dags/broken.yaml", "tasks: {a: {bosh: x}}")
	s.see(200, "GET /dagTags?order_by=-name", "tags", `["y","x"]`)
	s.see(200, "GET /dagStats", "dags.dag_id dags.stats.count", "d 0 0 1 0")
	s.status(201, "PUT /parseDagFile/%s", pluck(s.call(200, "GET /dags/d"), "file_token"))
	s.status(404, "PUT /parseDagFile/x")
	s.see(200, "GET /importErrors/"+pluck(s.call(200, "GET /importErrors"), "import_errors.import_error_id"), "filename", "dags/broken.yaml")
	s.define("d", "tasks: {new: {empty: true}}")
	s.see(200, "GET /dags/~/dagVersions?order_by=-version_number", "dag_versions.version_number", "2 1")
	s.see(200, "GET /dags/d/dagVersions/1", "version_number", "1")
	s.see(200, "GET /dagSources/d", "version_number", "2")
	s.see(200, "GET /dags/d/tasks/new", "operator_name", "empty")
	if _, text := s.send("GET /dagSources/d?version_number=1", "text/plain"); text != strings.Replace(mapped, "hunter2hunter2", "***", 1) {
		t.Errorf("version 1 is %s", text)
	}
	for _, path := range []string{"/dagSources/d?version_number=3", "/dagSources/gone", "/dags/d/dagVersions/3", "/dags/d/tasks/flaky", "/importErrors/1"} {
		s.status(404, "GET %s", path)
	}
}

func TestEventLogs(t *testing.T) {
	s := siteWithRun(t)
	s.call(200, "PATCH "+r1Tasks+`/flaky {"note": "n"}`)
	s.status(200, "POST /dags/~/dagRuns/list {}")
	s.call(201, `POST /pools {"name": "p", "slots": 1}`)
	s.await("GET /pools/p", "slots", "1")
	s.see(200, "GET /eventLogs?dag_id=d&run_id=r1&order_by=-when", "event_logs.task_id event_logs.owner", "flaky null admin admin")
	s.see(200, "GET /eventLogs?event_pattern=trigger", "event_logs.event", "Trigger a run")
	s.see(200, "GET /eventLogs?excluded_events=Add+a+pool&limit=1", "total_entries", "2")
	s.see(200, "GET /eventLogs?before=2001-01-01", "total_entries", "0")
	s.see(200, "GET /eventLogs/1", "run_id", "r1")
	s.status(404, "GET /eventLogs/99")
}

func TestAssetsAndTheirQueues(t *testing.T) {
	s := siteWithRun(t, "dags/both.yaml", "schedule: {assets: ['test://a', 'test://b']}\ntasks: {t: {empty: true}}")
	a := pluck(s.call(200, "GET /assets?uri_pattern=//a"), "assets.id")
	b := pluck(s.call(200, "GET /assets?uri_pattern=//b"), "assets.id")
	s.see(200, "GET /assets/"+a, "uri producing_tasks.task_id", "test://a after")
	s.see(200, "GET /assets/"+a+"/queuedEvents", "queued_events.dag_id", "both")
	s.see(200, "GET /dags/both/assets/queuedEvents?before=2001-01-01", "total_entries", "0")
	s.see(200, "GET /dags/both/assets/"+a+"/queuedEvents", "asset_id", a)
	s.status(404, "GET /dags/both/assets/%s/queuedEvents", b)
	s.status(204, "DELETE /dags/both/assets/%s/queuedEvents", a)
	s.status(404, "DELETE /assets/%s/queuedEvents", a)
	s.call(200, `POST /assets/events {"asset_id": `+b+`}`)
	s.see(200, "GET /dags/both/assets/queuedEvents", "queued_events.asset_id", b)
	s.call(200, `POST /assets/events {"asset_id": `+a+`}`)
	s.await("GET /dags/both/dagRuns", "dag_runs.state", "success")
	s.see(200, "GET /dags/both/assets/queuedEvents", "total_entries", "0")
	s.see(200, "GET /dags/both/dagRuns/"+pluck(s.call(200, "GET /dags/both/dagRuns"), "dag_runs.dag_run_id")+"/upstreamAssetEvents", "asset_events.uri", "test://b test://a")
	s.see(200, "POST /assets/"+a+"/materialize", "dag_id state", "d queued")
	s.status(404, "POST /assets/%s/materialize", b)
}

func TestRolesOfTheNewerRoutes(t *testing.T) {
	s := siteWithRun(t, "dags/nightly.yaml", nightly,
		"dags/p.yaml", "params: {to: out}\ntasks: {t: {bash: 'cat > {{ params.to }}', outlets: ['test://p']}}")
	materialize := "POST /assets/" + pluck(s.call(200, "GET /assets?uri_pattern=//p"), "assets.id") + "/materialize"
	const backfill = `POST /backfills/dry_run {"dag_id": "nightly", "from_date": "2025-01-01", "to_date": "2025-01-03"}`
	s.become(auth.Operator)
	s.see(200, backfill, "backfills.logical_date", "2025-01-01T03:00:00Z 2025-01-02T03:00:00Z")
	for _, request := range []string{
		materialize + ` {"conf": {"to": "/etc/x"}}`, "GET /eventLogs", "GET /eventLogs/1", "PATCH /variables {}", "PATCH /pools {}", "PATCH /connections {}",
		"POST /connections/test {}", "POST " + r1Tasks + "/flaky/xcomEntries {}", "PATCH " + r1Tasks + "/flaky/xcomEntries/k {}", "DELETE " + r1Tasks + "/flaky/xcomEntries/k",
	} {
		s.status(403, "%s", request)
	}
	s.become(auth.Viewer)
	for _, request := range []string{materialize, backfill, "PATCH /dags {}", "PATCH " + r1Tasks + " {}", "PATCH " + r1Tasks + "/each/1 {}", "PATCH " + r1Tasks + "/each/1/dry_run {}"} {
		s.status(403, "%s", request)
	}
}

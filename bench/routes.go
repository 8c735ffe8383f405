package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	login       = ` {"username": "admin", "password": "` + adminPassword + `"}`
	aConnection = ` {"connection_id": "c", "conn_type": "duckdb"}`
	anImport    = ` {"name": "a.json", "text": "{\"imported\": \"duckdb://i.duckdb\"}", "overwrite": true}`
	aBackfill   = ` {"dag_id": "slow{n}", "from_date": "2020-01-01T00:00:00Z", "to_date": "2020-01-05T00:00:00Z", "max_active_runs": 1}`
	allTasks    = "GET /api/v2/dags/d0/dagRuns/~/taskInstances"
	aTask       = "/api/v2/dags/d0/dagRuns/r1/taskInstances/t3"
	ownTasks    = "GET /api/pintail/dags/d0/runs/r1/tasks/"
)

// routeCases are the calls that change something, or need more than sampleValues.
var routeCases = []string{
	"GET /api/pintail/problems?dag_id=d0",
	"GET /api/pintail/runs?limit=20", "GET /api/v2/dags/d0/dagRuns?order_by=-start_date", "GET /api/v2/dags/~/dagRuns?state=failed", "GET /api/v2/dags?last_dag_run_state=success",
	allTasks, allTasks + "?task_id=t3", allTasks + "?state=success", allTasks + "?state=failed", allTasks + "?state=running", allTasks + "?state=skipped",
	allTasks + "?order_by=-start_date", allTasks + "?order_by=-logical_date", allTasks + "?order_by=-duration",
	ownTasks + "t1/preview", ownTasks + "t2/count", ownTasks + "t0/tries/1/log/search?text=5",

	"POST /auth/token" + login, "POST /auth/token/cli" + login, "POST /api/pintail/login" + login,
	`POST /api/pintail/tokens {"name": "t{n}"}`, "DELETE /api/pintail/tokens/{id}",
	`POST /api/pintail/users {"username": "u", "password": "a long password", "role": "viewer"}`,
	`PATCH /api/pintail/users/u {"role": "admin"}`, "DELETE /api/pintail/users/u",
	`PATCH /api/pintail/me {"old_password": "` + adminPassword + `", "password": "` + adminPassword + `"}`,

	"POST /api/v2/connections" + aConnection, "GET /api/v2/connections/c", "PATCH /api/v2/connections/c" + aConnection, "DELETE /api/v2/connections/c",
	"POST /api/pintail/connections/duckdb_default/test {}", "POST /api/pintail/connections/import" + anImport,
	`POST /api/v2/variables {"key": "v", "value": "1"}`, "GET /api/v2/variables/v", `PATCH /api/v2/variables/v {"key": "v", "value": "2"}`,
	"DELETE /api/v2/variables/v", "POST /api/pintail/variables/import" + anImport,
	`POST /api/v2/pools {"name": "p", "slots": 1}`, "GET /api/v2/pools/p", `PATCH /api/v2/pools/p?update_mask=slots {"slots": 2}`, "DELETE /api/v2/pools/p",

	`PATCH /api/v2/variables {"actions": [{"action": "create", "entities": [{"key": "v", "value": "1"}]}, {"action": "delete", "entities": ["v"]}]}`,
	`PATCH /api/v2/pools {"actions": [{"action": "create", "entities": [{"name": "p", "slots": 1}]}, {"action": "delete", "entities": ["p"]}]}`,
	`PATCH /api/v2/connections {"actions": [{"action": "create", "entities": [` + aConnection + `]}, {"action": "delete", "entities": ["c"]}]}`,
	`POST /api/v2/connections/test {"connection_id": "duckdb_default", "conn_type": "duckdb"}`, "POST /api/v2/connections/defaults",
	`POST /api/v2/dags/~/dagRuns/list {"dag_ids": ["d0"]}`, `POST /api/v2/dags/~/dagRuns/~/taskInstances/list {"dag_ids": ["d0"]}`,
	"GET /api/v2/dags/d0/dagRuns/r1/wait?interval=1", "PUT /api/v2/parseDagFile/ZGFncy9kMC55YW1s", "GET /api/v2/eventLogs/1",
	"POST " + aTask + `/xcomEntries {"key": "k", "value": 1}`, "PATCH " + aTask + `/xcomEntries/k {"value": 2}`, "DELETE " + aTask + "/xcomEntries/k",
	"PATCH " + aTask + `/dry_run {"note": "a note"}`, "PATCH " + aTask + `/-1/dry_run {"note": "a note"}`, "PATCH " + aTask + `/-1 {"note": "a note"}`,
	`PATCH /api/v2/dags/d0/dagRuns/r1/taskInstances {"actions": [{"action": "update", "entities": [{"task_id": "t3", "note": "a note"}]}]}`,
	`PATCH /api/v2/dags?dag_id_pattern=spare {"is_paused": true}`, "POST /api/v2/backfills/dry_run" + aBackfill,

	`POST /api/v2/assets/events {"asset_id": 1}`, `POST /api/pintail/assets/events {"uri": "bench://asset"}`,
	`POST /api/pintail/query {"sql": "FROM numbers"}`, `POST /api/pintail/query/csv {"columns": [{"name": "a", "type": "VARCHAR"}], "rows": [["1"]]}`,

	"POST /api/pintail/backfills/dry_run" + aBackfill, "POST /api/v2/backfills" + aBackfill, "GET /api/v2/backfills?dag_id=slow{n}",
	"GET /api/v2/backfills/{id}", "GET /api/pintail/backfills/{id}", "PUT /api/v2/backfills/{id}/cancel",
	"PUT /api/pintail/backfills/{id}/resume",

	`PATCH /api/v2/dags/d0 {"is_paused": true}`, `POST /api/v2/dags/d0/dagRuns {"logical_date": null, "dag_run_id": "new"}`,
	`PATCH /api/v2/dags/d0/dagRuns/new {"state": "failed"}`, "DELETE /api/v2/dags/d0/dagRuns/new",
	`PATCH /api/v2/dags/d0/dagRuns/r1/taskInstances/t3 {"note": "a note"}`, `POST /api/v2/dags/d0/dagRuns/{failed}/clear {"dry_run": false}`,
	`PATCH /api/pintail/dags/d0/runs/r1/note {"note": "a note"}`,
	`POST /api/v2/dags/d0/clearTaskInstances {"dry_run": true}`, "DELETE /api/v2/dags/spare{n}",
}

var untimedRoutes = []string{
	// These only pass a browser to and from an identity provider.
	"GET /api/pintail/oidc/login", "GET /api/pintail/oidc/callback",
	// These do the work of a timed route, on something that the project lacks.
	"GET /api/v2/importErrors/{import_error_id}", "GET /api/v2/dags/{dag_id}/assets/{asset_id}/queuedEvents",
	"GET /api/v2/dags/{dag_id}/dagRuns/{dag_run_id}/taskInstances/{task_id}/listMapped",
	"DELETE /api/v2/assets/{asset_id}/queuedEvents", "DELETE /api/v2/dags/{dag_id}/assets/queuedEvents", "DELETE /api/v2/dags/{dag_id}/assets/{asset_id}/queuedEvents",
	"POST /api/v2/assets/{asset_id}/materialize", "POST /api/v2/backfills/{backfill_id}/cancel",
}

// sampleValues make a case of each GET route that routeCases lacks.
var sampleValues = strings.NewReplacer("{dag_id}", "d0", "{dag_run_id}", "r1", "{run_id}", "r1", "{task_id}", "t0",
	"{try_number}", "1", "{xcom_key}", "return_value", "{username}", "admin",
	"{map_index}", "-1", "{task_try_number}", "1", "{version_number}", "1", "{asset_id}", "1")

func (s *site) timeRoutes(t *timings, label string, rounds int) error {
	if err := s.launch(); err != nil {
		return err
	}
	defer s.stop()
	if err := s.signIn(); err != nil {
		return err
	}
	cases, err := s.listRoutes()
	if err != nil {
		return err
	}
	time.Sleep(time.Second) // For the work of starting up to end.
	var failures []error
	for range rounds {
		failures = append(failures, s.timeCases(t, label, cases, 1, func(line string) ([]byte, error) {
			parts := append(strings.SplitN(line, " ", 3), "")
			return s.send(parts[0], parts[1], parts[2])
		}), s.signIn())
	}
	return errors.Join(failures...)
}

// listRoutes walks the server's OpenAPI documents, and fails if a route has no case.
func (s *site) listRoutes() ([]string, error) {
	const logOut = "POST /api/pintail/logout" // It ends the token, so it comes last.
	var reads []string
	var problems []error
	for _, path := range []string{"/openapi.json", "/api/pintail/openapi.json"} {
		var document struct{ Paths map[string]map[string]any }
		text, err := s.send("GET", path, "")
		problems = append(problems, err, json.Unmarshal(text, &document))
		for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
			for method := range document.Paths[path] {
				route := strings.ToUpper(method) + " " + path
				pattern := regexp.MustCompile("^" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, "[^/ ?]+") + "($|[ ?])")
				switch sample := sampleValues.Replace(route); {
				case route == logOut, slices.Contains(untimedRoutes, route), slices.ContainsFunc(routeCases, pattern.MatchString):
				case method == "get" && !strings.Contains(sample, "{"):
					reads = append(reads, sample)
				default:
					problems = append(problems, fmt.Errorf("the route %s has no case", route))
				}
			}
		}
	}
	return slices.Concat(reads, routeCases, []string{logOut}), errors.Join(problems...)
}

package airflow_test

import (
	"fmt"
	"net/http"
	"testing"
)

// status makes a request under /api/v2, or with ../pintail, under /api/pintail.
func (s *site) status(want int, format string, args ...any) string {
	s.t.Helper()
	request := fmt.Sprintf(format, args...)
	response, body := s.send(request, "*/*")
	if response.StatusCode != want {
		s.t.Errorf("%s gave %d %s, want %d", request, response.StatusCode, body, want)
	}
	return body
}

func TestAWriteOverAnUnseenChangeIsRefused(t *testing.T) {
	s := openSite(t, "dags/d.yaml", "tasks: {a: {empty: true, expand: [1, 2, 3]}}").schedule()
	s.call(200, `POST /dags/d/dagRuns {"dag_run_id": "r", "logical_date": null}`)
	s.await("GET /dags/d/dagRuns/r", "state", "success")
	s.call(201, `POST /variables {"key": "api_token", "value": "first"}`)
	s.call(201, `POST /connections {"connection_id": "c", "conn_type": "http", "password": "first"}`)
	s.call(201, `POST /pools {"name": "p", "slots": 1, "description": "first"}`)
	s.status(201, `POST /../pintail/users {"username": "u", "password": "first one", "role": "viewer"}`)
	const note = "/../pintail/dags/d/runs/r/note"
	for _, test := range []struct{ path, seen, body string }{
		{"/variables/api_token", "revision", `"key": "api_token", "value": "%s value"`},
		{"/connections/c", "revision", `"connection_id": "c", "conn_type": "http", "password": "%s password"`},
		{"/pools/p", "description", `"description": "%s"`},
		{"/../pintail/users/u", "revision", `"password": "%s password"`},
		{note, "note", `"note": "%s"`},
		{note + "?task_id=a&map_index=2", "note", `"note": "%s of item 2"`},
		{note + "?task_id=a", "note", `"note": "%s"`},
	} {
		read := func() string { return s.status(200, "GET %s", test.path) }
		seen := pluck(read(), test.seen)
		if seen != "null" {
			seen = `"` + seen + `"`
		}
		patch := `PATCH %s {` + test.body + `, "expected": {%q: %s}}`
		s.status(http.StatusOK, patch, test.path, "the second", test.seen, seen)
		second := read()
		s.status(http.StatusConflict, patch, test.path, "the third", test.seen, seen)
		s.status(http.StatusUnprocessableEntity, patch, test.path, "the third", "nothing", seen)
		if got := read(); got != second {
			t.Errorf("%s went from %s to %s", test.path, second, got)
		}
	}
	s.expect("GET /dags/d/dagRuns/r/taskInstances", "task_instances.note", "the second the second the second of item 2")
	s.status(404, "GET %s?task_id=b", note)
}

func TestTextTypedBesideAMaskIsRefused(t *testing.T) {
	s := openSite(t)
	s.call(201, `POST /variables {"key": "api_token", "value": "first"}`)
	s.call(201, `POST /variables {"key": "login", "value": {"password": "first"}}`)
	s.call(422, `PATCH /variables/api_token {"key": "api_token", "value": "***second"}`)
	s.call(422, `PATCH /variables/login {"key": "login", "value": {"password": "second***"}}`)
	s.call(200, `PATCH /variables/api_token {"key": "api_token", "value": "sec***ond"}`)
}

func TestEveryChoiceOfAnEnumIsTaken(t *testing.T) {
	s := openSite(t, "dags/d.yaml", "params: {p: {default: null, enum: [null, 10, '10', 2.5, x, 'null', true, [1]]}}\ntasks: {a: {empty: true}}").schedule()
	for _, choice := range []string{`null`, `10`, `"10"`, `2.5`, `"x"`, `"null"`, `true`, `[1]`} {
		body := s.call(200, `POST /dags/d/dagRuns {"logical_date": null, "conf": {"p": `+choice+`}}`)
		if got, want := pluck(body, "conf"), `{"p":`+choice+`}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	s.call(400, `POST /dags/d/dagRuns {"logical_date": null, "conf": {"p": 11}}`)
}

package airflow_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTestingADraft(t *testing.T) {
	serve := func(requests *atomic.Int32) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			if _, password, _ := r.BasicAuth(); password != "hunter2-long" {
				http.Error(w, "wrong: "+password, http.StatusUnauthorized)
			}
			_, _ = io.WriteString(w, "data")
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	var atHome, elsewhere atomic.Int32
	home, other := serve(&atHome), serve(&elsewhere)
	s := openSite(t, "pintail.yaml", "connections: {fixed: 'http://me:pw@127.0.0.1'}\n")
	draft := func(id, host, password string) string {
		return fmt.Sprintf(`{"connection_id": %q, "conn_type": "http", "host": %q, "login": "me", "password": %q}`, id, host, password)
	}
	test := func(status int, id, host, password string) {
		t.Helper()
		body := fmt.Sprintf(`{"path": "%s/file", "connection": %s}`, host, draft(id, host, password))
		req := must(http.NewRequest(http.MethodPost, s.URL+"/api/pintail/connections/"+id+"/test", strings.NewReader(body)))
		req.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}}
		response := must(s.Client().Do(req))
		defer func() { _ = response.Body.Close() }()
		answer := string(must(io.ReadAll(response.Body)))
		if response.StatusCode != status || strings.Contains(answer, "-long") {
			t.Errorf("%s gave %d %s, want %d and no password", body, response.StatusCode, answer, status)
		}
	}

	test(200, "api", home, "hunter2-long")
	s.call(404, "GET /connections/api")
	test(422, "api", home, "***")
	s.call(201, "POST /connections "+draft("api", home, "hunter2-long"))
	test(400, "api", home, "mistyped-long")
	if s.workspace.Masker.Holds("mistyped-long") {
		t.Error("the server remembers a password that was only tried")
	}
	test(200, "api", home, "***")
	test(400, "api", other, "***")
	test(409, "fixed", other, "***")
	if elsewhere.Load() != 0 {
		t.Error("a kept secret was sent to another server")
	}
	test(200, "api", other, "hunter2-long")
	s.expect("GET /connections/api", "host", home)
}

func TestSettingsSayWhereTheyComeFrom(t *testing.T) {
	t.Setenv("AIRFLOW_CONN_BROKEN", `{"password": "hunter2-long"`)
	t.Setenv("AIRFLOW_VAR_ZONE", "a")
	s := openSite(t, "pintail.yaml", "variables: {region: eu}\npools: {api: 2}\n")
	s.call(201, `POST /connections {"connection_id": "mine", "conn_type": "sqlite"}`)
	s.expect("GET /connections", "connections.source", "environment built-in store")
	s.expect("GET /variables", "variables.source", "pintail.yaml environment")
	s.expect("GET /pools", "pools.source", "store pintail.yaml")
	s.expect("GET /connections/broken", "error", `connection \"broken\": its JSON is not valid at byte 27`)
}

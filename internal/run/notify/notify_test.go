package notify

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

func TestMailHasTheSummaryLinkAndLog(t *testing.T) {
	m := &message{Summary: "d failed", Link: "http://localhost/r", State: dag.Failed, FailedTasks: []failedTask{{name: "load", Error: "no table", Log: "one"}}}
	got := m.asMail()
	if got.Subject != "[Pintail] d failed" || got.Body != "d failed\nhttp://localhost/r\n\nState: failed\n\nTask load failed: no table\n\nThe end of its log:\none\n" {
		t.Errorf("got %+v", got)
	}
}

func TestARedirectThatDropsTheBodyIsAFailure(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/old", http.RedirectHandler("/new", http.StatusFound))
	routes.HandleFunc("/new", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(routes)
	defer server.Close()
	err := sendWebhook(t.Context(), connection.Connection{Type: "http", Host: server.URL + "/old"}, &message{})
	if !strings.Contains(fmt.Sprint(err), "redirected") {
		t.Errorf("got %v", err)
	}
}

func TestIsObsolete(t *testing.T) {
	due := time.Unix(100, 0)
	for _, c := range []struct {
		kind  string
		tries int
		state dag.State
		ended int64
		want  bool
	}{
		{late, 0, dag.Success, 99, true},
		{late, 0, dag.Success, 101, false},
		{late, 0, dag.Running, 0, false},
		{late, 1, dag.Success, 99, false},
		{failure, 1, dag.Failed, 99, false},
		{failure, 1, dag.Queued, 0, true},
		{success, 0, dag.Success, 100, false},
	} {
		if got := isObsolete(store.Notification{Kind: c.kind, Due: due, Tries: c.tries}, &model.Run{State: c.state, Ended: time.Unix(c.ended, 0)}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestRetriesGoOnForADay(t *testing.T) {
	var total time.Duration
	for failures := range mostTries - 1 {
		total += backOff(failures)
	}
	if backOff(0) != time.Second || total.Round(time.Hour) != 24*time.Hour {
		t.Errorf("the waits start at %s, and add up to %s", backOff(0), total)
	}
}

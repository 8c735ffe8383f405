package notify

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
)

func TestTestingSlack(t *testing.T) {
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/auth.test" && r.Header.Get("Authorization") == "Bearer right":
			_, _ = io.WriteString(w, `{"ok": true}`)
		case r.URL.Path == "/auth.test":
			_, _ = io.WriteString(w, `{"ok": false, "error": "invalid_auth"}`)
		case r.URL.Path != "/right":
			http.NotFound(w, r)
		}
	}))
	defer slack.Close()
	for _, c := range []struct{ kind, password, fault string }{
		{"slack", "right", "<nil>"}, {"slack", "wrong", "invalid_auth"}, {"slack", "", "needs a token"},
		{"slackwebhook", slack.URL + "/right", "<nil>"}, {"slackwebhook", slack.URL + "/wrong", "404"},
	} {
		conn := connection.Connection{Type: c.kind, Password: c.password, Extra: new(dag.Object).Set("base_url", slack.URL)}
		if err := Testers()[c.kind](t.Context(), conn); !strings.Contains(fmt.Sprint(err), c.fault) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

package extract_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestARotatingRefreshTokenIsKeptAndHidden(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	api := startService(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, `[{"sent": %s, "by": %q}]`, body, r.Header.Get("Authorization")+r.Header.Get("Refresh_token"))
	})
	p := harness.NewProject(t, "dags/d.yaml", `
default_args: {http_conn_id: api, json: {a: {b: 1}}, idempotent: true}
tasks:
  echo: {http: /search}
  flat: {http: /search, flatten: true, output_table: flat}`)
	connect := func(refreshToken string) {
		p.Env = []string{fmt.Sprintf(`AIRFLOW_CONN_API={"conn_type": "http", "host": "%s", "login": "id", "password": "client-secret",
			"extra": {"auth": "oauth2", "token_url": "%[1]s/oauth/token", "refresh_token": %q, "rate_limit": "50/s"}}`, api.URL, refreshToken)}
	}
	connect("refresh-token-0")
	for day := 1; day <= 4; day++ {
		args := []string{"run", "d"}
		if day%2 == 1 {
			args = append(args, "--env", "dev")
		}
		result := harness.Compact(p.Run(0, args...).Tasks["echo"].Result)
		if issued := api.revoke(); issued != day || result != `[{"sent":{"a":{"b":1}},"by":"Bearer ***"}]` {
			t.Fatalf("on day %d, %d tokens had been issued, and the result was %s", day, issued, result)
		}
	}
	p.ExpectRows("SELECT sent_a_b FROM flat", `[{"sent_a_b":1}]`)
	for _, file := range p.Matches(".pintail/pintail.*") {
		harness.ExpectNone(t, harness.ReadText(t, file), "refresh-token-", "access-token-")
	}
	connect("a-spent-token")
	failure := p.Run(1, "run", "d").Tasks["echo"].Error
	harness.ExpectAll(t, failure, "invalid_grant", "sign in again")
	harness.ExpectNone(t, failure, "a-spent-token", "tried")
}

func TestMailByOAuthKeepsValuesAsText(t *testing.T) {
	once(t)
	login := startService(t, nil)
	var tries atomic.Int64
	post := startMail(t, func(sent string) bool {
		return tries.Add(1) > 1 && strings.HasPrefix(sent, "user=pintail@example.com\x01") && login.admits(sent)
	})
	p := harness.NewProject(t, "dags/d.yaml", `
params: {name: "<b>x</b>\r\nBcc: c@example.com"}
tasks:
  tell: {mail: [a@example.com], subject: "For {{ params.name }}", body: "{{ params.name }}", table: "SELECT {{ params.name }} AS \"<i>\" FROM range(101)"}`,
		"dags/bad.yaml", `
default_args: {retries: 1, retry_delay: 0s}
tasks:
  some: {mail: [a@example.com, nobody@example.com]}
  file: {mail: a@example.com, attach: missing.csv}`)
	p.Env = []string{"AIRFLOW_CONN_SMTP_DEFAULT=" + post.URI() + "&auth_type=oauth2&client_id=id&client_secret=client-secret&token_url=" + login.URL + "/oauth/token"}
	p.Run(0, "run", "d")
	head, rest, _ := strings.Cut(lastMail(t, post, 1), "\n\n")
	_, page, _ := strings.Cut(rest, "text/html")
	harness.ExpectNone(t, head, "\nBcc")
	harness.ExpectNone(t, page, "<b>", "<i>")
	harness.ExpectAll(t, page, "&lt;b&gt;x", "only the first 100 rows")

	tasks := p.Run(1, "run", "bad").Tasks
	harness.ExpectAll(t, tasks["some"].Error, "nobody@example.com", "did go to a@example.com")
	harness.ExpectAll(t, tasks["file"].Error, "missing.csv")
	harness.ExpectAll(t, lastMail(t, post, 2), "Subject: bad: some")
}

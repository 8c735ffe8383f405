package server

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestNotifyOfFailureSuccessAndLateness(t *testing.T) {
	t.Parallel()
	in := harness.NewReceiver(t, nil)
	const all = "on_failure: {conn_id: bad}\non_success: {conn_id: good}\n"
	p := harness.NewProject(t,
		".env", "API_TOKEN=swordfish-123\n",
		"dags/flaky.yaml", all+"tasks: {a: {bash: 'echo x >> tries; [ $(wc -l < tries) -eq 3 ]', retries: 2, retry_delay: 0.01s}}",
		"dags/slow.yaml", all+"on_late: {conn_id: late, after: 0.1s}\ntasks: {a: {bash: 'until [ -e go ]; do sleep 0.01; done; echo last words; cat .env; exit 3'}}")
	in.Hooks(p, "bad", "good", "late")
	s := p.Serve()
	flaky, slow := s.Trigger("flaky"), s.Trigger("slow")
	if n := harness.NoticeOf(t, in.Await("/good", 1)[0]); n.Event != "success" || n.RunID != flaky || len(n.FailedTasks) != 0 {
		t.Errorf("on success: %+v", n)
	}
	if n := harness.NoticeOf(t, in.Await("/late", 1)[0]); n.Event != "late" || n.RunID != slow {
		t.Errorf("when late: %+v", n)
	}
	p.Write("dags/slow.yaml", "tasks: {a: {empty: true}}") // The run keeps its own definition.
	p.Write("go", "")
	bodies := in.Await("/bad", 1)
	n := harness.NoticeOf(t, bodies[0])
	if len(bodies) != 1 || n.Event != "failure" || n.State != "failed" || n.URL != s.URL+"/dags/slow/runs/"+url.PathEscape(slow) || len(n.FailedTasks) != 1 {
		t.Fatalf("on failure: %s", bodies)
	}
	if task := n.FailedTasks[0]; task.TaskID != "a" || !strings.Contains(task.Error, "3") || task.Log != "last words\nAPI_TOKEN=***" {
		t.Errorf("the failed task: %+v", task)
	}
}

func TestNotifyRetriesAcrossARestartAndPastASilentServer(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	in := harness.NewReceiver(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		if r.URL.Path == "/silent" {
			<-r.Context().Done()
		} else if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	p := harness.NewProject(t,
		"dags/stuck.yaml", "on_success: {conn_id: silent}\ntasks: {a: {empty: true}}",
		"dags/d.yaml", "on_success: {conn_id: shaky}\ntasks: {a: {empty: true}}")
	in.Hooks(p, "silent", "shaky")
	s := p.Serve()
	for range 6 {
		s.AwaitRun("stuck", s.Trigger("stuck"), "success")
	}
	s.Trigger("d")
	in.Await("/shaky", 2)
	s.Kill()
	up.Store(true)

	p.Serve().Process.AwaitMessage("notification sent")
	bodies := in.Await("/shaky", 3)
	if first := harness.NoticeOf(t, bodies[0]); first.ID == "" || first.ID != harness.NoticeOf(t, bodies[len(bodies)-1]).ID {
		t.Errorf("the tries differ: %s", bodies)
	}
}

func TestNotifySlack(t *testing.T) {
	t.Parallel()
	const hook = "/services/T1/B2/very-secret"
	in := harness.NewReceiver(t, func(w http.ResponseWriter, r *http.Request, body string) {
		switch {
		case r.URL.Path == hook:
			http.Error(w, "no_service", http.StatusNotFound)
		case r.Header.Get("Authorization") != "Bearer xoxb-test" || strings.Contains(body, "#typo"):
			_, _ = io.WriteString(w, `{"ok": false, "error": "channel_not_found"}`)
		default:
			_, _ = io.WriteString(w, `{"ok": true}`)
		}
	})
	const tasks = "\ntasks: {a: {bash: 'echo \"<!channel> & <@U1>\"; exit 1'}}"
	p := harness.NewProject(t, "dags/hook.yaml", "on_failure: {conn_id: hook}"+tasks, "dags/bot.yaml", "on_failure: {conn_id: bot, to: ['#typo', '#data']}"+tasks)
	p.Env = []string{
		`AIRFLOW_CONN_HOOK={"conn_type": "slackwebhook", "host": "` + in.URL + `/services", "password": "T1/B2/very-secret"}`,
		`AIRFLOW_CONN_BOT={"conn_type": "slack", "password": "xoxb-test", "extra": {"base_url": "` + in.URL + `/api/"}}`,
	}
	s := p.Serve()
	s.Trigger("hook")
	s.Trigger("bot")
	var posted any
	_ = json.Unmarshal([]byte(in.Await(hook, 1)[0]), &posted)
	harness.ExpectAll(t, fmt.Sprint(posted), "hook failed", "&lt;!channel&gt; &amp; &lt;@U1&gt;", "<"+s.URL+"/dags/hook/runs/")
	if posts := strings.Join(in.Await("/api/chat.postMessage", 4), ""); strings.Count(posts, "#data") != 1 {
		t.Errorf("a channel that was reached is told again: %s", posts)
	}
	s.Process.AwaitMessage("no_service")
	s.Process.AwaitMessage("channel_not_found")
	if log := s.Process.Stderr.String(); strings.Contains(log, "very-secret") || strings.Contains(log, "/services") {
		t.Error("the log shows the webhook's URL")
	}
}

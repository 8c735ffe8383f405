package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// A Receiver stands in for webhooks and for Slack, and keeps what is posted to each path.
type Receiver struct {
	*httptest.Server
	T      *testing.T
	mu     sync.Mutex
	bodies map[string][]string
}

// NewReceiver starts a Receiver. If answer is not nil, it answers each request.
func NewReceiver(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, body string)) *Receiver {
	in := &Receiver{T: t, bodies: map[string][]string{}}
	in.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		in.mu.Lock()
		in.bodies[r.URL.Path] = append(in.bodies[r.URL.Path], string(body))
		in.mu.Unlock()
		if answer != nil {
			answer(w, r, string(body))
		}
	}))
	t.Cleanup(in.Close)
	return in
}

// Got gives the bodies sent to a path so far.
func (in *Receiver) Got(path string) []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.bodies[path]
}

// Await waits until count bodies have been sent to a path, and gives them.
func (in *Receiver) Await(path string, count int) []string {
	in.T.Helper()
	Eventually(in.T, "a post to "+path, func() bool { return len(in.Got(path)) >= count })
	return in.Got(path)
}

// Hooks gives the project an http connection for each name, that posts to /name.
func (in *Receiver) Hooks(p *Project, names ...string) {
	for _, name := range names {
		p.Env = append(p.Env, fmt.Sprintf(`AIRFLOW_CONN_%s={"conn_type": "http", "host": "%s/%s"}`, strings.ToUpper(name), in.URL, name))
	}
}

// A Notice is the body of a webhook.
type Notice struct {
	ID, Event, State, URL string
	RunID                 string `json:"run_id"`
	FailedTasks           []struct {
		TaskID     string `json:"task_id"`
		Error, Log string
	} `json:"failed_tasks"`
}

// NoticeOf decodes the body of a webhook.
func NoticeOf(t *testing.T, body string) (n Notice) {
	t.Helper()
	if err := json.Unmarshal([]byte(body), &n); err != nil {
		t.Fatal(err)
	}
	return n
}

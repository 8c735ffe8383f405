package flow

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/web"
)

// outcome names what Run asked for.
func outcome(result any, err error) string {
	_, again := errors.AsType[operator.RescheduleError](err)
	_, final := errors.AsType[operator.FinalError](err)
	switch {
	case again:
		return "again"
	case final:
		return "final"
	case errors.Is(err, operator.ErrSkip):
		return "skip"
	case err != nil:
		return "error"
	}
	return string(dag.AppendJSON(nil, result))
}

func TestWaitKeepsToTheFirstLook(t *testing.T) {
	for _, c := range []struct {
		until    web.Text
		waited   time.Duration
		softFail bool
		want     string
		logs     bool
	}{
		{"2020-01-02T03:00:00+01:00", 0, false, `"2020-01-02T02:00:00Z"`, false},
		{"9h", 0, false, "again", true},
		{"9h", 2 * time.Hour, false, "again", false},
		{"9h", 6 * time.Hour, false, "final", false},
		{"9h", 6 * time.Hour, true, "skip", true},
	} {
		var log strings.Builder
		wait := &Wait{For: Condition{Until: &c.until}, PokeInterval: time.Hour, Timeout: 5 * time.Hour, SoftFail: c.softFail}
		got := outcome(wait.Run(t.Context(), &operator.Task{Started: time.Now().Add(-c.waited), Log: &log}))
		if got != c.want || (log.Len() > 0) != c.logs {
			t.Errorf("%+v: got %s, and the log %q", c, got, &log)
		}
	}
}

func TestALookIsOneRequest(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", r.FormValue("after"))
		w.WriteHeader(status)
		if r.FormValue("big") != "" {
			_, _ = w.Write([]byte(strings.Repeat(" ", model.MaxResultBytes)))
		}
		_, _ = w.Write([]byte(`{"ready":true}`))
	}))
	defer server.Close()
	look := func(path string) string {
		url := web.URL(server.URL + path)
		wait := &Wait{For: Condition{HTTP: &url}, PokeInterval: time.Minute, Timeout: time.Hour}
		return outcome(wait.Run(t.Context(), &operator.Task{Started: time.Now(), Log: t.Output(), Connections: connection.NewResolver(&secret.Masker{})}))
	}
	for path, want := range map[string]string{
		"/200": `{"ready":true}`, "/200?big=1": "null", "/404": "again", "/500": "again",
		"/503?after=60": "again", "/429?after=9999": "again", "/401": "error",
	} {
		if got, made := look(path), requests.Swap(0); got != want || made != 1 {
			t.Errorf("%s: got %s from %d requests, want %s from one", path, got, made, want)
		}
	}
	server.Close()
	if got := look("/200"); got != "again" {
		t.Errorf("a refused connection gave %s", got)
	}
}

// runs holds the state of each run id.
type runs map[string]dag.State

func (r runs) Trigger(_ context.Context, _, runID string, _ *dag.Object) error {
	if r[runID] == dag.None {
		r[runID] = dag.Queued
	}
	return nil
}

func (r runs) State(_ context.Context, _, runID string) (dag.State, error) { return r[runID], nil }

func TestTriggerMakesOneRunAndFollowsIt(t *testing.T) {
	made := runs{}
	task := &operator.Task{RunKey: "k", TaskID: "t", MapIndex: -1, Started: time.Now(), Runs: made, Log: t.Output()}
	trigger := &Trigger{DagID: "child", PokeInterval: time.Minute}
	id, err := trigger.Run(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	trigger.Wait = true
	for state, want := range map[dag.State]string{dag.Running: "again", dag.Failed: "error", dag.Success: outcome(id, nil)} {
		made[id.(string)] = state
		if got := outcome(trigger.Run(t.Context(), task)); got != want || len(made) != 1 {
			t.Errorf("%s: got %s and %d runs, want %s and one", state, got, len(made), want)
		}
	}
	task.MapIndex = 0
	if got := outcome(trigger.Run(t.Context(), task)); got != "again" || len(made) != 2 {
		t.Errorf("another item gave %s and %d runs", got, len(made))
	}
}

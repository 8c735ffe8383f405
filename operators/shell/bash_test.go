package shell

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/operator"
)

func TestRun(t *testing.T) {
	var masker secret.Masker
	task := &operator.Task{
		TaskID: "greet", LogicalDate: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC),
		Log: io.Discard, ErrorLog: io.Discard, Connections: connection.NewResolver(&masker), Env: &taskenv.Env{Processes: new(process.Supervisor)},
	}
	defer func() { _ = taskenv.Of(task).Processes.Close() }()
	for _, test := range []struct {
		script Script
		want   any
		err    error
	}{
		{script: "true"},
		{script: `printf 'a\n b \r\n'; echo c >&2`, want: " b"},
		{script: `printf 'a\n\n'`, want: ""},
		{script: `printf 'a\nb\377'`, want: "b\uFFFD"},
		{script: "echo $AIRFLOW_CTX_TASK_ID $AIRFLOW_CTX_LOGICAL_DATE $API_TOKEN $PWD", want: "greet 2026-01-02T00:00:00+00:00 hunter2 /"},
		{script: "echo $BASH_EXECUTION_STRING | grep -c hunter2 || true", want: "0"},
		{script: "exit 99", err: operator.ErrSkip},
		{script: "printf 'a%2000000s\n'", want: "a"},
		{script: "head -c 2000000 /dev/zero"},
		{script: "head -c 2000000 /dev/zero; echo", err: errLongLine},
		{script: "head -c 2000000 /dev/zero; echo; echo done", want: "done"},
	} {
		bash := Bash{Script: test.script, Env: map[string]string{"API_TOKEN": "hunter2"}, Cwd: dag.Path{URL: "/"}, SkipOnExitCode: []int{99}}
		if got, err := bash.Run(t.Context(), task); got != test.want || !errors.Is(err, test.err) {
			t.Errorf("%s gave %.40q, %v", test.script, got, err)
		}
	}
	for want, bash := range map[string]Bash{
		"exit status 3":                 {Script: "exit 3"},
		"nowhere as the working folder": {Script: "true", Cwd: dag.Path{URL: "nowhere"}},
	} {
		if _, err := bash.Run(t.Context(), task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

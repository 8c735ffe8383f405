// Package shell has the bash operator.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/operator"
)

// Bash runs a script. Its result is the last line of standard output.
type Bash struct {
	Script         Script            `key:"bash" doc:"The script, run with -e and -o pipefail."`
	Env            map[string]string `key:"env" doc:"Variables to add to the script's environment."`
	Cwd            dag.Path          `key:"cwd" doc:"The folder to run in, rather than the project's."`
	SkipOnExitCode []int             `key:"skip_on_exit_code" default:"99" doc:"Exit statuses that mark the task skipped."`
	ConnID         string            `key:"conn_id" doc:"A DuckDB connection whose file the script opens itself, at $PINTAIL_DUCKDB_PATH."`
}

// Validate refuses what cannot be handed to a process.
func (b *Bash) Validate() error {
	if strings.Contains(b.Script.String(), "\x00") {
		return errors.New("the script holds a NUL byte, which bash cannot take")
	}
	for name, value := range b.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("env: %q cannot be the name of an environment variable", name)
		}
		if strings.Contains(value, "\x00") {
			return fmt.Errorf("env: %s holds a NUL byte, which an environment variable cannot", name)
		}
	}
	return nil
}

// Check parses the script.
func (b *Bash) Check(context.Context, *operator.Task) error { return b.Script.CheckSyntax() }

// Effects gives the database that is handed over, if one is.
func (b *Bash) Effects(*operator.Task) operator.Effects {
	effects := operator.Effects{Incomplete: true}
	if b.ConnID != "" {
		effects.Databases = []operator.Database{{ConnID: b.ConnID}}
	}
	return effects
}

// Run runs the script.
func (b *Bash) Run(ctx context.Context, task *operator.Task) (any, error) {
	var env []string
	for name, value := range b.Env {
		task.Connections.Mask(name, value)
		env = append(env, name+"="+value)
	}
	var last lastLine
	script := process.Script{Text: b.Script.String(), Private: task.Connections.HasSecret(b.Script.String())}
	err := Launch(ctx, task, db.Request{ConnID: b.ConnID}, func(ours []string) error {
		return taskenv.Of(task).Processes.RunBash(ctx, script, process.Command{
			Env: append(ours, env...), Dir: strings.TrimPrefix(b.Cwd.URL, "file://"),
			Stdout: io.MultiWriter(task.Log, &last), Stderr: task.ErrorLog,
		})
	})
	if exit, ok := errors.AsType[*process.ExitError](err); ok && slices.Contains(b.SkipOnExitCode, exit.Code) {
		return nil, fmt.Errorf("%w: %w", operator.ErrSkip, exit)
	}
	if err != nil {
		return nil, err
	}
	result, err := last.result()
	if errors.Is(err, errEndlessLine) {
		_, err = fmt.Fprintf(task.Log, "\n%v\n", err)
	}
	return result, err
}

// Launch calls run with the variables that tell a task's process where it
// stands. If the request names a DuckDB file, that is the process's meanwhile.
func Launch(ctx context.Context, task *operator.Task, request db.Request, run func(env []string) error) error {
	env := airflowContext(task)
	if request.ConnID == "" {
		return run(env)
	}
	request.Notify = task.Notify
	return taskenv.Of(task).Databases.HandOver(ctx, request, "task "+task.TaskID, func(path string) error {
		if path != "" {
			env = append(env, db.PathVariable+"="+path)
		}
		return run(env)
	})
}

// airflowContext returns the variables in which Airflow tells a script of its task.
func airflowContext(task *operator.Task) []string {
	env := []string{
		"AIRFLOW_CTX_DAG_ID=" + task.DagID,
		"AIRFLOW_CTX_TASK_ID=" + task.TaskID,
		"AIRFLOW_CTX_DAG_RUN_ID=" + task.RunID,
		"AIRFLOW_CTX_TRY_NUMBER=" + strconv.Itoa(task.TryNumber),
	}
	if task.LogicalDate.IsZero() {
		return env
	}
	layout := "2006-01-02T15:04:05-07:00"
	if task.LogicalDate.Nanosecond() >= int(time.Microsecond) {
		layout = "2006-01-02T15:04:05.000000-07:00"
	}
	return append(env, "AIRFLOW_CTX_LOGICAL_DATE="+task.LogicalDate.UTC().Format(layout))
}

// Package pintailtest runs a DAG, or one task, inside a Go test.
//
// It uses the real engine and real databases, in a home that goes with the
// test. It sets the working folder and environment variables for that test,
// which therefore cannot be parallel.
package pintailtest

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/program"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db/govalue"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/operator"
)

// Options say how to run. The zero value serves.
type Options struct {
	// Dir is the project's folder. By default it is the test's.
	Dir string
	// Params are given as they would be typed after --param.
	Params map[string]string
	// LogicalDate is a date or an ISO 8601 time. By default it is now.
	LogicalDate string
	// Connections has a URI or JSON text for each id.
	Connections map[string]string
}

// A Run is one that has ended. Its temporary tables last as long as the test.
type Run struct {
	State dag.State
	Tasks map[string]Task

	workspace *workspace.Workspace
}

// A Task is how one of a run's tasks ended.
type Task struct {
	State dag.State
	Tries int
	// Err is why it failed, or nil.
	Err error
	// Log is that of its last try, and of each of its items.
	Log string

	result any
}

// RunDAG runs one of the app's DAGs, or one from the project's files. The test
// fails if the DAG cannot be started, but not if the run fails.
func RunDAG(t testing.TB, app *pintail.App, dagID string, options Options) *Run {
	t.Helper()
	w := open(t, app, options)
	d, err := w.Loader.Find(t.Context(), dagID)
	must(t, err)
	request := workspace.Request{LogicalDate: options.LogicalDate, KeepTemporary: true}
	for name, value := range options.Params {
		request.Params = append(request.Params, name+"="+value)
	}
	prepared, err := w.PrepareRun(t.Context(), d, request)
	must(t, err)
	instances, err := prepared.Drive(t.Context(), watcher{t})
	must(t, err)

	run := &Run{State: prepared.Run.State, Tasks: map[string]Task{}, workspace: w}
	for _, instance := range instances {
		task := run.Tasks[instance.TaskID]
		if instance.MapIndex == model.NotMapped {
			task = Task{State: instance.State, Tries: instance.TryNumber, result: instance.Result}
			if instance.Error != nil {
				task.Err = errors.New(instance.Error.Summary())
			}
		}
		var log strings.Builder
		must(t, w.Log(prepared.Run, instance, instance.TryNumber).CopyTo(t.Context(), &log))
		task.Log += log.String()
		run.Tasks[instance.TaskID] = task
	}
	return run
}

// Result reads a task's result as a T. A table can be read as a slice of
// structs. The test fails unless the task succeeded.
func Result[T any](t testing.TB, run *Run, taskID string) (result T) {
	t.Helper()
	task := run.Tasks[taskID]
	if task.State != dag.Success {
		t.Fatalf("task %s is %s, so it has no result: %v", taskID, cmp.Or(task.State, "not there"), task.Err)
	}
	reader := run.workspace.LoneTask()
	ctx, end := taskenv.Begin(t.Context(), reader)
	must(t, errors.Join(govalue.Decode(ctx, reader, task.result, &result), end()))
	return result
}

// RunTask runs a function as a task, with all that a task's context has, and
// returns what it returned.
func RunTask[R any](t testing.TB, options Options, run func(context.Context) (R, error)) (result R, err error) {
	t.Helper()
	app, d := newDAG(options)
	returned := false
	pintail.Task(d, "task", func(ctx context.Context) (any, error) {
		result, err = run(ctx)
		returned = true
		return nil, err
	})
	if task := RunDAG(t, app, "pintailtest", options).Tasks["task"]; !returned {
		t.Fatalf("%v\n%s", task.Err, task.Log)
	}
	return result, err
}

// RunOperator runs an operator as a task, with its templates rendered, and
// reads its result as a T. If the task is skipped, the error is [pintail.ErrSkip].
func RunOperator[T any](t testing.TB, options Options, op operator.Operator) (result T, err error) {
	t.Helper()
	app, d := newDAG(options)
	app.RegisterOperator(op)
	pintail.Add[T](d, "task", op)
	switch run := RunDAG(t, app, "pintailtest", options); run.Tasks["task"].State {
	case dag.Success:
		return Result[T](t, run, "task"), nil
	case dag.Skipped:
		return result, pintail.ErrSkip
	default:
		return result, run.Tasks["task"].Err
	}
}

func newDAG(options Options) (*pintail.App, *pintail.DAG) {
	app := pintail.New()
	d := app.DAG("pintailtest", pintail.DAGOptions{})
	for name, value := range options.Params {
		pintail.Param(d, name, value)
	}
	return app, d
}

func open(t testing.TB, app *pintail.App, options Options) *workspace.Workspace {
	t.Helper()
	dir, err := filepath.Abs(options.Dir)
	must(t, err)
	t.Chdir(dir)
	t.Setenv("PINTAIL_HOME", t.TempDir())
	for id, text := range options.Connections {
		t.Setenv("AIRFLOW_CONN_"+strings.ToUpper(id), text)
	}
	parts, err := (*program.App)(app).Parts()
	must(t, err)
	w, err := workspace.Open(dir, project.ProcessEnv(), parts)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A watcher puts what goes wrong in the test's log.
type watcher struct{ t testing.TB }

func (w watcher) Notice(name, message string) { w.t.Log(name, message) }

func (w watcher) Changed(instances []model.Instance) {
	for _, instance := range instances {
		if instance.Error != nil {
			w.t.Log(instance.Name(), instance.Error)
		}
	}
}

package pintail_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/operators/shell"
	"github.com/pintail-data/pintail/pintailtest"
)

func TestATaskFailsAlone(t *testing.T) {
	app := pintail.New()
	d := app.DAG("d", pintail.DAGOptions{Defaults: pintail.TaskOptions{Retries: 1, RetryDelay: time.Millisecond}})
	stuck := make(chan struct{})
	defer close(stuck)
	for id, run := range map[string]func() error{
		"fine":   func() error { return nil },
		"skips":  func() error { return fmt.Errorf("nothing new: %w", pintail.ErrSkip) },
		"errs":   func() error { return errors.New("no luck") },
		"final":  func() error { return pintail.NoRetry(errors.New("bad input")) },
		"panics": func() error { panic("ouch") },
		"exits":  func() error { runtime.Goexit(); return nil },
	} {
		pintail.Task(d, id, func(context.Context) (int, error) { return 1, run() })
	}
	pintail.Task(d, "deaf", func(ctx context.Context) (int, error) {
		if pintail.Info(ctx).TryNumber == 1 {
			<-stuck
		}
		return 1, nil
	}).With(pintail.TaskOptions{Timeout: 10 * time.Millisecond})

	run := pintailtest.RunDAG(t, app, "d", pintailtest.Options{})
	for id, want := range map[string]string{
		"fine": "success 1", "skips": "skipped 1", "errs": "failed 2", "final": "failed 1",
		"panics": "failed 2", "exits": "failed 2", "deaf": "success 2",
	} {
		if task := run.Tasks[id]; fmt.Sprint(task.State, " ", task.Tries) != want {
			t.Errorf("%s is %s after %d tries, want %s", id, task.State, task.Tries, want)
		}
	}
	panicked := run.Tasks["panics"]
	if !strings.Contains(panicked.Err.Error(), "dag_test.go:") || !strings.Contains(panicked.Log, "TestATaskFailsAlone.func") {
		t.Errorf("the panic gave %v, and logged:\n%s", panicked.Err, panicked.Log)
	}
}

func TestValuesPassBetweenTasksUnchanged(t *testing.T) {
	type order struct {
		ID   int64
		Note string
	}
	const odd = `it's {{ ds }} "$(x)"`
	app := pintail.New()
	d := app.DAG("d", pintail.DAGOptions{})
	orders := pintail.Task(d, "orders", func(context.Context) ([]order, error) { return []order{{1 << 62, odd}, {2, ""}}, nil })
	notes := pintail.Map(d, "notes", func(_ context.Context, o order) (string, error) { return fmt.Sprint(o.ID, " ", o.Note), nil }, orders)
	path := pintail.Task(d, "path", func(context.Context) (pintail.Path, error) { return pintail.Path{URL: "s3://second@b/k"}, nil })
	echo := pintail.Add[string](d, "echo", &shell.Bash{Script: shell.Script("printf '%s' " + notes.String())})
	pintail.Task3(d, "all", func(_ context.Context, path pintail.Path, echo string, ratio float64) ([]string, error) {
		return []string{path.Location().ConnID, echo, fmt.Sprint(ratio)}, nil
	}, path, echo, pintail.Param(d, "ratio", 1.0))
	none := pintail.Task(d, "none", func(context.Context) ([]string, error) { return nil, nil })
	pintail.Map(d, "nothing", func(context.Context, string) (int, error) { return 0, errors.New("ran") }, none)

	run := pintailtest.RunDAG(t, app, "d", pintailtest.Options{Params: map[string]string{"ratio": "0.5"}})
	if got, want := pintailtest.Result[[]string](t, run, "all"), []string{"second", "4611686018427387904 " + odd + "2", "0.5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := pintailtest.Result[[]order](t, run, "orders"); len(got) != 2 || run.Tasks["nothing"].State != dag.Skipped {
		t.Errorf("got %v, and a map of nothing is %s", got, run.Tasks["nothing"].State)
	}
}

func TestOneTaskOrOperatorByItself(t *testing.T) {
	options := pintailtest.Options{LogicalDate: "2026-05-04", Params: map[string]string{"who": "teal"}}
	day, err := pintailtest.RunTask(t, options, func(ctx context.Context) (int, error) { return pintail.Info(ctx).LogicalDate.Day(), nil })
	if day != 4 || err != nil {
		t.Errorf("the task gave %d, %v", day, err)
	}
	said, err := pintailtest.RunOperator[string](t, options, &shell.Bash{Script: "echo {{ params.who }}"})
	if said != "teal" || err != nil {
		t.Errorf("the operator gave %q, %v", said, err)
	}
	if _, err := pintailtest.RunOperator[string](t, options, &shell.Bash{Script: "exit 99"}); !errors.Is(err, pintail.ErrSkip) {
		t.Errorf("a skip gave %v", err)
	}
}

func TestMapKeepsTaggedFieldsAndBytes(t *testing.T) {
	type file struct {
		Name    string    `json:"fileName"`
		Content []byte    `json:"content,omitempty"`
		Size    *int      `db:"bytes" json:"size"`
		Seen    time.Time `json:"seenAt"`
	}
	files := []file{{"a", []byte("\x00\xff\\x41'"), new(7), time.Date(2026, 3, 1, 1, 2, 3, 4000, time.UTC)}, {Name: "b"}}
	show := func(f file) string { return fmt.Sprintf("%s %q %t %s", f.Name, f.Content, f.Size == nil, f.Seen.UTC()) }
	app := pintail.New()
	d := app.DAG("d", pintail.DAGOptions{})
	listed := pintail.Task(d, "list", func(context.Context) ([]file, error) { return files, nil })
	copied := pintail.Map(d, "copy", func(_ context.Context, f file) (file, error) { return f, nil }, listed)
	pintail.Map(d, "show", func(_ context.Context, f file) (string, error) { return show(f), nil }, copied)

	run := pintailtest.RunDAG(t, app, "d", pintailtest.Options{})
	if got, want := pintailtest.Result[[]string](t, run, "show"), []string{show(files[0]), show(files[1])}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

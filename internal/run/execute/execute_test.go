package execute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// stub replaces the table that its key names, by calling run.
type stub struct {
	Table string `key:"stub"`
	run   func(context.Context) (any, error)
}

func (s *stub) Run(ctx context.Context, _ *operator.Task) (any, error) { return s.run(ctx) }

func (s *stub) Effects(*operator.Task) operator.Effects {
	if s.Table == "panic" {
		panic("no effects")
	}
	return operator.Effects{Writes: []operator.Write{{Resource: operator.Table("w", s.Table)}}}
}

const password = "hunter2-hunter2"

func setUp(t *testing.T, table string, run func(context.Context) (any, error)) (*Executor, Attempt) {
	t.Helper()
	operators, err := registry.New(&stub{run: run})
	if err != nil {
		t.Fatal(err)
	}
	home, masker := t.TempDir(), &secret.Masker{}
	masker.Add(password)
	connections := connection.NewResolver(masker)
	files := storage.NewClient(connections)
	e := &Executor{
		Home: home, Shared: shared.Path{Path: dag.Path{URL: home}, Files: files}, Catalog: operators,
		Connections: connections, Files: files, Processes: &process.Supervisor{}, Masker: masker,
	}
	task := &model.Task{ID: "t", Operator: "stub", Args: []model.Arg{{Key: "stub", Value: model.Template{Source: table}}}}
	d := &model.DAG{ID: "d", Tasks: []*model.Task{task}}
	d.Schedule.Location = time.UTC
	return e, Attempt{
		DAG: d, Task: task, Run: model.NewRun("d", model.ManualRun, time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)),
		Instance: model.Instance{TaskID: "t", MapIndex: model.NotMapped, TryNumber: 1},
	}
}

func returning(result any, err error) func(context.Context) (any, error) {
	return func(context.Context) (any, error) { return result, err }
}

func summary(o Outcome) string {
	text := fmt.Sprint(o.State, " ", o.Outlets)
	if o.Final {
		text += " final"
	}
	if o.After > 0 {
		text += " " + o.After.String()
	}
	if o.Error != nil {
		text += " " + o.Error.Message
	}
	return text
}

func TestOutcomes(t *testing.T) {
	for want, run := range map[string]func(context.Context) (any, error){
		"success [table://w/t_20260102]":        returning(1, nil),
		"skipped []":                            returning(nil, fmt.Errorf("why: %w", operator.ErrSkip)),
		"up_for_reschedule [] 1m0s":             returning(nil, operator.Reschedule(time.Minute)),
		"failed [] final no":                    returning(nil, operator.NoRetry(errors.New("no"))),
		"failed [] refused ***":                 returning(nil, errors.New("refused "+password)),
		"failed [] the result is 1048578 bytes": returning(strings.Repeat("x", model.MaxResultBytes), nil),
		"failed [] panic: boom":                 func(context.Context) (any, error) { panic("boom") },
	} {
		e, a := setUp(t, "T_{{ ds_nodash }}", run)
		if got := summary(e.Await(t.Context(), a)); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPanicInEffectsFailsOnlyItsTask(t *testing.T) {
	e, a := setUp(t, "panic", returning(1, nil))
	if found, err := e.Effects(t.Context(), a); err != nil || len(found.AllWrites()) > 0 {
		t.Errorf("got %+v, %v", found, err)
	}
	if got := summary(e.Await(t.Context(), a)); got != "failed [] panic: no effects" {
		t.Errorf("got %q", got)
	}
}

func TestATaskThatIgnoresItsTimeoutIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		e, a := setUp(t, "t", func(context.Context) (any, error) {
			<-release
			return 1, nil
		})
		a.Task.Timeout = time.Hour
		const want = "failed [] timed out after 1h0m0s (execution_timeout); it did not stop within 5s, and was left behind"
		if got := summary(e.Await(t.Context(), a)); got != want {
			t.Errorf("got %q", got)
		}
	})
}

func TestItemsMayNotReplaceOneTable(t *testing.T) {
	e, a := setUp(t, "t_{{ item }}", nil)
	a.Task.Expand = &model.Arg{Key: "expand", Value: []any{"a", "b"}}
	if items, err := e.Items(t.Context(), a); err != nil || !slices.Equal(items, []any{"a", "b"}) {
		t.Errorf("got %v, %v", items, err)
	}
	a.Task.Expand.Value = []any{"a", "b", "B"}
	if _, err := e.Items(t.Context(), a); err == nil || !strings.Contains(err.Error(), "items 1 and 2 would both replace table t_b on w") {
		t.Errorf("got %v", err)
	}
}

package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/apitest"
	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/model"
)

const password = "hunter2-long"

var dags = map[string]string{
	"broken": "tasks: [",
	"days":   "schedule: '@daily'\nstart_date: 2020-01-01\nend_date: 2020-02-01\npaused: true\nparams: {n: 1}\ntasks: {a: {bash: 'true'}}",
	"kinds": `tasks:
  table: {transform: "SELECT '{{ var.value.password }}' AS word", output_table: words}
  rows: {sql: "SELECT 12345678901234567890.12 AS big, '{{ var.value.password }}' AS word"}
  lookalike: {bash: 'echo ''{"type":"path","url":"a"}'''}
  each: {sql: "SELECT {{ item }} AS n", expand: [7, 8]}
  fails: {bash: 'echo "a:1:2: not a position"; exit 3'}`,
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// onBoth runs a test on the client and on the local service, each with a server of its own.
func onBoth(t *testing.T, test func(*testing.T, service.Service)) {
	t.Parallel()
	for name, open := range map[string]func(apitest.Server) service.Service{
		"local":  func(s apitest.Server) service.Service { return service.NewLocal(s.Workspace) },
		"remote": func(s apitest.Server) service.Service { return must(client.New(s.URL, s.Token)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			at := open(apitest.Serve(t, apitest.Project(t, dags)))
			if err := at.SetSecret(t.Context(), connection.Variables, "password", password); err != nil {
				t.Fatal(err)
			}
			test(t, at)
		})
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func asJSON(value any) string { return string(dag.AppendJSON(nil, value)) }

func TestARunHasItsTasksResultsAndErrors(t *testing.T) {
	onBoth(t, func(t *testing.T, at service.Service) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		run := must(at.Trigger(ctx, wire.Trigger{DagID: "kinds", RunID: "r"}))
		var instances []*model.Instance
		for !run.State.Finished() && retry.Sleep(ctx, 20*time.Millisecond) {
			instances = must(at.Refresh(ctx, run))
		}
		var names []string
		tasks := map[string]*model.Instance{}
		for _, instance := range instances {
			names, tasks[instance.Name()] = append(names, instance.Name()), instance
		}
		if expect(t, "tasks", names, []string{"table", "rows", "lookalike", "each", "each[0]", "each[1]", "fails"}); t.Failed() {
			return
		}
		expect(t, "state", run.State, dag.Failed)
		expect(t, "table", tasks["table"].Result.(dag.Table).Name, "words")
		expect(t, "preview", must(at.Preview(ctx, run, tasks["table"], 5)).Values, [][]any{{"***"}})
		expect(t, "rows", asJSON(tasks["rows"].Result.(*dag.Rows)), `[{"big":12345678901234567890.12,"word":"***"}]`)
		expect(t, "item", asJSON(tasks["each[1]"].Item), "8")
		if _, isPath := tasks["lookalike"].Result.(dag.Path); isPath {
			t.Error("a plain value passes for a path")
		}
		failure := tasks["fails"].Error
		expect(t, "position", fmt.Sprint(failure.At.File, ":", failure.At.Line), "dags/kinds.yaml:6")
		expect(t, "log", at.LogTail(ctx, run, tasks["fails"], 1), []string{"a:1:2: not a position"})
		expect(t, "failed runs", len(must(at.Runs(ctx, wire.RunFilter{DagID: "kinds", State: dag.Failed}))), 1)
	})
}

func TestErrorsKeepTheirKind(t *testing.T) {
	onBoth(t, func(t *testing.T, at service.Service) {
		ctx := t.Context()
		check := func(what string, err error, invalid bool, kind error) {
			t.Helper()
			if err == nil || model.IsInvalid(err) != invalid || kind != nil && !errors.Is(err, kind) {
				t.Errorf("%s gave %v, want invalid to be %t and the kind %v", what, err, invalid, kind)
			}
		}
		queued := must(at.Trigger(ctx, wire.Trigger{DagID: "days", RunID: "r"}))
		_, err := at.Trigger(ctx, wire.Trigger{DagID: "days", RunID: "r"})
		check("a run id that is taken", err, true, model.ErrConflict)
		_, err = at.Trigger(ctx, wire.Trigger{DagID: "days", Params: []string{"m=1"}})
		check("an unknown param", err, true, nil)
		_, err = at.Retry(ctx, queued, false)
		check("retrying an open run", err, true, nil)
		_, err = at.DAG(ctx, "dayz")
		check("an unknown DAG", err, true, model.ErrNotFound)
		check("pausing an unknown DAG", at.SetPaused(ctx, "dayz", true), true, model.ErrNotFound)
		_, err = at.Backfill(ctx, 9)
		check("an unknown backfill", err, true, model.ErrNotFound)
		check("deleting an unknown pool", at.DeletePool(ctx, "pond"), false, model.ErrNotFound)
		_, err = at.Query(ctx, wire.QueryBody{SQL: "SELECT '" + password + "'::INT"}, nil, &db.Collector{})
		if check("bad SQL", err, false, nil); strings.Contains(fmt.Sprint(err), password) {
			t.Errorf("the error has the secret: %v", err)
		}
	})
}

func TestSecretsAreMasked(t *testing.T) {
	onBoth(t, func(t *testing.T, at service.Service) {
		ctx := t.Context()
		expect(t, "storing", at.SetSecret(ctx, connection.Connections, "lake", "postgres://me:second-secret@host/db"), nil)
		expect(t, "variable", must(at.Variable(ctx, "password", false)), "***")
		expect(t, "password", must(at.Connection(ctx, "lake", false)).Password, "***")
		listed := fmt.Sprint(must(at.Entries(ctx, connection.Connections)), must(at.Entries(ctx, connection.Variables)))
		if !strings.Contains(listed, "host") || strings.Contains(listed, password) || strings.Contains(listed, "second-secret") {
			t.Errorf("the entries are %s", listed)
		}
		var rows db.Collector
		end := must(at.Query(ctx, wire.QueryBody{SQL: "SELECT range, 'second-secret' FROM range(3)", Limit: new(2)}, nil, &rows))
		expect(t, "rows", rows.Values, [][]any{{int64(0), "***"}, {int64(1), "***"}})
		expect(t, "column", rows.Rows.Columns[1].Name, "'***'")
		expect(t, "end", end, wire.RowsEnd{Truncated: true, Masked: [][2]int{{0, 1}, {1, 1}}})
	})
}

func TestDAGsAndTheirBackfills(t *testing.T) {
	onBoth(t, func(t *testing.T, at service.Service) {
		ctx := t.Context()
		listed, problems, err := at.DAGs(ctx)
		if err != nil || len(listed) != 2 || len(problems) != 1 {
			t.Fatalf("got %v, %v, %v", listed, problems, err)
		}
		expect(t, "first DAG", fmt.Sprintln(listed[0].ID, listed[0].Paused), "days true\n")
		expect(t, "problem", strings.HasPrefix(problems[0].At.String(), "dags/broken.yaml:"), true)

		first := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
		request := wire.Backfill{DagID: "days", From: first, To: first.AddDate(0, 0, 2), Backwards: true, Params: []string{"n=2"}}
		plan := must(at.PlanBackfill(ctx, request))
		expect(t, "first planned date", plan.Backfills[0].LogicalDate, request.To)
		expect(t, "backfills after a plan", len(must(at.BackfillIDs(ctx, "days"))), 0)
		b := must(at.StartBackfill(ctx, request))
		expect(t, "backfills", must(at.BackfillIDs(ctx, "days")), []int64{b.ID})
		expect(t, "runs", len(must(at.Runs(ctx, wire.RunFilter{DagID: "days"}))), 3)
	})
}

func TestAServerThatIsNotPintailOrRefusesTheToken(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	for address, want := range map[string]string{
		other.URL: "does not lead to a working Pintail server",
		apitest.Serve(t, apitest.Project(t, nil)).URL: "refuses PINTAIL_TOKEN",
	} {
		if _, err := must(client.New(address, "wrong")).Pools(t.Context()); model.IsInvalid(err) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

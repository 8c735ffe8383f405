package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
	"github.com/pintail-data/pintail/operator"
)

func TestMain(m *testing.M) {
	status := storetest.Run(m)
	if err := goleak.Find(); err != nil {
		fmt.Println(err)
		status = 1
	}
	os.Exit(status)
}

// gated is an operator whose every attempt hands the test a channel, and returns
// what the test sends there. It goes on even if it is told to stop.
type gated struct {
	Text     string `key:"gated"`
	Attempts chan<- chan<- string
}

func (g *gated) Run(ctx context.Context, _ *operator.Task) (any, error) {
	result := make(chan string, 1)
	select {
	case g.Attempts <- result:
		return <-result, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// A fixture is two servers and a worker, each with a workspace, on one PostgreSQL.
type fixture struct {
	testing.TB
	ctx      context.Context
	address  store.Address
	attempts chan chan<- string
	servers  []*scheduler.Scheduler
}

func start(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	storetest.OnlyOnPostgreSQL(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	f := &fixture{TB: t, ctx: ctx, address: store.Address{URL: storetest.URL(t)}, attempts: make(chan chan<- string)}
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	f.must(os.Mkdir(filepath.Join(dir, "dags"), 0o700))
	f.must(os.WriteFile(filepath.Join(dir, "dags", "d.yaml"), []byte("tasks: {t: {gated: x, retries: 1, retry_delay: 0s}}"), 0o600))
	for range 2 {
		w := f.open(dir)
		s, err := w.Scheduler(ctx, log)
		f.must(err)
		_, err = w.BecomeServer(ctx, s)
		f.must(err)
		f.servers = append(f.servers, s)
		f.background(func(ctx context.Context) error { return w.Schedule(ctx, s, "") })
	}
	worker, err := f.open(dir).Worker(ctx, workspace.Work{Queues: []string{cluster.DefaultQueue}, Concurrency: 4}, log)
	f.must(err)
	f.background(worker.Run)
	return f
}

func (f *fixture) open(dir string) *workspace.Workspace {
	w, err := workspace.Open(dir, project.NewEnv(map[string]string{store.URLVariable: f.address.URL}), workspace.Parts{
		Operators: []operator.Operator{&gated{Attempts: f.attempts}},
		Drivers:   func(*workspace.Workspace) map[string]database.Driver { return nil },
	})
	f.must(err)
	f.Cleanup(func() { f.must(w.Close()) })
	return w
}

func (f *fixture) background(run func(context.Context) error) {
	var running sync.WaitGroup
	f.Cleanup(running.Wait)
	running.Go(func() {
		if err := run(f.Context()); err != nil {
			f.Error(err)
		}
	})
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// trigger queues a run, and waits until its task is running.
func (f *fixture) trigger() (*model.Run, chan<- string) {
	run, err := f.servers[0].Trigger(f.ctx, dispatch.Trigger{DagID: "d"})
	f.must(err)
	return run, f.nextAttempt()
}

func (f *fixture) nextAttempt() chan<- string {
	f.Helper()
	select {
	case attempt := <-f.attempts:
		f.Cleanup(func() { close(attempt) })
		return attempt
	case <-f.ctx.Done():
		f.Fatal("no attempt started")
		return nil
	}
}

// expireLeases does to some members what the others do when their leases run out.
func (f *fixture) expireLeases(where string) {
	db := storetest.Connect(f.TB, f.address)
	defer func() { f.must(db.Close()) }()
	var id string
	f.must(db.QueryRowContext(f.ctx, "SELECT id FROM members WHERE "+where).Scan(&id))
	for present := true; present; retry.Sleep(f.ctx, 20*time.Millisecond) { // A heartbeat may renew it first.
		_, err := db.ExecContext(f.ctx, "UPDATE members SET seen_at = 0 WHERE id = $1", id)
		f.must(errors.Join(err, f.servers[0].Store.FailAbandonedRuns(f.ctx)))
		f.must(db.QueryRowContext(f.ctx, "SELECT EXISTS (SELECT 1 FROM members WHERE id = $1)", id).Scan(&present))
	}
}

func (f *fixture) wantSuccess(run *model.Run, result string, tries int) {
	f.Helper()
	for s := f.servers[0]; !run.State.Finished(); retry.Sleep(f.ctx, 20*time.Millisecond) {
		var err error
		run, err = s.Run(f.ctx, run.DagID, run.ID)
		f.must(err)
	}
	task, err := f.servers[0].Store.Instance(f.ctx, run.Key, "t")
	if err != nil || run.State != dag.Success || task.Result != result || task.TryNumber != tries {
		f.Errorf("the run is %s, and its task %+v, %v; want %q from try %d", run.State, task, err, result, tries)
	}
}

func TestATaskOutlastsItsLeadersLease(t *testing.T) {
	f := start(t)
	run, attempt := f.trigger()
	f.expireLeases("leads")
	attempt <- "once"
	f.wantSuccess(run, "once", 1)
}

func TestAWorkerThatLostItsLeaseReportsInVain(t *testing.T) {
	f := start(t)
	run, attempt := f.trigger()
	f.expireLeases("id IN (SELECT worker FROM attempts)")
	attempt <- "late"
	f.nextAttempt() <- "again"
	f.wantSuccess(run, "again", 2)
}

func TestAFollowerClearsARunningTaskThroughTheLeader(t *testing.T) {
	f := start(t)
	run, attempt := f.trigger()
	follower := f.servers[0]
	if follower.Leads() {
		follower = f.servers[1]
	}
	steps, err := follower.Edit(f.ctx, run, dispatch.Edit{})
	if err != nil || len(steps) != 1 {
		t.Fatalf("got %v, %v", steps, err)
	}
	attempt <- "late"
	f.nextAttempt() <- "again"
	f.wantSuccess(run, "again", 2)
	if err := follower.DeleteDAG(f.ctx, "missing"); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("the leader's error came back as %v", err)
	}
}

func TestAStopAtAnyMomentOfTheStartIsNoError(t *testing.T) {
	t.Parallel()
	storetest.OnlyOnPostgreSQL(t)
	f := &fixture{TB: t, address: store.Address{URL: storetest.URL(t)}}
	worker, err := f.open(t.TempDir()).Worker(t.Context(), workspace.Work{Queues: []string{cluster.DefaultQueue}, Concurrency: 1}, slog.New(slog.DiscardHandler))
	f.must(err)
	for after := time.Duration(0); after < 100*time.Millisecond; after += after/4 + 100*time.Microsecond {
		ctx, stop := context.WithCancel(t.Context())
		time.AfterFunc(after, stop)
		if err := worker.Run(ctx); err != nil {
			t.Errorf("a stop after %s gave %v", after, err)
		}
	}
}

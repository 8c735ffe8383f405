package dispatch_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/dispatch/dispatchtest"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fixture is a home with one process's dispatcher. Its clock is synctest's.
type fixture struct {
	testing.TB
	*dispatch.Dispatcher
	home    string
	project dispatchtest.Project
	tasks   *enginetest.Executor
	dags    map[string]*model.DAG
}

func inBubble(t *testing.T, test func(f *fixture)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{TB: t, home: t.TempDir(), tasks: &enginetest.Executor{}, dags: map[string]*model.DAG{}}
		f.project.Find = func(id string) (*model.DAG, error) {
			if f.dags[id] == nil {
				return nil, fmt.Errorf("DAG %q %w", id, model.ErrNotFound)
			}
			return f.dags[id], nil
		}
		f.restart()
		test(f)
	})
}

// restart gives the fixture the dispatcher of a new process.
func (f *fixture) restart() { f.Dispatcher = dispatchtest.Open(f.TB, f.home, f.project, f.tasks) }

func (f *fixture) define(id string, maxActiveRuns int, tasks ...*model.Task) *model.DAG {
	d := enginetest.DAG(id, tasks...)
	d.MaxActiveRuns, d.Schedule.Location, f.dags[id] = maxActiveRuns, time.UTC, d
	return d
}

// noSchedule creates no runs, and has the given DAG paused.
type noSchedule struct{ paused string }

func (noSchedule) CreateDueRuns(context.Context, map[store.ConcurrencyGroup]int) (time.Time, error) {
	return time.Time{}, nil
}

func (s noSchedule) IsPaused(dagID string) bool { return dagID == s.paused }

const drainTimeout = time.Minute

// serve starts a server, which stops with the test if not before.
func (f *fixture) serve(schedule dispatch.Schedule) (stop func()) {
	ctx, cancel := context.WithCancel(f.Context())
	var serving sync.WaitGroup
	d := f.Dispatcher
	serving.Go(func() { d.Serve(ctx, schedule, func() time.Duration { return drainTimeout }) })
	stop = func() { cancel(); serving.Wait() }
	f.Cleanup(stop)
	synctest.Wait()
	return stop
}

func (f *fixture) trigger(dagID string, runIDs ...string) (run *model.Run) {
	f.Helper()
	for _, id := range runIDs {
		var err error
		run, err = f.Trigger(f.Context(), dispatch.Trigger{DagID: dagID, RunID: id})
		f.must(err)
		pass(time.Millisecond) // Each gets a logical date of its own.
	}
	return run
}

func (f *fixture) run(dagID, runID string) *model.Run {
	f.Helper()
	run, err := f.Run(f.Context(), dagID, runID)
	f.must(err)
	return run
}

// pass lets time go by, and then waits until nothing more can happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// wantRuns compares a DAG's runs, oldest first, with a text such as "a=success b=queued".
func (f *fixture) wantRuns(dagID, want string) {
	f.Helper()
	runs, err := f.Store.Runs(f.Context(), store.RunFilter{DagID: dagID})
	f.must(err)
	var got []string
	for _, run := range slices.Backward(runs) {
		got = append(got, run.ID+"="+string(run.State))
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("the runs of %s are %q, want %q", dagID, got, want)
	}
}

// wantStarted compares every attempt so far with a text such as "run/task run/task".
func (f *fixture) wantStarted(want string) {
	f.Helper()
	var got []string
	for _, a := range f.tasks.Attempts() {
		got = append(got, a.Run.ID+"/"+a.Instance.Name())
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("the attempts were %q, want %q", got, want)
	}
}

type unwatched struct{}

func (unwatched) Changed([]model.Instance) {}
func (unwatched) Notice(_, _ string)       {}

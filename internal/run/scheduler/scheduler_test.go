package scheduler_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/frontend/yaml"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/run/dispatch/dispatchtest"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
	"github.com/pintail-data/pintail/operator"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// scripted is the operator of the tests' files. The fake executor runs in its place.
type scripted struct {
	Text string `key:"scripted"`
}

func (*scripted) Run(context.Context, *operator.Task) (any, error) { return nil, errors.ErrUnsupported }

// A fixture is a project with the one DAG d. Its clock starts at 2000-01-01 00:00 UTC.
type fixture struct {
	testing.TB
	*scheduler.Scheduler
	dir   string
	tasks *enginetest.Executor
	stop  func()
}

func inBubble(t *testing.T, settings string, test func(f *fixture)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{TB: t, dir: t.TempDir(), tasks: &enginetest.Executor{}}
		f.must(os.Mkdir(filepath.Join(f.dir, "dags"), 0o700))
		f.must(os.WriteFile(filepath.Join(f.dir, "dags", "d.yaml"), []byte(settings+"\ntasks: {t: {scripted: x}}"), 0o600))
		f.open()
		test(f)
	})
}

// open gives the fixture the scheduler of a new process.
func (f *fixture) open() {
	p, err := project.Open(f.dir, project.NewEnv(nil))
	f.must(err)
	operators, err := registry.New(&scripted{})
	f.must(err)
	index := dagindex.Open(load.New(f.dir, yaml.Frontend{Catalog: operators}), p)
	_, err = index.Find("d")
	f.must(err)
	d := dispatchtest.Open(f.TB, p.Home, dispatchtest.Project{Find: index.Find}, f.tasks)
	f.Scheduler = scheduler.New(d, index, &execute.Executor{Connections: connection.NewResolver(&secret.Masker{})}, p.Settings)
}

func (f *fixture) serve() {
	ctx, cancel := context.WithCancel(f.Context())
	var serving sync.WaitGroup
	s := f.Scheduler
	serving.Go(func() { s.Serve(ctx) })
	f.stop = func() { cancel(); serving.Wait() }
	f.Cleanup(f.stop)
	synctest.Wait()
}

// pass lets time go by. Nothing watches the store in a bubble, so it first wakes the scheduler itself.
func (f *fixture) pass(d time.Duration) {
	f.StoreChanged()
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// wantRuns compares the runs with a text such as "01:00=success 02:00=queued", by logical date.
func (f *fixture) wantRuns(want string) {
	f.Helper()
	runs, err := f.Store.Runs(f.Context(), store.RunFilter{})
	f.must(err)
	slices.SortFunc(runs, func(a, b *model.Run) int { return a.LogicalDate.Compare(b.LogicalDate) })
	var got []string
	for _, run := range runs {
		got = append(got, run.LogicalDate.UTC().Format("15:04=")+string(run.State))
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("the runs are %q, want %q", got, want)
	}
}

const (
	hourly  = "schedule: '0 * * * *'\nstart_date: 2000-01-01"
	catchup = hourly + "\ncatchup: true"
)

func TestEachSlotRunsOnceAtItsTime(t *testing.T) {
	inBubble(t, hourly, func(f *fixture) {
		f.serve()
		f.pass(2*time.Hour - time.Second)
		f.wantRuns("00:00=success 01:00=success")
		time.Sleep(time.Second)
		synctest.Wait()
		f.wantRuns("00:00=success 01:00=success 02:00=success")
	})
}

func TestSlotsMissedWhileDownRunOnlyWithCatchup(t *testing.T) {
	for settings, want := range map[string]string{
		hourly:  "00:00=success 03:00=success",
		catchup: "00:00=success 01:00=success 02:00=success 03:00=success",
	} {
		t.Run(settings, func(t *testing.T) {
			inBubble(t, settings, func(f *fixture) {
				f.serve()
				f.stop()
				time.Sleep(3*time.Hour + time.Minute)
				f.open()
				f.serve()
				f.wantRuns(want)
			})
		})
	}
}

func TestCatchupCreatesNoRunThatHasNoRoom(t *testing.T) {
	inBubble(t, catchup+"\nmax_active_runs: 2", func(f *fixture) {
		f.tasks.Default = enginetest.After(time.Minute, enginetest.Succeed(nil))
		time.Sleep(4 * time.Hour)
		f.serve()
		f.wantRuns("00:00=running 01:00=running")
		f.pass(time.Minute)
		f.wantRuns("00:00=success 01:00=success 02:00=running 03:00=running")
	})
}

func TestASlotWhoseCommitFailsIsNeitherLostNorDoubled(t *testing.T) {
	inBubble(t, catchup, func(f *fixture) {
		f.serve()
		db := storetest.Connect(f.TB, store.Address{Home: filepath.Join(f.dir, ".pintail")})
		defer func() { f.must(db.Close()) }()
		time.Sleep(time.Hour - time.Second)
		_, err := db.Exec("CREATE TRIGGER refuse BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'refused'); END")
		f.must(err)
		synctest.Wait()
		f.wantRuns("00:00=success")
		time.Sleep(time.Second + time.Millisecond)
		_, err = db.Exec("DROP TRIGGER refuse")
		f.must(err)
		f.pass(time.Minute)
		f.wantRuns("00:00=success 01:00=success")
	})
}

func TestAPausedDAGGetsNoRuns(t *testing.T) {
	inBubble(t, hourly, func(f *fixture) {
		f.must(f.SetPaused(f.Context(), "d", true))
		f.serve()
		f.pass(2*time.Hour + time.Minute)
		f.wantRuns("")
		f.must(f.SetPaused(f.Context(), "d", false))
		f.pass(time.Second)
		f.wantRuns("02:00=success")
	})
}

func TestAssetChangesThatPileUpShareOneRun(t *testing.T) {
	inBubble(t, "schedule: {assets: ['s3://bucket/a', 's3://bucket/b']}", func(f *fixture) {
		f.tasks.Default = enginetest.After(time.Minute, enginetest.Succeed(nil))
		f.serve()
		change := func(names ...string) {
			for _, name := range names {
				_, err := f.PostAssetEvent(f.Context(), "s3://bucket/"+name, nil)
				f.must(err)
				f.pass(time.Second)
			}
		}
		change("a", "a")
		f.wantRuns("")
		change("b", "a", "b", "a", "b")
		f.pass(3 * time.Minute)
		f.wantRuns("00:00=success 00:01=success")
	})
}

func TestAnAssetChangeInTheMomentOfTheLastRunGetsARun(t *testing.T) {
	inBubble(t, "schedule: {assets: ['s3://bucket/a']}", func(f *fixture) {
		f.serve()
		for range 2 {
			_, err := f.PostAssetEvent(f.Context(), "s3://bucket/a", nil)
			f.must(err)
			f.pass(0)
		}
		f.pass(time.Second)
		f.wantRuns("00:00=success 00:00=success")
	})
}

func TestADAGWithARunningRunIsNotDeleted(t *testing.T) {
	inBubble(t, hourly, func(f *fixture) {
		f.tasks.Default = enginetest.After(time.Second, enginetest.Succeed(nil))
		f.serve()
		if err := f.DeleteDAG(f.Context(), "d"); !errors.Is(err, model.ErrConflict) {
			f.Errorf("got %v, want a conflict", err)
		}
		f.pass(time.Second)
		f.wantRuns("00:00=success")
	})
}

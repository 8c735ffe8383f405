package engine_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(suite{m}) }

type suite struct{ *testing.M }

func (s suite) Run() int { return storetest.Run(s.M) }

// Scripts read better without the package's name.
var (
	newDAG, newTask            = enginetest.DAG, enginetest.Task
	succeed, fail, follow, end = enginetest.Succeed, enginetest.Fail, enginetest.Follow, enginetest.End
	hang, after, ignoreStop    = enginetest.Hang, enginetest.After, enginetest.IgnoreStop
)

// A host stands for the process that has the engine. It can be restarted on the same store.
type host struct {
	*testing.T
	*enginetest.Executor
	address store.Address
	store   *store.Store
	engine  *engine.Engine
	// workers is nil unless attempts are remote.
	workers     *workers
	parallelism int
	drives      []*drive

	mu      sync.Mutex
	pools   map[string]int
	notices []string
	// onCommit is called by a run's own goroutine after each commit that changes an instance.
	onCommit func([]model.Instance)
}

// onSQLite runs a test on a fake clock.
func onSQLite(t *testing.T, test func(*host)) { inBubble(t, store.Address{Home: t.TempDir()}, test) }

// onEachStore is onSQLite, and has the test repeated on PostgreSQL.
func onEachStore(t *testing.T, test func(*host)) {
	inBubble(t, store.Address{Home: t.TempDir(), URL: storetest.URL(t)}, test)
}

// onPostgreSQL is onSQLite for leases and workers, which need a shared store.
func onPostgreSQL(t *testing.T, test func(*host)) {
	storetest.OnlyOnPostgreSQL(t)
	onEachStore(t, test)
}

func inBubble(t *testing.T, address store.Address, test func(*host)) {
	synctest.Test(t, func(t *testing.T) {
		h := &host{T: t, Executor: &enginetest.Executor{}, address: address, pools: map[string]int{}}
		h.boot()
		defer time.Sleep(5 * time.Second) // After a failure, attempts that ignore being stopped may be left.
		defer h.stopDrives()
		test(h)
	})
}

func (h *host) boot() {
	h.store = enginetest.OpenStore(h, h.address)
	h.must(h.store.FailAbandonedRuns(h.Context()))
	h.engine = engine.New(h.store, h.Executor)
	if h.parallelism > 0 {
		h.engine.Limit(h.parallelism)
	}
}

func (h *host) limit(parallelism int) {
	h.parallelism = parallelism
	h.engine.Limit(parallelism)
}

// crash ends the process without letting it record anything more, and starts another.
func (h *host) crash() {
	_ = h.store.Close()
	if h.workers != nil {
		h.workers.depose()
	}
	h.stopDrives()
	h.boot()
}

func (h *host) stopDrives() {
	for _, d := range h.drives {
		d.cancel(errors.New("the process ended"))
		<-d.done
	}
	h.drives = nil
}

func (h *host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// sleep moves the clock on, and waits until all that was due has happened.
func (*host) sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (h *host) setPool(name string, slots int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pools[name] = slots
}

func (h *host) Changed(instances []model.Instance) {
	h.mu.Lock()
	onCommit := h.onCommit
	h.mu.Unlock()
	if onCommit != nil {
		onCommit(instances)
	}
}

func (h *host) watch(onCommit func([]model.Instance)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onCommit = onCommit
}

func (h *host) Notice(_, message string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.notices = append(h.notices, message)
}

func (h *host) wantNotice(part string) {
	h.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !strings.Contains(strings.Join(h.notices, "\n"), part) {
		h.Fatalf("no notice has %q: %q", part, h.notices)
	}
}

func (h *host) wantRunning(want string) {
	h.Helper()
	synctest.Wait()
	if got := strings.Join(h.Running(), " "); got != want {
		h.Fatalf("running: %q, want %q", got, want)
	}
}

func (h *host) wantStarted(want string) {
	h.Helper()
	synctest.Wait()
	if got := strings.Join(h.Started(), " "); got != want {
		h.Fatalf("attempts: %q, want %q", got, want)
	}
}

// A run is one run of a DAG, whichever process has it.
type run struct {
	*host
	dag *model.DAG
	key string
	// drive is the latest call that drove it.
	*drive
}

// A drive is a call of Start, Resume or Adopt.
type drive struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
	err    error
}

func (h *host) newRun(d *model.DAG) *model.Run {
	time.Sleep(time.Millisecond) // Runs are ordered and named by their times.
	return model.NewRun(d.ID, model.ManualRun, model.Now())
}

// start begins a run as the command line does.
func (h *host) start(d *model.DAG) *run {
	record := h.newRun(d)
	r := &run{host: h, dag: d, key: record.Key}
	return r.launch(record, h.engine.Start)
}

// queue records a run for the server, which has yet to adopt it.
func (h *host) queue(d *model.DAG) *run {
	record := h.newRun(d)
	h.must(h.store.Update(h.Context(), func(tx *store.Tx) error { return engine.Queue(tx, d, record) }))
	return &run{host: h, dag: d, key: record.Key}
}

// serve begins a run as the server does.
func (h *host) serve(d *model.DAG) *run { return h.queue(d).adopt() }

func (r *run) adopt() *run { return r.launch(r.record(), r.engine.Adopt) }

func (r *run) resume() *run { return r.launch(r.record(), r.engine.Resume) }

func (r *run) job(record *model.Run) engine.Job {
	job := engine.Job{DAG: r.dag, Run: record, MaxActiveRuns: r.dag.MaxActiveRuns, Watcher: r.host}
	job.Pools = func() map[string]int {
		r.mu.Lock()
		defer r.mu.Unlock()
		return maps.Clone(r.pools)
	}
	if r.workers != nil {
		job.Workers = r.workers
	}
	return job
}

func (r *run) launch(record *model.Run, call func(context.Context, engine.Job) ([]*model.Instance, error)) *run {
	ctx, cancel := context.WithCancelCause(context.Background())
	d, job := &drive{cancel: cancel, done: make(chan struct{})}, r.job(record)
	r.drive, r.drives = d, append(r.drives, d)
	go func() {
		defer close(d.done)
		_, d.err = call(ctx, job)
	}()
	synctest.Wait()
	return r
}

func (d *drive) returned() bool {
	synctest.Wait()
	select {
	case <-d.done:
		return true
	default:
		return false
	}
}

// wait gives the error of the call that drives the run.
func (r *run) wait() error {
	r.Helper()
	select {
	case <-r.done:
	case <-time.After(20 * time.Minute):
		r.Fatalf("the run is stuck at %s", r.summary())
	}
	return r.err
}

func (r *run) tryEdit(change engine.Change) ([]engine.Step, error) {
	return r.engine.Edit(r.Context(), r.job(r.record()), change)
}

func (r *run) edit(change engine.Change) []engine.Step {
	r.Helper()
	steps, err := r.tryEdit(change)
	r.must(err)
	synctest.Wait()
	return steps
}

func clearing(tasks ...string) engine.Change { return marking(dag.None, tasks...) }

func marking(state dag.State, tasks ...string) engine.Change {
	return engine.Change{Selection: plan.Selection{Tasks: tasks}, State: state}
}

func withDownstream(change engine.Change) engine.Change {
	change.Downstream = true
	return change
}

func (r *run) record() *model.Run {
	runs, err := r.store.Runs(r.Context(), store.RunFilter{Key: r.key})
	r.must(err)
	return runs[0]
}

func (r *run) instances() []*model.Instance {
	instances, err := r.store.Instances(r.Context(), r.key)
	r.must(err)
	return instances
}

func (r *run) instance(name string) *model.Instance {
	instances := r.instances()
	return instances[slices.IndexFunc(instances, func(i *model.Instance) bool { return i.Name() == name })]
}

// summary gives what is stored, as in "failed: a=failed b=none".
func (r *run) summary() string {
	parts := []string{string(r.record().State) + ":"}
	for _, i := range r.instances() {
		parts = append(parts, i.Name()+"="+string(cmp.Or(i.State, "none")))
	}
	return strings.Join(parts, " ")
}

func (r *run) want(summary string) {
	r.Helper()
	synctest.Wait()
	if got := r.summary(); got != summary {
		r.Fatalf("stored: %s\n  want: %s", got, summary)
	}
}

func (r *run) wantEnd(summary string) {
	r.Helper()
	r.must(r.wait())
	r.want(summary)
}

func (r *run) wantError(name, part string) {
	r.Helper()
	if problem := r.instance(name).Error; problem == nil || !strings.Contains(problem.Message, part) {
		r.Fatalf("the error of %s is %v, want %q", name, problem, part)
	}
}

func (r *run) wantTries(name string, tries, retriesUsed int) {
	r.Helper()
	if i := r.instance(name); i.TryNumber != tries || i.RetriesUsed != retriesUsed {
		r.Fatalf("%s is at try %d with %d retries used, want %d and %d", name, i.TryNumber, i.RetriesUsed, tries, retriesUsed)
	}
}

// with changes a task as it is listed.
func with(task *model.Task, change func(*model.Task)) *model.Task {
	change(task)
	return task
}

func retried(task *model.Task, retries int, delay time.Duration) *model.Task {
	task.Retries, task.RetryDelay = retries, delay
	return task
}

func repeatable(task *model.Task) *model.Task {
	task.Operator = enginetest.Repeatable
	return task
}

func pooled(task *model.Task, slots int) *model.Task {
	task.Pool, task.PoolSlots = "p", slots
	return task
}

// mapped has a task expand over a list, or over the result of the task that a string names.
func mapped(task *model.Task, over any) *model.Task {
	task.Expand = &model.Arg{Key: "expand", Value: over}
	return task
}

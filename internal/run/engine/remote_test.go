package engine_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

// tick is longer than a fake worker takes to notice anything.
const tick = 300 * time.Millisecond

// workers is an engine.Workers with one worker, which runs the host's scripts and uses the real store.
type workers struct {
	host   *host
	dag    *model.DAG
	store  *store.Store
	lastID atomic.Int64
	news   chan struct{}
	jobs   sync.WaitGroup

	mu      sync.Mutex
	member  *store.Membership
	deposed chan struct{}
}

// useWorkers has the runs of d send their attempts to a worker. They must go one at a time.
func (h *host) useWorkers(d *model.DAG) {
	h.workers = &workers{host: h, dag: d, store: enginetest.OpenStore(h, h.address), news: make(chan struct{}, 1), deposed: make(chan struct{})}
	h.workers.replace()
	h.Cleanup(func() {
		_ = h.workers.member.Leave(context.Background())
		h.workers.jobs.Wait()
	})
}

// replace has the worker die, if there is one, and another join.
func (w *workers) replace() {
	next, err := w.store.Join(context.Background(), store.Member{Role: store.WorkerRole}, nil)
	w.host.must(err)
	w.mu.Lock()
	dead := w.member
	w.member = next
	w.mu.Unlock()
	if dead != nil {
		w.host.must(dead.Leave(context.Background()))
		w.signal()
	}
}

// lifetime ends when the present worker dies.
func (w *workers) lifetime() context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.member.Context()
}

func (w *workers) depose() {
	w.mu.Lock()
	defer w.mu.Unlock()
	close(w.deposed)
	w.deposed = make(chan struct{})
}

func (w *workers) Deposed() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.deposed
}

func (w *workers) signal() {
	select {
	case w.news <- struct{}{}:
	default:
	}
}

func (w *workers) Follow(string) (<-chan struct{}, func()) {
	w.signal()
	return w.news, func() {}
}

func (*workers) QueueOf(context.Context, execute.Attempt) (string, error) { return "default", nil }

func (w *workers) Send(tx *store.Tx, sender store.Sender, attempts []*store.Attempt) error {
	for _, a := range attempts {
		a.ID = w.lastID.Add(1)
		id := a.ID
		w.jobs.Go(func() { w.work(id) })
	}
	return tx.AddAttempts(sender, attempts)
}

func (w *workers) work(id int64) {
	time.Sleep(tick / 3) // The fake clock stands still until the attempt is committed.
	defer w.signal()
	w.mu.Lock()
	member := w.member
	w.mu.Unlock()
	claimed, _ := member.ClaimAttempts(context.Background(), []int64{id})
	a := claimed[id]
	if a == nil {
		return
	}
	w.signal()
	ctx, stop := context.WithCancelCause(member.Context())
	defer stop(nil)
	w.jobs.Go(func() {
		for retry.Sleep(ctx, tick/2) {
			if causes, _ := member.AttemptsToStop(context.Background()); causes[id] != "" {
				stop(errors.New(causes[id]))
			}
		}
	})
	attempt := execute.Attempt{DAG: w.dag, Run: &model.Run{Key: a.RunKey}, Task: w.dag.Task(a.TaskID), Instance: a.Instance}
	w.host.Executor.Run(ctx, attempt, func(o execute.Outcome) {
		if member.Context().Err() == nil {
			a.Ended, a.Outcome = model.Now(), []any{string(o.State), o.Result, o.Branched, int64(o.After)}
			_ = member.ReportAttempts(context.Background(), []*store.Attempt{a})
		}
	})
}

func (*workers) OutcomeOf(a *store.Attempt) (ending engine.Ending) {
	ending.State = dag.Failed
	if parts, reported := a.Outcome.([]any); reported {
		ending.Outcome = execute.Outcome{
			State: dag.State(parts[0].(string)), Result: parts[1], Branched: parts[2].(bool), After: time.Duration(parts[3].(int64)),
		}
	} else if ending.Returned = a.Claimed.IsZero(); !ending.Returned {
		ending.Interrupted = "its worker died"
	}
	return ending
}

func (h *host) serveOnWorkers(d *model.DAG) *run {
	h.useWorkers(d)
	r := h.serve(d)
	h.sleep(tick)
	return r
}

func TestAttemptsOutliveTheirLeader(t *testing.T) {
	onPostgreSQL(t, func(h *host) {
		h.limit(2)
		h.On("quick", after(time.Second, succeed(nil)))
		h.On("slow", after(3*time.Second, succeed(nil)))
		r := h.serveOnWorkers(newDAG("d", newTask("quick"), newTask("slow"), newTask("then", "quick", "slow")))
		h.workers.depose()
		if err := r.wait(); !errors.Is(err, process.ErrCutOff) {
			h.Fatal(err)
		}
		h.sleep(time.Second)
		r.want("running: quick=running slow=running then=none")
		h.crash()
		r.adopt().want("running: quick=success slow=running then=none")
		r.wantEnd("success: quick=success slow=success then=success")
		if started := h.Started(); len(started) != 3 {
			h.Fatalf("attempts: %q", started)
		}
	})
}

func TestALostWorkersAttemptsStartAgain(t *testing.T) {
	onPostgreSQL(t, func(h *host) {
		for _, id := range []string{"once", "safe", "twice"} {
			h.On(id, hang(), succeed(nil))
		}
		r := h.serveOnWorkers(newDAG("d", newTask("once"), repeatable(newTask("safe")), retried(newTask("twice"), 1, time.Hour)))
		h.workers.replace()
		r.wantEnd("failed: once=failed safe=success twice=success")
		r.wantError("once", "its worker died")
		r.wantTries("safe", 1, 0)
		r.wantTries("twice", 2, 1)
	})
}

func TestALateReportFromAWorkerIsIgnored(t *testing.T) {
	onPostgreSQL(t, func(h *host) {
		h.On("a", ignoreStop(after(2*time.Second, succeed("stale"))), succeed("fresh"))
		r := h.serveOnWorkers(newDAG("d", newTask("a")))
		h.crash()
		r.edit(clearing("a")) // No process has the run, so the next leader must stop the attempt.
		r.adopt().wantEnd("success: a=success")
		if result := r.instance("a").Result; result != "fresh" {
			h.Fatalf("the result is %v", result)
		}
	})
}

func TestCancelWaitsForWorkers(t *testing.T) {
	onPostgreSQL(t, func(h *host) {
		h.On("a", hang())
		h.On("late", ignoreStop(after(time.Second, succeed(nil))))
		r := h.serveOnWorkers(newDAG("d", retried(newTask("a"), 1, 0), newTask("late")))
		r.cancel(errors.New("interrupted"))
		r.wantEnd("failed: a=failed late=success")
		h.wantRunning("")
	})
}

func TestALostLeaseStopsAttemptsAndRecordsNothing(t *testing.T) {
	onPostgreSQL(t, func(h *host) {
		h.On("a", hang())
		h.On("late", ignoreStop(after(5*time.Second, succeed(nil))))
		r := h.start(newDAG("d", newTask("a"), newTask("late")))
		other := enginetest.OpenStore(h, h.address)
		db := storetest.Connect(h, h.address)
		defer func() { _ = db.Close() }()
		_, err := db.ExecContext(h.Context(), "DELETE FROM members") // As another process does when the lease has run out.
		h.must(err)
		h.sleep(store.Heartbeat + tick)
		h.wantRunning("late")
		if err := r.wait(); !errors.Is(err, process.ErrCutOff) {
			h.Fatal(err)
		}
		if h.store = other; strings.Contains(r.summary(), "success") {
			h.Fatalf("it wrote without a lease: %s", r.summary())
		}
	})
}

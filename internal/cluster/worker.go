package cluster

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/pintail-data/pintail/internal/cluster/rpc"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/lib/slot"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// MostConcurrency is the most jobs that River takes from a queue at once.
const MostConcurrency = river.QueueNumWorkersMax

const (
	// pollInterval bounds the wait of a job whose wake-up River dropped.
	pollInterval = 100 * time.Millisecond
	// queuesInterval is how often a worker asks whether it has more queues.
	queuesInterval = 2 * time.Second
)

// A Worker runs the attempts of some queues.
type Worker struct {
	Store    *store.Store
	Executor *execute.Executor
	// Isolate is nil where every attempt must run in this process.
	Isolate     engine.Isolator
	Log         *slog.Logger
	Version     string
	Queues      []string
	Concurrency int
	// DrainTimeout is how long running tasks have once the worker is asked to stop.
	DrainTimeout func() time.Duration
	// Load gives a run's definition, and fills in its params. Known, unless nil, is one that it may be.
	Load func(ctx context.Context, run *model.Run, known *model.DAG) (*model.DAG, error)

	// Belongs, if set, says whether an attempt may run here. One that may not is routed again.
	Belongs func(context.Context, execute.Attempt) (bool, error)
	// MoreQueues, if set, gives the queues that the worker has beside those that it was asked to take.
	MoreQueues func(context.Context) []string
	// RPCHandlers are answered at each of its queues.
	RPCHandlers rpc.Handlers
	// RPCAddress is one more, which is this worker's alone.
	RPCAddress string
}

// Run works until ctx ends, and then drains.
func (w Worker) Run(ctx context.Context) error {
	join := func() (*store.Membership, error) {
		return w.Store.Join(ctx, w.member(w.Queues), w.Executor.Processes.Lease)
	}
	defer w.Executor.Processes.Lease(time.Time{})
	return keepMembership(ctx, w.Store, w.Log, join, func(membership *store.Membership) error { return w.workSession(ctx, membership) })
}

func (w Worker) member(queues []string) store.Member {
	return store.Member{Role: store.WorkerRole, Version: w.Version, Queues: queues, Concurrency: w.Concurrency}
}

// A session is a worker's time under one membership.
type session struct {
	Worker
	membership *store.Membership
	river      *river.Client[pgx.Tx]
	// tasks ends when running tasks must, and taking when no more may start.
	tasks, taking context.Context
	// limit bounds the tasks that are running.
	limit slot.Limit
	// stops maps the ids of unreported attempts to their context.CancelCauseFunc.
	stops   sync.Map
	runs    runCache
	claims  batcher[int64, map[int64]*store.Attempt]
	reports batcher[*store.Attempt, struct{}]
	// unreported counts the attempts that are claimed, and whose ends are not yet on record.
	unreported sync.WaitGroup

	mu     sync.Mutex
	queues []string
}

func (w Worker) workSession(ctx context.Context, membership *store.Membership) error {
	tasks, stopTasks := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopTasks(nil)
	defer context.AfterFunc(membership.Context(), func() { stopTasks(process.ErrCutOff) })()
	taking, stopTaking := withMembership(ctx, membership)
	defer stopTaking()
	s := &session{Worker: w, membership: membership, tasks: tasks, taking: taking, limit: slot.NewLimit(w.Concurrency)}
	s.claims.send = func(ids []int64) (map[int64]*store.Attempt, error) { return membership.ClaimAttempts(tasks, ids) }
	s.reports.send = func(ended []*store.Attempt) (struct{}, error) {
		return struct{}{}, membership.ReportAttempts(context.WithoutCancel(ctx), ended)
	}
	closeRiver, err := s.startRiver()
	if err != nil {
		return err
	}
	var backgroundJobs sync.WaitGroup
	backgroundJobs.Go(func() { w.Store.Listen(tasks, store.StopsTopic, func(string) { s.stopAttempts() }) })
	addresses := func() []string { return append(s.takenQueues(), w.RPCAddress) }
	backgroundJobs.Go(func() { rpc.Serve(tasks, w.Store, addresses, w.RPCHandlers) })
	w.Log.Info("working", "queues", w.Queues, "concurrency", w.Concurrency)
	for retry.Sleep(taking, queuesInterval) {
		s.takeQueues()
		s.runs.forgetIdle()
	}

	if ctx.Err() != nil {
		w.Log.Info("stopping once running tasks have ended")
	}
	s.takeQueues()
	defer time.AfterFunc(w.DrainTimeout(), func() { stopTasks(errStopping) }).Stop()
	closeRiver()
	s.awaitReports(ctx)
	stopTasks(nil)
	backgroundJobs.Wait()
	return nil
}

var errStopping = errors.New("its worker stopped while it ran")

// awaitReports waits through any outage, unless the process is stopping and out of time.
func (s *session) awaitReports(ctx context.Context) {
	reported := make(chan struct{})
	go func() { s.unreported.Wait(); close(reported) }()
	for waited := 0; waited < 10; {
		select {
		case <-reported:
			return
		case <-time.After(time.Second):
			if ctx.Err() != nil && s.tasks.Err() != nil {
				waited++
			}
		}
	}
}

func (s *session) startRiver() (stop func(), err error) {
	config, err := pgxpool.ParseConfig("pool_max_conns=3")
	if err != nil {
		return nil, err
	}
	_, config.ConnConfig = s.Store.Postgres()
	// The claim that follows a fetch is what counts, and takes it to the disk too.
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SET synchronous_commit = off; "+store.ReadCommitted)
		return err
	}
	pool, err := pgxpool.NewWithConfig(s.tasks, config)
	if err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(s.take))
	s.queues = slices.Clone(s.Queues)
	queues := map[string]river.QueueConfig{}
	for _, name := range s.queues {
		queues[riverQueue(name)] = river.QueueConfig{MaxWorkers: s.Concurrency}
	}
	s.river, err = river.NewClient(riverpgxv5.New(pool), &river.Config{
		Workers: workers, Queues: queues, FetchCooldown: fetchCooldown, FetchPollInterval: pollInterval, JobTimeout: -1,
		CompletedJobRetentionPeriod: time.Minute, Logger: slog.New(slog.DiscardHandler),
	})
	if err == nil {
		err = s.river.Start(context.WithoutCancel(s.tasks))
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	s.takeQueues()
	return func() {
		_ = s.river.Stop(s.tasks) // It fails only if the tasks have been told to end.
		go func() { <-s.river.Stopped(); pool.Close() }()
	}, nil
}

// takeQueues starts on any queues that are new to the worker, and has its next heartbeat say how it stands.
func (s *session) takeQueues() {
	var more []string
	if s.MoreQueues != nil && s.taking.Err() == nil {
		more = s.MoreQueues(s.tasks)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.queues)
	for _, name := range more {
		if !slices.Contains(s.queues, name) && s.river.Queues().Add(riverQueue(name), river.QueueConfig{MaxWorkers: s.Concurrency}) == nil {
			s.queues = append(s.queues, name)
		}
	}
	if draining := s.taking.Err() != nil; draining || len(s.queues) > before {
		member := s.member(s.queues)
		member.Draining = draining
		s.membership.Describe(member)
	}
}

func (s *session) takenQueues() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.queues)
}

func (s *session) stopAttempts() {
	causes, _ := s.membership.AttemptsToStop(s.tasks) // It is asked again after an outage.
	for id, cause := range causes {
		if stop, running := s.stops.Load(id); running {
			stop.(context.CancelCauseFunc)(errors.New(cause))
		}
	}
}

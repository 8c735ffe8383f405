package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/lib/slot"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// announceAfter delays the notice that a task has started, so that a quick task needs none.
const announceAfter = 30 * time.Millisecond

// take runs a job's attempt, if it is still wanted and the worker has room. It
// returns early if the task waits for a database, so that River brings another.
func (s *session) take(_ context.Context, j *river.Job[job]) error {
	// River fills each queue's share on its own, so a job may find the worker full.
	select {
	case s.limit.Taken <- struct{}{}:
	case <-time.After(claimTimeout / 10):
		return river.JobSnooze(0)
	}
	s.mu.Lock()
	taking := s.taking.Err() == nil
	if taking {
		s.unreported.Add(1)
	}
	s.mu.Unlock()
	if !taking {
		<-s.limit.Taken
		return river.JobSnooze(0)
	}
	freed := make(chan struct{})
	free := sync.OnceFunc(func() { close(freed) })
	held := s.limit.Hold(func(waiting bool) {
		free()
		_ = s.membership.SetWaiting(s.tasks, j.ID, waiting) // The leader's count is put right when the task ends.
	})
	go func() {
		defer free()
		defer held.Release()
		s.attempt(slot.With(s.tasks, held), j.ID)
	}()
	<-freed
	return nil
}

// attempt claims an attempt, runs it, and has its end reported.
func (s *session) attempt(ctx context.Context, id int64) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// A crash of PostgreSQL can undo a fetch, so that the job comes again. The store
	// lets a worker repeat its own claim until the end is on record.
	if _, again := s.stops.LoadOrStore(id, stop); again {
		s.unreported.Done()
		return
	}
	claimed, err := s.claims.do(id)
	if err == nil && claimed[id] == nil {
		s.forget(id)
		return
	}
	ending := engine.Ending{Returned: true} // After an error, the claim may stand all the same.
	if err == nil {
		defer time.AfterFunc(announceAfter, func() { _ = s.Store.Publish(ctx, store.AttemptsTopic, claimed[id].RunKey) }).Stop()
		ending = s.run(ctx, claimed[id])
	}
	go s.report(&store.Attempt{ID: id, Instance: model.Instance{Ended: model.Now()}, Outcome: encodeEnding(ending)})
}

func (s *session) run(ctx context.Context, claimed *store.Attempt) (ending engine.Ending) {
	a, err := s.runs.load(s.tasks, &s.Worker, claimed.Sender, claimed.TaskID)
	a.Instance = claimed.Instance
	belongs := true
	if err == nil && s.Belongs != nil {
		belongs, err = s.Belongs(ctx, a)
		s.takeQueues()
	}
	switch {
	case ctx.Err() != nil, errors.Is(err, store.ErrUnavailable), err == nil && !belongs:
		return engine.Ending{Returned: true}
	case err != nil:
		ending.Outcome = execute.Outcome{State: dag.Failed, Error: &model.Problem{Message: s.Executor.Masker.Mask(err.Error())}}
	default:
		await := s.Executor.Await
		if claimed.Isolated && s.Isolate != nil {
			await = s.Isolate
		}
		ending.Outcome = await(ctx, a)
		s.takeQueues() // The task may have claimed a file, which its run is about to ask after.
	}
	if ending.State != dag.Failed {
		return ending
	}
	if s.tasks.Err() != nil {
		ending.Interrupted = context.Cause(s.tasks).Error()
	}
	// Workers may differ in their files and programs.
	host, _ := os.Hostname()
	ending.Error.Message += fmt.Sprintf(" (on the worker %s:%d)", host, restart.PID())
	return ending
}

// report waits out any outage, so that a task which has finished does not run again.
func (s *session) report(ended *store.Attempt) {
	defer s.forget(ended.ID)
	for {
		_, err := s.reports.do(ended)
		if err == nil {
			return
		}
		s.Log.Warn("cannot report a task's end yet", "error", s.Executor.Masker.Error(err))
		time.Sleep(store.Heartbeat)
	}
}

// forget lets go of an attempt that has been reported, or was not this worker's to run.
func (s *session) forget(id int64) {
	s.stops.Delete(id)
	s.unreported.Done()
}

package engine

import (
	"context"
	"errors"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/plan"
)

// enqueue lines a unit up for its next attempt, whatever it was last doing.
func (r *runner) enqueue(ctx context.Context, u *unit) {
	task := u.node.task
	switch {
	case u.stop != nil, u.timer != nil: // Its event will come.
	case u.State == dag.Running:
		r.recoverAttempt(ctx, u, "the server stopped while it ran")
	case u.State == dag.Queued:
		r.goOn(ctx, u)
	case u.State == dag.UpForRetry:
		r.rest(u, time.Until(u.Ended.Add(plan.RetryDelay(task, u.RetriesUsed))))
	case r.Executor.IsInert(task):
		u.TryNumber++
		u.Started = model.Now()
		r.finish(u, execute.Outcome{State: dag.Success}, u.Started)
	default:
		r.makeReady(ctx, u)
	}
}

// makeReady has a unit wait only for room to run.
func (r *runner) makeReady(ctx context.Context, u *unit) {
	var err error
	if r.Workers != nil {
		u.queue, err = r.Workers.QueueOf(context.WithoutCancel(ctx), r.attemptAt(u))
	}
	if err != nil {
		r.fail(u, err)
	} else {
		r.ready.push(r.poolOf(u.node.task), u)
	}
}

// goOn has the same try go on, with the same deadline.
func (r *runner) goOn(ctx context.Context, u *unit) {
	u.State = dag.UpForReschedule
	r.touch(u)
	r.makeReady(ctx, u)
}

// recoverAttempt deals with an attempt that was running when its process died.
func (r *runner) recoverAttempt(ctx context.Context, u *unit, cause string) {
	attempt := r.attemptAt(u)
	cutOff := r.Executor.Failure(attempt, errors.New(cause))
	switch {
	case r.Executor.IsRepeatable(ctx, attempt):
		r.goOn(ctx, u)
	case u.RetriesUsed < u.node.task.Retries:
		u.RetriesUsed++
		u.State, u.Error, u.Ended = dag.UpForRetry, cutOff.Error, model.Now()
		r.touch(u)
		r.makeReady(ctx, u)
	default:
		r.finish(u, cutOff, model.Now())
	}
}

// rest has a unit come back after a while.
func (r *runner) rest(u *unit, delay time.Duration) {
	r.resting++
	timer := make(chan *time.Timer, 1)
	u.timer = time.AfterFunc(delay, func() {
		select {
		case r.events <- event{unit: u, timer: <-timer}:
		case <-r.gone:
		}
	})
	timer <- u.timer
}

func (r *runner) cancelRest(u *unit) {
	if u.timer != nil {
		u.timer.Stop()
		u.timer = nil
		r.resting--
	}
}

// handle takes in the end of an attempt, or of the wait before the next.
func (r *runner) handle(ctx context.Context, e event) {
	u := e.unit
	if e.ending == nil {
		if e.timer == u.timer {
			r.cancelRest(u)
			r.makeReady(ctx, u)
		}
		return
	}
	u.stop(nil)
	u.stop = nil
	if e.place != nil {
		e.place.Release()
	}
	r.vacate(e.pool, e.slots)
	r.reviewIsolation(u, e.ending)
	switch failed := e.ending.State == dag.Failed; {
	case u.overruled:
		u.overruled, r.edited = false, true
	case failed && ctx.Err() != nil && r.isDraining(): // It stays on record as running, as after a crash.
	case (e.ending.Returned || e.ending.Interrupted != "") && ctx.Err() != nil: // It fails with its run.
	case e.ending.Returned, e.ending.Crashed:
		r.goOn(ctx, u)
	case e.ending.Interrupted != "":
		r.recoverAttempt(ctx, u, e.ending.Interrupted)
	case e.ending.State == dag.UpForReschedule:
		u.State = dag.UpForReschedule
		r.touch(u)
		r.rest(u, e.ending.After)
	case failed && !e.ending.Final && u.RetriesUsed < u.node.task.Retries && ctx.Err() == nil:
		u.RetriesUsed++
		u.State, u.Error, u.Ended = dag.UpForRetry, e.ending.Error, e.at
		r.touch(u)
		r.enqueue(ctx, u)
	default:
		r.finish(u, e.ending.Outcome, e.at)
	}
}

package engine

import (
	"context"
	"errors"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/slot"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/plan"
)

// An attempt is one that is under way, here or on a worker, with the slots that it holds.
type attempt struct {
	instance  *taskInstance
	pool      string
	poolSlots int
	// slot is a local attempt's share of the parallelism, if there is a limit.
	slot *slot.Slot
	// waiting says that a remote attempt has given up its share while it waits for a database.
	waiting bool
}

// An event is the end of an attempt, or the firing of an instance's timer.
type event struct {
	*attempt
	ending Ending
	at     time.Time

	timer *timer
}

// A timer wakes an instance when its retry delay, or its wait to be rescheduled, is over.
type timer struct {
	*time.Timer
	instance *taskInstance
}

// enqueue prepares an instance's next attempt, from whatever state it has.
func (r *runner) enqueue(ctx context.Context, ti *taskInstance) {
	task := ti.node.task
	switch {
	case ti.stop != nil, ti.timer != nil: // It is queued again when its attempt ends or its timer fires.
	case ti.State == dag.Running:
		r.recoverAttempt(ctx, ti, "the server stopped while it ran")
	case ti.State == dag.Queued:
		r.continueTry(ctx, ti)
	case ti.State == dag.UpForRetry:
		r.startTimer(ti, time.Until(ti.Ended.Add(plan.RetryDelay(task, ti.RetriesUsed))))
	case r.Executor.IsInert(task):
		ti.TryNumber++
		ti.Started = model.Now()
		r.finish(ti, execute.Outcome{State: dag.Success}, ti.Started)
	default:
		r.makeReady(ctx, ti)
	}
}

// makeReady queues an instance that needs only free slots to start.
func (r *runner) makeReady(ctx context.Context, ti *taskInstance) {
	var err error
	if r.Workers != nil {
		ti.queue, err = r.Workers.QueueOf(context.WithoutCancel(ctx), r.attemptAt(ti))
	}
	if err != nil {
		r.fail(ti, err)
	} else {
		r.ready.push(r.poolOf(ti.node.task), ti)
	}
}

// continueTry queues an instance to start again within the same try, so with the same deadline.
func (r *runner) continueTry(ctx context.Context, ti *taskInstance) {
	ti.State = dag.UpForReschedule
	r.markDirty(ti)
	r.makeReady(ctx, ti)
}

// recoverAttempt deals with an attempt that was running when its process died.
func (r *runner) recoverAttempt(ctx context.Context, ti *taskInstance, cause string) {
	lost := r.attemptAt(ti)
	cutOff := r.Executor.Failure(lost, errors.New(cause))
	switch {
	case r.Executor.IsRepeatable(ctx, lost):
		r.continueTry(ctx, ti)
	case ti.RetriesUsed < ti.node.task.Retries:
		ti.RetriesUsed++
		ti.State, ti.Error, ti.Ended = dag.UpForRetry, cutOff.Error, model.Now()
		r.markDirty(ti)
		r.makeReady(ctx, ti)
	default:
		r.finish(ti, cutOff, model.Now())
	}
}

func (r *runner) startTimer(ti *taskInstance, delay time.Duration) {
	r.timers++
	t := &timer{instance: ti}
	ti.timer, t.Timer = t, time.AfterFunc(delay, func() {
		select {
		case r.events <- event{timer: t}:
		case <-r.exited:
		}
	})
}

func (r *runner) stopTimer(ti *taskInstance) {
	if ti.timer != nil {
		ti.timer.Stop()
		ti.timer = nil
		r.timers--
	}
}

// launch starts a local attempt, which has been committed as running.
func (r *runner) launch(ctx context.Context, ti *taskInstance) {
	request, name := r.attemptAt(ti), ti.Name()
	request.Notify = func(message string) { r.Watcher.Notice(name, message) }
	ctx, ti.stop = context.WithCancelCause(ctx)
	r.running++
	a := &attempt{instance: ti, pool: ti.Pool, poolSlots: ti.PoolSlots}
	if r.limit.Taken != nil {
		a.slot = r.limit.Hold(nil)
		ctx = slot.With(ctx, a.slot)
	}
	report := func(outcome execute.Outcome) {
		r.events <- event{attempt: a, ending: Ending{Outcome: outcome}, at: model.Now()}
	}
	if r.Isolate != nil && r.isIsolated(ti) {
		go func() { report(r.Isolate(ctx, request)) }()
	} else {
		go r.Executor.Run(ctx, request, report)
	}
}

func (r *runner) attemptAt(ti *taskInstance) execute.Attempt {
	return execute.Attempt{DAG: r.DAG, Run: r.Run, Task: ti.node.task, Instance: ti.Instance, Others: r.others}
}

// releaseAttempt frees all that an attempt holds.
func (r *runner) releaseAttempt(a *attempt) {
	r.running--
	if a.slot != nil {
		a.slot.Release()
	} else if r.Workers != nil {
		r.setWaiting(a, true)
	}
	if r.slotsHeld[a.pool] -= a.poolSlots; a.pool != "" {
		r.freedPools = append(r.freedPools, a.pool)
	}
}

func (r *runner) handle(ctx context.Context, e event) {
	if e.timer == nil {
		r.endAttempt(ctx, e.attempt, e.ending, e.at)
	} else if ti := e.timer.instance; ti.timer == e.timer { // An edit may have stopped it since it fired.
		r.stopTimer(ti)
		r.makeReady(ctx, ti)
	}
}

// endAttempt gives an instance its next state, by how its attempt has ended.
func (r *runner) endAttempt(ctx context.Context, a *attempt, ending Ending, at time.Time) {
	ti := a.instance
	ti.stop(nil)
	ti.stop = nil
	r.releaseAttempt(a)
	r.updateIsolation(ti, ending)
	switch failed := ending.State == dag.Failed; {
	case ti.staleAttempt:
		ti.staleAttempt, r.edited = false, true
	case failed && ctx.Err() != nil && r.isDraining(): // It stays on record as running, as after a crash.
	case (ending.Returned || ending.Interrupted != "") && ctx.Err() != nil: // failUnfinished fails it with its run.
	case ending.Returned, ending.Crashed:
		r.continueTry(ctx, ti)
	case ending.Interrupted != "":
		r.recoverAttempt(ctx, ti, ending.Interrupted)
	case ending.State == dag.UpForReschedule:
		ti.State = dag.UpForReschedule
		r.markDirty(ti)
		r.startTimer(ti, ending.After)
	case failed && !ending.Final && ti.RetriesUsed < ti.node.task.Retries && ctx.Err() == nil:
		ti.RetriesUsed++
		ti.State, ti.Error, ti.Ended = dag.UpForRetry, ending.Error, at
		r.markDirty(ti)
		r.enqueue(ctx, ti)
	default:
		r.finish(ti, ending.Outcome, at)
	}
}

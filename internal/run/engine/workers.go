package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// Workers run attempts in other processes, for as long as this one leads.
// Attempts outlive that, and whoever leads next takes them up from the store.
type Workers interface {
	// QueueOf names the queue whose workers may run an attempt.
	QueueOf(context.Context, execute.Attempt) (string, error)
	// Send queues attempts in the transaction that records them, and gives them their ids.
	Send(tx *store.Tx, sender store.Sender, attempts []*store.Attempt) error
	// Follow signals at once, and whenever a run's attempts may have started or ended, until unfollow is called.
	Follow(runKey string) (news <-chan struct{}, unfollow func())
	// OutcomeOf reads how an attempt ended.
	OutcomeOf(*store.Attempt) Ending
	// Deposed is closed when this process no longer leads.
	Deposed() <-chan struct{}
}

// An Ending is how an attempt ended. Only one on a worker has more than its Outcome.
type Ending struct {
	execute.Outcome
	// Returned says that the task never began, and Interrupted why it was cut off.
	Returned    bool
	Interrupted string
	// Crashed says that the reason was a crash of its worker, for which another task may be to blame.
	Crashed bool
}

// remote is what a runner knows of its attempts that are with the workers.
type remote struct {
	sender store.Sender
	sent   map[int64]*attempt
	news   <-chan struct{}
	// deposed is nil without workers.
	deposed <-chan struct{}
	// These go into the next commit. stopping has ids by their cause.
	collected []int64
	stopping  map[string][]int64
}

// watchRemote subscribes to news of the run's remote attempts. The function that it returns ends that.
func (r *runner) watchRemote() (unfollow func()) {
	r.remote = remote{
		sender: store.Sender{RunKey: r.Run.Key, Turn: rand.Text()[:8]}, deposed: r.Workers.Deposed(),
		sent: map[int64]*attempt{}, stopping: map[string][]int64{},
	}
	var forget func()
	r.news, forget = r.Workers.Follow(r.Run.Key)
	return func() { r.detachRemote(); forget() }
}

// attachRemote takes up the attempts that an earlier runner left with the workers.
func (r *runner) attachRemote(ctx context.Context) error {
	if !r.Store.IsClustered() {
		return nil
	}
	attempts, err := r.Store.Attempts(ctx, r.Run.Key)
	if r.Workers == nil && len(attempts) > 0 {
		return errors.Join(errors.New("the run has tasks on workers, which only a server can follow"), ErrSetAside)
	}
	instances := map[string]*taskInstance{}
	for ti := range r.instances() {
		instances[ti.Name()] = ti
	}
	for _, a := range attempts {
		ti := instances[a.Name()]
		if ti == nil || ti.stop != nil {
			ti = &taskInstance{} // Its task has gone, and it is only waited for.
		}
		r.forceSlot()
		r.slotsHeld[a.Pool] += a.PoolSlots
		r.track(ti, a)
		if ti.TryNumber != a.TryNumber || ti.State != dag.Queued && ti.State != dag.Running {
			r.interrupt(ti) // It was cleared or marked while no runner had the run.
		}
	}
	return err
}

// send hands the instances that have been claimed to the workers.
func (r *runner) send(tx *store.Tx, instances []claimed) error {
	if len(instances) == 0 {
		return nil
	}
	attempts := make([]*store.Attempt, len(instances))
	for i, ti := range instances {
		ti.State = dag.Queued
		attempts[i] = &store.Attempt{Queue: ti.queue, Instance: ti.Instance, Isolated: r.isIsolated(ti.taskInstance)}
	}
	if err := r.Workers.Send(tx, r.sender, attempts); err != nil {
		return err
	}
	for i, ti := range instances {
		r.track(ti.taskInstance, attempts[i])
	}
	return nil
}

func (r *runner) track(ti *taskInstance, a *store.Attempt) {
	id := a.ID
	r.running++
	r.sent[id] = &attempt{instance: ti, pool: a.Pool, poolSlots: a.PoolSlots}
	ti.stop = func(cause error) {
		if cause != nil {
			r.stopping[cause.Error()] = append(r.stopping[cause.Error()], id)
		}
	}
}

// collect handles the remote attempts that have started or ended.
func (r *runner) collect(ctx context.Context) error {
	if len(r.sent) == 0 {
		return nil
	}
	first := int64(math.MaxInt64)
	for id := range r.sent {
		first = min(first, id)
	}
	moved, err := r.Store.MovedAttempts(context.WithoutCancel(ctx), r.Run.Key, first)
	for _, a := range moved {
		sent, ours := r.sent[a.ID]
		if !ours {
			continue
		}
		ti, ending := sent.instance, r.Workers.OutcomeOf(a)
		if ti.State == dag.Queued && !ti.staleAttempt && !a.Claimed.IsZero() && (a.Ended.IsZero() || !ending.Returned) {
			if ti.State = dag.Running; ti.Started.IsZero() {
				ti.Started = a.Claimed
			}
			r.markDirty(ti)
		}
		if a.Ended.IsZero() {
			r.setWaiting(sent, a.Waiting)
		} else {
			delete(r.sent, a.ID)
			r.collected = append(r.collected, a.ID)
			r.endAttempt(ctx, sent, ending, a.Ended)
		}
	}
	return err
}

// setWaiting has a remote attempt give up its share of the parallelism, or take it back.
func (r *runner) setWaiting(a *attempt, waiting bool) {
	if waiting && !a.waiting {
		r.releaseSlot()
	} else if !waiting && a.waiting {
		r.forceSlot()
	}
	a.waiting = waiting
}

// saveRemote records what has been collected, and passes on what is to stop.
func (r *runner) saveRemote(tx *store.Tx) (err error) {
	select {
	case <-r.deposed:
		return process.ErrCutOff // Failures since then may be due to the lost lease, so are not recorded.
	default:
	}
	if len(r.collected) > 0 {
		err, r.collected = tx.RemoveAttempts(r.collected), nil
	}
	for cause, ids := range r.stopping {
		if err == nil {
			err = tx.StopAttempts(r.Run.Key, ids, cause)
		}
	}
	clear(r.stopping)
	return err
}

// stopRemote stops the attempts of a run that has been stopped, and waits for them.
func (r *runner) stopRemote(ctx context.Context) error {
	if len(r.sent) > 0 {
		r.stopping[context.Cause(ctx).Error()] = slices.Collect(maps.Keys(r.sent))
	}
	for len(r.sent) > 0 {
		if err := r.commit(ctx, nil, nil); err != nil {
			return err
		}
		select {
		case <-r.deposed:
			return process.ErrCutOff
		case <-r.news:
		}
		if err := r.collect(ctx); err != nil {
			return err
		}
	}
	return nil
}

// detachRemote leaves the attempts with the workers, for the next runner.
func (r *runner) detachRemote() {
	for _, sent := range r.sent {
		r.releaseAttempt(sent)
	}
	clear(r.sent)
}

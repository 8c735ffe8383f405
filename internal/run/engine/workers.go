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

// An Ending is how an attempt on a worker ended.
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
	sent   map[int64]sentAttempt
	news   <-chan struct{}
	// deposed is nil without workers.
	deposed <-chan struct{}
	// These go into the next commit. stopping has ids by their cause.
	collected []int64
	stopping  map[string][]int64
}

type sentAttempt struct {
	unit  *unit
	pool  string
	slots int
	// waiting says that it has given up its place.
	waiting bool
}

// follow has the runner hear from the workers, until the function that it returns is called.
func (r *runner) follow() (unfollow func()) {
	r.remote = remote{
		sender: store.Sender{RunKey: r.Run.Key, Turn: rand.Text()[:8]}, deposed: r.Workers.Deposed(),
		sent: map[int64]sentAttempt{}, stopping: map[string][]int64{},
	}
	var forget func()
	r.news, forget = r.Workers.Follow(r.Run.Key)
	return func() { r.abandon(); forget() }
}

// rejoin takes up the attempts that an earlier runner left with the workers.
func (r *runner) rejoin(ctx context.Context) error {
	if !r.Store.IsClustered() {
		return nil
	}
	attempts, err := r.Store.Attempts(ctx, r.Run.Key)
	if r.Workers == nil && len(attempts) > 0 {
		return errors.Join(errors.New("the run has tasks on workers, which only a server can follow"), ErrSetAside)
	}
	units := map[string]*unit{}
	for u := range r.units() {
		units[u.Name()] = u
	}
	for _, a := range attempts {
		u := units[a.Name()]
		if u == nil || u.stop != nil {
			u = &unit{} // Its task has gone, and it is only waited for.
		}
		r.borrowPlace()
		r.slotsHeld[a.Pool] += a.PoolSlots
		r.track(u, a)
		if u.overruled = u.TryNumber != a.TryNumber || u.State != dag.Queued && u.State != dag.Running; u.overruled {
			u.stop(errChangedByHand)
		}
	}
	return err
}

// send hands the units that have been claimed to the workers.
func (r *runner) send(tx *store.Tx, units []claimed) error {
	if len(units) == 0 {
		return nil
	}
	attempts := make([]*store.Attempt, len(units))
	for i, u := range units {
		u.State = dag.Queued
		attempts[i] = &store.Attempt{Queue: u.queue, Instance: u.Instance, Isolated: r.isIsolated(u.unit)}
	}
	if err := r.Workers.Send(tx, r.sender, attempts); err != nil {
		return err
	}
	for i, u := range units {
		r.track(u.unit, attempts[i])
	}
	return nil
}

func (r *runner) track(u *unit, a *store.Attempt) {
	id := a.ID
	r.running++
	r.sent[id] = sentAttempt{unit: u, pool: a.Pool, slots: a.PoolSlots}
	u.stop = func(cause error) {
		if cause != nil {
			r.stopping[cause.Error()] = append(r.stopping[cause.Error()], id)
		}
	}
}

// collect takes in the attempts that have started or ended.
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
		u, ending := sent.unit, r.Workers.OutcomeOf(a)
		if u.State == dag.Queued && !u.overruled && !a.Claimed.IsZero() && (a.Ended.IsZero() || !ending.Returned) {
			if u.State = dag.Running; u.Started.IsZero() {
				u.Started = a.Claimed
			}
			r.touch(u)
		}
		if a.Ended.IsZero() {
			r.setWaiting(a.ID, a.Waiting)
		} else {
			r.setWaiting(a.ID, true)
			delete(r.sent, a.ID)
			r.collected = append(r.collected, a.ID)
			r.handle(ctx, event{unit: u, ending: &ending, at: a.Ended, pool: sent.pool, slots: sent.slots})
		}
	}
	return err
}

// setWaiting has an attempt give up its place, or take one again whether or not
// there is any: its worker has already let it go on.
func (r *runner) setWaiting(id int64, waiting bool) {
	sent := r.sent[id]
	switch {
	case waiting == sent.waiting:
		return
	case waiting:
		r.leavePlace()
	default:
		r.borrowPlace()
	}
	sent.waiting = waiting
	r.sent[id] = sent
}

// saveRemote records what has been collected, and passes on what is to stop.
func (r *runner) saveRemote(tx *store.Tx) (err error) {
	select {
	case <-r.deposed:
		return process.ErrCutOff // What went wrong since may be no fault of the run's.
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

// recall stops the attempts of a run that has been stopped, and waits for them.
func (r *runner) recall(ctx context.Context) error {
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

// abandon leaves the attempts with the workers, for the next runner.
func (r *runner) abandon() {
	for id, sent := range r.sent {
		r.setWaiting(id, true)
		r.vacate(sent.pool, sent.slots)
	}
	clear(r.sent)
}

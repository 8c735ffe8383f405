package engine

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// poolOf gives the pool that limits a task, or "" if none does.
func (r *runner) poolOf(task *model.Task) string {
	pool := cmp.Or(task.Pool, model.DefaultPool)
	if _, defined := r.pools[pool]; !defined {
		return ""
	}
	return pool
}

// claim marks as running the most urgent ready units that max_active_tasks and
// their pools have room for. Doing so in the transaction that counted the
// slots is what makes pools hold across processes.
func (r *runner) claim(tx *store.Tx) ([]claimed, error) {
	free := map[string]int{}
	for pool := range r.ready {
		if pool != "" {
			used, err := tx.SlotsInUse(pool)
			if err != nil {
				return nil, err
			}
			free[pool] = r.pools[pool] - used
		}
	}
	fits := func(pool string, u *unit) bool {
		_, limited := r.pools[pool] // It may have been deleted meanwhile.
		return !limited || u.node.task.PoolSlots <= free[pool] && r.hasTurn(pool, u)
	}

	var starting []claimed
	var awaited map[string]int
	for r.running+len(starting) < r.DAG.MaxActiveTasks && len(r.ready) > 0 && r.takePlace() {
		pool, u := r.ready.pop(fits)
		if u == nil {
			r.leavePlace()
			awaited = r.noteFullPools(free)
			break
		}
		starting = append(starting, claimed{u, u.Instance})
		if u.State != dag.UpForReschedule {
			u.FirstStarted, u.Started = u.FirstStart(), time.Time{}
			u.TryNumber++
		}
		if u.Started.IsZero() && r.Workers == nil { // A worker says when it starts.
			u.Started = model.Now()
		}
		u.State, u.Ended, u.Error = dag.Running, time.Time{}, nil
		u.Pool, u.PoolSlots = pool, u.node.task.PoolSlots
		free[pool] -= u.PoolSlots
		r.slotsHeld[pool] += u.PoolSlots
		r.leaveLine(pool)
		r.touch(u)
	}
	r.lineUp(awaited)
	for pool, slots := range free {
		if slots > 0 {
			r.freedPools = append(r.freedPools, pool)
		}
	}
	return starting, nil
}

// noteFullPools arranges to look again at pools in which others hold slots.
// This run's own tasks say when they end, but a pool may also be resized. It
// returns the pools to line up for, each with the priority of its first task.
func (r *runner) noteFullPools(free map[string]int) map[string]int {
	r.blocked = r.blocked || r.Run.Served || r.running == 0
	awaited := map[string]int{}
	for pool, ready := range r.ready {
		task := (*ready)[0].node.task
		if task.PoolSlots <= r.pools[pool] { // One that can never fit must not hold up the line.
			awaited[pool] = task.PriorityWeight
		}
		if free[pool]+r.slotsHeld[pool] < r.pools[pool] || task.PoolSlots <= free[pool] {
			r.blockedBy("", fmt.Sprintf("waiting for a slot in pool %s, which another run is using", pool))
		}
	}
	return awaited
}

// vacate gives back what an attempt held of its run and its pool.
func (r *runner) vacate(pool string, slots int) {
	r.running--
	if r.slotsHeld[pool] -= slots; pool != "" {
		r.freedPools = append(r.freedPools, pool)
	}
}

// announceFreedSlots wakes the run whose turn it is in each pool that may have room.
func (r *runner) announceFreedSlots() {
	for _, pool := range r.freedPools {
		if next := r.lines.first(pool).runner; next != nil && next != r {
			select {
			case next.turn <- struct{}{}:
			default:
			}
		}
	}
	r.freedPools = nil
}

// takePlace reports whether the engine has room for one more task, and takes it.
func (r *runner) takePlace() bool {
	if r.places == nil || r.hasPlace {
		r.hasPlace = false
		return true
	}
	select {
	case r.places <- struct{}{}:
		return true
	default:
		r.needsPlace = true
		return false
	}
}

func (r *runner) leavePlace() {
	for owed := r.borrowed.Load(); owed > 0; owed = r.borrowed.Load() {
		if r.borrowed.CompareAndSwap(owed, owed-1) {
			return
		}
	}
	if r.places != nil {
		<-r.places
	}
}

// borrowPlace takes a place whether or not there is one.
func (r *runner) borrowPlace() {
	select {
	case r.places <- struct{}{}:
	default:
		r.borrowed.Add(1)
	}
}

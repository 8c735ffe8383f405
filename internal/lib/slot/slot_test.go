package slot

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// task runs work in a slot, with a wait of the given length before it.
func task(limit Limit, wait time.Duration, work func()) {
	limit.Taken <- struct{}{}
	held := limit.Hold(nil)
	defer held.Release()
	ctx := With(context.Background(), held)
	var w Wait
	w.Begin(ctx)
	time.Sleep(wait)
	w.End(ctx)
	work()
}

func TestTasksWaitTogetherButWorkWithinTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, began := NewLimit(2), time.Now()
		var working atomic.Int32
		var all sync.WaitGroup
		for range 10 {
			all.Go(func() {
				task(limit, time.Hour, func() {
					if now := working.Add(1); now > 2 {
						t.Errorf("%d tasks work at once", now)
					}
					time.Sleep(500 * time.Millisecond)
					working.Add(-1)
				})
			})
		}
		all.Wait()
		if took := time.Since(began); took > 2*time.Hour || len(limit.Taken) > 0 {
			t.Errorf("they took %s, and left %d slots taken", took, len(limit.Taken))
		}
	})
}

func TestATaskGoesOnWhenEverySlotWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, done := NewLimit(1), make(chan struct{})
		go task(limit, time.Minute, func() { close(done) })
		time.Sleep(time.Second)
		task(limit, 0, func() { <-done })
		if synctest.Wait(); len(limit.Taken)+len(limit.spare) > 0 {
			t.Error("a slot is still taken")
		}
	})
}

func TestAStoppedTaskFreesNoSlotButItsOwn(t *testing.T) {
	limit := NewLimit(1)
	limit.Taken <- struct{}{}
	stopped := limit.Hold(nil)
	stopped.Yield()
	limit.Taken <- struct{}{}
	ctx, stop := context.WithCancel(t.Context())
	stop()
	stopped.Resume(ctx)
	if stopped.Release(); len(limit.Taken) != 1 {
		t.Error("the other task's slot was freed")
	}
}

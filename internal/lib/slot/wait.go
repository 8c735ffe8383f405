package slot

import (
	"context"
	"time"
)

// yieldAfter spares a short wait the cost of queuing for a slot again.
const yieldAfter = 100 * time.Millisecond

// A Yielder is a Slot, or stands for one in another process.
type Yielder interface {
	Yield()
	Resume(context.Context)
}

type contextKey struct{}

// With returns the context of a task that has a slot.
func With(ctx context.Context, slot Yielder) context.Context {
	return context.WithValue(ctx, contextKey{}, slot)
}

// Of gives the slot of the task that ctx belongs to, or nil.
func Of(ctx context.Context) Yielder {
	slot, _ := ctx.Value(contextKey{}).(Yielder)
	return slot
}

// A Wait is a time in which a task can do no work. The zero value has not begun.
type Wait struct {
	timer   *time.Timer
	yielded chan struct{}
}

// Begin has the task give up its slot if the wait lasts. It does nothing the second time.
func (w *Wait) Begin(ctx context.Context) {
	if slot := Of(ctx); slot != nil && w.timer == nil {
		yielded := make(chan struct{})
		w.yielded, w.timer = yielded, time.AfterFunc(yieldAfter, func() { slot.Yield(); close(yielded) })
	}
}

// End returns once the task has a slot again, or ctx has ended.
func (w *Wait) End(ctx context.Context) {
	if w.timer != nil && !w.timer.Stop() {
		<-w.yielded
		Of(ctx).Resume(ctx)
	}
	w.timer = nil
}

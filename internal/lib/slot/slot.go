// Package slot bounds how many tasks run at once, and lets a task give up its
// slot while it waits for a database.
package slot

import (
	"context"
	"sync"
	"time"
)

// spareAfter is how long a task that has what it waited for may wait for a slot
// before it asks for the spare one too.
const spareAfter = 5 * time.Second

// A Limit is a number of slots.
type Limit struct {
	// Taken holds a token for each slot that is in use.
	Taken chan struct{}
	// spare lets one task go on beyond the limit. It may hold a lock by now that
	// the tasks in all the slots need.
	spare chan struct{}
}

// NewLimit returns a limit with every slot free.
func NewLimit(slots int) Limit {
	return Limit{Taken: make(chan struct{}, slots), spare: make(chan struct{}, 1)}
}

// take waits for a slot, and gives the channel that has its token, or nil if ctx ends first.
func (l Limit) take(ctx context.Context) chan struct{} {
	var spare chan struct{}
	for late := time.After(spareAfter); ; spare = l.spare {
		select {
		case l.Taken <- struct{}{}:
			return l.Taken
		case spare <- struct{}{}:
			return spare
		case <-ctx.Done():
			return nil
		case <-late:
		}
	}
}

// A Slot is one task's share of a limit.
type Slot struct {
	limit   Limit
	changed func(waiting bool)

	mu sync.Mutex
	// token is the channel that has the task's token, if it has one.
	token    chan struct{}
	waits    int
	released bool
}

// Hold gives the slot of a token that the caller has put in l.Taken. Changed,
// unless nil, hears when the task gives it up to wait, and when it has one again.
func (l Limit) Hold(changed func(waiting bool)) *Slot {
	return &Slot{limit: l, token: l.Taken, changed: changed}
}

// Yield frees the slot until the matching call of Resume.
func (s *Slot) Yield() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waits++; s.free() && s.changed != nil {
		s.changed(true)
	}
}

// Resume waits for a slot, unless another of the task's goroutines is still waiting.
func (s *Slot) Resume(ctx context.Context) {
	needed := func() bool { return s.waits == 0 && s.token == nil && !s.released }
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waits--; !needed() {
		return
	}
	s.mu.Unlock()
	token := s.limit.take(ctx)
	s.mu.Lock()
	switch {
	case token == nil:
	case !needed():
		<-token
	default:
		if s.token = token; s.changed != nil {
			s.changed(false)
		}
	}
}

// Release frees the slot for good.
func (s *Slot) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.released = true
	s.free()
}

func (s *Slot) free() (held bool) {
	if held = s.token != nil; held {
		<-s.token
		s.token = nil
	}
	return held
}

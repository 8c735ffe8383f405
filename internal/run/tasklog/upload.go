package tasklog

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/connectors/shared"
)

const (
	// refresh is how often the last segment is rewritten while it grows.
	refresh = 500 * time.Millisecond
	// mostPending bounds what waits for the bucket. Beyond it, the task waits too.
	mostPending  = 4 * segmentBytes
	requestLimit = 20 * time.Second
)

var errHeld = errors.New("this process has lost touch with the store")

// An upload sends a log to a bucket, from a goroutine of its own.
type upload struct {
	to Writer
	// urged has the goroutine send now, and done is closed when it has ended.
	urged, done chan struct{}

	mu      sync.Mutex
	room    sync.Cond
	pending []byte
	closing bool
	err     error

	// The rest is the goroutine's. It has the first sent bytes of segment index
	// in the bucket, and all that it knows of that segment in last.
	resumed bool
	index   int64
	last    []byte
	sent    int
}

func startUpload(to Writer) *upload {
	u := &upload{to: to, urged: make(chan struct{}, 1), done: make(chan struct{})}
	u.room.L = &u.mu
	u.urge()
	go func() {
		defer close(u.done)
		err := u.run()
		u.mu.Lock()
		defer u.mu.Unlock()
		u.err, u.pending = err, nil
		u.room.Broadcast()
	}()
	return u
}

func (u *upload) Write(data []byte) (done int, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for done < len(data) && u.err == nil {
		fits := min(len(data)-done, mostPending-len(u.pending))
		if fits <= 0 {
			u.room.Wait()
			continue
		}
		u.pending, done = append(u.pending, data[done:done+fits]...), done+fits
		if len(u.pending) >= segmentBytes {
			u.urge()
		}
	}
	return done, u.err
}

func (u *upload) Close() error {
	u.mu.Lock()
	u.closing = true
	u.mu.Unlock()
	u.urge()
	<-u.done
	return u.err
}

func (u *upload) urge() {
	select {
	case u.urged <- struct{}{}:
	default:
	}
}

// run gives up on the bucket only when an outage is long and the task is kept waiting.
func (u *upload) run() error {
	var failingSince time.Time
	for urged := u.urged; ; {
		select {
		case <-u.to.Permit.Done():
			return context.Cause(u.to.Permit)
		case <-urged:
		case <-time.After(refresh):
		}
		u.mu.Lock()
		closing, full := u.closing, len(u.pending) >= mostPending
		u.mu.Unlock()
		err := u.send()
		if err == nil && closing || errors.Is(err, fs.ErrExist) {
			return err
		} else if err == nil {
			urged, failingSince = u.urged, time.Time{}
			continue
		}
		if urged = nil; failingSince.IsZero() {
			failingSince = time.Now()
		}
		if (closing || full) && (shared.IsRefusal(err) || time.Since(failingSince) > shared.OutageTimeout) {
			return err
		}
	}
}

// send brings the bucket up to date.
func (u *upload) send() error {
	if !u.resumed {
		if err := u.request(u.resume); err != nil {
			return err
		}
		u.resumed = true
	}
	for {
		u.mu.Lock()
		taken := min(len(u.pending), segmentBytes-len(u.last))
		u.last = append(u.last, u.pending[:taken]...)
		u.pending = u.pending[:copy(u.pending, u.pending[taken:])]
		u.room.Broadcast()
		u.mu.Unlock()
		if len(u.last) == u.sent {
			return nil
		}
		err := u.request(func(ctx context.Context) error {
			return u.to.Log.at.Files.WriteFile(ctx, u.to.Log.segment(u.index), u.last)
		})
		if err != nil {
			return err
		}
		if u.sent = len(u.last); u.sent < segmentBytes {
			return nil
		}
		u.index, u.last, u.sent = u.index+1, u.last[:0], 0
	}
}

func (u *upload) request(do func(context.Context) error) error {
	if u.to.IsHeld != nil && u.to.IsHeld() {
		return errHeld
	}
	ctx, cancel := context.WithTimeout(u.to.Permit, requestLimit)
	defer cancel()
	return do(ctx)
}

// resume finds the end of what the try wrote before it was rescheduled.
func (u *upload) resume(ctx context.Context) error {
	log := u.to.Log
	size, whole, err := log.measure(ctx)
	switch {
	case err != nil:
		return err
	case size > 0 && u.to.IfAbsent:
		return fs.ErrExist
	case whole:
		return u.takeOver(ctx)
	}
	u.index, u.sent = size/segmentBytes, int(size%segmentBytes)
	u.last = make([]byte, u.sent)
	_, err = io.ReadFull(io.NewSectionReader(segments{ctx: ctx, log: log}, u.index*segmentBytes, segmentBytes), u.last)
	return err
}

// takeOver has a log that is one object written again as segments.
func (u *upload) takeOver(ctx context.Context) error {
	at := u.to.Log.at
	earlier, err := at.Files.ReadFile(ctx, at.Path)
	if err == nil {
		_, err = at.Files.Delete(ctx, at.Path, false)
	}
	if err == nil {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.pending = append(earlier, u.pending...)
	}
	return err
}

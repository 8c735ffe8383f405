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
	// flushInterval is how often the last segment is rewritten while it grows.
	flushInterval = 500 * time.Millisecond
	// maxPending bounds what waits for the bucket. Beyond it, Write blocks.
	maxPending     = 4 * segmentBytes
	requestTimeout = 20 * time.Second
)

var errPaused = errors.New("this process has lost touch with the store")

// An upload sends a log to a bucket, from a goroutine of its own.
type upload struct {
	to Writer
	// flushNow tells the goroutine to send at once, and done is closed when it has ended.
	flushNow, done chan struct{}

	mu      sync.Mutex
	hasRoom sync.Cond
	pending []byte
	closing bool
	err     error

	// Only the goroutine uses the rest. The segment being written has the number
	// index and the content segment, of which the bucket has the first sent bytes.
	resumed bool
	index   int64
	segment []byte
	sent    int
}

func startUpload(to Writer) *upload {
	u := &upload{to: to, flushNow: make(chan struct{}, 1), done: make(chan struct{})}
	u.hasRoom.L = &u.mu
	u.flush()
	go func() {
		defer close(u.done)
		err := u.run()
		u.mu.Lock()
		defer u.mu.Unlock()
		u.err, u.pending = err, nil
		u.hasRoom.Broadcast()
	}()
	return u
}

func (u *upload) Write(data []byte) (done int, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for done < len(data) && u.err == nil {
		fits := min(len(data)-done, maxPending-len(u.pending))
		if fits <= 0 {
			u.hasRoom.Wait()
			continue
		}
		u.pending, done = append(u.pending, data[done:done+fits]...), done+fits
		if len(u.pending) >= segmentBytes {
			u.flush()
		}
	}
	return done, u.err
}

func (u *upload) Close() error {
	u.mu.Lock()
	u.closing = true
	u.mu.Unlock()
	u.flush()
	<-u.done
	return u.err
}

func (u *upload) flush() {
	select {
	case u.flushNow <- struct{}{}:
	default:
	}
}

// run sends until the log is closed. It retries failures, and gives up only if the task
// is waiting for it and the bucket has refused, or has been down for long.
func (u *upload) run() error {
	var failingSince time.Time
	for flushNow := u.flushNow; ; {
		select {
		case <-u.to.Context.Done():
			return context.Cause(u.to.Context)
		case <-flushNow:
		case <-time.After(flushInterval):
		}
		u.mu.Lock()
		closing, full := u.closing, len(u.pending) >= maxPending
		u.mu.Unlock()
		err := u.send()
		if err == nil && closing || errors.Is(err, fs.ErrExist) {
			return err
		} else if err == nil {
			flushNow, failingSince = u.flushNow, time.Time{}
			continue
		}
		if flushNow = nil; failingSince.IsZero() {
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
		taken := min(len(u.pending), segmentBytes-len(u.segment))
		u.segment = append(u.segment, u.pending[:taken]...)
		u.pending = u.pending[:copy(u.pending, u.pending[taken:])]
		u.hasRoom.Broadcast()
		u.mu.Unlock()
		if len(u.segment) == u.sent {
			return nil
		}
		err := u.request(func(ctx context.Context) error {
			return u.to.Log.path.Files.WriteFile(ctx, u.to.Log.segment(u.index), u.segment)
		})
		if err != nil {
			return err
		}
		if u.sent = len(u.segment); u.sent < segmentBytes {
			return nil
		}
		u.index, u.segment, u.sent = u.index+1, u.segment[:0], 0
	}
}

func (u *upload) request(do func(context.Context) error) error {
	if u.to.IsPaused != nil && u.to.IsPaused() {
		return errPaused
	}
	ctx, cancel := context.WithTimeout(u.to.Context, requestTimeout)
	defer cancel()
	return do(ctx)
}

// resume finds the end of what the try wrote before it was rescheduled.
func (u *upload) resume(ctx context.Context) error {
	log := u.to.Log
	size, isSingle, err := log.stat(ctx)
	switch {
	case err != nil:
		return err
	case size > 0 && u.to.IfAbsent:
		return fs.ErrExist
	case isSingle:
		return u.convertToSegments(ctx)
	}
	u.index, u.sent = size/segmentBytes, int(size%segmentBytes)
	u.segment = make([]byte, u.sent)
	_, err = io.ReadFull(io.NewSectionReader(segments{ctx: ctx, log: log}, u.index*segmentBytes, segmentBytes), u.segment)
	return err
}

// convertToSegments deletes a log that is one object, and queues its text to be sent as segments.
func (u *upload) convertToSegments(ctx context.Context) error {
	at := u.to.Log.path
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

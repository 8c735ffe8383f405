package execute

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/run/tasklog"
)

// An attemptLog masks what a task writes, on its way to the log file.
type attemptLog struct {
	mu        sync.Mutex
	file      tasklog.Writer
	streams   *tasklog.Streams
	closed    bool
	recording sync.WaitGroup
	// stopIfCutOff stops writes to the file once this worker has lost its lease.
	stopIfCutOff func()
	release      func()
}

// openLog's log outlasts ctx, so as to say why the task was stopped, unless that
// was process.ErrCutOff: another worker may then be writing the same try.
func (e *Executor) openLog(ctx context.Context, a Attempt) *attemptLog {
	permit, revoke := context.WithCancelCause(context.Background())
	log := &attemptLog{file: tasklog.Writer{
		Log: tasklog.Of(e.Shared, a.Run, &a.Instance, a.Instance.TryNumber), Context: permit,
		// A worker that wakes from a freeze takes a moment to learn that it is cut off.
		IsPaused: e.Processes.HasLapsed,
	}}
	log.stopIfCutOff = func() {
		if ctx.Err() != nil && errors.Is(context.Cause(ctx), process.ErrCutOff) {
			revoke(process.ErrCutOff)
		}
	}
	stop := context.AfterFunc(ctx, log.stopIfCutOff)
	log.release = func() { stop(); revoke(nil) }
	log.streams = tasklog.NewStreams(&log.file, e.MaskerOf(a))
	return log
}

func (l *attemptLog) Write(data []byte) (int, error) {
	return len(data), l.whileOpen(func() { l.streams.WriteOutput(data) })
}

// An errorLog is the way into an attempt's log for a process's standard error.
type errorLog struct{ *attemptLog }

func (l errorLog) Write(data []byte) (int, error) {
	return len(data), l.whileOpen(func() { l.streams.WriteErrors(data) })
}

// line writes text as a line of its own.
func (l *attemptLog) line(text string) {
	_ = l.whileOpen(func() { l.streams.WriteLine(text) })
}

// whileOpen calls write unless the log is closed, as it is to a task that has been left behind.
func (l *attemptLog) whileOpen(write func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return os.ErrClosed
	}
	l.stopIfCutOff()
	write()
	return nil
}

// record keeps text beside the log, unless the try did so before it was rescheduled.
func (l *attemptLog) record(text string) {
	_ = l.whileOpen(func() {
		record := tasklog.Writer{Log: l.file.Log.Rendered(), Context: l.file.Context, IsPaused: l.file.IsPaused, IfAbsent: true}
		_, _ = record.Write([]byte(text))
		l.recording.Go(func() { _ = record.Close() }) // The task can do without it.
	})
}

func (l *attemptLog) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.stopIfCutOff()
	defer l.release()
	defer l.recording.Wait()
	return errors.Join(l.streams.Close(), l.file.Close())
}

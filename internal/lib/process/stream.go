package process

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// Most commands print little, so a stream's buffer grows only when it fills.
	smallBuffer = 512
	largeBuffer = 128 << 10
	// pipeBytes is the most that a pipe can hold.
	pipeBytes = 1 << 20
)

// outputs are a child's standard output and error. They may be one stream.
type outputs struct{ stdout, stderr *stream }

// newOutputs gives both one pipe if stderr is nil.
func newOutputs(stdout, stderr io.Writer) (outputs, error) {
	first, err := newStream(stdout)
	if err != nil || stderr == nil {
		return outputs{first, first}, err
	}
	second, err := newStream(stderr)
	if err != nil {
		return outputs{}, errors.Join(err, first.from.Close(), first.childEnd.Close())
	}
	second.after = first
	return outputs{first, second}, nil
}

func (o outputs) closeChildEnds() { _, _ = o.stdout.childEnd.Close(), o.stderr.childEnd.Close() }

func (o outputs) close() { _, _ = o.stdout.from.Close(), o.stderr.from.Close() }

func (o outputs) ended() bool { return o.stdout.ended.Load() && o.stderr.ended.Load() }

// finish makes copy return once it has read what the pipes now hold.
func (o outputs) finish() {
	_, _ = o.stdout.from.SetReadDeadline(time.Now()), o.stderr.from.SetReadDeadline(time.Now())
}

// copy passes on what the child writes, until the pipes are closed or finished.
func (o outputs) copy() error {
	if o.stdout == o.stderr {
		return o.stdout.copy()
	}
	stderrCopied := make(chan error, 1)
	go func() { stderrCopied <- o.stderr.copy() }()
	return errors.Join(o.stdout.copy(), <-stderrCopied)
}

// A stream carries a pipe to a writer.
type stream struct {
	from, childEnd *os.File
	pipe           syscall.RawConn
	to             io.Writer
	// after, if set, is drained before each write to this stream's writer. Two
	// pipes have no order, but that way nothing overtakes what after had before it.
	after *stream
	ended atomic.Bool

	// mu is held from a read until its bytes are written.
	mu     sync.Mutex
	buffer []byte
	// err is io.EOF, or the failure that ended the stream.
	err error
}

func newStream(to io.Writer) (*stream, error) {
	from, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	pipe, err := from.SyscallConn()
	return &stream{from: from, childEnd: childEnd, pipe: pipe, to: to, buffer: make([]byte, smallBuffer)}, err
}

func (s *stream) copy() (err error) {
	defer s.ended.Store(true)
	defer func() { _ = s.from.Close() }()
	for err == nil {
		waitErr := s.pipe.Read(func(descriptor uintptr) (ready bool) {
			var n int
			n, err = s.pass(descriptor)
			return n > 0 || err != nil
		})
		if waitErr != nil { // The deadline has passed, and a stray process may hold the pipe open.
			return s.drain()
		}
	}
	return unlessEOF(err)
}

// drain passes on what the pipe holds, without waiting for more.
func (s *stream) drain() (err error) {
	// Control fails only if the pipe is closed, and then all has been passed on.
	_ = s.pipe.Control(func(descriptor uintptr) {
		for n, total := 1, 0; n > 0 && err == nil && total <= pipeBytes; total += n {
			n, err = s.pass(descriptor)
		}
	})
	return unlessEOF(err)
}

// pass reads once without waiting, and writes what it got.
func (s *stream) pass(descriptor uintptr) (n int, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return 0, s.err
	}
	n, err := syscall.Read(int(descriptor), s.buffer)
	switch {
	case errors.Is(err, syscall.EAGAIN):
		return 0, nil
	case err != nil:
		s.err = os.NewSyscallError("read", err)
	case n == 0:
		s.err = io.EOF
	default:
		if s.after != nil {
			_ = s.after.drain() // Its own copy reports a failure.
		}
		if _, s.err = s.to.Write(s.buffer[:n]); n == len(s.buffer) && n < largeBuffer {
			s.buffer = make([]byte, largeBuffer)
		}
	}
	return max(n, 0), s.err
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

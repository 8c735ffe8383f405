package process

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// parentIdle is how long a parent is kept with nothing to do.
	parentIdle = time.Minute
	// parentLife is how long a parent takes new work, so that under a steady
	// load it still comes to see upgraded libraries.
	parentLife = 10 * time.Minute
)

// parents are a supervisor's warm parents.
type parents struct {
	mu sync.Mutex
	// current has the parent that takes new work, by command line.
	current map[string]*parent
	// ctx ends them all.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// A parent is a running Parent.
type parent struct {
	socket  *net.UnixConn
	started time.Time
	stopped <-chan struct{}
	users   int
	idle    *time.Timer
	// failure is set before gone is closed.
	failure error
	gone    chan struct{}
}

// acquire returns a parent that is kept until release.
func (p *parents) acquire(s *Supervisor, wanted Parent) (*parent, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		p.current = map[string]*parent{}
		p.ctx, p.cancel = context.WithCancel(context.Background())
	}
	key := strings.Join(wanted.Args, "\x00")
	found := p.current[key]
	if found == nil || !found.takesWork() {
		var err error
		if found, err = p.start(s, wanted); err != nil {
			return nil, err
		}
		p.current[key] = found
	}
	found.users++
	return found, nil
}

func (p *parents) release(used *parent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	used.users--
	used.idle.Reset(parentIdle)
}

func (p *parents) start(s *Supervisor, wanted Parent) (*parent, error) {
	input, err := fileOf(wanted.Input)
	if err != nil {
		return nil, err
	}
	socket, theirs, err := socketPair()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	ctx, stop := context.WithCancel(p.ctx)
	started := &parent{socket: socket, started: time.Now(), stopped: ctx.Done(), gone: make(chan struct{})}
	started.idle = time.AfterFunc(parentIdle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if started.users == 0 {
			stop()
		}
	})
	p.running.Go(func() {
		var stdout, stderr strings.Builder
		err := s.Run(ctx, Command{Path: wanted.Args[0], Args: wanted.Args, Stdout: &stdout, Stderr: &stderr, Files: []*os.File{theirs, input}})
		stop()
		_, _, _ = socket.Close(), theirs.Close(), input.Close()
		if err == nil {
			err = &ExitError{}
		}
		started.failure = errors.New(strings.TrimSpace(fmt.Sprintf("%s stopped: %v\n%s%s", wanted.Args[0], err, &stdout, &stderr)))
		close(started.gone)
	})
	return started, nil
}

func (p *parents) close() {
	p.mu.Lock()
	if p.cancel != nil {
		p.cancel()
	}
	p.mu.Unlock()
	p.running.Wait()
}

func (p *parent) takesWork() bool {
	select {
	case <-p.stopped:
		return false
	default:
		return time.Since(p.started) < parentLife
	}
}

// explain prefers the parent's end to an error in talking to it.
func (p *parent) explain(err error) error {
	select {
	case <-p.gone:
		return p.failure
	case <-time.After(grace):
		return fmt.Errorf("cannot fork a process: %w", err)
	}
}

// socketPair returns our end of a socket, and the end for another process.
func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock() // No child may start before they are marked.
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "socket"), os.NewFile(uintptr(ends[1]), "socket")
	defer func() { _ = ours.Close() }()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

// fileOf returns an unnamed file that holds content, ready to be read.
func fileOf(content []byte) (*os.File, error) {
	file, err := unnamedFile()
	if err != nil {
		return nil, err
	}
	if _, err := file.WriteAt(content, 0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

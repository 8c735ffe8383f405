package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// A Parent is a program that stays warm, and forks a child for each job.
//
// It reads its Input from descriptor 4, and jobs from the socket at descriptor
// 3. A job is one byte with three descriptors: a socket, a file, and a pipe for
// the child's standard output and error. On that socket
//
//   - the child, once it leads a session, writes "started PID\n";
//   - it reads a NAME=value line to add to its environment, or exits if none comes;
//   - the parent writes "ended STATUS\n" with what wait gave.
//
// The file holds the job's request. The child appends its reply.
type Parent struct {
	// Args start with the program's file. Jobs with the same ones share a parent.
	Args  []string
	Input []byte
}

// Fork is Run for a child of a parent, which is started if need be. Both of the
// child's outputs go to log, in order. There may be a reply even with an *ExitError.
func (s *Supervisor) Fork(ctx context.Context, from Parent, request []byte, log io.Writer) (reply []byte, err error) {
	exchange, err := fileOf(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = exchange.Close() }()
	err = s.runFork(ctx, from, exchange, log)
	reply, readErr := io.ReadAll(io.NewSectionReader(exchange, int64(len(request)), math.MaxInt32))
	return reply, errors.Join(err, readErr)
}

// Converse is Fork with a socket in place of the file. Meanwhile talk has the
// other end, on which it reads io.EOF once the child is gone.
func (s *Supervisor) Converse(ctx context.Context, from Parent, talk func(*net.UnixConn), log io.Writer) error {
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	var talking sync.WaitGroup
	talking.Go(func() {
		talk(ours)
		_ = ours.Close()
	})
	defer talking.Wait()
	defer func() { _, _, _ = theirs.Close(), ours.CloseRead(), ours.CloseWrite() }() // A stray process may hold their end.
	return s.runFork(ctx, from, theirs, log)
}

func (s *Supervisor) runFork(ctx context.Context, from Parent, exchange *os.File, log io.Writer) error {
	mark, err := s.prepare()
	if err != nil {
		return err
	}
	parent, err := s.parents.acquire(s, from)
	if err != nil {
		return err
	}
	defer s.parents.release(parent)
	if s.BeforeStart != nil {
		s.BeforeStart()
	}
	child, control, err := parent.fork(ctx, exchange, log)
	if err != nil {
		return err
	}
	defer func() { _ = control.Close() }()
	return s.watch(ctx, child, mark, func() error {
		_, err := fmt.Fprintln(control, mark)
		return err
	})
}

// fork returns a child that is waiting for its mark on control.
func (p *parent) fork(ctx context.Context, exchange *os.File, log io.Writer) (_ *child, control *net.UnixConn, err error) {
	output, err := newOutputs(log, nil)
	if err != nil {
		return nil, nil, err
	}
	control, theirs, err := socketPair()
	if err != nil {
		output.closeChildEnds()
		output.close()
		return nil, nil, err
	}
	rights := syscall.UnixRights(int(theirs.Fd()), int(exchange.Fd()), int(output.stdout.childEnd.Fd()))
	_, _, err = p.socket.WriteMsgUnix([]byte{0}, rights, nil)
	_ = theirs.Close()
	output.closeChildEnds()

	forked, news := &child{output: output}, bufio.NewReader(control)
	stopWatching := context.AfterFunc(ctx, func() { _ = control.SetReadDeadline(time.Now()) })
	if err == nil {
		_, err = fmt.Fscanf(news, "started %d\n", &forked.family.leader)
	}
	if !stopWatching() {
		err = context.Cause(ctx)
	} else if err != nil {
		err = p.explain(err)
	}
	if err != nil {
		_ = control.Close()
		output.close()
		return nil, nil, err
	}
	forked.status = func() (status syscall.WaitStatus, err error) {
		if _, err := fmt.Fscanf(news, "ended %d\n", &status); err != nil {
			return 0, p.explain(err)
		}
		return status, nil
	}
	return forked, control, nil
}

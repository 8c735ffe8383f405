// Package restart brings a server or a worker back after a crash. The process
// that the user started, the supervisor, does nothing but run a copy of the
// program, the service, and start another when that one dies.
package restart

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/internal/lib/retry"
)

// The service sends its supervisor these bytes.
const (
	readyMessage = 'r'
	// doneMessage comes before an exit that is no crash.
	doneMessage = 'd'
	// pingMessage is sent back.
	pingMessage = 'p'
	// These two come with a descriptor, which the supervisor keeps open.
	listenerMessage = 'l'
	holdMessage     = 'h'
)

// A service that crashes within calmAfter of its start waits longer each time.
// longestPause is well within a cluster's lease, so that others hear of the
// crash before they take the worker for lost.
const (
	calmAfter     = 10 * time.Second
	shortestPause = 100 * time.Millisecond
	longestPause  = 5 * time.Second
)

type supervisor struct {
	id       string
	listener *os.File
	held     []*os.File
}

// A life is how one service went.
type life struct {
	ready, done bool
	*os.ProcessState
}

// Supervise runs the service until it ends of its own accord, and gives its exit
// status. It asks the service to stop when ctx ends. It gives up on a service
// that dies while it stops, and on the first if that dies before it has called Ready.
func Supervise(ctx context.Context, log *slog.Logger) (status int, err error) {
	// Linux ends the service with the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	s := &supervisor{id: rand.Text()}
	for first, pause := true, time.Duration(0); ; first, pause = false, min(max(2*pause, shortestPause), longestPause) {
		message := "the process crashed, and starts again"
		began := time.Now()
		ended, err := s.run(ctx)
		switch {
		case err != nil:
			return 0, fmt.Errorf("cannot start the program again: %w", err)
		case ended.done && (first || ended.ready):
			return ended.ExitCode(), nil
		case !ended.ready && ctx.Err() != nil:
			return 0, nil
		case !ended.ready && first:
			return 0, fmt.Errorf("the process crashed as it started (%s)", ended)
		case !ended.ready:
			// The settings may be broken, or the store away, for any length of time.
			message = "the process could not start, and is tried again"
			s.refuseRequests()
		case ctx.Err() != nil:
			return 0, fmt.Errorf("the process crashed as it stopped (%s)", ended)
		case time.Since(began) > calmAfter:
			pause = 0
		}
		log.Error(message, "cause", ended.String(), "after", pause)
		if !retry.Sleep(ctx, pause) {
			return 0, nil
		}
	}
}

// refuseRequests lets go of the port, where they would wait for an answer.
func (s *supervisor) refuseRequests() {
	if s.listener != nil {
		_ = s.listener.Close() // Nothing was written to it.
		s.listener = nil
	}
}

func (s *supervisor) run(ctx context.Context) (ended life, err error) {
	program, err := newCopy(serviceRole, s.id, strconv.FormatBool(s.listener != nil))
	if err != nil {
		return ended, err
	}
	defer func() { _ = program.Ours.Close() }()
	service := &exec.Cmd{
		Path: program.Path, Args: program.Args, Dir: program.Dir, Env: append(slices.Clip(startEnv), program.Role),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, ExtraFiles: []*os.File{program.Theirs}, SysProcAttr: diesWithParent(),
	}
	if s.listener != nil {
		service.ExtraFiles = append(service.ExtraFiles, s.listener)
	}
	err = service.Start()
	if _ = program.Theirs.Close(); err != nil {
		return ended, err
	}
	defer context.AfterFunc(ctx, func() { _ = service.Process.Signal(syscall.SIGTERM) })()
	ended = s.listen(program.Ours)
	_ = service.Wait() // Its state says how it ended.
	ended.ProcessState = service.ProcessState
	return ended, nil
}

// listen takes the service's messages until it has gone.
func (s *supervisor) listen(service *net.UnixConn) (heard life) {
	message, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(4))
	for {
		n, size, _, _, err := service.ReadMsgUnix(message, rights)
		if n <= 0 || err != nil {
			return heard
		}
		switch message[0] {
		case readyMessage:
			heard.ready = true
		case doneMessage:
			heard.done = true
		case pingMessage:
			_, _ = service.Write(message) // The next read says if it has gone.
		case listenerMessage:
			s.listener = fileIn(rights[:size])
		case holdMessage:
			s.held = append(s.held, fileIn(rights[:size]))
		}
	}
}

func fileIn(rights []byte) *os.File {
	messages, _ := syscall.ParseSocketControlMessage(rights) // The system wrote them.
	for _, message := range messages {
		if descriptors, _ := syscall.ParseUnixRights(&message); len(descriptors) > 0 {
			return os.NewFile(uintptr(descriptors[0]), "held")
		}
	}
	return nil
}

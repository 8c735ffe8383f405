// Package process runs child processes so that none outlives its task, or
// Pintail itself.
//
// Each child leads a session and a process group of its own, and has a mark in
// its environment. The group is how its descendants are ended. On Linux, the
// mark finds those that have left the group.
package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pintail-data/pintail/internal/lib/secret"
)

// A Supervisor runs child processes. The zero value is ready, and is safe for
// concurrent use.
type Supervisor struct {
	// BeforeStart, if set, is called before each child starts.
	BeforeStart func()

	parents parents

	mu     sync.Mutex
	leased time.Time
	// The rest is set when the first child starts.
	bash     string
	mark     string
	null     *os.File
	watchdog *watchdog
	started  int
	closed   bool
}

// A Command is a program to run, with no input and no terminal.
type Command struct {
	// Path is the program's file. Args start with its name.
	Path string
	Args []string
	// Env has NAME=value entries to add to Pintail's own environment.
	Env []string
	// Dir is the working folder. Empty means Pintail's.
	Dir string
	// Stdout and Stderr are written as output comes, and possibly at the same time.
	// An error never comes before output that was written earlier. With no Stderr
	// both go to Stdout, in their exact order.
	Stdout, Stderr io.Writer
	// Files become descriptors 3 and up.
	Files []*os.File
	// Interrupt asks the program to stop with SIGINT rather than SIGTERM, and
	// gives it five seconds rather than two.
	Interrupt bool
}

// An ExitError says how a process ended, when it did not succeed.
type ExitError struct {
	// Code is the exit status, or -1 if Signal ended the process.
	Code   int
	Signal syscall.Signal
}

func (e *ExitError) Error() string {
	if e.Code < 0 {
		return fmt.Sprintf("ended by signal %s (%s)", unix.SignalName(e.Signal), e.Signal)
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// Run runs a command until it ends or ctx does, and then ends whatever it left
// running. It returns an *ExitError, ctx's cause, or a failure to start the
// command or to write its output.
func (s *Supervisor) Run(ctx context.Context, command Command) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	mark, err := s.prepare()
	if err != nil {
		return err
	}
	return s.run(ctx, command, mark)
}

func (s *Supervisor) run(ctx context.Context, command Command, mark string) error {
	if s.BeforeStart != nil {
		s.BeforeStart()
	}
	child, err := start(command, environment(command.Env, mark), s.null)
	if err != nil {
		return err
	}
	return s.watch(ctx, child, mark, func() error { return nil })
}

// watch waits for a child. It calls listed once the watchdog knows of it.
func (s *Supervisor) watch(ctx context.Context, child *child, mark string, listed func() error) error {
	child.family.mark = mark + "\x00"
	slot, err := s.watchdog.watch(child.family.leader)
	defer s.watchdog.forget(slot)
	if err == nil {
		err = listed()
	}
	if err != nil {
		child.family.signal(syscall.SIGKILL)
	}
	return errors.Join(err, child.wait(ctx))
}

// ErrCutOff says that this process lost touch with the store for too long, and
// that others may have taken over its work.
var ErrCutOff = errors.New("it lost touch with the store for too long")

// Lease has every child killed once until has passed, give or take a second,
// unless it is called again by then. That happens even if this process is
// frozen. Children that start afterwards run as usual. The zero time lifts it.
func (s *Supervisor) Lease(until time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.leased = until; s.watchdog != nil {
		s.watchdog.lease(until)
	}
}

// HasLapsed reports whether a lease has run out, and has not been renewed or lifted.
func (s *Supervisor) HasLapsed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.leased.IsZero() && time.Now().After(s.leased)
}

// Close ends every process that is left. The supervisor starts no more.
func (s *Supervisor) Close() error {
	s.parents.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := s.closed || s.watchdog == nil
	s.closed = true
	if idle {
		return nil
	}
	family{mark: s.mark + "="}.kill()
	return errors.Join(s.watchdog.stop(), s.null.Close())
}

// prepare starts the watchdog if need be, and returns the mark for a new child.
func (s *Supervisor) prepare() (mark string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errors.New("cannot start a process while shutting down")
	}
	if s.watchdog == nil {
		if err := s.open(); err != nil {
			return "", err
		}
	}
	s.started++
	return fmt.Sprintf("%s=%d", s.mark, s.started), nil
}

func (s *Supervisor) open() (err error) {
	if s.bash, err = exec.LookPath("bash"); err != nil {
		return fmt.Errorf("bash is needed to run processes; install it or add it to PATH: %w", err)
	}
	if s.null, err = os.Open(os.DevNull); err != nil {
		return err
	}
	// The name is unique, so a Pintail run by a task adds to the marks it inherits.
	s.mark = "PINTAIL_CHILD_" + rand.Text()
	if s.watchdog, err = startWatchdog(s.bash, s.mark, s.leased); err != nil {
		return errors.Join(fmt.Errorf("cannot start the process watchdog: %w", err), s.null.Close())
	}
	return nil
}

// environment returns Pintail's own, less its secrets, with added and mark on top.
func environment(added []string, mark string) []string {
	dropped := make(map[string]bool, len(added)+1)
	dropped[secret.KeyVariable], dropped[secret.AdminPasswordVariable], dropped[secret.DatabaseVariable] = true, true, true
	for _, entry := range added {
		dropped[nameOf(entry)] = true
	}
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return dropped[nameOf(entry)] })
	return slices.Concat(inherited, added, []string{mark})
}

func nameOf(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

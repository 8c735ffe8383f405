package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	// quickExit is how long a child's end is left to show as the end of its
	// output. That spares short commands a thread blocked in wait.
	quickExit = 100 * time.Millisecond
	// linger is how long what a child leaves behind, such as the tee of
	// `exec > >(tee log)`, may take to finish by itself.
	linger = 500 * time.Millisecond
)

// A child is a process that has started.
type child struct {
	family family
	output outputs
	// status waits for the child to end.
	status func() (syscall.WaitStatus, error)
}

// start uses ForkExec, since os/exec adds goroutines, descriptors and system
// calls that are a large part of the cost of a short command.
func start(command Command, env []string, stdin *os.File) (*child, error) {
	output, err := newOutputs(command.Stdout, command.Stderr)
	if err != nil {
		return nil, err
	}
	defer output.closeChildEnds()

	files := []uintptr{stdin.Fd(), output.stdout.childEnd.Fd(), output.stderr.childEnd.Fd()}
	for _, file := range command.Files {
		files = append(files, file.Fd())
	}
	pid, err := syscall.ForkExec(command.Path, command.Args, &syscall.ProcAttr{
		Dir: command.Dir, Env: env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		output.close()
		return nil, startError(command, err)
	}
	status := func() (syscall.WaitStatus, error) { return waitFor(pid) }
	return &child{family: family{leader: pid, interrupt: command.Interrupt}, output: output, status: status}, nil
}

func startError(command Command, err error) error {
	if info, statErr := os.Stat(command.Dir); command.Dir != "" && (statErr != nil || !info.IsDir()) {
		return fmt.Errorf("cannot use %s as the working folder: %w", command.Dir, err)
	}
	if errors.Is(err, syscall.E2BIG) {
		return fmt.Errorf("cannot start %s: its environment is too large; pass large values in a file", command.Path)
	}
	return fmt.Errorf("cannot start %s: %w", command.Path, err)
}

// wait copies the child's output until the child and its descendants are gone.
func (c *child) wait(ctx context.Context) error {
	end := sync.OnceFunc(c.family.end)
	stopWatching := context.AfterFunc(ctx, end)
	reap := sync.OnceValue(func() error {
		err := c.reap()
		if !stopWatching() {
			err = context.Cause(ctx)
			end()
		} else if c.leftSomething() && !c.family.goneWithin(linger) {
			end()
		}
		c.output.finish()
		return err
	})
	defer time.AfterFunc(quickExit, func() { _ = reap() }).Stop()

	copyErr := c.output.copy()
	err := reap()
	if copyErr != nil {
		return fmt.Errorf("cannot write the process's output: %w", copyErr)
	}
	return err
}

// leftSomething is a cheap test of whether a child that has ended has a
// descendant that has not.
func (c *child) leftSomething() bool {
	return !c.output.ended() || c.family.hasGroup()
}

func waitFor(pid int) (status syscall.WaitStatus, err error) {
	if _, err = syscall.Wait4(pid, &status, 0, nil); errors.Is(err, syscall.EINTR) {
		return waitFor(pid)
	}
	return status, os.NewSyscallError("wait", err)
}

func (c *child) reap() error {
	status, err := c.status()
	switch {
	case err != nil:
		return err
	case status.Signaled():
		return &ExitError{Code: -1, Signal: status.Signal()}
	case status.ExitStatus() != 0:
		return &ExitError{Code: status.ExitStatus()}
	}
	return nil
}

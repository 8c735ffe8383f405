package process

import (
	"syscall"
	"time"
)

// How long a process has before SIGKILL, after SIGTERM and after SIGINT.
const (
	grace          = 2 * time.Second
	interruptGrace = 5 * time.Second
)

// A family is a child and its descendants.
type family struct {
	// leader is the child's id, and that of its group and session. It is 0 for a
	// family known only by its mark.
	leader int
	// mark is text that stands in each member's environment.
	mark string
	// interrupt is Command.Interrupt.
	interrupt bool
}

// end asks every member to stop, and kills those that do not.
func (f family) end() {
	signal, limit := syscall.SIGTERM, grace
	if f.interrupt {
		signal, limit = syscall.SIGINT, interruptGrace
	}
	f.signal(signal)
	if !f.goneWithin(limit) {
		f.kill()
	}
}

// kill goes round until nobody is left, since members may be forking.
func (f family) kill() {
	for deadline := time.Now().Add(grace); f.signal(syscall.SIGKILL) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// signal reports whether there was anybody to send the signal to.
func (f family) signal(signal syscall.Signal) bool {
	targets := f.targets()
	for _, target := range targets {
		_ = syscall.Kill(target, signal) // It may have ended meanwhile.
	}
	return len(targets) > 0
}

func (f family) goneWithin(limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; len(f.targets()) > 0; pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func (f family) hasGroup() bool {
	return f.leader != 0 && syscall.Kill(-f.leader, 0) == nil
}

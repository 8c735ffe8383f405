package process

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// watchdogScript sleeps until its input ends, which is when Pintail does, or
// until a lease runs out: a line of input gives the seconds in which the next
// must come, or is empty for no limit. It then kills the groups listed on
// descriptor 3, and every process with the mark $1. The mark also catches a
// child that had started but was not yet listed.
//
// The bash of macOS waits only whole seconds, and cannot tell a time-out from
// the end of input, or read the table twice. So the script always ends.
const watchdogScript = `trap '' HUP INT TERM
while read -r ${lease:+-t "$lease"} lease; do :; done
while read -r group; do [ -z "$group" ] || kill -KILL -- "-$group"; done <&3
for ((round = 0, calm = 0; round < 100 && calm < 2; round++, calm++)); do
	for file in $(grep -lsF "$1=" /proc/[0-9]*/environ); do
		pid=${file//[^0-9]/} calm=-1
		kill -KILL -- "-$pid" "$pid"
	done
	sleep 0.02
done
exit 75`

// sweptStatus is the script's exit status.
const sweptStatus = 75

// slotBytes is the length of each line in a watchdog's table.
const slotBytes = 16

// A watchdog is a process that kills Pintail's children when Pintail dies. It
// has a session of its own, so what kills Pintail's group spares it.
type watchdog struct {
	bash, mark string
	// table lists the running groups. It is a file rather than a pipe so that
	// writing it wakes nobody.
	table   *os.File
	running sync.WaitGroup

	mu      sync.Mutex
	process *os.Process
	// lifeline is held open. Only leases are written to it.
	lifeline io.WriteCloser
	until    time.Time
	stopped  bool
	// failure is why the script could not be started again.
	failure error
	slots   int
	free    []int
}

func startWatchdog(bash, mark string, until time.Time) (*watchdog, error) {
	table, err := unnamedFile()
	if err != nil {
		return nil, err
	}
	w := &watchdog{bash: bash, mark: mark, table: table, until: until}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.start(); err != nil {
		return nil, errors.Join(err, table.Close())
	}
	return w, nil
}

// start runs the script, and does so again whenever a lease has ended it.
func (w *watchdog) start() (err error) {
	if _, err := w.table.Seek(0, io.SeekStart); err != nil {
		return err
	}
	script := exec.Command(w.bash, "-c", watchdogScript, "pintail-watchdog", w.mark)
	script.Dir, script.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	script.ExtraFiles = []*os.File{w.table}
	script.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := script.StdinPipe()
	if err != nil {
		return err
	}
	if err := script.Start(); err != nil {
		return err
	}
	w.process, w.lifeline = script.Process, lifeline
	if time.Now().Before(w.until) {
		w.sendLease()
	}
	w.running.Go(func() {
		_ = script.Wait() // Its status is read below.
		w.mu.Lock()
		defer w.mu.Unlock()
		if !w.stopped && script.ProcessState.ExitCode() == sweptStatus {
			w.failure = w.start()
		}
	})
	return nil
}

func (w *watchdog) lease(until time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.until = until
	w.sendLease()
}

func (w *watchdog) sendLease() {
	var seconds any = ""
	if !w.until.IsZero() {
		seconds = max(int(math.Ceil(time.Until(w.until).Seconds())), 1)
	}
	_, _ = fmt.Fprintln(w.lifeline, seconds) // If the script has ended, the next one is told.
}

// watch lists a group, and returns its slot for forget.
func (w *watchdog) watch(group int) (slot int, err error) {
	w.mu.Lock()
	if w.failure != nil {
		w.failure = w.start()
	}
	if last := len(w.free) - 1; last >= 0 {
		slot, w.free = w.free[last], w.free[:last]
	} else {
		slot = w.slots
		w.slots++
	}
	// Written under the lock, so that the table never has a hole.
	defer w.mu.Unlock()
	return slot, errors.Join(w.failure, w.write(slot, group))
}

func (w *watchdog) forget(slot int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.write(slot, "") // It fails only once the watchdog has stopped.
	w.free = append(w.free, slot)
}

func (w *watchdog) write(slot int, entry any) error {
	_, err := w.table.WriteAt(fmt.Appendf(nil, "%*v\n", slotBytes-1, entry), int64(slot)*slotBytes)
	return err
}

// stop ends the watchdog, which first kills any groups that are still listed.
func (w *watchdog) stop() error {
	w.mu.Lock()
	if w.stopped, w.failure = true, nil; len(w.free) == w.slots {
		_ = w.process.Kill()
	}
	_ = w.lifeline.Close()
	w.mu.Unlock()
	w.running.Wait()
	return w.table.Close()
}

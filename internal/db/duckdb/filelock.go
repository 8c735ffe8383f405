package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/lib/slot"
)

// A process that waits for a file keeps touching a sign beside it. A Pintail
// that holds the file sees the sign, closes the file once its running tasks
// end, and lets the other go first.
const (
	signSuffix   = ".wait"
	signLifetime = time.Second
	pollInterval = 15 * time.Millisecond
	headStart    = 10 * pollInterval
)

func isAwaited(path string) bool {
	sign, err := os.Stat(path + signSuffix)
	return err == nil && time.Since(sign.ModTime()).Abs() < signLifetime
}

// isAwaitedByTask is isAwaited, unless only readers wait.
func isAwaitedByTask(path string) bool {
	sign, err := os.Stat(path + signSuffix)
	return err == nil && sign.Size() > 0 && isAwaited(path)
}

// touchSign leaves a sign empty unless a task has touched it. With no sign we wait all the same.
func touchSign(name string, forTask bool) {
	sign, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	if forTask {
		_, _ = sign.WriteString("task")
	} else if info, err := sign.Stat(); err == nil && (info.Size() == 0 || time.Since(info.ModTime()) > signLifetime/2) {
		_ = sign.Truncate(0) // That touches it. A task that still waited would have done so by now.
	}
	_ = sign.Close()
}

// whenUnlocked calls open once no other program has a lock that stands in its
// way. It is given each file, and whether that is to be written.
func whenUnlocked(ctx context.Context, files map[string]bool, forTask bool, waiting func(string), open func() (*instance, error)) (*instance, error) {
	signs := map[string]bool{}
	defer func() {
		for sign := range signs {
			_ = os.Remove(sign) // Another waiter may have.
		}
	}()
	var wait slot.Wait
	defer wait.End(ctx)
	for started := time.Now(); ; {
		free := true
		for path, write := range files {
			if holder := cmp.Or(borrower(path, write, nil), lockHolder(path, write)); holder != "" {
				if !signs[path+signSuffix] {
					waiting(fmt.Sprintf("waiting for %s, which is locked by %s", path, holder))
				}
				if readers, _ := os.ReadFile(path + readersSuffix); len(readers) > 0 {
					waiting(fmt.Sprintf("waiting for %s, which is locked by %s for %s", path, holder, readers))
				}
				free, signs[path+signSuffix] = false, true
				touchSign(path+signSuffix, forTask)
			} else if len(signs) == 0 && time.Since(started) < headStart && isAwaited(path) {
				free = false
			}
		}
		if free {
			wait.End(ctx)
			if opened, err := open(); lockedFile(err) == "" {
				return opened, err
			}
		}
		wait.Begin(ctx)
		if !retry.Sleep(ctx, pollInterval) {
			return nil, ctx.Err()
		}
	}
}

// lockHolder names the process whose lock keeps us from a file, if one does.
func lockHolder(path string, write bool) string {
	file, err := os.Open(path)
	if err != nil {
		return "" // If it matters, opening the database says why.
	}
	defer func() { _ = file.Close() }()
	lock := unix.Flock_t{Type: unix.F_RDLCK, Len: guardedByte}
	if write {
		lock.Type = unix.F_WRLCK
	}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
		return ""
	}
	name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", lock.Pid))
	if err != nil {
		name = []byte("another program")
	}
	return fmt.Sprintf("%s (PID %d)", strings.TrimSpace(string(name)), lock.Pid)
}

// guardedByte lies past the end of any file.
const guardedByte = math.MaxInt64 - 1

// A guard keeps a database locked. DuckDB's own lock belongs to the process,
// and is lost when anything in the process closes the file, as read_blob does.
// So the guard takes one byte of it over, with a lock that belongs to its
// descriptor. The rest stays, because only that tells others our PID.
type guard struct {
	file *os.File
	kind int16
}

func newGuard(path string, readOnly bool) (*guard, error) {
	flag, kind := os.O_RDWR, int16(unix.F_WRLCK)
	if readOnly {
		flag, kind = os.O_RDONLY, unix.F_RDLCK
	}
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return nil, err
	}
	g := &guard{file, kind}
	// Where these fail, as on some network file systems, DuckDB's lock is all there is.
	_ = g.lock(unix.F_SETLK, unix.F_UNLCK, guardedByte, 0)
	_ = g.lock(setDescriptorLock, kind, guardedByte, 1)
	return g, nil
}

// renew takes DuckDB's lock again, in case it was lost.
func (g *guard) renew() {
	_ = g.lock(unix.F_SETLK, g.kind, 0, guardedByte)
}

func (g *guard) close() error {
	// A child that is being started shares the descriptor, so closing is not enough.
	return errors.Join(g.lock(setDescriptorLock, unix.F_UNLCK, guardedByte, 1), g.file.Close())
}

func (g *guard) lock(command int, kind int16, start, length int64) error {
	return unix.FcntlFlock(g.file.Fd(), command, &unix.Flock_t{Type: kind, Start: start, Len: length})
}

package store

import (
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-sqlite3"
)

// ErrDiskFull matches the error of a change for which the store's disk had no room.
var ErrDiskFull = errors.New("the disk is full")

type diskFullError struct{ error }

func (e diskFullError) Unwrap() error { return e.error }

func (diskFullError) Is(target error) bool { return target == ErrDiskFull }

func isDiskFull(err error) bool {
	local, _ := errors.AsType[sqlite3.Error](err)
	return local.Code == sqlite3.ErrFull || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		local.SystemErrno == syscall.ENOSPC || local.SystemErrno == syscall.EDQUOT || local.SystemErrno == syscall.EFBIG
}

// isRefusal reports whether the database, and not the change, is why that failed.
func isRefusal(err error) bool {
	const diskFull, readOnly = "53100", "25006"
	if remote, ok := errors.AsType[*pgconn.PgError](err); ok {
		return remote.Code == diskFull || remote.Code == readOnly
	}
	local, _ := errors.AsType[sqlite3.Error](err)
	return isDiskFull(err) || local.Code == sqlite3.ErrIoErr || local.Code == sqlite3.ErrReadonly
}

// RefusesChanges reports whether the database has just refused a change, as it
// does with its disk full. Whatever waits to be recorded is tried again sooner than that.
func (s *Store) RefusesChanges() bool {
	last := s.lastRefusal.Load()
	return last != nil && time.Since(*last) < 2*time.Second
}

// HomeHasRoom reports whether a small file can be written in the home.
func (s *Store) HomeHasRoom() bool {
	probe, err := os.CreateTemp(s.home, "probe-")
	if err != nil {
		return false
	}
	_, err = probe.Write(make([]byte, 64<<10))
	return errors.Join(err, probe.Close(), os.Remove(probe.Name())) == nil
}

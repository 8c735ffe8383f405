package duckdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/pintail-data/pintail/internal/db"
)

// A Pintail that lends a file holds a lock on a note beside it. That keeps other
// Pintails away at the moments when the borrower does not have the file open.
const noteSuffix = ".lent"

// Lend takes a lease that never gets an instance, so other requests queue behind it.
func (s *source) Lend(ctx context.Context, borrower string, notify func(string), use func(path string) error) error {
	if !s.config.isFile {
		return use("")
	}
	path, pool := s.config.path, &s.driver.pool
	notify = withoutRepeats(notify)
	held, _, err := pool.await(ctx, &request{paths: []string{path}, private: true, notify: notify})
	if err != nil {
		return err
	}
	defer pool.forget(held)
	waitFor := func(message string) { pool.update(func() { held.waiting = message }) }

	note, err := s.awaitNote(ctx, func(message string) {
		notify(message)
		waitFor(message)
	})
	if err != nil {
		return err
	}
	if note != nil {
		defer func() { _, _ = os.Remove(note.Name()), note.Close() }() // One left unlocked means nothing.
	}
	waitFor(fmt.Sprintf("waiting for %s, which is handed over to %s", path, borrower))
	return use(path)
}

// awaitNote waits until no other program has the file, and locks its note. There
// is none if the file is lent to this process, or its folder cannot be written.
func (s *source) awaitNote(ctx context.Context, waiting func(string)) (*os.File, error) {
	path := s.config.path
	if !s.config.readOnly {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
	}
	openNothing := func() (*instance, error) { return nil, nil }
	for {
		if _, err := whenUnlocked(ctx, s.databaseFiles(nil), waiting, openNothing); err != nil || isLentToUs(path) {
			return nil, err
		}
		if note, lostRace := lockNote(path + noteSuffix); !lostRace {
			return note, nil
		}
	}
}

func lockNote(name string) (note *os.File, lostRace bool) {
	note, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, false
	}
	err = unix.FcntlFlock(note.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	locked, _ := note.Stat()
	current, _ := os.Stat(name) // The last lender may have removed it since.
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) || !os.SameFile(locked, current) {
		_ = note.Close()
		return nil, true
	}
	return note, false
}

// lender names the other Pintail that has lent a file, if one has.
func lender(path string) string {
	if isLentToUs(path) {
		return ""
	}
	return lockHolder(path+noteSuffix, true)
}

// isLentToUs is true of a Pintail that the borrower runs.
func isLentToUs(path string) bool { return os.Getenv(db.PathVariable) == path }

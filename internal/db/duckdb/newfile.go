package duckdb

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/internal/lib/retry"
)

// DuckDB makes a file, locks it and then writes its header. Until the header is
// whole it calls the file invalid, and after a crash it does so for good.
const (
	headerSize = 3 * 4096
	// magic follows the header's checksum.
	magic, magicOffset = "DUCK", 8
	// abandonedAfter is far longer than a living program leaves a new file unlocked.
	abandonedAfter = time.Second
)

// lockWhileNew has processes take turns at a file that is not whole yet.
func lockWhileNew(path string) (unlock func()) {
	if info, err := os.Stat(path); err == nil && info.Size() >= headerSize {
		return func() {}
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return func() {} // DuckDB will say what is wrong.
	}
	_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX) // Some network file systems cannot.
	return func() { _ = dir.Close() }
}

// unfinished reports whether a file has at most the start of a header, and so has never held data.
func unfinished(path string) (written time.Time, is bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() >= headerSize {
		return written, false
	}
	if _, err := os.Stat(path + ".wal"); err == nil { // It was whole once, and is damaged.
		return written, false
	}
	start, err := os.ReadFile(path)
	return info.ModTime(), err == nil && (len(start) == 0 || bytes.Index(start, []byte(magic)) == magicOffset)
}

// removeAbandoned removes a file whose maker died before finishing it, so that it is made again.
func removeAbandoned(ctx context.Context, path string) error {
	if _, is := unfinished(path); !is {
		return nil
	}
	defer lockWhileNew(path)()
	for {
		// The lock is looked at first, as a slow maker could otherwise finish and leave in between.
		unlocked := lockHolder(path, true) == ""
		written, is := unfinished(path)
		switch {
		case !is:
			return nil
		case unlocked && time.Since(written).Abs() > abandonedAfter:
			if err := os.Remove(path); err != nil {
				return fmt.Errorf("replacing a database file that was never finished: %w", err)
			}
			return nil
		case !retry.Sleep(ctx, pollInterval):
			return ctx.Err()
		}
	}
}

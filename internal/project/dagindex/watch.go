package dagindex

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/pintail-data/pintail/internal/lib/retry"
)

const (
	// A save is over after quietTime with no event, or else after longestSave.
	quietTime, longestSave = 50 * time.Millisecond, 500 * time.Millisecond
	pollInterval           = 500 * time.Millisecond
)

// Watch keeps the index and its project in step with their files until ctx
// ends, and then returns nil. It calls changed after each new snapshot, which
// a reload of the project also makes. Only one Watch may run at a time.
func (x *Index) Watch(ctx context.Context, changed func()) error {
	x.parsing, x.watching = true, true
	defer x.parses.Wait()
	for watched := x.scope(); ctx.Err() == nil; {
		// Watches follow folders rather than their paths, so each round starts afresh.
		watcher, err := subscribe(watched)
		if err != nil {
			slog.Warn("cannot watch the DAG files, so polling them instead", "error", err)
			x.poll(ctx, changed)
			break
		}
		// Looking only once the watches are in place leaves no gap.
		if x.refresh(ctx) {
			changed()
		}
		if needed := x.scope(); needed.equal(watched) {
			x.awaitSave(ctx, watcher, watched)
		} else {
			watched = needed
		}
		if err := watcher.Close(); err != nil {
			return err
		}
	}
	return nil
}

func subscribe(s scope) (*fsnotify.Watcher, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	// A folder comes after its parent, which tells when one that is gone or
	// closed to us is back.
	outOfReach := []error{fs.ErrNotExist, fs.ErrPermission, syscall.ENOTDIR, syscall.ELOOP}
	for _, folder := range slices.Sorted(maps.Keys(s.folders)) {
		err := watcher.Add(folder)
		if err != nil && !slices.ContainsFunc(outOfReach, func(cause error) bool { return errors.Is(err, cause) }) {
			return nil, errors.Join(err, watcher.Close())
		}
	}
	return watcher, nil
}

// awaitSave returns once something in scope has changed and come to rest, or
// Python files are due another look.
func (x *Index) awaitSave(ctx context.Context, watcher *fsnotify.Watcher, s scope) {
	var quiet, overdue <-chan time.Time
	recheck := x.recheck()
	for {
		select {
		case event := <-watcher.Events:
			if !s.covers(event) {
				continue
			}
		case <-watcher.Errors: // Events were lost.
		case <-x.parsed: // Waiting for quiet lets several share a snapshot.
		case <-recheck:
			return
		case <-quiet:
			return
		case <-overdue:
			return
		case <-ctx.Done():
			return
		}
		if quiet = time.After(quietTime); overdue == nil {
			overdue = time.After(longestSave)
		}
	}
}

func (x *Index) poll(ctx context.Context, changed func()) {
	for {
		if x.refresh(ctx) {
			changed()
		}
		if !retry.Sleep(ctx, pollInterval) {
			return
		}
	}
}

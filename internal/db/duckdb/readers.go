package duckdb

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// While another process waits for a file, the one that has it keeps the names of
// its readers beside it, for the other's log.
const (
	readersSuffix = ".readers"
	watchInterval = signLifetime / 2
)

// A person is a reader with an open connection, who gives way to tasks.
type person struct {
	name      string
	cancel    func(cause error)
	cancelled atomic.Bool
}

// newReader returns nil for a task.
func newReader(access database.Access) *person {
	if access.Reader == "" || access.Cancel == nil {
		return nil
	}
	return &person{name: access.Reader, cancel: access.Cancel}
}

func names(readers []*person) string {
	all := make([]string, len(readers))
	for i, reader := range readers {
		all[i] = reader.name
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), ", ")
}

// cancelReaders cancels each reader once, and tells the task who they were.
func cancelReaders(readers []*person, paths []string, waited time.Duration, notify func(string)) {
	readers = slices.DeleteFunc(readers, func(reader *person) bool { return reader.cancelled.Swap(true) })
	if len(readers) > 0 {
		notify(fmt.Sprintf("cancelled %s, after waiting %s for %s", names(readers), waited, strings.Join(paths, " and ")))
	}
	for _, reader := range readers {
		go reader.cancel(fmt.Errorf("cancelled, because a task needs the database to itself and has waited %s; try again", waited))
	}
}

// readersBefore returns the people who have the files that a task asks for.
func (p *pool) readersBefore(wanted *request) (readers []*person) {
	for _, path := range wanted.paths {
		if current := p.leases[path]; current != nil && current.instance != nil && wanted.reader == nil {
			readers = append(readers, current.readers...)
		}
	}
	return readers
}

func isCheckpoint(tokens sqltext.Tokens) bool {
	return tokens.At(0).Is("CHECKPOINT") || tokens.At(0).Is("FORCE", "CALL", "PRAGMA") && tokens.At(1).Is("CHECKPOINT", "FORCE_CHECKPOINT")
}

// outwaitReaders does for a statement that DuckDB itself may keep waiting for
// readers what await does for a request, until stop is called.
func (p *pool) outwaitReaders(held *lease, notify func(string)) (stop func()) {
	readers := func() []*person {
		p.mu.Lock()
		defer p.mu.Unlock()
		return slices.Clone(held.readers)
	}
	slow := time.AfterFunc(quietWait, func() {
		if who := names(readers()); who != "" {
			notify(fmt.Sprintf("waiting for %s to finish with %s", who, strings.Join(held.paths, " and ")))
		}
	})
	late := time.AfterFunc(p.patience, func() { cancelReaders(readers(), held.paths, p.patience, notify) })
	return func() { _, _ = slow.Stop(), late.Stop() }
}

// join adds a user to a lease.
func (p *pool) join(held *lease, user *request) {
	held.users = append(held.users, user)
	if user.reader == nil {
		return
	}
	held.readers = append(held.readers, user.reader)
	if !held.watched && len(held.paths) > 0 {
		held.watched = true
		go p.watch(held)
	}
}

// watch cancels a lease's readers when they have kept a task of another process waiting
// too long. It ends when there are none.
func (p *pool) watch(held *lease) {
	var since time.Time
	var note string
	forget := func() {
		if note != "" {
			_ = os.Remove(note) // One that is left only adds to a message.
		}
		note = ""
	}
	defer forget()
	for range time.Tick(watchInterval) {
		p.mu.Lock()
		readers, isOpen := slices.Clone(held.readers), held.instance != nil
		held.watched = len(readers) > 0
		p.mu.Unlock()
		if len(readers) == 0 {
			return
		}
		awaited := slices.IndexFunc(held.paths, isAwaitedByTask)
		switch {
		case awaited < 0 || !isOpen:
			forget()
		case note == "":
			since, note = time.Now(), held.paths[awaited]+readersSuffix
			_ = os.WriteFile(note, []byte(names(readers)), 0o600) // The other waits all the same.
		case time.Since(since) >= p.patience:
			cancelReaders(readers, held.paths, p.patience, func(string) {})
		}
	}
}

package duckdb

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/internal/db"
)

// A loan is another program's hold on a file.
type loan struct {
	path, borrower string
	write          bool
	// waiting says what the loan is still waiting for, if anything.
	waiting string
}

// Lend gives the borrower a turn to write the source's file.
func (s *source) Lend(ctx context.Context, borrower string, notify func(string), use func(path string) error) error {
	if !s.config.isFile {
		return use("")
	}
	if !s.config.readOnly {
		if err := os.MkdirAll(filepath.Dir(s.config.path), 0o777); err != nil {
			return err
		}
	}
	end, err := s.driver.TakeTurn(ctx, db.Turn{Path: s.config.path, Borrower: borrower, Notify: notify})
	if err != nil {
		return err
	}
	defer end()
	return use(s.config.path)
}

// TakeTurn queues with this process's sessions, and then waits for other programs.
func (d *Driver) TakeTurn(ctx context.Context, turn db.Turn) (end func(), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel(nil)
	if len(turn.Holds) > 0 {
		id := newNoteID() // It dates the wait, and the goroutine may start late.
		watching.Go(func() { cancel(awaitDeadlock(ctx, turn, id)) })
	}
	lent, notify := &loan{path: turn.Path, borrower: turn.Borrower, write: !turn.ReadOnly}, withoutRepeats(turn.Notify)
	wanted := &request{paths: []string{turn.Path}, readOnly: turn.ReadOnly, loan: lent, urgent: len(turn.Holds) > 0, notify: notify}
	if _, _, err := d.pool.await(ctx, wanted); err != nil {
		return nil, context.Cause(ctx)
	}
	note, err := lent.awaitNote(ctx, func(message string) {
		notify(message)
		d.pool.update(func() { lent.waiting = message })
	})
	if err != nil {
		d.pool.takeBack(lent)
		return nil, context.Cause(ctx)
	}
	d.pool.update(func() { lent.waiting = "" })
	return func() {
		note.remove()
		d.pool.takeBack(lent)
	}, nil
}

// awaitNote waits until no other program stands in the loan's way, and leaves a note of it.
func (l *loan) awaitNote(ctx context.Context, waiting func(string)) (*note, error) {
	prepare := func() (_ *instance, err error) {
		if l.write {
			err = removeAbandoned(ctx, l.path)
		}
		return nil, err
	}
	for {
		if _, err := whenUnlocked(ctx, map[string]bool{l.path: l.write}, true, waiting, prepare); err != nil {
			return nil, err
		}
		// Of two processes that get this far at once, at least one sees the other's note.
		ours := leaveNote(l.path, note{Borrower: l.borrower, Write: l.write})
		if borrower(l.path, l.write, ours) == "" {
			return ours, nil
		}
		ours.remove()
	}
}

func (p *pool) takeBack(lent *loan) {
	p.update(func() { p.loans = slices.DeleteFunc(p.loans, func(l *loan) bool { return l == lent }) })
}

// loansBefore says which loans keep a request waiting, or nothing if none does.
func (p *pool) loansBefore(wanted *request) string {
	for _, path := range wanted.paths {
		var borrowers []string
		for _, lent := range p.loans {
			if lent.path != path || !lent.write && wanted.readOnly {
				continue
			}
			if lent.waiting != "" {
				return lent.waiting
			}
			borrowers = append(borrowers, lent.borrower)
		}
		if len(borrowers) > 0 {
			return fmt.Sprintf("waiting for %s, which is handed over to %s", path, strings.Join(slices.Compact(borrowers), ", "))
		}
	}
	return ""
}

// borrower names a program to which some Pintail has lent a file, if that keeps us from it.
func borrower(path string, write bool, ours *note) string {
	if os.Getenv(db.PathVariable) == path {
		return "" // The borrower itself runs this Pintail.
	}
	for _, other := range readNotes(path) {
		if other.Wants == "" && (write || other.Write) && (ours == nil || other.ID != ours.ID) {
			return fmt.Sprintf("%s of Pintail (PID %d)", other.Borrower, other.PID)
		}
	}
	return ""
}

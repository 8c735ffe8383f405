package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/slot"
)

const (
	// linger keeps an idle instance open for the next task of a chain.
	linger = 50 * time.Millisecond
	// shortestTurn is how long an instance stays open though another process waits.
	shortestTurn = 250 * time.Millisecond
	// quietWait is how long a task waits for other tasks before it says so.
	quietWait = time.Second
)

// A pool sees that no file is open in two instances. Requests for a file are
// served in order, and each gets all its files at once. A task that already has
// a connection goes first, since those ahead of it may be waiting for that one.
type pool struct {
	mu     sync.Mutex
	leases map[string]*lease
	loans  []*loan
	queue  []*request
	// changed is closed and replaced when a request may be able to go on.
	changed chan struct{}
	// patience is how long a task waits for readers before it cancels them.
	patience time.Duration
}

// A request asks for an instance, and the sole use of some files by it.
type request struct {
	paths     []string
	signature string
	// private says that the instance is not to be shared, and inspect that any
	// signature will do.
	private, inspect bool
	// readOnly says that none of the files is written.
	readOnly bool
	// loan, if set, is wanted in place of an instance. It is urgent if its borrower
	// has other files, which those ahead in the queue may be waiting for.
	loan   *loan
	urgent bool
	// reader is nil for a task.
	reader *person
	task   *db.Task
	notify func(string)
	open   func(waiting func(string)) (*instance, error)
}

// A lease is an instance's hold on its files.
type lease struct {
	paths     []string
	signature string
	readOnly  bool
	// instance is nil while it opens, and waiting then says what for.
	instance *instance
	waiting  string
	opened   time.Time
	users    []*request
	idle     *time.Timer
	// readers are the people among the users, and watched says that watch is running for them.
	readers []*person
	watched bool
	// A retired lease takes no new users, and closes after its last.
	retired, closing bool
}

func (p *pool) acquire(ctx context.Context, wanted *request) (*lease, error) {
	held, isNew, err := p.await(ctx, wanted)
	if err != nil || !isNew {
		return held, err
	}
	opened, err := wanted.open(func(message string) {
		wanted.notify(message)
		p.update(func() { held.waiting = message })
	})
	if err != nil {
		p.forget(held)
		return nil, err
	}
	p.update(func() { held.instance, held.waiting, held.opened = opened, "", time.Now() })
	return held, nil
}

// await queues until it can join a lease or start one. A loan gets none.
func (p *pool) await(ctx context.Context, wanted *request) (held *lease, isNew bool, err error) {
	var wait slot.Wait
	defer wait.End(ctx)
	p.update(func() { p.queue = append(p.queue, wanted) })
	defer p.update(func() { p.queue = slices.DeleteFunc(p.queue, func(r *request) bool { return r == wanted }) })
	slow, late := time.After(quietWait), time.After(p.patience)
	for ctx.Err() == nil {
		p.mu.Lock()
		held, isNew, granted := p.grant(wanted)
		changed, message, readers := p.changed, p.waitingFor(wanted), p.readersBefore(wanted)
		p.mu.Unlock()
		if granted {
			return held, isNew, nil
		}
		wait.Begin(ctx)
		if message != "" {
			wanted.notify(message)
			slow = nil
		}
		if late == nil {
			cancelReaders(readers, wanted.paths, p.patience, wanted.notify)
		}
		select {
		case <-late:
			late = nil
		case <-ctx.Done():
		case <-changed:
		case <-slow:
			wanted.notify(fmt.Sprintf("waiting for %s to finish with %s", cmp.Or(names(readers), "other tasks"), strings.Join(wanted.paths, " and ")))
		}
	}
	return nil, false, ctx.Err()
}

func (p *pool) grant(wanted *request) (held *lease, isNew, granted bool) {
	for _, earlier := range p.queue[:slices.Index(p.queue, wanted)] {
		if wanted.urgent || p.serves(wanted.task) || earlier.reader != nil && wanted.reader == nil {
			continue // A task never queues behind a person.
		}
		if slices.ContainsFunc(earlier.paths, func(path string) bool { return slices.Contains(wanted.paths, path) }) {
			return nil, false, false
		}
	}
	if p.loansBefore(wanted) != "" {
		return nil, false, false
	}
	free := true
	for _, path := range wanted.paths {
		current := p.leases[path]
		if current == nil || wanted.loan != nil && wanted.readOnly && current.readOnly {
			continue
		}
		free = false
		if current.instance == nil {
			continue
		}
		if current.admits(wanted) {
			p.join(current, wanted)
			return current, false, true
		}
		if wanted.reader == nil || len(current.users) == 0 {
			p.retire(current)
		}
	}
	if !free {
		return nil, false, false
	}
	if wanted.loan != nil {
		p.loans = append(p.loans, wanted.loan)
		return nil, true, true
	}
	held = &lease{paths: wanted.paths, signature: wanted.signature, readOnly: wanted.readOnly, retired: wanted.private}
	p.join(held, wanted)
	for _, path := range wanted.paths {
		p.leases[path] = held
	}
	return held, true, true
}

func (l *lease) admits(wanted *request) bool {
	suits := !wanted.private && wanted.loan == nil && slices.Equal(l.paths, wanted.paths) && (wanted.inspect || l.signature == wanted.signature)
	// A task that is a user would be waiting for itself.
	return suits && (l.serves(wanted.task) || !l.retired && (time.Since(l.opened) < shortestTurn || !slices.ContainsFunc(l.paths, isAwaited)))
}

func (l *lease) serves(task *db.Task) bool {
	return task != nil && slices.ContainsFunc(l.users, func(user *request) bool { return user.task == task })
}

func (p *pool) serves(task *db.Task) bool {
	for _, held := range p.leases {
		if held.serves(task) {
			return true
		}
	}
	return false
}

func (p *pool) waitingFor(wanted *request) string {
	for _, path := range wanted.paths {
		if current := p.leases[path]; current != nil && current.waiting != "" {
			return current.waiting
		}
	}
	return p.loansBefore(wanted)
}

// release ends one user's part in a lease. A spoilt instance is not used again.
func (p *pool) release(held *lease, user *request, spoilt bool) {
	p.mu.Lock()
	held.users = slices.DeleteFunc(held.users, func(r *request) bool { return r == user })
	held.readers = slices.DeleteFunc(held.readers, func(r *person) bool { return r == user.reader })
	held.retired = held.retired || spoilt
	closeNow := len(held.users) == 0 && held.retired
	held.closing = closeNow
	if len(held.users) == 0 && !closeNow {
		if held.idle == nil {
			held.idle = time.AfterFunc(linger, func() { p.update(func() { p.retireIfIdle(held) }) })
		}
		held.idle.Reset(linger)
	}
	p.mu.Unlock()
	if closeNow {
		p.close(held)
	}
}

func (p *pool) retireIfIdle(held *lease) {
	if len(held.users) == 0 {
		p.retire(held)
	}
}

func (p *pool) retire(held *lease) {
	held.retired = true
	if len(held.users) == 0 && !held.closing {
		held.closing = true
		go p.close(held)
	}
}

func (p *pool) close(held *lease) {
	held.instance.close()
	p.forget(held)
}

func (p *pool) forget(held *lease) {
	p.update(func() {
		held.readers = nil
		for _, path := range held.paths {
			delete(p.leases, path)
		}
	})
}

func (p *pool) closeIdle() {
	for {
		p.mu.Lock()
		changed, closing := p.changed, false
		for _, held := range p.leases {
			p.retireIfIdle(held)
			closing = closing || held.closing
		}
		p.mu.Unlock()
		if !closing {
			return
		}
		<-changed
	}
}

// update makes a change, and wakes whatever waits.
func (p *pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.changed)
	p.changed = make(chan struct{})
}

package db

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/lib/slot"
)

// A claim is what a transaction needs of a database: some tables, or all of it.
type claim struct {
	tables []sqltext.Name
	alone  bool
}

// lockKey names a table, or with no table the whole database.
type lockKey struct{ location, table string }

// locks makes this process's transactions take turns, first come first served.
// Snapshots alone are not enough: two transactions that each delete and insert
// a day which has no rows yet do not conflict, and both would commit.
type locks struct {
	mu   sync.Mutex
	held map[lockKey]*lock
}

type lock struct {
	*semaphore.Weighted
	users int
}

const (
	shared    = 1
	exclusive = math.MaxInt32
)

// with does work while it holds a claim. Locks are taken in one order, so
// claims cannot wait for each other.
func (l *locks) with(ctx context.Context, location string, wanted claim, work func() error) error {
	switch {
	case location == database.InMemory:
		return work()
	case wanted.alone:
		return l.hold(ctx, []lockKey{{location: location}}, exclusive, work)
	}
	// Schemas are left out, as one table can be named with or without its own.
	keys := make([]lockKey, len(wanted.tables))
	for i, name := range wanted.tables {
		keys[i] = lockKey{location, "." + strings.ToLower(name.Last())}
	}
	slices.SortFunc(keys, func(a, b lockKey) int { return strings.Compare(a.table, b.table) })
	return l.hold(ctx, []lockKey{{location: location}}, shared, func() error {
		return l.hold(ctx, slices.Compact(keys), exclusive, work)
	})
}

// InTurn does work, which may span transactions, while no other in this process does so for the table.
func (c *Conn) InTurn(ctx context.Context, table sqltext.Name, work func() error) error {
	key := lockKey{c.session.source.Location(), "turn " + strings.ToLower(table.String())}
	return c.session.manager.locks.hold(ctx, []lockKey{key}, exclusive, work)
}

func (l *locks) hold(ctx context.Context, keys []lockKey, weight int64, work func() error) error {
	if len(keys) == 0 {
		return work()
	}
	first := l.use(keys[0], +1)
	defer l.use(keys[0], -1)
	if err := first.acquire(ctx, weight); err != nil {
		return err
	}
	defer first.Release(weight)
	return l.hold(ctx, keys[1:], weight, work)
}

func (l *lock) acquire(ctx context.Context, weight int64) error {
	if ctx.Err() == nil && l.TryAcquire(weight) {
		return nil
	}
	var wait slot.Wait
	wait.Begin(ctx)
	defer wait.End(ctx)
	return l.Acquire(ctx, weight)
}

// use counts a lock's users, and forgets it when it has none.
func (l *locks) use(key lockKey, change int) *lock {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := l.held[key]
	if found == nil {
		found = &lock{Weighted: semaphore.NewWeighted(exclusive)}
		l.held[key] = found
	}
	if found.users += change; found.users == 0 {
		delete(l.held, key)
	}
	return found
}

package duckdb

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// A budget shares evenly among instances the memory that DuckDB would give to
// each. One that runs short spills to disk.
type budget struct {
	mu      sync.Mutex
	members []*instance
	// total and unit are DuckDB's default limit, such as 12.4 GiB.
	total float64
	unit  string
}

func (b *budget) join(member *instance) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.members = append(b.members, member); len(b.members) == 1 {
		return
	}
	if b.total == 0 {
		limit, _ := member.control.value(context.Background(), "SELECT current_setting('memory_limit')")
		_, _ = fmt.Sscan(fmt.Sprint(limit), &b.total, &b.unit) // With no known limit, there is none to share.
	}
	b.share()
}

func (b *budget) leave(member *instance) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members = slices.DeleteFunc(b.members, func(other *instance) bool { return other == member })
	b.share()
}

func (b *budget) share() {
	if b.total == 0 {
		return
	}
	for _, member := range b.members {
		// The instance's own goroutine may be using its control link.
		if own, err := newLink(member.db); err == nil {
			// An instance that cannot shrink just now keeps its limit until the next change.
			_ = own.exec(context.Background(), fmt.Sprintf("SET memory_limit = '%f %s'", b.total/float64(len(b.members)), b.unit))
			own.close()
		}
	}
}

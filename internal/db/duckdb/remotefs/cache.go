package remotefs

import (
	"container/list"
	"slices"
)

const (
	kibibyte = 1 << 10
	mebibyte = 1 << 20
	// cacheSize is the most that a statement holds, beyond what it is waiting for.
	cacheSize = 64 * mebibyte
)

// A span is part of an object, fetched or on its way.
type span struct {
	extent
	owner *reader
	// The request sets data.
	*request
	data []byte
	// spent says that DuckDB has read up to its end.
	spent, dropped bool
	// cost is its share of the cache, and born the cache's clock when it came.
	cost, born int64
}

// An extent is the bytes from start up to end.
type extent struct{ start, end int64 }

func (e extent) size() int64 { return e.end - e.start }

// atOnce returns as much of the extent as is fetched at a time.
func (e extent) atOnce() extent { return extent{e.start, min(e.end, e.start+mostAtOnce)} }

// A cache keeps a statement's spans within cacheSize.
type cache struct {
	// spans has the oldest first.
	spans list.List
	held  int64
	// clock counts the bytes that DuckDB has read or, by opening a file, called for.
	clock int64
}

// admit returns a new span, or nil if it is a guess and there is no room.
func (c *cache) admit(owner *reader, part extent, isGuess bool) *span {
	const leastCost = 4 * kibibyte
	cost := max(part.size(), leastCost)
	c.shrink(cacheSize - cost)
	if isGuess && c.held+cost > cacheSize {
		return nil
	}
	admitted := &span{extent: part, owner: owner, cost: cost, born: c.clock}
	c.spans.PushBack(admitted)
	c.held += cost
	return admitted
}

// shrink drops spans that have been read, or that DuckDB has long passed by.
func (c *cache) shrink(size int64) {
	for next := c.spans.Front(); next != nil && c.held > size; {
		element, old := next, next.Value.(*span)
		next = next.Next()
		if old.spent || c.clock-old.born > 2*cacheSize {
			c.spans.Remove(element)
			c.held -= old.cost
			old.dropped = true
			old.owner.spans = slices.DeleteFunc(old.owner.spans, func(s *span) bool { return s == old })
		}
	}
}

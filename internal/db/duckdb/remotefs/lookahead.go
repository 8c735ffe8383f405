package remotefs

import (
	"encoding/binary"
	"sort"
	"sync"
)

const (
	// window is how far reading runs ahead, at first, in a file or a column.
	window = 8 * mebibyte
	// mergeGap is the most that is fetched for nothing to save a request.
	mergeGap = 32 * kibibyte
	// longestFooter is the longest Parquet footer that is worth parsing twice.
	longestFooter = 16 * mebibyte
)

// A lookahead is what a reader knows of how DuckDB goes through its object.
type lookahead struct {
	// served counts the bytes that DuckDB has read, and guessed those of
	// Parquet columns that were fetched before it asked.
	served, guessed int64
	// isStream says that DuckDB began at the start, as it does with text.
	isStream bool

	parse  sync.Once
	layout layout
	// reached has, for a run of columns, the first row group not yet requested.
	reached map[columnRun]int
}

// A columnRun is some neighbouring columns, first to last.
type columnRun struct{ first, last int }

// anticipate requests what DuckDB wants now, and what that suggests it will.
func (r *reader) anticipate(wanted extent) {
	r.mu.Lock()
	if r.served == 0 {
		r.isStream = wanted.start == 0
	}
	isStream, isFirst := r.isStream, r.served == 0
	if isStream {
		r.readOn(wanted)
	}
	r.mu.Unlock()
	if !isStream && !isFirst && r.info.Size > smallFile {
		r.parse.Do(r.readLayout)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.readDown(wanted)
	}
}

// readOn runs ahead in whole pieces, and further the more has been read.
func (r *reader) readOn(wanted extent) {
	pieceEnd := func(offset int64) int64 { return min(r.info.Size, (offset+pieceSize-1)/pieceSize*pieceSize) }
	end := wanted.atOnce().end
	r.fetch(extent{wanted.start, pieceEnd(end)}, false)
	r.fetch(extent{end, pieceEnd(end + min(window+r.served, mostAtOnce))}, true)
}

// readLayout finds where a Parquet file's columns lie. If it cannot, nothing is
// read ahead, and DuckDB is left to say what is wrong.
func (r *reader) readLayout() {
	var tail [8]byte
	end := r.info.Size - int64(len(tail))
	if r.fill(tail[:], end) != nil || string(tail[4:]) != "PAR1" {
		return
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > min(end, longestFooter) {
		return
	}
	if footer := make([]byte, length); r.fill(footer, end-length) == nil {
		r.layout, r.reached = parseLayout(footer, end-length), map[columnRun]int{}
	}
}

// readDown requests, in later row groups, the columns that DuckDB wants of this
// one. A filter may skip those groups, so guesses keep in step with real reads.
func (r *reader) readDown(wanted extent) {
	group, run, found := r.layout.locate(wanted)
	if !found {
		return
	}
	var parts []extent
	next, ahead := group+1, int64(0)
	for ; next < len(r.layout) && next <= group+2*mostAhead && (ahead < window || next <= group+2); next++ {
		part := extent{r.layout[next][run.first].start, r.layout[next][run.last].end}
		ahead += part.size()
		if next < r.reached[run] {
			continue
		}
		if r.guessed+part.size() > window+2*r.served {
			break
		}
		r.guessed += part.size()
		if last := len(parts) - 1; last >= 0 && part.start-parts[last].end <= mergeGap {
			parts[last].end = part.end
		} else {
			parts = append(parts, part)
		}
	}
	r.reached[run] = max(r.reached[run], next)
	r.fetch(wanted.atOnce(), false)
	for _, part := range parts {
		r.fetch(part, true)
	}
}

// locate returns the row group in which an extent starts, and its columns there.
func (l layout) locate(part extent) (group int, run columnRun, found bool) {
	group = sort.Search(len(l), func(i int) bool { return l[i][len(l[i])-1].end > part.start })
	if group == len(l) {
		return 0, run, false
	}
	columns := l[group]
	run.first = sort.Search(len(columns), func(i int) bool { return columns[i].end > part.start })
	run.last = sort.Search(len(columns), func(i int) bool { return columns[i].start >= part.end }) - 1
	return group, run, run.first <= run.last
}

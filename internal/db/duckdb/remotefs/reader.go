package remotefs

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sort"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/storage"
)

const (
	// firstSize is what the first request asks for. It holds most Parquet footers.
	firstSize = 256 * kibibyte
	// smallFile is the size up to which an object of known size is fetched whole.
	smallFile = 512 * kibibyte
	// pieceSize is the most that one request asks for.
	pieceSize = 4 * mebibyte
	// mostAtOnce is how much of a long read is fetched at a time.
	mostAtOnce = 32 * mebibyte
)

// A reader reads one version of an object, for all of a statement's threads.
type reader struct {
	*statement
	path  dag.Path
	index int
	// listed is what a listing said of the object, if one did.
	listed    *storage.Info
	wasOpened bool

	// first is the request that sets info, and local if ranges are not to be had.
	first     *request
	firstCost int64
	info      storage.Info
	local     *spooled

	// spans are in order, and do not overlap.
	spans []*span
	lookahead
}

// A request is work that is under way.
type request struct {
	// done is closed once err is set.
	done chan struct{}
	err  error
}

func (r *request) wait() error {
	<-r.done
	return r.err
}

// launch does work in the background. A guess waits its turn.
func (s *statement) launch(isGuess bool, work func() error) *request {
	launched := &request{done: make(chan struct{})}
	go func() {
		defer close(launched.done)
		if isGuess {
			s.guesses <- struct{}{}
			defer func() { <-s.guesses }()
		}
		if launched.err = s.ctx.Err(); launched.err == nil {
			launched.err = withoutPanic(work)
		}
	}()
	return launched
}

// start makes the first request, for the part that DuckDB is likely to read
// first, unless that is a guess for which there is no room. The caller holds mu.
func (r *reader) start(isGuess bool) bool {
	if r.first != nil {
		return true
	}
	part, size := object.Range{Length: firstSize}, int64(firstSize)
	switch suffix := strings.ToLower(storage.Redact(r.path).Suffix()); {
	case r.listed != nil && 0 <= r.listed.Size && r.listed.Size <= smallFile:
		part, size = object.Range{}, r.listed.Size
	case suffix == ".parquet" || suffix == ".parq" || suffix == ".pq":
		part = object.Range{Offset: -firstSize}
	}
	if r.listed != nil {
		part.Version = r.listed.Version
	}
	first := r.cache.admit(r, extent{0, size}, isGuess)
	if first == nil {
		return false
	}
	r.firstCost = first.cost
	r.first = r.launch(isGuess, func() error { return r.fetchFirst(first, part, size) })
	return true
}

func (r *reader) fetchFirst(first *span, part object.Range, size int64) error {
	body, info, err := r.files.ReadRange(r.ctx, r.path, part)
	if err != nil {
		return err
	}
	defer body.Close()
	r.info = info
	if !suitsRanges(info) {
		return r.download(body, 0 <= info.Size && info.Size <= size)
	}
	data, err := r.readAll(body, min(size, info.Size))
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	first.extent = extent{0, int64(len(data))}
	if part.Offset < 0 {
		first.extent = extent{info.Size - first.end, info.Size}
	}
	if first.request, first.data = r.first, data; !first.dropped {
		r.spans = []*span{first}
	}
	return nil
}

// suitsRanges reports whether an object's version would show any change between
// two ranges. A time would not, and web servers that give no more than that
// often answer every range with the whole file.
func suitsRanges(info storage.Info) bool {
	_, notTime := http.ParseTime(info.Version)
	return info.Size >= 0 && info.Version != "" && notTime != nil
}

// download brings the object to the spool in one request. That is body's, if
// body is the whole of it.
func (r *reader) download(body io.ReadCloser, isWhole bool) (err error) {
	if !isWhole {
		if body, r.info, err = r.files.ReadRange(r.ctx, r.path, object.Range{}); err != nil {
			return err
		}
		defer body.Close()
	}
	r.local = &spooled{spool: &r.spool}
	r.info.Size, err = io.Copy(r.local, body)
	return err
}

func (r *reader) readAll(body io.Reader, size int64) ([]byte, error) {
	data := make([]byte, size)
	count, err := io.ReadFull(body, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("reading %s: the server sent only %d of %d bytes", shown(r.path.URL), count, size)
	}
	return data, err
}

// read fills a buffer for DuckDB, and starts on what it is likely to want next.
func (r *reader) read(buffer []byte, offset int64) error {
	wanted := extent{offset, offset + int64(len(buffer))}
	switch {
	case len(buffer) == 0:
		return nil
	case offset < 0 || wanted.end > r.info.Size:
		return fmt.Errorf("%s has %d bytes, too few to read %d at %d", shown(r.path.URL), r.info.Size, len(buffer), offset)
	case r.local != nil:
		_, err := r.local.ReadAt(buffer, offset)
		return err
	}
	r.anticipate(wanted)
	return r.fill(buffer, offset)
}

func (r *reader) fill(buffer []byte, offset int64) error {
	for len(buffer) > 0 {
		next := r.demand(extent{offset, offset + int64(len(buffer))})
		if err := next.wait(); err != nil {
			return err
		}
		count := copy(buffer, next.data[offset-next.start:])
		buffer, offset = buffer[count:], offset+int64(count)
		r.mu.Lock()
		next.spent = next.spent || offset == next.end
		r.cache.clock += int64(count)
		r.served += int64(count)
		r.mu.Unlock()
	}
	return nil
}

// demand requests an extent, and returns the span that it starts in.
func (r *reader) demand(part extent) *span {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := r.search(part.start); i < len(r.spans) && r.spans[i].start <= part.start {
		first := r.spans[i] // It may have to make way for the rest.
		r.fetch(extent{first.end, part.atOnce().end}, false)
		return first
	}
	r.fetch(part.atOnce(), false)
	return r.spans[r.search(part.start)]
}

// search returns the index of the first span that ends after an offset.
func (r *reader) search(offset int64) int {
	return sort.Search(len(r.spans), func(i int) bool { return r.spans[i].end > offset })
}

// fetch requests whatever of an extent no span holds, and reports whether there
// was room for all of it. The caller holds mu.
func (r *reader) fetch(part extent, isGuess bool) bool {
	for part.start < part.end {
		piece := extent{part.start, min(part.end, part.start+pieceSize)}
		if i := r.search(part.start); i < len(r.spans) {
			if held := r.spans[i]; held.start <= part.start {
				part.start = held.end
				continue
			}
			piece.end = min(piece.end, r.spans[i].start)
		}
		added := r.cache.admit(r, piece, isGuess)
		if added == nil {
			return false
		}
		added.request = r.launch(isGuess, func() error { return r.fetchSpan(added) })
		r.spans = slices.Insert(r.spans, r.search(piece.start), added)
		part.start = piece.end
	}
	return true
}

func (r *reader) fetchSpan(into *span) error {
	body, info, err := r.files.ReadRange(r.ctx, r.path, object.Range{Offset: into.start, Length: into.size(), Version: r.info.Version})
	if err != nil {
		return err
	}
	defer body.Close()
	if info.Size != r.info.Size {
		return fmt.Errorf("reading %s: %w", shown(r.path.URL), object.ErrChanged)
	}
	into.data, err = r.readAll(body, into.size())
	return err
}

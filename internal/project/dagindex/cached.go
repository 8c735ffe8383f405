package dagindex

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/internal/frontend"
)

// recheckInterval is how often to look at what Python files depend on beside
// files: variables, connections and the interpreter.
const recheckInterval = 30 * time.Second

// retryDelay is how long a file that failed to import waits for another try,
// since the cause may pass: a host that was down, or a busy machine.
const retryDelay = 5 * time.Minute

// A parse is an import of one file, which goes on in the background.
type parse struct {
	text   string
	cancel context.CancelFunc
	done   chan struct{}
	// result is set once done is closed.
	result *frontend.Parsed
}

func (p *parse) isDone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// refreshCached fills in next, and never waits for a parse. Until a file has
// been parsed again, it keeps the DAGs that it had.
func (x *Index) refreshCached(ctx context.Context, cacher frontend.Cacher, opened frontend.File, previous, next *file) {
	next.ids, next.entries, next.problems = previous.ids, previous.entries, previous.problems
	next.parsed, next.parse, next.adopted = previous.parsed, previous.parse, previous.adopted
	if next.parsed == nil && next.parse == nil {
		if cached := cacher.Cached(opened.Name); cached != nil {
			next.adopt(cached)
			next.adopted = time.Time{} // A restart is a reason to try a failed file again.
		}
	}
	if next.parse != nil && next.parse.isDone() {
		if next.parse.result != nil {
			next.adopt(next.parse.result)
		}
		next.parse = nil
	}
	if next.parse != nil && next.parse.text == opened.Text {
		next.stale = previous.stale
		return
	}
	next.parse, next.stale = nil, !next.parsed.IsCurrent(ctx, opened.Text)
	if x.parsing && (next.stale || x.watching && next.parsed.Failed && time.Since(next.adopted) > retryDelay) {
		next.parse = x.startParse(ctx, cacher, opened)
	}
}

// adopt takes in the result of a parse. A file that failed as a whole keeps its ids.
func (f *file) adopt(parsed *frontend.Parsed) {
	ids := f.ids
	f.take(parsed.Outcomes)
	if f.parsed, f.adopted = parsed, time.Now(); parsed.Failed {
		f.ids = ids
	}
}

func (x *Index) startParse(ctx context.Context, cacher frontend.Cacher, opened frontend.File) *parse {
	ctx, cancel := context.WithCancel(ctx)
	p := &parse{text: opened.Text, cancel: cancel, done: make(chan struct{})}
	x.parses.Go(func() {
		defer cancel()
		if parsed := cacher.Refresh(ctx, opened); ctx.Err() == nil {
			p.result = parsed
		}
		close(p.done)
		select {
		case x.parsed <- struct{}{}:
		default:
		}
	})
	return p
}

// dropRemoved stops the parses that nothing waits for, and forgets files that are gone.
func (x *Index) dropRemoved(next map[string]*file) {
	for path, old := range x.files {
		now := next[path]
		if old.parse != nil && (now == nil || now.parse != old.parse) {
			old.parse.cancel()
		}
		if old.parsed != nil && now == nil {
			x.loader.Frontend(path).(frontend.Cacher).Forget(x.loader.NameOf(path))
		}
	}
}

// Settle parses the Python files that need it, and waits for them. It is for
// an index that nobody watches.
func (x *Index) Settle(ctx context.Context) {
	if !x.Snapshot().Parsing {
		return
	}
	x.parsing = true
	x.refresh(ctx)
	x.parses.Wait()
	x.parsing = false
	x.refresh(ctx)
}

// recheck fires when it is time to look again with no file changed, or never.
func (x *Index) recheck() <-chan time.Time {
	for _, f := range x.files {
		if f.parsed != nil {
			return time.After(recheckInterval)
		}
	}
	return nil
}

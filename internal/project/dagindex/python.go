package dagindex

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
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
	result *load.Parsed
}

func (p *parse) isDone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// refreshPython never waits for Python. Until a file has been parsed again,
// it keeps the DAGs that it had.
func (l *Index) refreshPython(ctx context.Context, path string, previous *file) *file {
	name, next := l.nameOf(path), &file{}
	text, err := next.inputs.read(path, name)
	if err != nil {
		next.problems = model.Problems{yamldoc.AsProblem(name, err)}
	}
	if err != nil || !l.loader.MayDefineDAGs(path, text) {
		return next
	}
	if previous != nil {
		next.ids, next.entries, next.problems = previous.ids, previous.entries, previous.problems
		next.parsed, next.parse, next.adopted = previous.parsed, previous.parse, previous.adopted
	}
	if next.parsed == nil && next.parse == nil {
		if kept := l.loader.Python.Kept(name); kept != nil {
			l.adopt(next, kept)
			next.adopted = time.Time{} // A restart is a reason to try a failed file again.
		}
	}
	if next.parse != nil && next.parse.isDone() {
		if next.parse.result != nil {
			l.adopt(next, next.parse.result)
		}
		next.parse = nil
	}
	if next.parse != nil && next.parse.text == text {
		next.stale = previous.stale
		return next
	}
	next.parse, next.stale = nil, !next.parsed.Holds(ctx, text)
	if l.parsing && (next.stale || l.watching && next.parsed.Failure != nil && time.Since(next.adopted) > retryDelay) {
		next.parse = l.startParse(ctx, name, text)
	}
	return next
}

func (l *Index) adopt(f *file, parsed *load.Parsed) {
	if parsed.Failure == nil {
		f.ids = nil
	}
	f.parsed, f.adopted, f.entries, f.problems = parsed, time.Now(), nil, nil
	for _, outcome := range l.loader.Outcomes(parsed) {
		if f.problems = append(f.problems, outcome.Problems...); outcome.ID != "" {
			f.ids = append(f.ids, outcome.ID)
		}
		if outcome.DAG != nil {
			f.entries = append(f.entries, &Entry{outcome.DAG, time.Now()})
		}
	}
}

func (l *Index) startParse(ctx context.Context, name, text string) *parse {
	ctx, cancel := context.WithCancel(ctx)
	p := &parse{text: text, cancel: cancel, done: make(chan struct{})}
	l.parses.Go(func() {
		defer cancel()
		if parsed := l.loader.Python.Parse(ctx, name, text, true); ctx.Err() == nil {
			p.result = parsed
		}
		close(p.done)
		select {
		case l.parsed <- struct{}{}:
		default:
		}
	})
	return p
}

// dropStrays stops the parses that nothing waits for, and forgets files that are gone.
func (l *Index) dropStrays(next map[string]*file) {
	for path, old := range l.files {
		now := next[path]
		if old.parse != nil && (now == nil || now.parse != old.parse) {
			old.parse.cancel()
		}
		if old.parsed != nil && now == nil {
			l.loader.Python.Forget(l.nameOf(path))
		}
	}
}

// Settle parses the Python files that need it, and waits for them. It is for
// a library that nobody watches.
func (l *Index) Settle(ctx context.Context) {
	if !l.Snapshot().Parsing {
		return
	}
	l.parsing = true
	l.refresh(ctx)
	l.parses.Wait()
	l.parsing = false
	l.refresh(ctx)
}

// recheck fires when it is time to look again with no file changed, or never.
func (l *Index) recheck() <-chan time.Time {
	for _, f := range l.files {
		if f.parsed != nil {
			return time.After(recheckInterval)
		}
	}
	return nil
}

package remotefs

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/storage"
)

const (
	wildcards = "*?["
	// mostAhead is how many requests a statement makes at once on a guess.
	mostAhead = 64
	// filesAheadPerOpen is how fast reading ahead in a list of files picks up.
	filesAheadPerOpen = 16
)

// A statement is one statement's view of the stores: a single version of each
// object that it reads, and the changes that it will make if it succeeds.
type statement struct {
	ctx    context.Context
	cancel context.CancelFunc
	files  *storage.Client
	number uint64
	spool  spool
	// seeksNames says that glob() may be asking whether a plain name exists.
	seeksNames bool
	// guesses has a token for each request made ahead of need.
	guesses chan struct{}

	// mu guards all that follows, and the readers' and spans' state.
	mu      sync.Mutex
	cache   cache
	globs   map[string][]string
	readers map[string]*reader
	// order has the readers as DuckDB named them, which is how it will open them.
	order  []*reader
	opened int
	changes
}

func newStatement(ctx context.Context, text string, files *storage.Client, number uint64, scratch string) *statement {
	ctx, cancel := context.WithCancel(ctx)
	tokens := sqltext.Significant(text)
	s := &statement{
		ctx: ctx, cancel: cancel, files: files, number: number,
		seeksNames: tokens.Has("GLOB"),
		spool:      spool{folder: scratch},
		guesses:    make(chan struct{}, mostAhead),
		globs:      map[string][]string{},
		readers:    map[string]*reader{},
		changes:    changes{drafts: map[string]*draft{}, removed: map[string]bool{}},
	}
	// IMPORT DATABASE never shows the file system its folder.
	if tokens.At(0).Is("IMPORT") {
		s.useFolder(tokens.At(2).Unquoted())
	}
	return s
}

func (s *statement) close() {
	s.cancel()
	s.spool.close()
}

// glob returns the URLs that a pattern means. A plain name is taken on trust,
// so that a list of them need not be looked up one by one.
func (s *statement) glob(pattern string) ([]string, error) {
	isWeb := dag.Path{URL: pattern}.Location().IsWeb()
	if !isWeb && strings.HasSuffix(pattern, "/") {
		s.useFolder(pattern)
		return nil, nil // DuckDB then asks for the files in it.
	}
	s.mu.Lock()
	path := dag.Path{URL: s.mend(pattern)}
	urls, known := s.globs[pattern]
	if isWeb || !s.seeksNames && !strings.ContainsAny(pattern, wildcards) {
		s.reader(pattern)
		urls, known = []string{pattern}, true
	}
	s.mu.Unlock()
	if known {
		return urls, nil
	}
	matches, err := s.files.Glob(s.ctx, path)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, match := range matches {
		urls = append(urls, match.Path.URL)
		if r := s.reader(match.Path.URL); r.first == nil {
			r.listed = &match
		}
	}
	s.globs[pattern] = urls
	return urls, nil
}

// reader returns the one reader of a URL. The caller holds mu.
func (s *statement) reader(url string) *reader {
	url = s.mend(url)
	r := s.readers[url]
	if r == nil {
		r = &reader{statement: s, path: dag.Path{URL: url}, index: len(s.order)}
		s.readers[url], s.order = r, append(s.order, r)
	}
	return r
}

// open waits until an object's size is known, and starts on the files after it.
func (s *statement) open(url string) (*reader, error) {
	s.mu.Lock()
	r := s.reader(url)
	r.start(false)
	if !r.wasOpened {
		r.wasOpened = true
		s.opened++
		s.cache.clock += r.firstCost
		following := s.order[r.index+1:]
		for _, next := range following[:min(len(following), s.opened*filesAheadPerOpen, mostAhead)] {
			if !next.start(true) {
				break
			}
		}
	}
	s.mu.Unlock()
	return r, r.first.wait()
}

func (s *statement) exists(url string) (bool, error) {
	s.mu.Lock()
	url = s.mend(url)
	r := s.readers[url]
	found, removed := s.drafts[url] != nil || r != nil && r.listed != nil, s.removed[url]
	s.mu.Unlock()
	if found || removed {
		return found, nil
	}
	return s.isStored(s.ctx, url)
}

func (s *statement) isStored(ctx context.Context, url string) (bool, error) {
	info, err := s.files.Stat(ctx, dag.Path{URL: url})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && !info.IsDir, err
}

// list returns the names of the objects at any depth in a folder.
func (s *statement) list(url string) ([]string, error) {
	folder := dag.Path{URL: url}
	var names []string
	for info, err := range s.files.List(s.ctx, folder, true) {
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		name, err := info.Path.RelativeTo(folder)
		if err != nil {
			return nil, err
		}
		if name != "" && !info.IsDir {
			names = append(names, name)
		}
	}
	return names, nil
}

// shown returns a URL without any secret in it, for an error.
func shown(url string) dag.Path { return storage.Redact(dag.Path{URL: url}) }

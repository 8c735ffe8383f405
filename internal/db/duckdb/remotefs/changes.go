package remotefs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/dag"
)

const (
	// mostWrites is how many objects are stored or deleted at once.
	mostWrites = 16
	// mostLargeWrites is how many of those may be large, and so need buffers.
	mostLargeWrites = 2
	// patience is how long a failed statement spends taking back what it stored.
	patience = 10 * time.Second
)

// The changes are what a statement will do to the stores if it succeeds.
type changes struct {
	drafts  map[string]*draft
	removed map[string]bool
	// slashed has the folders whose names were given with a final slash.
	slashed []string
}

// A draft is an object that waits in the spool for its statement to succeed.
type draft struct {
	url string
	spooled
	// err outlasts a failed write, which DuckDB may not report.
	err error
}

func (d *draft) write(data []byte, offset int64) error {
	var err error
	if offset != d.size {
		err = errors.New("an object can only be written from start to end; write a local file, and copy that")
	} else {
		_, err = d.Write(data)
	}
	if err != nil {
		d.err = fmt.Errorf("writing %s: %w", shown(d.url), err)
	}
	return d.err
}

func (s *statement) useFolder(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if strings.HasSuffix(url, "/") {
		s.slashed = append(s.slashed, url)
	}
}

// mend drops the second slash that DuckDB puts after a folder that has one. A
// disk would ignore it, but in a bucket it makes another key.
func (c *changes) mend(url string) string {
	for _, folder := range c.slashed {
		if name, inside := strings.CutPrefix(url, folder+"/"); inside {
			return folder + name
		}
	}
	return url
}

func (s *statement) create(url string) (*draft, error) {
	if (dag.Path{URL: url}).Location().IsWeb() {
		return nil, fmt.Errorf("%s cannot be written, as web addresses are only read; write to a bucket or a local file", shown(url))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	created := &draft{url: s.mend(url), spooled: spooled{spool: &s.spool}}
	s.drafts[created.url] = created
	return created, nil
}

// rename serves COPY, which may write under another name at first.
func (s *statement) rename(from, to string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	moved := s.drafts[from]
	if moved == nil {
		return fmt.Errorf("%s cannot be moved from SQL; use the move operator", shown(from))
	}
	delete(s.drafts, from)
	moved.url, s.drafts[to] = to, moved
	return nil
}

func (s *statement) remove(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	url = s.mend(url)
	delete(s.drafts, url)
	s.removed[url] = true
}

// publish stores the drafts, and only then deletes what they replace.
func (s *statement) publish() error {
	for url, draft := range s.drafts {
		if draft.err != nil {
			return draft.err
		}
		delete(s.removed, url)
	}
	if added, err := s.store(); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), patience)
		defer cancel()
		return errors.Join(err, s.deleteAll(ctx, added))
	}
	return s.deleteAll(s.ctx, slices.Collect(maps.Keys(s.removed)))
}

// store uploads the drafts. If there are several, it returns those that it
// stored where nothing was, so that a failure can take them back.
func (s *statement) store() (added []string, err error) {
	var mu sync.Mutex
	large := make(chan struct{}, mostLargeWrites)
	err = inParallel(s.ctx, slices.Sorted(maps.Keys(s.drafts)), func(url string) error {
		draft, isNew := s.drafts[url], false
		if len(s.drafts) > 1 {
			// Credentials that may only write cannot tell, and then the object stays.
			stored, err := s.isStored(s.ctx, url)
			isNew = err == nil && !stored
		}
		if draft.size > pieceSize {
			large <- struct{}{}
			defer func() { <-large }()
		}
		err := s.files.Write(s.ctx, dag.Path{URL: url}, io.NewSectionReader(draft, 0, draft.size))
		// An upload that was cancelled may have arrived all the same.
		if isNew && (err == nil || s.ctx.Err() != nil) {
			mu.Lock()
			defer mu.Unlock()
			added = append(added, url)
		}
		return err
	})
	return added, err
}

func (s *statement) deleteAll(ctx context.Context, urls []string) error {
	return inParallel(ctx, urls, func(url string) error {
		// Delete would take the name of a missing object for a pattern.
		if strings.ContainsAny(url, wildcards) {
			if stored, err := s.isStored(ctx, url); !stored {
				return err
			}
		}
		_, err := s.files.Delete(ctx, dag.Path{URL: url}, false)
		return err
	})
}

// inParallel starts no more work after a failure, and lets what has begun finish.
func inParallel(ctx context.Context, urls []string, work func(url string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(mostWrites)
	for _, url := range urls {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(url)
		})
	}
	return group.Wait()
}

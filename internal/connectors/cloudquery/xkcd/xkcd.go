// Package xkcd is the built-in form of CloudQuery's xkcd source.
package xkcd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

const (
	defaultURL         = "https://xkcd.com"
	defaultConcurrency = 10
	mostConcurrency    = 64
	// maxFailures is how many comics may fail before the site is taken to be down.
	maxFailures = 10
	// missingComic is the number that the comic skipped, as a joke.
	missingComic = 404
	mostPageSize = 4 << 20
	timeout      = 30 * time.Second
)

// A Spec holds the plugin's own keys.
type Spec struct {
	BaseURL     string `json:"base_url"`
	Concurrency int    `json:"concurrency"`
}

// A Source gives the table of comics.
type Source struct {
	web         *webclient.Client
	base        *url.URL
	concurrency int
	notify      func(string)
}

// Open checks a spec, and asks nothing of the site. notify hears of retries.
func Open(spec Spec, notify func(string)) (*Source, error) {
	base, err := webclient.Parse(cmp.Or(spec.BaseURL, defaultURL))
	if err != nil {
		return nil, fmt.Errorf("base_url: %w", err)
	}
	web, err := webclient.New(connection.Connection{})
	if err != nil {
		return nil, err
	}
	return &Source{web, base, min(cmp.Or(max(spec.Concurrency, 0), defaultConcurrency), mostConcurrency), notify}, nil
}

// Close lets go of the connections.
func (s *Source) Close(context.Context) error {
	s.web.Close()
	return nil
}

// Sync gives every comic, in no set order. One that cannot be had is a table error.
func (s *Source) Sync(ctx context.Context, request plugin.SyncRequest, emit func(plugin.Message) error) error {
	if wanted, err := isWanted(request); !wanted {
		return err
	}
	schema := newSchema()
	if err := emit(plugin.MigrateTable{Schema: schema}); err != nil {
		return err
	}
	failures := 0
	for c, err := range s.comics(ctx) {
		if ctx.Err() != nil {
			break
		}
		var message plugin.Message
		if err != nil {
			failures++
			message = plugin.TableError{Table: tableName, Message: err.Error()}
		} else {
			message = plugin.Insert{Record: c.record(schema, request.DeterministicCQID)}
		}
		if err := emit(message); err != nil || failures == maxFailures {
			return err
		}
	}
	return ctx.Err()
}

// isWanted reports whether a request selects the table. Every pattern must match it.
func isWanted(request plugin.SyncRequest) (bool, error) {
	for _, pattern := range slices.Concat(request.Tables, request.SkipTables) {
		if matches, _ := path.Match(pattern, tableName); !matches { // A malformed pattern matches nothing.
			return false, fmt.Errorf("no table matches %q%s", pattern, suggest.Hint(pattern, []string{tableName}))
		}
	}
	return len(request.SkipTables) == 0, nil
}

// comics yields the newest comic, and then the others as they arrive.
func (s *Source) comics(ctx context.Context) iter.Seq2[comic, error] {
	return func(yield func(comic, error) bool) {
		newest, err := s.fetch(ctx, "")
		if !yield(newest, err) || err != nil {
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		for page := range s.fetchBelow(ctx, newest.Num) {
			if ctx.Err() == nil && !yield(page.comic, page.err) {
				cancel() // The loop goes on until the workers have ended.
			}
		}
	}
}

type page struct {
	comic
	err error
}

// fetchBelow gets the comics before a number. The caller must drain the channel.
func (s *Source) fetchBelow(ctx context.Context, limit int64) <-chan page {
	pages := make(chan page, s.concurrency)
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range s.concurrency {
		workers.Go(func() {
			for num := taken.Add(1); num < limit && ctx.Err() == nil; num = taken.Add(1) {
				if num == missingComic {
					continue
				}
				c, err := s.fetch(ctx, strconv.FormatInt(num, 10))
				if err == nil && c.Num != num {
					err = fmt.Errorf("the page of comic %d describes comic %d", num, c.Num)
				}
				if !errors.Is(err, fs.ErrNotExist) {
					pages <- page{c, err}
				}
			}
		})
	}
	go func() {
		workers.Wait()
		close(pages)
	}()
	return pages
}

// fetch gets the comic in a folder of the site. The top one has the newest.
func (s *Source) fetch(ctx context.Context, folder string) (c comic, err error) {
	request := webclient.Request{URL: s.base.JoinPath("/", folder, "info.0.json"), Timeout: timeout, Notify: s.notify}
	err = s.web.Fetch(webclient.WithRetries(ctx, 3), request, func(response *http.Response) error {
		body, err := io.ReadAll(io.LimitReader(response.Body, mostPageSize))
		if err != nil {
			return err
		}
		if err := json.Unmarshal(body, &c); err != nil {
			return fmt.Errorf("the answer is not a comic: %w", err)
		}
		if c.Num < 1 {
			return errors.New("the answer is not a comic: it has no num")
		}
		return nil
	})
	return c, err
}

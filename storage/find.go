package storage

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

// Glob returns the files that match a pattern, in order of name. A pattern may
// use *, ?, […] and **, unless it is on the web or is the name of something
// that exists. Wildcards never match a leading dot.
func (c *Client) Glob(ctx context.Context, pattern dag.Path) ([]Info, error) {
	at, matches, err := c.match(ctx, pattern)
	var files []Info
	for _, match := range matches {
		if !at.isFolder(match) {
			files = append(files, at.info(match))
		}
	}
	return files, err
}

// A Found is a file that Expand found.
type Found struct {
	Info
	// Below is the file's path inside the folder that matched, if one did.
	Below string
	// StagedAt, if set, is where to read the file, which has yet to be put at its path.
	StagedAt dag.Path
}

// Expand is Glob, except that a folder that matches stands for every file below it.
func (c *Client) Expand(ctx context.Context, pattern dag.Path) ([]Found, error) {
	at, matches, err := c.match(ctx, pattern)
	if err != nil {
		return nil, err
	}
	entries, err := at.expand(ctx, matches)
	var files []Found
	for _, e := range entries {
		if !at.isFolder(e.Info) {
			files = append(files, Found{Info: at.info(e.Info), Below: e.below})
		}
	}
	return files, at.fail("listing", err)
}

// match returns the files and folders that a pattern names, in order of key.
func (c *Client) match(ctx context.Context, pattern dag.Path) (location, []object.Info, error) {
	at, err := c.locate(ctx, pattern)
	if err != nil {
		return at, nil, err
	}
	matches, err := at.match(ctx)
	return at, matches, at.fail("listing", err)
}

func (l location) match(ctx context.Context) (matches []object.Info, err error) {
	switch {
	case !l.hasWildcards():
		matches = make([]object.Info, 1)
		matches[0], err = l.stat(ctx)
	case l.IsLocal():
		matches, err = globDisk(ctx, l.Key)
	default:
		matches, err = l.globBucket(ctx)
	}
	if errors.Is(err, fs.ErrNotExist) && !l.hasWildcards() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	slices.SortFunc(matches, func(a, b object.Info) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(matches, func(a, b object.Info) bool { return a.Key == b.Key }), nil
}

// IsGlob reports whether a path has wildcards.
func IsGlob(p dag.Path) bool { return location{Location: p.Location()}.hasWildcards() }

func (l location) hasWildcards() bool {
	return !l.IsWeb() && strings.ContainsAny(replacePlainBrackets(l.Key, ""), wildcards)
}

// An entry is a file or folder that matched, or that is below a folder that did.
type entry struct {
	object.Info
	below string
}

// expand returns the matches and all that is below them, once each and in order of key.
func (l location) expand(ctx context.Context, matches []object.Info) ([]entry, error) {
	contents := make([][]entry, len(matches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for i, match := range matches {
		if contents[i] = []entry{{Info: match}}; !l.isFolder(match) {
			continue
		}
		group.Go(func() error {
			for inner, err := range l.store.List(ctx, l.Bucket, match.Key, true) {
				if err != nil {
					return err
				}
				contents[i] = append(contents[i], entry{inner, strings.TrimPrefix(inner.Key, match.Key)})
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	entries := slices.Concat(contents...)
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.Key == b.Key }), nil
}

func keysOf(entries []entry) []string {
	keys := make([]string, len(entries))
	for i, e := range entries {
		keys[i] = e.Key
	}
	return keys
}

func (l location) filePaths(entries []entry) []dag.Path {
	var paths []dag.Path
	for _, e := range entries {
		if !l.isFolder(e.Info) {
			paths = append(paths, l.WithKey(e.Key))
		}
	}
	return paths
}

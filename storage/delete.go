package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

var errWebReadOnly = errors.New("a web address can only be read")

// Delete removes a file, a glob's files or, if recursive, folders too, and
// returns the files that it removed. Nothing there is no error.
func (c *Client) Delete(ctx context.Context, p dag.Path, recursive bool) ([]dag.Path, error) {
	at, err := c.locate(ctx, p)
	if err != nil {
		return nil, err
	}
	deleted, err := at.delete(ctx, recursive)
	return deleted, at.fail("deleting", err)
}

func (l location) delete(ctx context.Context, recursive bool) ([]dag.Path, error) {
	if l.IsWeb() {
		return nil, errWebReadOnly
	}
	matches, err := l.match(ctx)
	if err != nil {
		return nil, err
	}
	for i, match := range matches {
		if l.IsLocal() && isLink(match.Key) {
			matches[i].Key = filepath.Clean(match.Key) // The link goes, and not what it leads to.
		}
	}
	if !recursive {
		if l.isOnly(matches) && l.isFolder(matches[0]) {
			return nil, errors.New("it is a folder; set recursive to delete it with all that it holds")
		}
		matches = slices.DeleteFunc(matches, l.isFolder)
	}
	if err := l.checkRemovable(matches); err != nil {
		return nil, err
	}
	entries, err := l.expand(ctx, matches)
	if err != nil {
		return nil, err
	}
	deleted := l.filePaths(entries)
	if !l.IsLocal() {
		return deleted, l.remove(ctx, entries)
	}
	for _, match := range matches {
		if err := os.RemoveAll(filepath.Clean(match.Key)); err != nil {
			return nil, err
		}
	}
	return deleted, nil
}

// remove deletes files, and the folders and folder markers that are then empty.
func (l location) remove(ctx context.Context, entries []entry) error {
	return l.store.Delete(ctx, l.Bucket, slices.DeleteFunc(keysOf(entries), func(key string) bool { return key == "" }))
}

// isOnly reports whether the path matched as a name, and not as a glob.
func (l location) isOnly(matches []object.Info) bool {
	return len(matches) == 1 && folderKey(matches[0].Key) == folderKey(l.Key)
}

// checkRemovable refuses the working folder and those above it, which an
// empty value in a template can all too easily name.
func (l location) checkRemovable(matches []object.Info) error {
	if !l.IsLocal() {
		return nil
	}
	working := folderKey(realPath("."))
	for _, match := range matches {
		if l.isFolder(match) && strings.HasPrefix(working, folderKey(realPath(match.Key))) {
			return errors.New("that would remove the working folder; name something inside it")
		}
	}
	return nil
}

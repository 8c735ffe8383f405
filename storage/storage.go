// Package storage finds, reads, writes and copies files: on the local disk, in
// S3, Google Cloud Storage and Azure, and on the web.
package storage

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

// parallel is how many files or folders one call works on at once.
const parallel = 16

// Info describes a file or a folder.
type Info struct {
	Path dag.Path
	// Size is -1 if it is not known.
	Size     int64
	Modified time.Time
	// Version changes whenever the content does. It may be empty.
	Version string
	IsDir   bool
}

// Abs returns a path that means the same from any working folder.
func Abs(p dag.Path) (dag.Path, error) {
	place := p.Location()
	if !place.IsLocal() {
		return p, nil
	}
	path, err := filepath.Abs(place.Key)
	return dag.Path{URL: path}, err
}

// Stat describes a file or a folder. If there is neither, its error matches
// fs.ErrNotExist.
func (c *Client) Stat(ctx context.Context, p dag.Path) (Info, error) {
	at, err := c.locate(ctx, p)
	if err != nil {
		return Info{}, err
	}
	found, err := at.stat(ctx)
	if err != nil {
		return Info{}, at.fail("finding", err)
	}
	return at.info(found), nil
}

// Exists reports whether there is a file or a folder at the path.
func (c *Client) Exists(ctx context.Context, p dag.Path) (bool, error) {
	at, err := c.locate(ctx, p)
	if err != nil {
		return false, err
	}
	if _, err = at.stat(ctx); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, at.fail("finding", err)
}

// List yields a folder's entries or, if deep, every file below it. A file
// lists itself.
func (c *Client) List(ctx context.Context, p dag.Path, deep bool) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		at, err := c.locate(ctx, p)
		if err != nil {
			yield(Info{}, err)
			return
		}
		for entry, err := range at.list(ctx, deep) {
			if !yield(at.info(entry), at.fail("listing", err)) || err != nil {
				return
			}
		}
	}
}

func (l location) list(ctx context.Context, deep bool) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		root, err := l.stat(ctx)
		if err != nil || !l.isFolder(root) {
			yield(root, err)
			return
		}
		for entry, err := range l.store.List(ctx, l.Bucket, root.Key, deep) {
			marker := err == nil && (entry.Key == root.Key || deep && l.isFolder(entry))
			if !marker && !yield(entry, err) {
				return
			}
		}
	}
}

// Mkdir makes a folder, with its parents and its bucket.
// What is already there is no error.
func (c *Client) Mkdir(ctx context.Context, p dag.Path) error {
	at, err := c.locate(ctx, p)
	if err != nil {
		return err
	}
	if at.IsLocal() {
		return at.fail("making", makeFolder(at.Key))
	}
	if err := at.store.MakeBucket(ctx, at.Bucket); err != nil || at.Key == "" {
		return at.fail("making", err)
	}
	return at.fail("making", at.markFolder(ctx))
}

// markFolder writes the empty object, named with a final slash, that stands for
// an empty folder. Files can go there without one, so a refusal is no error.
func (l location) markFolder(ctx context.Context) error {
	bare := l.at(strings.TrimSuffix(l.Key, "/"))
	found, err := bare.stat(ctx)
	switch {
	case err == nil && !l.isFolder(found):
		return errors.New("a file has that name; delete it, or choose another")
	case errors.Is(err, fs.ErrNotExist):
		err = l.store.Write(ctx, l.Bucket, folderKey(l.Key), strings.NewReader(""))
		// Some servers drop the slash, and that file would hide the folder.
		if made, missing := l.store.Stat(ctx, l.Bucket, bare.Key); err == nil && missing == nil && made.Size == 0 {
			err = l.store.Delete(ctx, l.Bucket, []string{bare.Key})
		}
	}
	if errors.Is(err, fs.ErrPermission) || cloud.HasStatus(err, http.StatusBadRequest) {
		return nil
	}
	return err
}

// Sign returns a URL through which anyone may read a file for a while.
func (c *Client) Sign(ctx context.Context, p dag.Path, valid time.Duration) (string, error) {
	at, err := c.locate(ctx, p)
	if err != nil {
		return "", err
	}
	url, err := at.store.Sign(ctx, at.Bucket, at.Key, valid)
	return url, at.fail("signing", err)
}

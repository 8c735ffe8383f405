package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail/dag"
)

// Write replaces a file with content, durably, and whole or not at all.
func (c *Client) Write(ctx context.Context, p dag.Path, content io.Reader) error {
	at, err := c.locate(ctx, p)
	if err != nil {
		return err
	}
	return at.write(ctx, content)
}

// WriteFile is Write for content that is in memory.
func (c *Client) WriteFile(ctx context.Context, p dag.Path, content []byte) error {
	return c.Write(ctx, p, bytes.NewReader(content))
}

func (l location) write(ctx context.Context, content io.Reader) error {
	if l.namesFolder() {
		return l.fail("writing", errFolder)
	}
	return l.fail("writing", l.store.Write(ctx, l.Bucket, l.Key, content))
}

// A Writer streams a file, which appears only when it is committed.
type Writer struct {
	pipe *io.PipeWriter
	done chan struct{}
	err  error
}

// Create starts to replace a file. The caller must call Commit or Abort.
func (c *Client) Create(ctx context.Context, p dag.Path) (*Writer, error) {
	at, err := c.locate(ctx, p)
	if err != nil {
		return nil, err
	}
	content, pipe := io.Pipe()
	w := &Writer{pipe: pipe, done: make(chan struct{})}
	go func() {
		defer close(w.done)
		defer context.AfterFunc(ctx, func() { pipe.CloseWithError(ctx.Err()) })()
		w.err = at.write(ctx, content)
		content.CloseWithError(w.err)
	}()
	return w, nil
}

// Write adds to the file.
func (w *Writer) Write(data []byte) (int, error) {
	n, err := w.pipe.Write(data)
	if err != nil {
		if <-w.done; w.err != nil {
			err = w.err
		}
	}
	return n, err
}

// Commit puts the file in place.
func (w *Writer) Commit() error {
	_ = w.pipe.Close()
	<-w.done
	return w.err
}

// Abort discards what was written. After Commit it does nothing.
func (w *Writer) Abort() {
	w.pipe.CloseWithError(errors.New("the write was abandoned"))
	<-w.done
}

// ReplaceFolders has write make a tree of folders at a local path. Each of its
// innermost folders then replaces the folder of that name below root: in one
// step on a disk, and in a bucket, all at once as ExpandSettled sees them. For
// a bucket the tree is made in scratch. Whatever else root holds stays.
func (c *Client) ReplaceFolders(ctx context.Context, root dag.Path, scratch string, write func(draft string) error) error {
	to, err := c.locate(ctx, root)
	if err != nil {
		return err
	}
	if to.IsLocal() {
		return replaceFolders(ctx, to.Key, write)
	}
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(scratch, draftPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	draft := filepath.Join(stage, "draft")
	if err := errors.Join(os.Mkdir(draft, 0o700), write(draft)); err != nil {
		return err
	}
	return to.fail("writing", to.publish(ctx, draft))
}

package tasklog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// A Writer appends to a log, and creates nothing before the first write.
type Writer struct {
	Log Log
	// Context ends when nothing more may be written.
	Context context.Context
	// IsPaused, if set, reports whether uploads must wait, as they must while this process's lease is in doubt.
	IsPaused func() bool
	// IfAbsent leaves alone a log that has something in it.
	IfAbsent bool

	out io.WriteCloser
	err error
}

// Write never fails, so that a full disk cannot leave a task stuck on its
// output. Close reports the first error.
func (w *Writer) Write(data []byte) (int, error) {
	if len(data) == 0 || w.Context.Err() != nil {
		return len(data), nil
	}
	if w.out == nil && w.err == nil {
		w.out, w.err = w.open()
	}
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
	return len(data), nil
}

func (w *Writer) open() (io.WriteCloser, error) {
	if !w.Log.path.IsLocal() {
		return startUpload(*w), nil
	}
	path, flags := w.Log.path.URL, os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if w.IfAbsent {
		flags |= os.O_EXCL
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, syscall.EISDIR) {
		return startUpload(*w), nil // It was copied from a bucket.
	} else if err != nil {
		return nil, err
	}
	return file, nil
}

// Close returns once all of the log is written.
func (w *Writer) Close() error {
	if w.out != nil {
		if err := w.out.Close(); w.err == nil {
			w.err = err
		}
	}
	if w.err != nil && (!w.IfAbsent || !errors.Is(w.err, os.ErrExist)) {
		return fmt.Errorf("cannot keep the task's log: %w", w.err)
	}
	return nil
}

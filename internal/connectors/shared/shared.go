// Package shared reaches the path that all of a project's processes see, which
// is a folder or a bucket.
package shared

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/storage"
)

// OutageTimeout is the longest outage of a bucket that is waited out.
const OutageTimeout = time.Minute

// A Path is the shared path or something in it, with the means to reach it.
type Path struct {
	dag.Path
	Files *storage.Client
}

// Join adds steps to the path.
func (p Path) Join(steps ...string) Path { return Path{p.Path.Join(steps...), p.Files} }

// IsLocal reports whether URL is a path on this machine's disk.
func (p Path) IsLocal() bool { return p.Location().IsLocal() }

// Remove deletes a folder with all that it holds. Nothing there is no error.
func (p Path) Remove(ctx context.Context) error {
	if p.IsLocal() {
		return os.RemoveAll(p.URL)
	}
	_, err := p.Files.Delete(ctx, dag.Path{URL: p.URL + "/"}, true)
	return err
}

// IsRefusal reports whether asking again would get the same error.
func IsRefusal(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

// Retry repeats a request through a short outage.
func Retry(ctx context.Context, request func() error) error {
	isOutage := func(err error) bool { return !IsRefusal(err) }
	return retry.Policy{If: isOutage, Pause: time.Second, Timeout: OutageTimeout}.Do(ctx, request)
}

package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/lib/fsync"
)

// Progress is told, one call at a time, how far a copy has come. It may be nil.
type Progress func(Transferred)

// Transferred counts what is done, and what there is to do.
type Transferred struct {
	Files, TotalFiles int
	Bytes, TotalBytes int64
}

// Copy copies files, and returns the paths that it wrote. A file goes to to, or
// into it if that is a folder or ends in a slash. A folder's contents, or a
// glob's matches relative to its literal folder, go under to.
func (c *Client) Copy(ctx context.Context, from, to dag.Path, progress Progress) ([]dag.Path, error) {
	return c.transfer(ctx, from, to, &transfer{}, progress)
}

// Move is Copy, after which the sources are gone. It may be repeated: a source
// that is missing is no error if its destination is there.
func (c *Client) Move(ctx context.Context, from, to dag.Path, progress Progress) ([]dag.Path, error) {
	return c.transfer(ctx, from, to, &transfer{move: true}, progress)
}

func (c *Client) transfer(ctx context.Context, from, to dag.Path, t *transfer, progress Progress) (written []dag.Path, err error) {
	t.folders = map[string]string{}
	if t.from, err = c.locate(ctx, from); err != nil {
		return nil, err
	}
	if t.to, err = c.locate(ctx, to); err != nil {
		return nil, err
	}
	if written, err = t.run(ctx, progress); err == nil {
		return written, nil
	}
	doing := "copying"
	if t.move {
		doing = "moving"
	}
	return nil, fmt.Errorf("%s %s to %s: %w", doing, t.from, t.to, err)
}

func (t *transfer) run(ctx context.Context, progress Progress) ([]dag.Path, error) {
	if t.to.IsWeb() || t.move && t.from.IsWeb() {
		return nil, errWebReadOnly
	}
	matches, err := t.from.match(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0 && t.move:
		return t.alreadyMoved(ctx)
	case len(matches) == 0:
		return nil, fs.ErrNotExist
	}
	if err := t.plan(ctx, matches); err != nil {
		return nil, err
	}
	written := make([]dag.Path, len(t.jobs))
	for i, j := range t.jobs {
		written[i] = j.to.Path()
	}
	if t.planned != nil {
		if err := t.planned(written); err != nil {
			return nil, err
		}
	}
	if t.renamedFolder(matches) {
		t.emptied = nil
		for i := range t.jobs {
			t.jobs[i].inPlace = true
		}
	}
	if err := t.runJobs(ctx, progress); err != nil {
		return nil, err
	}
	if err := t.flushMoves(); err != nil {
		return nil, err
	}
	if len(t.jobs) == 0 && t.to.IsLocal() {
		err = makeFolder(t.to.Key)
	}
	if err == nil && t.move {
		err = t.from.remove(ctx, t.emptied)
	}
	return written, err
}

// renamedFolder tries to move a local folder in one step, with its links and
// empty folders. That fails if there is a folder to merge it with.
func (t *transfer) renamedFolder(matches []object.Info) bool {
	return t.move && t.from.IsLocal() && t.to.IsLocal() && t.from.isOnly(matches) && t.from.isFolder(matches[0]) &&
		!isLink(t.from.Key) && rename(t.from.Key, filepath.Clean(t.to.Key)) == nil
}

// flushMoves puts on disk, once each, the local folders that renames may have changed.
func (t *transfer) flushMoves() error {
	if !t.move || !t.from.IsLocal() || !t.to.IsLocal() {
		return nil
	}
	folders := map[string]bool{filepath.Dir(filepath.Clean(t.to.Key)): true}
	for _, j := range t.jobs {
		folders[filepath.Dir(j.to.Key)] = true
	}
	for folder := range folders {
		if err := fsync.Path(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (t *transfer) runJobs(ctx context.Context, progress Progress) error {
	m := &meter{progress: progress, count: Transferred{TotalFiles: len(t.jobs)}}
	for _, j := range t.jobs {
		m.count.TotalBytes += max(j.file.Size, 0)
	}
	m.add(0, 0)
	batches, singles := t.batches()
	for _, batch := range batches {
		if err := copyBatch(ctx, batch, m); err != nil {
			return err
		}
	}
	buffers := semaphore.NewWeighted(parallel)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, j := range singles {
		group.Go(func() error {
			err := t.withinStore(ctx, j)
			if errors.Is(err, errors.ErrUnsupported) {
				return t.stream(ctx, j, buffers, m)
			}
			if err == nil {
				m.add(1, max(j.file.Size, 0))
			}
			return err
		})
	}
	return group.Wait()
}

// withinStore transfers a file without reading it, or returns errors.ErrUnsupported.
func (t *transfer) withinStore(ctx context.Context, j job) error {
	if err := ctx.Err(); err != nil || j.inPlace {
		return err
	}
	if t.from.store != t.to.store {
		return errors.ErrUnsupported
	}
	if t.move && t.from.IsLocal() {
		if err := rename(j.file.Key, j.to.Key); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return j.to.fail("writing", t.from.store.Copy(ctx, t.from.Bucket, j.file, j.to.Bucket, j.to.Key))
}

// stream passes a file through this process. A large file takes more of the
// buffers, and so runs beside fewer others.
func (t *transfer) stream(ctx context.Context, j job, buffers *semaphore.Weighted, m *meter) error {
	const bytesPerShare = 4 << 20
	shares := min(1+max(j.file.Size, 0)/bytesPerShare, parallel)
	if err := buffers.Acquire(ctx, shares); err != nil {
		return err
	}
	defer buffers.Release(shares)
	from := t.from.at(j.file.Key)
	stored, file, err := from.readListed(ctx, j.file)
	if err != nil {
		return err
	}
	defer stored.Close()
	content := io.NopCloser(io.TeeReader(stored, m))
	if j.to.unpacks(file) { // The copy has no Content-Encoding, so only its name says what it holds.
		if content, err = from.unpack(content, file.Encoding); err != nil {
			return err
		}
		defer content.Close()
	}
	if err := j.to.write(ctx, content); err != nil {
		return err
	}
	m.add(1, 0)
	return nil
}

// A meter counts for a Progress.
type meter struct {
	mutex    sync.Mutex
	count    Transferred
	progress Progress
}

func (m *meter) add(files int, bytes int64) {
	if m.progress == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.count.Files += files
	m.count.Bytes += bytes
	m.count.TotalBytes = max(m.count.TotalBytes, m.count.Bytes)
	m.progress(m.count)
}

func (m *meter) Write(data []byte) (int, error) {
	m.add(0, int64(len(data)))
	return len(data), nil
}

package storage

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/internal/lib/fsync"
)

// batches sorts out the jobs that copy many small local files to one folder.
// Most of their time would go in waiting for the disk twice for each.
func (t *transfer) batches() (batches [][]job, singles []job) {
	// Flushing a batch also waits for other programs' writes, so a few files are better off alone.
	const fewestFiles, mostFiles, mostBytes = 64, 4096, 256 << 10
	if t.move || !t.from.IsLocal() || !t.to.IsLocal() {
		return nil, t.jobs
	}
	byFolder := map[string][]job{}
	for _, j := range t.jobs {
		if folder := filepath.Dir(j.target); !j.inPlace && j.file.Size >= 0 && j.file.Size <= mostBytes {
			byFolder[folder] = append(byFolder[folder], j)
		} else {
			singles = append(singles, j)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		for batch := range slices.Chunk(byFolder[folder], mostFiles) {
			if len(batch) < fewestFiles {
				singles = append(singles, batch...)
			} else {
				batches = append(batches, batch)
			}
		}
	}
	return batches, singles
}

// copyBatch is ReplaceFile for many files of one folder. All the drafts are on
// disk before the first takes its place, so a crash leaves each file whole.
func copyBatch(ctx context.Context, batch []job, m *meter) error {
	folder := filepath.Dir(batch[0].target)
	write := func(drafts string) error { return writeDrafts(ctx, drafts, batch) }
	return batch[0].to.at(folder).fail("writing", withDraft(ctx, filepath.Join(folder, draftPrefix), write, func(drafts, _ string) error {
		for _, j := range batch {
			if err := os.Rename(j.draftIn(drafts), j.target); err != nil {
				return err
			}
			m.add(1, j.file.Size)
		}
		return fsync.Path(folder)
	}))
}

func (j job) draftIn(drafts string) string { return filepath.Join(drafts, filepath.Base(j.target)) }

// writeDrafts copies the files to a new folder, and puts them on disk.
func writeDrafts(ctx context.Context, drafts string, batch []job) error {
	if err := os.Mkdir(drafts, 0o700); err != nil {
		return err
	}
	folder, err := os.Open(drafts)
	if err != nil {
		return err
	}
	defer folder.Close()
	err = eachJob(ctx, batch, min(runtime.GOMAXPROCS(0), parallel), func(j job) error {
		if err := copyFile(ctx, j.file.Key, j.draftIn(drafts)); err != nil {
			return err
		}
		return keepPermissions(j.draftIn(drafts), j.target)
	})
	if err != nil {
		return err
	}
	if err := flushFileSystem(folder); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return eachJob(ctx, batch, parallel, func(j job) error { return fsync.Path(j.draftIn(drafts)) })
}

// eachJob shares jobs among some goroutines, and stops at the first error.
func eachJob(ctx context.Context, jobs []job, goroutines int, do func(job) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(jobs, len(jobs)/goroutines+1) {
		group.Go(func() error {
			for _, j := range share {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(j); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

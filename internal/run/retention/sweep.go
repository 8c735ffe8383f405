package retention

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// abandonedAfter is how long a folder goes unchanged before its process is taken for dead.
const abandonedAfter = 24 * time.Hour

// tidyInterval is how often a worker looks for working files that it can remove.
const tidyInterval = time.Minute

// Tidy removes, until ctx ends, what runs have left in a worker's own home.
func Tidy(ctx context.Context, s *store.Store, e *execute.Executor, log *slog.Logger) {
	for ctx.Err() == nil {
		if err := sweepHome(ctx, s, e); err != nil && ctx.Err() == nil {
			log.Error("removing old working files", "error", e.Masker.Error(err))
		}
		retry.Sleep(ctx, tidyInterval)
	}
}

// sweepHome removes the scratch and spill folders that belong to no run, and that nothing is using.
func sweepHome(ctx context.Context, s *store.Store, e *execute.Executor) (failure error) {
	home := os.DirFS(e.Home)
	for _, pattern := range []string{"scratch/*", "spill-*"} {
		folders, _ := fs.Glob(home, pattern) // It fails only for a bad pattern.
		for _, folder := range folders {
			runs, err := s.Runs(ctx, store.RunFilter{Key: filepath.Base(folder)})
			orphan := len(runs) == 0 && isUnchanged(home, folder, abandonedAfter)
			// A run's success tidies only the machine that it was driven from.
			spent := len(runs) == 1 && runs[0].State == dag.Success && e.Shared.URL != e.Home && isUnchanged(home, folder, tidyInterval)
			if err == nil && (orphan || spent) {
				err = os.RemoveAll(filepath.Join(e.Home, folder))
			}
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}

// sweepShared does the same for scratch tables that are kept outside the home.
func (p *pruner) sweepShared(ctx context.Context) (failure error) {
	if p.Executor.Shared.URL == p.Executor.Home {
		return nil
	}
	root := p.Executor.ScratchTables()
	for folder, err := range root.Files.List(ctx, root.Path, false) {
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err == nil && folder.IsDir {
			err = p.removeIfAbandoned(ctx, root.Join(folder.Path.Name()))
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (p *pruner) removeIfAbandoned(ctx context.Context, folder shared.Path) error {
	if runs, err := p.Store.Runs(ctx, store.RunFilter{Key: folder.Name()}); err != nil || len(runs) > 0 {
		return err
	}
	// The user's own files may lie in the shared path too.
	empty := true
	for file, err := range folder.Files.List(ctx, folder.Path, true) {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || !db.IsSpilled(file.Path) || time.Since(file.Modified) < abandonedAfter {
			return err
		}
		empty = false
	}
	if empty {
		return nil
	}
	return folder.Remove(ctx)
}

func isUnchanged(home fs.FS, folder string, age time.Duration) bool {
	unchanged := true
	_ = fs.WalkDir(home, folder, func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err != nil || name == folder && !entry.IsDir() || time.Since(info.ModTime()) < age {
			unchanged = false
			return fs.SkipAll
		}
		return nil
	})
	return unchanged
}

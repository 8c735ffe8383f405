package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/cluster/placement"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// Copied says what CopyStore has done.
type Copied struct {
	// Rows counts the records of each table, and Files those put on the shared path.
	Rows  map[string]int64
	Files int
	// Databases are the files that have been claimed for this machine.
	Databases []string
}

// CopyStore copies the home's SQLite store into PostgreSQL, and its logs and
// scratch tables to the shared path. The workspace must not have opened a store yet.
func (w *Workspace) CopyStore(ctx context.Context) (copied Copied, err error) {
	if !w.IsClustered() {
		return copied, model.Invalidf("set %s to the PostgreSQL database to copy into", store.URLVariable)
	} else if !store.Exists(w.Home) {
		return copied, model.Invalidf("there is no store in %s to copy", w.Home)
	}
	lock := w.ServerLock()
	defer func() { _ = lock.Close() }()
	if free, err := lock.TryLock(); err != nil {
		return copied, err
	} else if !free {
		return copied, fmt.Errorf("a pintail serve is using %s; stop it first, or what it records from now on would be left behind", w.Home)
	}
	// The workspace reads from the source, which may hold the shared path's connection.
	if w.store, err = w.openStore(ctx, ""); err != nil {
		return copied, err
	}
	// Opening the target binds it to this process's key.
	if err := errors.Join(w.store.FailAbandonedRuns(ctx), w.store.TryKey(ctx)); err != nil {
		return copied, err
	}
	target, err := w.openStore(ctx, w.databaseURL)
	if err != nil {
		return copied, err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	return w.copyInto(ctx, target)
}

func (w *Workspace) copyInto(ctx context.Context, target *store.Store) (copied Copied, err error) {
	// A copy that fails must not bind the target to a path.
	path, err := target.Agreed(ctx, pathAgreement)
	if path != "" {
		err = w.checkPath(ctx, target)
	}
	if err := errors.Join(err, target.FailAbandonedRuns(ctx)); err != nil {
		return copied, err
	}
	copied.Rows, err = target.CopyFrom(ctx, w.store, func() (err error) {
		copied.Files, err = w.copyFiles(ctx)
		return err
	})
	if err == nil {
		err = w.checkPath(ctx, target)
	}
	if err == nil {
		inTarget := &placement.Placement{Dir: w.Dir, Executor: w.executor, Store: func(context.Context) (*store.Store, error) { return target, nil }}
		copied.Databases, err = inTarget.ClaimExisting(ctx)
	}
	return copied, err
}

func (w *Workspace) openStore(ctx context.Context, url string) (*store.Store, error) {
	cipher := secret.NewCipher(w.KeyFile(), w.Getenv(secret.KeyVariable))
	opened, err := store.Open(ctx, store.Address{Home: w.Home, URL: url}, cipher, w.Masker)
	if err != nil {
		return nil, err
	}
	if err := checkKey(ctx, opened, cipher); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return opened, nil
}

// KeyFile holds the key to the stored secrets, unless the environment does.
func (w *Workspace) KeyFile() string { return keyFileIn(w.Home) }

func keyFileIn(home string) string { return filepath.Join(home, "secret.key") }

func (w *Workspace) copyFiles(ctx context.Context) (count int, err error) {
	for _, name := range []string{"logs", "scratch"} {
		from, to := filepath.Join(w.Home, name), w.Shared.Join(name)
		here, err := os.Stat(from)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if there, err := os.Stat(to.URL); err == nil && os.SameFile(here, there) {
			continue
		}
		written, err := w.Files.Copy(ctx, dag.Path{URL: from}, to, nil)
		if err != nil {
			return count, err
		}
		count += len(written)
	}
	return count, nil
}

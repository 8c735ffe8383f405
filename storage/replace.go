package storage

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/pintail-data/pintail/internal/lib/fsync"
)

// draftPrefix starts the names of what is not finished, or not meant to stay.
const draftPrefix = ".pintail-"

// ReplaceFile has write make a local file at a hidden path, and then puts that file
// at path in one step. It is on disk when ReplaceFile returns.
func ReplaceFile(ctx context.Context, path string, write func(draft string) error) error {
	return withDraft(ctx, path, write, func(draft, path string) error {
		if err := keepPermissions(draft, path); err != nil {
			return err
		}
		if err := fsync.Path(draft); err != nil {
			return err
		}
		if err := os.Rename(draft, path); err != nil {
			return err
		}
		return fsync.Path(filepath.Dir(path))
	})
}

// keepPermissions gives a draft the permissions of the file that it is to replace, if any.
func keepPermissions(draft, path string) error {
	old, err := os.Stat(path)
	switch {
	case err == nil && old.Mode().IsRegular():
		return os.Chmod(draft, old.Mode().Perm())
	case err == nil:
		return fmt.Errorf("%s is not an ordinary file; name a file to write", path)
	}
	return nil
}

// replaceFolders is ReplaceFolders on the local disk.
func replaceFolders(ctx context.Context, root string, write func(draft string) error) error {
	return withDraft(ctx, root, write, func(draft, root string) error {
		if err := makeFolder(root); err != nil {
			return err
		}
		leaves, err := flushTree(draft)
		if err != nil {
			return err
		}
		for _, leaf := range leaves {
			if err := replaceFolder(leaf, root+strings.TrimPrefix(leaf, draft)); err != nil {
				return err
			}
		}
		return nil
	})
}

// withDraft runs write and then publish on a path in a hidden folder beside path.
func withDraft(ctx context.Context, path string, write func(string) error, publish func(draft, path string) error) error {
	path = realPath(path)
	parent := filepath.Dir(path)
	if err := makeFolder(parent); err != nil {
		return err
	}
	stage, err := claimStage(filepath.Join(parent, fmt.Sprintf("%s%08x-", draftPrefix, crc32.ChecksumIEEE([]byte(filepath.Base(path))))))
	if err != nil {
		return err
	}
	defer stage.Close()
	defer os.RemoveAll(stage.Path())

	draft := filepath.Join(stage.Path(), "draft")
	if err := write(draft); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return publish(draft, path)
}

// claimStage makes and locks the first free folder named by prefix and a number.
// One that is there but not locked was left by a killed process, and is removed.
func claimStage(prefix string) (*flock.Flock, error) {
	for number := 0; ; {
		lock := flock.New(prefix+strconv.Itoa(number), flock.SetFlag(os.O_RDONLY))
		err := os.Mkdir(lock.Path(), 0o700)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		made := err == nil
		held, err := hold(lock)
		switch {
		case made && held:
			return lock, nil
		case made && err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, errors.Join(err, lock.Close(), os.Remove(lock.Path()))
		case !held || os.RemoveAll(lock.Path()) != nil:
			number++
		}
		_ = lock.Close()
	}
}

// hold locks a folder if it is free, and reports whether it still has its name.
func hold(lock *flock.Flock) (bool, error) {
	if free, err := lock.TryLock(); !free {
		return false, err
	}
	locked, err := lock.Stat()
	if err != nil {
		return false, err
	}
	named, err := os.Lstat(lock.Path())
	return err == nil && os.SameFile(locked, named), err
}

// flushTree puts each file below root on disk, and returns the folders that hold them.
func flushTree(root string) (leaves []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if folder := filepath.Dir(path); !entry.IsDir() && (leaves == nil || leaves[len(leaves)-1] != folder) {
			leaves = append(leaves, folder)
		}
		return fsync.Path(path)
	})
	return leaves, err
}

func replaceFolder(draft, path string) error {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	err := os.Rename(draft, path)
	if errors.Is(err, fs.ErrExist) {
		err = exchange(draft, path)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		err = moveAsideAndRename(draft, path)
	}
	if err != nil {
		return fmt.Errorf("replacing %s: %w", path, err)
	}
	return fsync.Path(filepath.Dir(path))
}

// moveAsideAndRename serves file systems that cannot exchange two folders.
func moveAsideAndRename(draft, path string) error {
	aside := draft + ".old"
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return errors.Join(err, os.Rename(aside, path))
	}
	return nil
}

// makeFolder makes a folder and its parents, and puts each new one on disk.
func makeFolder(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	return fsync.Path(filepath.Dir(path))
}

package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/internal/connectors/object"
)

var errFolder = errors.New("it is a folder; name a file")

// disk is the local file system as a store. Its keys are paths, and it has no buckets.
type disk struct{}

func (disk) Stat(_ context.Context, _, path string) (object.Info, error) {
	info, err := os.Stat(path)
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return object.Info{}, err
	}
	return describeFile(path, info), nil
}

func describeFile(path string, info fs.FileInfo) object.Info {
	switch {
	case info.IsDir():
		return object.Info{Key: folderKey(path), Modified: info.ModTime()}
	case !info.Mode().IsRegular():
		return object.Info{Key: path, Size: -1, Modified: info.ModTime()}
	}
	version := fmt.Sprintf("%x-%x", info.ModTime().UnixNano(), info.Size())
	return object.Info{Key: path, Size: info.Size(), Modified: info.ModTime(), Version: version}
}

func (disk) Read(_ context.Context, _, path string, part object.Range) (io.ReadCloser, object.Info, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, object.Info{}, err
	}
	content, whole, err := section(file, part)
	if err != nil {
		return nil, whole, errors.Join(err, file.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, whole, nil
}

func section(file *os.File, part object.Range) (io.Reader, object.Info, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, object.Info{}, err
	}
	whole := describeFile(file.Name(), info)
	switch {
	case info.IsDir():
		return nil, whole, errFolder
	case part.Version != "" && part.Version != whole.Version:
		return nil, whole, object.ErrChanged
	case part.Offset != 0: // A pipe cannot seek, even to its start.
		_, err = file.Seek(part.Start(whole.Size), io.SeekStart)
	}
	if part.Length == 0 {
		part.Length = math.MaxInt64
	}
	return io.LimitReader(file, part.Length), whole, err
}

func (disk) Write(ctx context.Context, _, path string, content io.Reader) error {
	return ReplaceFile(ctx, path, func(draft string) error { return createFile(ctx, draft, 0o666, content) })
}

func createFile(ctx context.Context, path string, permissions fs.FileMode, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	return errors.Join(fill(ctx, file, content), file.Close())
}

// fill copies in steps, so that it can be cancelled and the disk can work meanwhile.
func fill(ctx context.Context, file *os.File, content io.Reader) error {
	const step = 8 << 20
	for offset := int64(0); ctx.Err() == nil; offset += step {
		if n, err := io.Copy(file, io.LimitReader(content, step)); err != nil || n < step {
			return err
		}
		startFlush(file, offset, step)
	}
	return ctx.Err()
}

// List takes only a folder for a prefix.
func (disk) List(ctx context.Context, _, folder string, deep bool) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		if err := walk(ctx, folder, deep, yield); err != nil && !errors.Is(err, fs.SkipAll) {
			yield(object.Info{}, err)
		}
	}
}

// walk does not descend into links, which could lead in a circle, and passes
// over drafts, broken links and devices.
func walk(ctx context.Context, folder string, deep bool, yield func(object.Info, error) bool) error {
	return eachEntry(ctx, folder, func(entry fs.DirEntry) error {
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), draftPrefix) {
			return nil
		}
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case (info.IsDir() || info.Mode().IsRegular()) && !yield(describeFile(path, info), nil):
			return fs.SkipAll
		case deep && entry.IsDir():
			return walk(ctx, path, deep, yield)
		}
		return nil
	})
}

func eachEntry(ctx context.Context, folder string, visit func(fs.DirEntry) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := visit(entry); err != nil {
			return err
		}
	}
	return nil
}

func (disk) Copy(ctx context.Context, _ string, from object.Info, _, to string) error {
	return ReplaceFile(ctx, to, func(draft string) error { return copyFile(ctx, from.Key, draft) })
}

// copyFile makes a new file with the content and permissions of another.
func copyFile(ctx context.Context, from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return createFile(ctx, to, info.Mode().Perm(), file)
}

// Delete takes the paths in reverse, so that a sorted list empties each folder
// before it is removed. A folder that still holds something stays.
func (disk) Delete(_ context.Context, _ string, paths []string) error {
	for _, path := range slices.Backward(paths) {
		err := os.Remove(filepath.Clean(path))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTEMPTY) {
			return err
		}
	}
	return nil
}

func (disk) MakeBucket(context.Context, string) error { return errors.ErrUnsupported }

func (disk) Sign(context.Context, string, string, time.Duration) (string, error) {
	return "", fmt.Errorf("%w: only a file in a bucket has a signed URL", errors.ErrUnsupported)
}

// rename moves a file, and leaves the caller to flush its new folder. Between
// file systems it returns errors.ErrUnsupported.
func rename(from, to string) error {
	if err := makeFolder(filepath.Dir(to)); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if errors.Is(err, syscall.EXDEV) {
		return errors.ErrUnsupported
	}
	return err
}

// realPath returns the absolute path with no links in it, though its end may not exist yet.
func realPath(path string) string {
	if !filepath.IsAbs(path) {
		working, _ := syscall.Getwd() // Unlike os.Getwd, it has no links for ".." to trip on.
		path = filepath.Join(working, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path = filepath.Clean(path); path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

func isLink(path string) bool {
	info, err := os.Lstat(filepath.Clean(path))
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

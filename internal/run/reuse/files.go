package reuse

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/storage"
)

// A fileVersion identifies what a file holds.
type fileVersion struct {
	// Content is a local file's hash, or a remote one's version.
	Content string
	// Stamp, if set, is one that a local file had while Content held.
	Stamp string
}

func contentsOf(files map[string]fileVersion) map[string]string {
	contents := make(map[string]string, len(files))
	for path, version := range files {
		contents["file "+storage.Redact(dag.Path{URL: path}).URL] += version.Content
	}
	return contents
}

// stampOf gives text that changes whenever a file does, or nothing if it cannot.
// It has the time of the inode's last change, which no program can set.
func stampOf(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return ""
	}
	// A second change within one tick of the file system's clock would not show.
	changed, tick := time.Unix(stat.Ctim.Unix()), 20*time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 3 * time.Second
	}
	if time.Since(changed) < tick {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), ";")
}

// databaseStamp is stampOf for DuckDB's files. One with commits in its write-ahead log has none.
func databaseStamp(paths []string) (stamp string) {
	for _, path := range paths {
		// A checkpoint changes the file before it removes the log, so the log is looked at first.
		_, err := os.Stat(path + ".wal")
		one := stampOf(path)
		if !errors.Is(err, fs.ErrNotExist) || one == "" {
			return ""
		}
		stamp += one
	}
	return stamp
}

// hashFiles gives the version of each file that some paths match. It reads no file that has its known stamp.
func (c *Candidate) hashFiles(ctx context.Context, patterns []dag.Path, known map[string]fileVersion) (map[string]fileVersion, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	client, err := c.session.Files(ctx)
	if err != nil {
		return nil, err
	}
	versions := map[string]fileVersion{}
	for _, pattern := range patterns {
		if pattern.Location().IsWeb() {
			return nil, errors.New("there is no telling whether a file on the web has changed")
		}
		files, err := client.Expand(ctx, pattern)
		if err != nil {
			return nil, err
		} else if len(files) == 0 {
			return nil, fmt.Errorf("no file matches %s", pattern.URL)
		}
		for _, file := range files {
			path, err := storage.Abs(file.Path)
			version := fileVersion{Content: file.Version}
			if err == nil && path.Location().IsLocal() {
				version, err = hashFile(ctx, path.URL, known[path.URL])
			}
			if err != nil {
				return nil, err
			} else if version.Content == "" {
				return nil, fmt.Errorf("%s has no version", path.URL)
			}
			versions[path.URL] = version
		}
	}
	return versions, nil
}

func hashFile(ctx context.Context, path string, known fileVersion) (fileVersion, error) {
	stamp := stampOf(path)
	if stamp != "" && stamp == known.Stamp {
		return known, nil
	}
	// To read a pipe would take its rows from the task.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fileVersion{}, errors.Join(err, fmt.Errorf("%s is not a plain file", path))
	}
	file, err := os.Open(path)
	if err != nil {
		return fileVersion{}, err
	}
	defer func() { _ = file.Close() }()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return fileVersion{}, err
	}
	return fileVersion{Content: fmt.Sprintf("%x", sum.Sum(nil)), Stamp: stamp}, nil
}

package storage

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// exchange swaps two folders in one step.
func exchange(a, b string) error {
	err := unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}

// startFlush starts putting part of a file on disk, to shorten the flush that ends a write.
func startFlush(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// flushFileSystem puts on disk all that has been written to a folder's file system, and reports any write
// that has failed since the folder was opened. Only the usual local file systems are trusted with that.
func flushFileSystem(folder *os.File) error {
	var about unix.Statfs_t
	if unix.Fstatfs(int(folder.Fd()), &about) == nil {
		switch about.Type {
		case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC:
			return unix.Syncfs(int(folder.Fd()))
		}
	}
	return errors.ErrUnsupported
}

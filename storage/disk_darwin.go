package storage

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// exchange swaps two folders in one step.
func exchange(a, b string) error {
	return unix.RenamexNp(a, b, unix.RENAME_SWAP)
}

// startFlush does nothing, as macOS cannot flush part of a file.
func startFlush(*os.File, int64, int64) {}

// flushFileSystem is unsupported, as macOS flushes the drive's own cache only for a file.
func flushFileSystem(*os.File) error { return errors.ErrUnsupported }

// Package fsync makes changes to files durable.
package fsync

import (
	"errors"
	"os"
)

// Path returns once a file's content, or a folder's entries, are on disk.
func Path(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

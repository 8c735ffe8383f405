//go:build !linux

package process

import (
	"errors"
	"os"
)

// targets returns the family's process group, as kill takes it, if it has members.
func (f family) targets() []int {
	if !f.hasGroup() {
		return nil
	}
	return []int{-f.leader}
}

// unnamedFile returns a file that is gone once it is closed.
func unnamedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "pintail-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

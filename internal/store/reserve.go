package store

import (
	"os"
	"path/filepath"
	"sync"
)

// reserveBytes is room for a few commits.
const reserveBytes = 512 << 10

// A reserve is a file that sets room aside, to record how tasks end on a full disk.
type reserve struct {
	sync.Mutex
	// short says that some has been used, and is to be made up.
	short bool
}

func (s *Store) reservePath() string { return filepath.Join(s.home, "reserve") }

// fillReserve takes as much of the reserve as there is room for.
func (s *Store) fillReserve() error {
	if info, err := os.Stat(s.reservePath()); err == nil && info.Size() == reserveBytes {
		return nil
	}
	return os.WriteFile(s.reservePath(), make([]byte, reserveBytes), 0o600)
}

// keepReserve takes all of the reserve, or none.
func (s *Store) keepReserve() error {
	err := s.fillReserve()
	if err != nil {
		_ = os.Remove(s.reservePath()) // There may be none.
	}
	return err
}

// WithReserve lends the reserve to a change that must not wait for room, and
// takes back what is left.
func (s *Store) WithReserve(change func() error) error {
	s.reserve.Lock()
	defer s.reserve.Unlock()
	if os.Remove(s.reservePath()) == nil {
		defer func() { s.reserve.short = s.fillReserve() != nil }()
	}
	return change()
}

// restoreReserve makes up what has been used, unless the reserve is lent.
func (s *Store) restoreReserve() {
	if s.reserve.TryLock() {
		defer s.reserve.Unlock()
		s.reserve.short = s.reserve.short && s.fillReserve() != nil
	}
}

// ReleaseReserve makes room on a full disk, for a process that is about to end
// to record how its tasks did.
func (s *Store) ReleaseReserve() {
	s.reserve.Lock()
	defer s.reserve.Unlock()
	s.reserve.short = false
	_ = os.Remove(s.reservePath()) // Another run may have released it.
}

// Package connstate holds what outlasts one use of a connection, such as its
// tokens and what is left of its rate limit.
package connstate

import (
	"context"
	"sync"
)

// A State is shared by all of a process's connections. The zero value remembers in memory alone.
type State struct {
	// Vault, if set, keeps secrets from one process to the next.
	Vault Vault
	// Mask, if set, hides secrets from then on.
	Mask func(secrets ...string)

	values sync.Map
}

// A Vault stores secrets, encrypted.
type Vault interface {
	// Load returns "" for a name that has nothing.
	Load(ctx context.Context, name string) (string, error)
	Save(ctx context.Context, name, text string) error
	// Lock waits until no other process on this machine has locked the name.
	Lock(ctx context.Context, name string) (unlock func(), err error)
}

// Shared returns the value under a key, which is fresh if the key is new.
func Shared[T any](s *State, key any, fresh T) T {
	value, _ := s.values.LoadOrStore(key, fresh)
	return value.(T)
}

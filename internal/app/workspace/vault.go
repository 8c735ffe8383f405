package workspace

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/store"
)

// tokens is a kind of stored secret that no command or route lists.
const tokens connection.Kind = "token"

// A vault keeps connections' tokens in the store, which encrypts them. Environments
// use the main one's, or a trial would spend a token that works only once.
type vault struct{ workspace *Workspace }

func (v vault) Load(ctx context.Context, name string) (string, error) {
	if main := v.workspace.mainStore; main != nil {
		text, _, err := main.Lookup(ctx, tokens, name)
		return text, err
	}
	return reading(ctx, v.workspace, func(stored *store.Store) (string, error) {
		text, _, err := stored.Secret(ctx, tokens, name)
		return text, err
	})
}

func (v vault) Save(ctx context.Context, name, text string) error {
	open := v.workspace.Store
	if main := v.workspace.mainStore; main != nil {
		open = main.open
	}
	stored, err := open(ctx)
	if err != nil {
		return err
	}
	return stored.SetSecret(ctx, tokens, name, text)
}

func (v vault) Lock(ctx context.Context, name string) (func(), error) {
	folder := filepath.Join(v.workspace.MainHome, "locks")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	// The start of the name bounds the number of files, which can never safely be removed.
	lock := flock.New(filepath.Join(folder, "token-"+name[:2]))
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	return func() { _ = lock.Close() }, err // Closing the file frees the lock, whatever it returns.
}

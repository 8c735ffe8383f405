package service

import (
	"cmp"
	"context"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/store"
)

// Definitions lists the connections or variables in force, unmasked, for a caller that edits them.
func (l *Local) Definitions(ctx context.Context, kind connection.Kind) ([]connection.Entry, error) {
	l.refreshSecrets(ctx)
	return l.workspace.Connections.List(ctx, kind)
}

// Entries lists the connections or variables in force, by key.
func (l *Local) Entries(ctx context.Context, kind connection.Kind) ([]connection.Entry, error) {
	entries, err := l.Definitions(ctx, kind)
	for i, entry := range entries {
		if kind == connection.Connections {
			c, err := connection.Parse(entry.Key, entry.Text)
			entry.Text, entry.Err = c.Redacted().JSON(), cmp.Or(entry.Err, err)
		} else {
			entry.Text = l.masker.Mask(entry.Text)
		}
		entry.Err = l.masker.Error(entry.Err)
		entries[i] = entry
	}
	return entries, err
}

// Connection returns a connection, with its secrets only if asked to reveal them.
func (l *Local) Connection(ctx context.Context, id string, reveal bool) (connection.Connection, error) {
	c, err := l.workspace.Connections.Get(ctx, id)
	if !reveal {
		c = c.Redacted()
	}
	return c, err
}

// Variable returns a variable's text, with its secrets only if asked to reveal them.
func (l *Local) Variable(ctx context.Context, key string, reveal bool) (string, error) {
	l.refreshSecrets(ctx)
	text, err := l.workspace.Connections.Variable(ctx, key)
	if !reveal {
		text = l.masker.Mask(text)
	}
	return text, err
}

// SetSecret stores a connection or a variable, which is masked from then on.
func (l *Local) SetSecret(ctx context.Context, kind connection.Kind, key, text string) error {
	defer l.refreshSecrets(context.WithoutCancel(ctx))
	return l.write(ctx, func(s *store.Store) error { return s.SetSecret(ctx, kind, key, text) })
}

// DeleteSecret deletes a stored connection or variable.
func (l *Local) DeleteSecret(ctx context.Context, kind connection.Kind, key string) error {
	return l.write(ctx, func(s *store.Store) error { return s.DeleteSecret(ctx, kind, key) })
}

// TestConnection opens a connection, and tries it on a path if one is given.
func (l *Local) TestConnection(ctx context.Context, id, path string) error {
	c, err := l.workspace.Connections.Get(ctx, id)
	if err != nil {
		return err
	}
	return l.workspace.TryConnection(ctx, c, path)
}

// Pools lists the pools by name.
func (l *Local) Pools(ctx context.Context) ([]wire.Pool, error) { return l.workspace.ListPools(ctx) }

// SetPool stores a pool, or changes its size.
func (l *Local) SetPool(ctx context.Context, name string, slots int) error {
	return l.write(ctx, func(s *store.Store) error { return s.SetPool(ctx, name, slots) })
}

// DeletePool deletes a stored pool.
func (l *Local) DeletePool(ctx context.Context, name string) error {
	return l.write(ctx, func(s *store.Store) error { return s.DeletePool(ctx, name) })
}

func (l *Local) write(ctx context.Context, change func(*store.Store) error) error {
	s, err := l.workspace.Store(ctx)
	if err != nil {
		return err
	}
	return change(s)
}

package cloudquery

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/remote"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

// copyRowsWithCursors is copyRows for a source that has a backend.
func (t *transfer) copyRowsWithCursors(ctx context.Context, request plugin.SyncRequest, backend *spec.Backend) (err error) {
	cursors := new(cursorStore)
	if backend.Destination != nil {
		if cursors.Destination, err = t.destination(ctx, backend.Destination); err != nil {
			return err
		}
	} else {
		if cursors.Destination, err = remote.Dial(ctx, backend.Address); err != nil {
			return pluginError("backend of source", t.config.Name, err)
		}
		defer func() { err = errors.Join(err, closePlugin(ctx, cursors.Destination)) }()
	}
	address, stop, err := remote.Serve(cursors)
	if err != nil {
		return pluginError("backend of source", t.config.Name, err)
	}
	request.StateTable, request.StateAddress = backend.Table, address
	// Some destinations report lost rows only as they close.
	if err := errors.Join(t.copyRows(ctx, request), stop(), t.closeDestinations(ctx, backend.Destination)); err != nil {
		return err
	}
	if t.tables.errorCount() > 0 {
		return nil // Only the source knows which cursor is for which table, so all stay as they were.
	}
	return pluginError("backend of source", t.config.Name, cursors.store(ctx, cursors.held))
}

// A cursorStore stands between a source and its backend. A source saves its
// cursors once it has sent its rows, which may not be stored yet, so the store
// holds them until they are.
type cursorStore struct {
	plugin.Destination
	mu   sync.Mutex
	held []plugin.Message
}

// Write makes tables at once, as the source is about to read them, and holds all else.
func (c *cursorStore) Write(ctx context.Context, messages iter.Seq[plugin.Message]) error {
	var migrations []plugin.Message
	for message := range messages {
		if _, found := message.(plugin.MigrateTable); found {
			migrations = append(migrations, message)
			continue
		}
		c.mu.Lock()
		c.held = append(c.held, message)
		c.mu.Unlock()
	}
	return c.store(ctx, migrations)
}

// Close does nothing, as the backend is not the source's to close.
func (c *cursorStore) Close(context.Context) error { return nil }

func (c *cursorStore) store(ctx context.Context, messages []plugin.Message) error {
	if len(messages) == 0 {
		return nil
	}
	return c.Destination.Write(ctx, slices.Values(messages))
}

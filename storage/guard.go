package storage

import (
	"context"
	"io"

	"github.com/pintail-data/pintail/internal/connectors/object"
)

// GuardWrites has every change to a remote store fail if check refuses the
// connection that reaches it, whose id is empty for ambient credentials. Call it
// before the client is used.
func (c *Client) GuardWrites(check func(ctx context.Context, connID string) error) {
	c.checkWrite = check
}

// A guardedStore asks before each change.
type guardedStore struct {
	object.Store
	client *Client
	connID string
}

func (g guardedStore) change(ctx context.Context, apply func() error) error {
	if err := g.client.checkWrite(ctx, g.connID); err != nil {
		return err
	}
	return apply()
}

func (g guardedStore) Write(ctx context.Context, bucket, key string, content io.Reader) error {
	return g.change(ctx, func() error { return g.Store.Write(ctx, bucket, key, content) })
}

func (g guardedStore) Copy(ctx context.Context, fromBucket string, from object.Info, toBucket, toKey string) error {
	return g.change(ctx, func() error { return g.Store.Copy(ctx, fromBucket, from, toBucket, toKey) })
}

func (g guardedStore) Delete(ctx context.Context, bucket string, keys []string) error {
	return g.change(ctx, func() error { return g.Store.Delete(ctx, bucket, keys) })
}

func (g guardedStore) MakeBucket(ctx context.Context, bucket string) error {
	return g.change(ctx, func() error { return g.Store.MakeBucket(ctx, bucket) })
}

// Package object is what an object store has to offer for storage to build
// paths, globs and copies on it.
package object

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
)

// ErrChanged says that an object is no longer the version that a read asked for.
var ErrChanged = errors.New("it changed while it was being read")

// An Opener makes a Store from a connection, and sends no request. A zero
// connection means ambient credentials. Only the place's Scheme, Host and, on
// the web, Bucket matter.
type Opener func(ctx context.Context, conn connection.Connection, place dag.Location) (Store, error)

// A Store is one service under one set of credentials, safe for concurrent use.
// It retries what is safe to retry. An error matches fs.ErrNotExist for a
// missing object or bucket, and fs.ErrPermission for a refusal.
type Store interface {
	Stat(ctx context.Context, bucket, key string) (Info, error)
	// Read returns part of an object, and the Info of the whole of it.
	Read(ctx context.Context, bucket, key string, part Range) (io.ReadCloser, Info, error)
	// Write streams an object of any size. It appears whole, once content ends
	// without an error, or not at all.
	Write(ctx context.Context, bucket, key string, content io.Reader) error
	// List yields the objects whose keys start with prefix, a page at a time.
	// Unless it is deep, it yields a folder in place of all that lies below it.
	List(ctx context.Context, bucket, prefix string, deep bool) iter.Seq2[Info, error]
	// Copy copies an object inside the service, or returns errors.ErrUnsupported.
	Copy(ctx context.Context, fromBucket string, from Info, toBucket, toKey string) error
	// Delete removes any number of objects. A missing one is no error.
	Delete(ctx context.Context, bucket string, keys []string) error
	// MakeBucket makes a bucket, unless it is there.
	MakeBucket(ctx context.Context, bucket string) error
	// Sign returns a URL through which anyone may read the object for a while.
	Sign(ctx context.Context, bucket, key string, valid time.Duration) (string, error)
}

// Info describes an object or a folder.
type Info struct {
	// Key ends in a slash for a folder.
	Key string
	// Size is -1 if the service does not say.
	Size     int64
	Modified time.Time
	// Version changes whenever the content does, and is spelt the same by Stat,
	// Read and List. It may be empty.
	Version string
	// Encoding is the object's Content-Encoding, which a listing may leave out. Size
	// and ranges count the stored bytes, and Read gives those.
	Encoding string
}

// A Range is part of an object. The zero Range is all of it.
type Range struct {
	// Offset counts back from the end if it is negative.
	Offset int64
	// Length is 0 for the rest. A range may run past either end.
	Length int64
	// Version, if set, makes a read of any other fail with ErrChanged.
	Version string
}

// Start returns where the range starts in an object of the given size.
func (r Range) Start(size int64) int64 {
	if r.Offset < 0 {
		return max(size+r.Offset, 0)
	}
	return r.Offset
}

package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

// Open reads a file, and unpacks one that has a Content-Encoding. A download that breaks
// goes on where it stopped, unless the file has changed or has no version.
func (c *Client) Open(ctx context.Context, p dag.Path) (io.ReadCloser, error) {
	content, _, err := c.ReadRange(ctx, p, object.Range{})
	return content, err
}

// ReadRange reads part of a file as Open does, and describes the whole of it.
// The size of a file that it unpacks is not known.
func (c *Client) ReadRange(ctx context.Context, p dag.Path, part object.Range) (io.ReadCloser, Info, error) {
	at, err := c.locate(ctx, p)
	if err != nil {
		return nil, Info{}, err
	}
	content, whole, err := at.read(ctx, part)
	return content, at.info(whole), err
}

// ReadFile returns a file's content.
func (c *Client) ReadFile(ctx context.Context, p dag.Path) ([]byte, error) {
	content, err := c.Open(ctx, p)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func (l location) read(ctx context.Context, part object.Range) (io.ReadCloser, object.Info, error) {
	stored, whole, err := l.readStored(ctx, part)
	if err != nil || !l.unpacks(whole) {
		return stored, whole, err
	}
	whole.Size, part.Version = -1, whole.Version
	if part.Offset != 0 || part.Length != 0 {
		return &unpackedPart{ctx: ctx, from: l, part: part}, whole, stored.Close()
	}
	content, err := l.unpack(stored, whole.Encoding)
	return content, whole, err
}

func (l location) readStored(ctx context.Context, part object.Range) (io.ReadCloser, object.Info, error) {
	if l.namesFolder() {
		return nil, object.Info{}, l.fail("reading", errFolder)
	}
	body, whole, err := l.store.Read(ctx, l.Bucket, l.Key, part)
	if err != nil {
		return nil, whole, l.fail("reading", err)
	}
	part.Offset, part.Version = part.Start(whole.Size), whole.Version
	return &download{ctx: ctx, from: l, part: part, ReadCloser: body}, whole, nil
}

// A download reads a range, asking again for the rest of it after a break.
type download struct {
	io.ReadCloser
	ctx  context.Context
	from location
	part object.Range
	done int64
	err  error
}

func (d *download) Read(buffer []byte) (n int, err error) {
	const fruitlessTries = 3
	for try := 0; n == 0 && d.err == nil && len(buffer) > 0; try++ {
		if d.err = d.ctx.Err(); d.err != nil {
			break
		}
		n, err = d.ReadCloser.Read(buffer)
		d.done += int64(n)
		switch {
		case errors.Is(err, io.EOF), d.part.Length > 0 && d.done == d.part.Length:
			d.err = io.EOF
		case err == nil:
		case d.part.Version == "" || try >= fruitlessTries:
			d.err = d.from.fail("reading", err)
		default:
			d.err = d.from.fail("reading", d.resume())
		}
	}
	return n, d.err
}

func (d *download) resume() error {
	rest := object.Range{Offset: d.part.Offset + d.done, Length: max(d.part.Length-d.done, 0), Version: d.part.Version}
	body, _, err := d.from.store.Read(d.ctx, d.from.Bucket, d.from.Key, rest)
	if err == nil {
		_ = d.Close() // It has failed already.
		d.ReadCloser = body
	}
	return err
}

const (
	chunkSize   = 8 << 20
	chunksAhead = 4
)

// readListed reads the stored bytes of a file that a listing described: a large object in several
// ranges at once, since one connection to a bucket is slow. It also says how they are encoded.
func (l location) readListed(ctx context.Context, file object.Info) (io.ReadCloser, object.Info, error) {
	if l.IsLocal() || l.IsWeb() || file.Version == "" || file.Size < chunkSize*chunksAhead {
		return l.readStored(ctx, object.Range{})
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &chunkReader{ctx: ctx, cancel: cancel, from: l, file: file}
	for range chunksAhead {
		r.request(make([]byte, chunkSize))
	}
	<-r.queue[0].ready // Read reports its failure.
	return r, r.queue[0].whole, nil
}

type chunk struct {
	data  []byte
	whole object.Info
	err   error
	ready chan struct{}
}

type chunkReader struct {
	ctx    context.Context
	cancel context.CancelFunc
	from   location
	file   object.Info

	requested int64
	queue     []*chunk
	// used is how much of the first chunk has been read.
	used int
}

// request starts to fill buffer with the next chunk, if there is one.
func (r *chunkReader) request(buffer []byte) {
	part := object.Range{Offset: r.requested, Length: min(chunkSize, r.file.Size-r.requested), Version: r.file.Version}
	if part.Length == 0 {
		return
	}
	next := &chunk{data: buffer[:part.Length], ready: make(chan struct{})}
	r.requested, r.queue = r.requested+part.Length, append(r.queue, next)
	go func() {
		defer close(next.ready)
		var body io.ReadCloser
		if body, next.whole, next.err = r.from.readStored(r.ctx, part); next.err != nil {
			return
		}
		defer body.Close()
		if _, err := io.ReadFull(body, next.data); err != nil {
			// Not wrapped, lest an early end of the chunk pass for the end of the file.
			next.err = fmt.Errorf("bytes from %d on: %s", part.Offset, err.Error())
		}
	}()
}

func (r *chunkReader) Read(buffer []byte) (int, error) {
	if len(r.queue) == 0 {
		return 0, io.EOF
	}
	first := r.queue[0]
	if <-first.ready; first.err != nil {
		return 0, cmp.Or(r.ctx.Err(), first.err)
	}
	n := copy(buffer, first.data[r.used:])
	if r.used += n; r.used == len(first.data) {
		r.queue, r.used = r.queue[1:], 0
		r.request(first.data)
	}
	return n, nil
}

func (r *chunkReader) Close() error {
	r.cancel()
	return nil
}

package tabular

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

const (
	// smallObject is the size up to which one request for it all beats several for parts.
	smallObject = 1 << 20
	headSize    = 256 << 10
)

// fetch downloads a remote file that would otherwise cross the network more
// than once. Large Parquet and plain CSV objects are read where they are.
func (r *reader) fetch(ctx context.Context, f *file) error {
	place, compression := locationOf(f.path), r.compression(f.path)
	readOnce := r.Format == formatParquet || family(r.Format) == formatCSV && compression == uncompressed
	if place.IsLocal() || !place.IsWeb() && f.stagedAt == "" && readOnce && f.size > smallObject {
		return nil
	}
	content, err := r.open(ctx, file{path: cmp.Or(f.stagedAt, f.path)}, wholeFile)
	if err != nil {
		return err
	}
	defer content.Close()
	copied, err := r.createCopy(*f, "download"+compressedSuffix(compression))
	if err != nil {
		return err
	}
	f.original, f.path = f.name(), copied.Name()
	_, err = io.Copy(copied, content)
	return errors.Join(err, copied.Close())
}

// open reads a file's bytes. Of a remote one whose head may be enough, it asks
// for the rest only when that is needed.
func (r *reader) open(ctx context.Context, f file, likely extent) (io.ReadCloser, error) {
	path := dag.Path{URL: f.path}
	if likely == wholeFile || path.Location().IsLocal() {
		return r.Files.Open(ctx, path)
	}
	head, whole, err := r.Files.ReadRange(ctx, path, object.Range{Length: headSize})
	return &chainedReader{head, func() (io.ReadCloser, error) {
		rest, _, err := r.Files.ReadRange(ctx, path, object.Range{Offset: headSize, Version: whole.Version})
		return rest, err
	}}, err
}

// chainedReader reads one part, and opens another when that ends.
type chainedReader struct {
	io.ReadCloser
	next func() (io.ReadCloser, error)
}

func (p *chainedReader) Read(buffer []byte) (int, error) {
	n, err := p.ReadCloser.Read(buffer)
	if !errors.Is(err, io.EOF) || p.next == nil {
		return n, err
	}
	rest, err := p.next()
	if err == nil {
		err = p.Close()
		p.ReadCloser, p.next = rest, nil
	}
	return n, err
}

// inParallel calls work for each index below count, several at a time.
func inParallel(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	const atOnce = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range count {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

// nameOriginals makes an error speak of remote files, and not of their downloads.
func nameOriginals(err error, files []file) error {
	for _, f := range files {
		if f.original != "" && errorContains(err, f.path) {
			err = errors.New(strings.ReplaceAll(err.Error(), f.path, f.original))
		}
	}
	return err
}

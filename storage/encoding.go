package storage

import (
	"context"
	"io"

	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
	"github.com/pintail-data/pintail/internal/lib/contentcoding"
)

// unpacks reports whether a file with a Content-Encoding has to be unpacked to be what this
// location's name says. A name such as a.csv.gz stands for the packed bytes.
func (l location) unpacks(file object.Info) bool {
	return contentcoding.IsPacked(file.Encoding) && !contentcoding.IsNamedBy(file.Encoding, l.name())
}

// unpack turns all of a file's stored bytes into its content.
func (l location) unpack(stored io.ReadCloser, encoding string) (io.ReadCloser, error) {
	content, err := contentcoding.Unpack(stored, encoding)
	return content, l.fail("reading", err)
}

// An unpackedPart reads a range of a packed file's content. A service's ranges count
// stored bytes, so it starts from the top, and only once something is read.
type unpackedPart struct {
	ctx  context.Context
	from location
	part object.Range

	whole   io.ReadCloser
	content io.Reader
	err     error
}

func (u *unpackedPart) Read(buffer []byte) (int, error) {
	if u.content == nil && u.err == nil {
		u.err = u.open()
	}
	if u.err != nil {
		return 0, u.err
	}
	return u.content.Read(buffer)
}

func (u *unpackedPart) open() (err error) {
	if u.whole, _, err = u.from.read(u.ctx, object.Range{Version: u.part.Version}); err != nil {
		return err
	}
	if u.content = u.whole; u.part.Offset < 0 {
		u.content, _, err = cloud.Tail(u.whole, -u.part.Offset)
	} else {
		_, err = io.CopyN(io.Discard, u.whole, u.part.Offset)
	}
	if u.part.Length > 0 {
		u.content = io.LimitReader(u.content, u.part.Length)
	}
	return err
}

func (u *unpackedPart) Close() error {
	if u.whole == nil {
		return nil
	}
	return u.whole.Close()
}

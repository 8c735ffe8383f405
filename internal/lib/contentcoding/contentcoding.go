// Package contentcoding undoes the compression that HTTP's Content-Encoding names.
package contentcoding

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// compression returns the one that a header names. Uploaders also put other words there, such as aws-chunked and UTF-8.
func compression(header string) string {
	for word := range strings.SplitSeq(strings.ToLower(header), ",") {
		if word = strings.TrimPrefix(strings.TrimSpace(word), "x-"); slices.Contains([]string{"gzip", "zstd", "deflate", "br", "compress"}, word) {
			return word
		}
	}
	return ""
}

// IsPacked reports whether a header names a compression.
func IsPacked(header string) bool { return compression(header) != "" }

// IsNamedBy reports whether a file's name shows the header's compression.
func IsNamedBy(header, name string) bool {
	suffixes := map[string][]string{"gzip": {".gz", ".gzip", ".tgz"}, "zstd": {".zst", ".zstd"}, "br": {".br"}, "compress": {".z"}}
	return slices.Contains(suffixes[compression(header)], strings.ToLower(path.Ext(name)))
}

// Unpack returns a body's content, whose last read checks its checksum. It takes over closing the body.
func Unpack(body io.ReadCloser, header string) (content io.ReadCloser, err error) {
	switch compression(header) {
	case "":
		return body, nil
	case "gzip":
		content, err = gzip.NewReader(body)
	case "deflate":
		content, err = zlib.NewReader(body)
	case "zstd":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(body, zstd.WithDecoderConcurrency(1)); err == nil {
			content = decoder.IOReadCloser()
		}
	default:
		err = errors.New("only gzip, deflate and zstd are supported")
	}
	switch {
	case errors.Is(err, io.EOF): // It is empty.
		return body, nil
	case err != nil:
		return nil, errors.Join(fmt.Errorf("it has Content-Encoding: %s, but cannot be unpacked: %w; store it with the right one, or none", header, err), body.Close())
	}
	return &unpacked{content, body, header}, nil
}

type unpacked struct {
	content, body io.ReadCloser
	header        string
}

func (u *unpacked) Read(buffer []byte) (int, error) {
	n, err := u.content.Read(buffer)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) && errors.Unwrap(err) == nil:
		// Not wrapped, since those who read in blocks take that error for the end.
		err = fmt.Errorf("its %s data is cut short", u.header)
	case err != nil && !errors.Is(err, io.EOF):
		err = fmt.Errorf("unpacking its %s data: %w", u.header, err)
	}
	return n, err
}

func (u *unpacked) Close() error {
	_ = u.content.Close() // Read has reported any fault.
	return u.body.Close()
}
